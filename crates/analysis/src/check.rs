//! What a check is made of.

use std::path::Path;

use instructd_proto::wire::doctor::{Code, Edit};
use instructd_proto::wire::{Note, Skipped, Source};

use crate::loss::Loss;
use crate::run::Run;
use crate::survey::Survey;
use crate::worktree::Worktree;

/// One kind of finding: how it is detected, and how it is mended. Write what differs from [`Check::of`].
pub struct Check {
    pub code: Code,
    /// Whether something is broken, and not merely passed over.
    pub is_error: bool,
    /// Judges a file that an agent leaves out.
    pub skipped: fn(&Run<'_>, &Skipped) -> Option<Loss>,
    /// Judges a note on the file at this path, which an agent loads.
    pub noted: fn(&Run<'_>, &Path, &Note) -> Option<Loss>,
    /// Judges a file that an agent takes, but cannot read.
    pub failed: fn(&Run<'_>, &Source) -> Option<Loss>,
    /// Finds what no single answer shows.
    pub surveyed: fn(&Survey<'_>) -> Vec<Loss>,
    /// What the user should do.
    pub advice: fn(&Worktree<'_>, &Loss) -> String,
    /// What `--fix` does.
    pub edit: fn(&Worktree<'_>, &Loss) -> Option<Edit>,
}

impl Check {
    pub const fn of(code: Code, advice: fn(&Worktree<'_>, &Loss) -> String) -> Self {
        Self {
            code,
            is_error: false,
            skipped: |_, _| None,
            noted: |_, _, _| None,
            failed: |_, _| None,
            surveyed: |_| Vec::new(),
            advice,
            edit: |_, _| None,
        }
    }
}
