//! What a removal cannot tell from a file alone: that it did not exist, or how its empty parts were written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use instructd_loader::Host;
use instructd_loader::state::{self, Stored};
use instructd_proto::wire::Result;
use instructd_vfs::View;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Default, Serialize, Deserialize)]
struct Originals {
    files: BTreeMap<String, Original>,
}

impl Stored for Originals {
    const FORMAT: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Original {
    /// `None` if there was no file.
    pub text: Option<String>,
    /// The folders that were made for it, the deepest first.
    pub folders: Vec<PathBuf>,
    /// A hash of what is left of the file without our entries, as long as nobody else changes it.
    remainder: u64,
}

impl Original {
    pub fn new(text: Option<String>, folders: Vec<PathBuf>, remainder: &str) -> Self {
        Self { text, folders, remainder: xxh3_64(remainder.as_bytes()) }
    }

    pub fn is_behind(&self, remainder: &str) -> bool {
        self.remainder == xxh3_64(remainder.as_bytes())
    }
}

fn path(host: &Host) -> PathBuf {
    host.state_dir.join("hook-originals.json")
}

pub fn get(host: &Host, file: &Path) -> Result<Option<Original>> {
    Ok(state::load::<Originals>(&View::default(), &path(host))?.files.remove(&*file.to_string_lossy()))
}

/// All that were made for our files.
pub fn folders(host: &Host) -> Result<Vec<PathBuf>> {
    let Originals { files } = state::load(&View::default(), &path(host))?;
    Ok(files.into_values().flat_map(|it| it.folders).collect())
}

pub fn set(host: &Host, file: &Path, original: Option<Original>) -> Result<()> {
    if original.is_none() && get(host, file)?.is_none() {
        return Ok(());
    }
    let name = file.to_string_lossy().into_owned();
    let change = |Originals { files }: &mut Originals| match &original {
        Some(original) => _ = files.insert(name.clone(), original.clone()),
        None => _ = files.remove(&name),
    };
    state::update(&path(host), change).map(drop)
}
