//! A file that a setting or a missing approval leaves out.

use instructd_agents::team;
use instructd_loader::Cause;
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::run::Run;
use instructd_context::Snapshot;

pub static CHECK: Check = Check { skipped, ..Check::of(Code::TurnedOff, advice) };

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    // Our own dialect only follows the team's file, and what the file itself says.
    if entry.by.as_ref().is_some_and(|by| by.ends_with(team::FILE_NAME))
        || run.causes.of(entry) == Some(&Cause::Special)
    {
        return None;
    }
    let weight = match entry.reason {
        // Whoever runs the doctor in a subfolder starts an agent there, and has chosen nothing.
        Reason::NeedsApproval
            if entry.key.is_none() && run.cwd == run.snapshot.cwd && run.cwd != run.snapshot.root =>
        {
            if entry.path.starts_with(&run.snapshot.root) { Weight::IfUsed } else { Weight::Never }
        }
        // Someone chose these.
        Reason::Excluded | Reason::Disabled | Reason::NeedsApproval => Weight::Never,
        Reason::Unsupported => Weight::IfUsed,
        _ => return None,
    };
    let (snapshot, path, by) = (run.snapshot, &*entry.path, entry.by.as_deref());
    if run.has_text_of(path) {
        return None;
    }
    let line = entry.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = by.map(|by| format!(" ({}{line})", snapshot.show(by))).unwrap_or_default();
    let is_import = entry.key.is_none() && run.cwd != snapshot.root;
    let start = if is_import { "after a start in a subfolder, " } else { "" };
    let loss = Loss::new(Code::TurnedOff, path, format!("{start}{}{place}", entry.message)).other(by);
    let cause = if is_import { &snapshot.root } else { by.unwrap_or(path) };
    let loss = loss.keyed(cause).detail(Detail::setting_of(entry));
    let remedy = run.agent.remedy(Reason::Unsupported).filter(|_| entry.reason == Reason::Unsupported);
    let loss = Loss { advice: remedy.map(Into::into), ..loss };
    Some(loss.line(entry.line.filter(|_| by.is_none())).weight(weight))
}

fn advice(_: &Snapshot, loss: &Loss) -> String {
    let remedy = loss.remedy(Reason::NeedsApproval).filter(|_| loss.key.setting().is_none());
    loss.advice.as_deref().or(remedy).unwrap_or("if that is not meant, change the setting").into()
}
