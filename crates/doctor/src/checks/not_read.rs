//! A file whose name an agent does not read.

use std::collections::BTreeSet;
use std::path::Path;

use instructd_agents::names::{self, Name};
use instructd_proto::wire::doctor::{Code, Edit};
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Detail, Loss};
use crate::survey::run::Run;
use instructd_context::Snapshot;
use instructd_context::inventory::SHARED_FILE;
use instructd_plan::fixes::edits;
use instructd_plan::fixes::step::{Step, Way};

pub static CHECK: Check =
    Check { skipped, edit, ways, may_be_meant: true, ..Check::of(Code::NotRead, advice) };

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    // A key names the setting that would make the agent read it. For other files, what the agent lacks decides.
    let is_lost = entry.reason == Reason::NotRead && entry.key.is_some() && !run.has_text_of(&entry.path);
    is_lost.then(|| {
        Loss::new(Code::NotRead, &entry.path, &entry.message)
            .keyed(&run.snapshot.root)
            .detail(Detail::setting_of(entry))
    })
}

fn advice(_: &Snapshot, loss: &Loss) -> String {
    let remedy = loss.advice.as_deref().or(loss.remedy(Reason::NotRead));
    remedy.unwrap_or("put the text that every agent needs in AGENTS.md").into()
}

fn ways(snapshot: &Snapshot, losses: &[Loss]) -> Vec<Way> {
    let shared = snapshot.root.join(SHARED_FILE);
    let is_a_file = |path: &&Path| {
        **path != shared
            && names::folder_of(path) == snapshot.root
            && names::of(path).is_some_and(Name::is_shared_file)
    };
    let files: BTreeSet<&Path> = losses.iter().map(|loss| &*loss.path).filter(is_a_file).collect();
    if losses[0].key.detail != Detail::None || !losses.iter().all(|loss| files.contains(&*loss.path)) {
        return Vec::new();
    }
    let copies = || files.iter().map(|file| Step::copy(file, &shared));
    let links = files.iter().map(|file| Step::link(file, &shared));
    vec![
        Way::new("keep the text in AGENTS.md, and link the other names to it", copies().chain(links)),
        Way::new("copy the text into AGENTS.md", copies()),
    ]
}

fn edit(_: &Snapshot, loss: &Loss) -> Option<Edit> {
    let importer = loss.key.setting().and(loss.agent)?.importers().next()?;
    edits::import(importer, &loss.path)
}
