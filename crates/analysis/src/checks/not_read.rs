//! A file whose name an agent does not read.

use instructd_agents::names;
use instructd_proto::wire::doctor::{Code, Edit};
use instructd_proto::wire::{Reason, Scope, Skipped};

use crate::check::Check;
use crate::edits;
use crate::loss::{Detail, Loss, Weight};
use crate::run::Run;
use crate::worktree::Worktree;

pub static CHECK: Check = Check { skipped, edit, ..Check::of(Code::NotRead, advice) };

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let path = (entry.reason == Reason::NotRead).then_some(&*entry.path)?;
    let loss = || Loss::new(Code::NotRead, path, &entry.message).keyed(&run.worktree.root);
    // A key names the setting that would make the agent read it.
    if entry.key.is_some() {
        return (!run.received.has(path)).then(|| loss().detail(Detail::setting_of(entry)));
    }
    // Another agent's file is no loss to one that has its own.
    let has_own = || {
        run.answer.sources.iter().any(|source| matches!(source.scope, Scope::Project | Scope::Local))
            || run.answer.skipped.iter().any(|other| other.reason != Reason::NotRead || other.key.is_some())
    };
    let is_loss = run.cwd == run.worktree.root && !run.is_a_guess() && !has_own();
    (is_loss && !names::is_last_resort(path)).then(|| loss().weight(Weight::Aside))
}

fn advice(_: &Worktree<'_>, loss: &Loss) -> String {
    let remedy = loss.key.setting().and(loss.remedy(Reason::NotRead));
    remedy.unwrap_or("keep the text in AGENTS.md, and link the other names to it").into()
}

fn edit(_: &Worktree<'_>, loss: &Loss) -> Option<Edit> {
    let importer = loss.key.setting().and(loss.agent)?.importers().next()?;
    edits::import(importer, &loss.path)
}
