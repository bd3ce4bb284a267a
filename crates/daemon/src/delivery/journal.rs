//! When each agent's hook was last heard from, and what it last delivered in each worktree.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use instructd_loader::Host;
use instructd_loader::state::Stored;
use instructd_proto::wire::Result;
use serde::{Deserialize, Serialize};

use crate::conversation::id_for;
use crate::store::Store;

pub struct Journal(Store<Entry>);

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// In seconds since 1970.
    pub time: u64,
    session: Option<String>,
    /// All that the last session has had.
    pub files: Vec<File>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub path: PathBuf,
    pub bytes: usize,
    /// The model was told of it, as of a skill, and did not get its text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_only_listed: bool,
}

impl File {
    /// The path is only ever shown, so bytes that are not UTF-8 become U+FFFD.
    pub(super) fn new(path: &Path, bytes: usize) -> Self {
        Self { path: path.to_string_lossy().into_owned().into(), bytes, is_only_listed: false }
    }

    pub(super) fn listed(path: &Path) -> Self {
        Self { is_only_listed: true, ..Self::new(path, 0) }
    }
}

impl Stored for Entry {
    const FORMAT: u32 = 1;
}

impl Journal {
    pub fn of(host: &Host) -> Self {
        Self(Store::new(host.state_dir.join("deliveries")))
    }

    /// The last time that a session of `agent` began, anywhere.
    pub fn last_event(&self, agent: &str) -> Result<Option<Entry>> {
        self.0.load(&id(agent, Path::new("")))
    }

    pub fn last_delivery(&self, agent: &str, real_root: &Path) -> Result<Option<Entry>> {
        self.0.load(&id(agent, real_root))
    }

    pub(super) fn note_event(&self, agent: &str) {
        self.write(&id(agent, Path::new("")), None, Vec::new());
    }

    /// A text for one request has no session, and goes with whichever was last.
    pub(super) fn note_delivery(
        &self,
        agent: &str,
        real_root: &Path,
        session: Option<&str>,
        sent: Vec<File>,
    ) {
        let is_same =
            |last: &Entry| session.is_none() || last.session.is_none() || last.session.as_deref() == session;
        let last = self.last_delivery(agent, real_root).ok().flatten().filter(is_same);
        let (known, mut files) = last.map(|last| (last.session, last.files)).unwrap_or_default();
        for file in sent {
            match files.iter_mut().find(|known| known.path == file.path) {
                Some(known) => *known = file,
                None => files.push(file),
            }
        }
        self.write(&id(agent, real_root), session.map(String::from).or(known), files);
    }

    /// Delivery goes on without its journal.
    fn write(&self, id: &str, session: Option<String>, files: Vec<File>) {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let _ = self
            .0
            .save(id, &Entry { time, session, files })
            .inspect_err(|error| tracing::warn!("{:?}", error.message));
    }
}

fn id(agent: &str, real_root: &Path) -> String {
    id_for(Some(&format!("{agent} {}", real_root.display())))
}
