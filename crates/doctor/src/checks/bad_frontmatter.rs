//! Frontmatter that an agent cannot read.

use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{NoteCode, Reason};

use super::check::Check;

pub static CHECK: Check = Check {
    skipped: |run, entry| run.if_skipped(entry, Reason::InvalidFrontmatter, Code::BadFrontmatter),
    noted: |run, path, note| run.if_noted(path, note, NoteCode::InvalidFrontmatter, Code::BadFrontmatter),
    ..Check::of(Code::BadFrontmatter, |_, loss| {
        let usual = "write valid YAML between two lines of `---`, with each glob in quotes";
        loss.remedy(Reason::InvalidFrontmatter).unwrap_or(usual).into()
    })
};
