//! A file whose name an agent does not read.

use std::collections::BTreeSet;
use std::path::Path;

use instructd_agents::names::{self, Name};
use instructd_proto::wire::doctor::{Code, Edit};
use instructd_proto::wire::{Reason, Scope, Skipped};

use crate::check::Check;
use crate::edits;
use crate::inventory::SHARED_FILE;
use crate::loss::{Detail, Loss, Weight};
use crate::run::Run;
use crate::step::{Step, Way};
use crate::worktree::Worktree;

pub static CHECK: Check =
    Check { skipped, edit, ways, may_be_meant: true, ..Check::of(Code::NotRead, advice) };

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
    let is_loss = run.cwd == run.worktree.root && !run.has_read && !run.is_a_guess() && !has_own();
    (is_loss && !names::is_last_resort(path) && !run.received.has(path)).then(|| loss().weight(Weight::Aside))
}

fn advice(_: &Worktree<'_>, loss: &Loss) -> String {
    let remedy = loss.key.setting().and(loss.remedy(Reason::NotRead));
    remedy.unwrap_or("put the text that every agent needs in AGENTS.md").into()
}

fn ways(worktree: &Worktree<'_>, losses: &[Loss]) -> Vec<Way> {
    let shared = worktree.root.join(SHARED_FILE);
    let is_a_file = |path: &&Path| **path != shared && names::of(path).is_some_and(Name::is_shared_file);
    let files: BTreeSet<&Path> = losses.iter().map(|loss| &*loss.path).filter(is_a_file).collect();
    if losses[0].key.setting().is_some() || files.is_empty() {
        return Vec::new();
    }
    let copies = || files.iter().map(|file| Step::copy(file, &shared));
    let links = files.iter().map(|file| Step::link(file, &shared));
    vec![
        Way::new("keep the text in AGENTS.md, and link the other names to it", copies().chain(links)),
        Way::new("copy the text into AGENTS.md", copies()),
    ]
}

fn edit(_: &Worktree<'_>, loss: &Loss) -> Option<Edit> {
    let importer = loss.key.setting().and(loss.agent)?.importers().next()?;
    edits::import(importer, &loss.path)
}
