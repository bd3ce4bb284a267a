//! An `@path` in a personal file of an agent that follows no imports. In the worktree, such text is a lack.

use instructd_agents::Imports;
use instructd_loader::syntax::markdown;
use instructd_proto::wire::State;
use instructd_proto::wire::doctor::Code;
use path_clean::PathClean;

use crate::loss::{Detail, Loss};
use crate::survey::run::Run;

pub fn answered(run: &Run<'_>) -> Vec<Loss> {
    let (snapshot, view) = (run.snapshot, run.view);
    // Each start has the same personal files.
    if !matches!(run.agent.imports, Imports::None) || run.has_read || run.cwd != snapshot.root {
        return Vec::new();
    }
    let loaded = run.answer.sources.iter().filter(|it| it.state == State::Loaded && it.key.is_none());
    let personal = loaded.filter_map(|it| it.path.as_deref()).filter(|it| !it.starts_with(&snapshot.root));
    let mut losses = Vec::new();
    for file in personal {
        // The agent's own answer has read it, so trust allows that.
        let Ok(content) = view.read(file) else { continue };
        for import in markdown::imports(&String::from_utf8_lossy(&content.bytes)) {
            let in_home = import.target.strip_prefix("~/").map(|rest| snapshot.host.home.join(rest));
            let beside = || {
                [file.to_owned(), snapshot.identity(view, file)]
                    .map(|it| it.with_file_name(&import.target).clean())
            };
            let Some(target) = in_home.into_iter().chain(beside()).find(|it| view.is_file(it)) else {
                continue;
            };
            if view.real_path(&target).is_some_and(|real| run.context.loads(&real))
                || run.context.is_in_doubt(&target)
            {
                continue;
            }
            let (name, shown) = (run.agent.name, snapshot.show(&target));
            let message = format!(
                "{shown} does not arrive: {name} follows no imports, so its model gets only the name"
            );
            let loss =
                run.in_file(Code::BrokenImport, file, &message).other(Some(&target)).line(Some(import.line));
            let advice = Some("put its text in the place of the import".into());
            losses.push(Loss { advice, ..loss }.detail(Detail::Place(None, Some(import.line))));
        }
    }
    losses
}
