//! The instruction texts behind a symlink.

use gix::bstr::{BStr, BString};
use instructd_proto::wire::Result;
use instructd_proto::wire::history::PathSkipReason;

use super::search;
use super::walk::Walk;
use crate::disk;
use crate::listing::{LinkedText, Node};

impl Walk<'_> {
    /// The instruction files that the link at `path` leads to, as far as trust allows.
    pub(super) fn linked_texts(&self, path: &BStr) -> Result<Vec<LinkedText>> {
        let history = self.scan.history;
        if !history.may_lead_to_instructions(path) {
            return Ok(Vec::new());
        }
        let Ok(real) = history.real_root.join(disk::as_path(path)).canonicalize() else {
            return Ok(Vec::new());
        };
        let mut candidates = match disk::open_real_folder(&real) {
            Ok(folder) => search::files_below(&folder).unwrap_or_default(),
            Err(_) => vec![BString::default()],
        };
        candidates.sort();

        let mut texts = Vec::new();
        for below in candidates {
            let spelled = disk::join(path, &below);
            if !history.is_linked_instruction(path, &below) {
                continue;
            }
            let Ok(real) = history.real_root.join(disk::as_path(&spelled)).canonicalize() else { continue };
            if disk::is_in_git_folder(&real) || !real.is_file() {
                continue;
            }
            if !history.settings.trusted && !real.starts_with(&history.real_root) {
                // The link is named, since what lies outside is none of this worktree's business.
                let message = "the link is held, but not the text outside the worktree that it leads to: \
                               that needs `instructd trust`";
                self.survey.findings.skipped.push((path.into(), PathSkipReason::Untrusted, message.into()));
                continue;
            }
            let real_path = disk::as_bytes(&real).to_vec();
            match self.file(rustix::fs::CWD, &real_path, spelled.as_ref(), None)? {
                Some(Node::File(file)) => texts.push(LinkedText { below: below.into(), real_path, file }),
                Some(Node::LeftOut(why)) => self.survey.findings.note_left_out(spelled, why),
                _ => {}
            }
        }
        Ok(texts)
    }
}
