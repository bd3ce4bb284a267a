//! What a check is made of.

use std::path::Path;

use instructd_proto::wire::doctor::{Code, Edit};
use instructd_proto::wire::{Note, Skipped, Source};

use crate::loss::Loss;
use crate::survey::Survey;
use crate::survey::run::Run;
use instructd_context::Snapshot;
use instructd_plan::fixes::step::Way;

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
    /// Judges an answer as a whole.
    pub answered: fn(&Run<'_>) -> Vec<Loss>,
    /// Finds what no single answer shows.
    pub surveyed: fn(&Survey<'_>) -> Vec<Loss>,
    /// What the user should do.
    pub advice: fn(&Snapshot, &Loss) -> String,
    /// What `--fix` does.
    pub edit: fn(&Snapshot, &Loss) -> Option<Edit>,
    /// Advice that moves or removes files, the best first. The first that costs no agent a line is given.
    pub ways: fn(&Snapshot, &[Loss]) -> Vec<Way>,
    /// Whether a team may want it so, and should be shown how to say that.
    pub may_be_meant: bool,
}

impl Check {
    pub const fn of(code: Code, advice: fn(&Snapshot, &Loss) -> String) -> Self {
        Self {
            code,
            is_error: false,
            skipped: |_, _| None,
            noted: |_, _, _| None,
            failed: |_, _| None,
            answered: |_| Vec::new(),
            surveyed: |_| Vec::new(),
            advice,
            edit: |_, _| None,
            ways: |_, _| Vec::new(),
            may_be_meant: false,
        }
    }
}
