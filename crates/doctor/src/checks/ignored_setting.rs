//! A setting in a place where its agent ignores it.

use instructd_loader::{Boundary, Cause};
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::run::Run;

pub static CHECK: Check = Check {
    skipped,
    ..Check::of(Code::IgnoredSetting, |_, loss| {
        loss.remedy(Reason::IgnoredSetting).unwrap_or("correct the setting").into()
    })
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let loss = run.if_skipped(entry, Reason::IgnoredSetting, Code::IgnoredSetting)?;
    // Those of a folder above are where they belong. They count through what is lost without them.
    let is_above = run.causes.of(entry) == Some(&Cause::Beyond(Boundary::AboveStart));
    Some(loss.detail(Detail::setting_of(entry)).weight(if is_above { Weight::Never } else { Weight::IfUsed }))
}
