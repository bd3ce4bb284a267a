//! Works out which paths a checkpoint saw too late: after they had changed, appeared or vanished.

use std::collections::HashMap;

use gix::bstr::{BStr, BString, ByteSlice};
use instructd_proto::wire::Result;

use super::Scan;
use super::findings::Findings;
use crate::disk::{self, Stat};
use crate::listing::{Late, Node};

impl Scan<'_> {
    /// Whether this file or folder has changed since the checkpoint was asked for.
    pub(super) fn is_late(&self, stat: &Stat) -> bool {
        self.asked.is_some_and(|asked| stat.changed_since(asked))
    }

    pub(super) fn late_paths(&self, findings: &Findings) -> Result<Late> {
        let folders: HashMap<_, _> = findings.late_folders.take().into_iter().collect();
        let mut late = Late::default();
        late.files.extend(findings.late_files.take().into_iter().map(Vec::from));
        if folders.is_empty() {
            return Ok(late);
        }

        // Nothing records what left a folder. The newest checkpoint and git know what was once in it.
        let newest = self.store.and_then(|store| Some(store.snapshot(store.checkpoints().last()?)));
        let newest = newest.transpose()?.unwrap_or_default();
        let held = newest.iter().filter(|(_, node)| matches!(node, Node::File(_) | Node::Link(_)));
        let known = held.map(|(path, _)| path.as_bstr()).chain(self.repository.checked_out_files());
        late.files.extend(known.filter(|path| is_missing(path, &folders)).map(|path| path.to_vec()));
        late.folders.extend(folders.into_keys().map(Vec::from));
        Ok(late)
    }
}

/// Whether one of `folders` lacks the file at `path`, or a folder on the way to it.
fn is_missing(path: &BStr, folders: &HashMap<BString, HashMap<Vec<u8>, bool>>) -> bool {
    disk::ancestors(path).chain([path]).any(|step| {
        let (folder, name) = step.rsplit_once_str("/").unwrap_or((b"", step));
        folders.get(folder.as_bstr()).is_some_and(|names| names.get(name) != Some(&(step != path)))
    })
}
