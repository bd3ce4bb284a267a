//! The agents' personal files that hold something of ours. A variable can move an agent's folder, and may
//! no longer be set when the user asks for a removal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use instructd_agents::Agent;
use instructd_loader::Host;
use instructd_loader::state::{self, Stored};
use instructd_proto::wire::Result;
use instructd_vfs::View;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct Placed {
    /// From each file to its agent's id.
    files: BTreeMap<String, String>,
}

impl Stored for Placed {
    const FORMAT: u32 = 1;
}

fn path(host: &Host) -> PathBuf {
    host.state_dir.join("connected.json")
}

pub fn all(host: &Host) -> Result<Vec<(&'static Agent, PathBuf)>> {
    let Placed { files } = state::load(&View::default(), &path(host))?;
    let known =
        |(file, id): (String, String)| Some((instructd_agents::find("agent", &id).ok()?, file.into()));
    Ok(files.into_iter().filter_map(known).collect())
}

pub fn remember(host: &Host, file: &Path, agent: &Agent) -> Result<()> {
    let add =
        |Placed { files }: &mut Placed| _ = files.insert(file.to_string_lossy().into(), agent.id.into());
    state::update(&path(host), add).map(drop)
}

pub fn forget(host: &Host, file: &Path) -> Result<()> {
    if all(host)?.iter().all(|(_, known)| known != file) {
        return Ok(());
    }
    state::update(&path(host), |Placed { files }| _ = files.remove(&*file.to_string_lossy())).map(drop)
}
