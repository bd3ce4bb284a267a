//! Instructions above a `.git`, at which an agent stops: a stray one, a submodule's, a bare repository's worktree.

use std::path::{Path, PathBuf};

use instructd_agents::{Agent, Start, names};
use instructd_loader::git;
use instructd_proto::wire::Scope;
use instructd_proto::wire::doctor::Code;
use instructd_vfs::View;
use instructd_vfs::atomic::Content;

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use instructd_context::{Impact, Question, Snapshot, any_file_in, inventory};

pub static CHECK: Check = Check {
    surveyed,
    may_be_meant: true,
    ..Check::of(Code::PastTheEdge, |_, loss| loss.advice.clone().unwrap_or_default())
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    /// A `.git` that git itself passes over.
    Stray,
    /// A submodule, or a clone within another.
    Repository,
    /// A linked worktree, inside its main checkout or beside its bare repository.
    Worktree,
}

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let snapshot = survey.snapshot;
    let inner = survey.tree.repositories.iter();
    let inner = inner.filter(|top| !inventory::is_vendored(&snapshot.root, &any_file_in(top)));
    let tops = Vec::from_iter([&snapshot.root].into_iter().chain(inner));
    snapshot.in_parallel(&tops, |top| lost_above(snapshot, top).unwrap_or_default()).concat()
}

/// Asks each agent in `top`, and again as if its `.git` were not there.
fn lost_above(snapshot: &Snapshot, top: &Path) -> Option<Vec<Loss>> {
    let (view, dot_git, is_here) = (snapshot.view(), top.join(".git"), top == snapshot.root);
    let (edge, outer) = edge_at(snapshot, &view, top)?;
    let has_own = || names::all().iter().any(|name| view.exists(&top.join(name.spec.name)));
    // From outside, nobody is known to work in another repository.
    if !is_here && (edge == Edge::Worktree || edge == Edge::Repository && !has_own()) {
        return None;
    }
    let (head, empty) = (outer.join(".git/HEAD"), Content::File(Vec::new()));
    let edits = [(&*dot_git, None)]
        .into_iter()
        .chain((!view.exists(&outer.join(".git"))).then_some((&*head, Some(&empty))));
    let (seamless, now) =
        (snapshot.with(edits).rooted_at(&outer), snapshot.rooted_at(if is_here { top } else { &outer }));
    // What a main checkout tracks, the worktree has in its own version. `git_ignored` tells of the rest.
    let main = snapshot.clean_clone(&outer);
    let is_in_a_checkout = edge == Edge::Worktree
        && view.is_folder(&outer.join(".git"))
        && !git::is_bare((&view).into(), &outer);
    let is_lacked = |path: &Path| {
        let has_twin = || path.strip_prefix(&outer).is_ok_and(|rest| view.exists(&top.join(rest)));
        !is_in_a_checkout || !has_twin() && !main.is_ignored(path, false)
    };

    let agents = snapshot.agents.iter().filter(|agent| agent.start == Start::Cwd);
    let (questions, mut losses) =
        (Vec::from_iter(agents.map(|agent| Question::at_start(agent, top))), Vec::new());
    for Impact { asked: Question { agent, .. }, after, lost, .. } in seamless.impact(&now, &questions) {
        let has_any =
            after.answer.sources.iter().any(|source| source.scope == Scope::Project && source.bytes > 0);
        let weight = match edge {
            Edge::Repository if !is_here => Weight::Never,
            Edge::Repository if has_any => Weight::IfNamed,
            _ => Weight::IfUsed,
        };
        let lost = lost.into_iter().filter(|it| !it.starts_with(top) && is_lacked(it));
        losses.extend(lost.map(|path| loss(snapshot, agent, edge, &path, top).weight(weight)));
    }
    Some(losses)
}

/// What kind of edge the `.git` in `top` is, and the top of the project around it.
fn edge_at(snapshot: &Snapshot, view: &View, top: &Path) -> Option<(Edge, PathBuf)> {
    let dot_git = Some(top.join(".git")).filter(|it| view.exists(it))?;
    let home = snapshot.env().home().map(|home| view.real_path(&home).unwrap_or(home));
    let is_a_project = |folder: &&Path| home.as_ref().is_none_or(|home| !home.starts_with(folder));
    let mut above = top.ancestors().skip(1).take_while(is_a_project);
    if let Some(main) = git::confirmed_main_checkout(view.into(), top) {
        // A bare repository such as `.bare` stands beside its worktrees.
        let hub = if view.exists(&main.join(".git")) { &*main } else { main.parent()? };
        return above.find(|folder| *folder == hub).map(|hub| (Edge::Worktree, hub.to_owned()));
    }
    let outer = above.find(|folder| view.exists(&folder.join(".git")))?;
    let edge = if git::is_stray(view.into(), &dot_git) { Edge::Stray } else { Edge::Repository };
    Some((edge, outer.to_owned()))
}

fn loss(snapshot: &Snapshot, agent: &'static Agent, edge: Edge, path: &Path, top: &Path) -> Loss {
    let (name, dot_git) = (agent.name, top.join(".git"));
    let folder = if top == snapshot.root { "here".to_owned() } else { format!("in {}", snapshot.show(top)) };
    let (cause, remedy) = match edge {
        Edge::Stray => (
            format!("{name} stops at {}, though that is not a repository", dot_git.display()),
            format!("remove {}, which git does not use", dot_git.display()),
        ),
        Edge::Repository => (
            format!("{name} stops at the top of this submodule or inner repository"),
            "copy what applies into the inner repository's own file, or start the agent above it".to_owned(),
        ),
        Edge::Worktree => (
            format!("{name} loads nothing from the main checkout when it runs in a worktree inside that"),
            "commit its text on the branch, or link to it from each worktree".to_owned(),
        ),
    };
    let loss = Loss::new(
        Code::PastTheEdge,
        path,
        format!("it does not reach an agent that starts {folder}: {cause}"),
    );
    let key = if edge == Edge::Repository && top != snapshot.root { &snapshot.root } else { &dot_git };
    Loss { advice: Some(remedy), ..loss.keyed(key).other(Some(&dot_git)).of(agent) }
}
