//! A place where missing trust or a limit kept us from looking.

use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::run::Run;

pub static CHECK: Check = Check {
    skipped,
    ..Check::of(Code::Unchecked, |_, _| {
        "run `instructd trust` if you trust the worktree, or make it cover fewer files".into()
    })
};

fn skipped(_: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    matches!(entry.reason, Reason::Untrusted | Reason::TooBroad).then(|| {
        Loss::new(Code::Unchecked, &entry.path, &entry.message)
            .other(entry.by.as_deref())
            .weight(Weight::Never)
    })
}
