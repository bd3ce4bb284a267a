//! What each agent gains and loses between an earlier state of the worktree and the present one.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use instructd_agents::Agent;
use instructd_loader::Host;
use instructd_proto::wire::doctor::ExplainParams;
use instructd_proto::wire::{AbsPath, Dialect, Env, Query, Result};
use instructd_vfs::{FileSystem, Overlay, View};
use serde::Serialize;

use instructd_context::{Choice, Portion, Portions, Snapshot, scan};

#[derive(Serialize)]
pub struct Comparison {
    pub root: AbsPath,
    /// Where the agents start.
    pub cwd: AbsPath,
    pub agents: Vec<AgentChanges>,
    /// Those of `agents` that were named, or of which either state has a sign.
    pub in_use: Vec<Dialect>,
}

#[derive(Serialize)]
pub struct AgentChanges {
    pub dialect: Dialect,
    /// What its users call it.
    pub agent: &'static str,
    /// Of its instructions at the start.
    pub tokens: Tokens,
    /// The same, with its list of skills.
    pub start_tokens: Tokens,
    /// The repeats among all that it is sent, at the start and on reads.
    pub repeated_tokens: Tokens,
    pub gained: Vec<FileChange>,
    pub lost: Vec<FileChange>,
    pub changed: Vec<FileChange>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Tokens {
    pub before: usize,
    pub after: usize,
}

#[derive(PartialEq, Eq, Serialize)]
pub struct FileChange {
    pub path: AbsPath,
    pub is_skill: bool,
    pub tokens: Tokens,
    /// When it arrives now, in words. For a lost file, when it did.
    pub when: String,
    /// When it arrived before, if that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when_before: Option<String>,
    /// Why it is lost, or arrives only in part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

impl AgentChanges {
    pub fn is_empty(&self) -> bool {
        self.gained.is_empty() && self.lost.is_empty() && self.changed.is_empty()
    }
}

/// Compares `earlier`, which has nothing outside the root, with `files` as a clean clone of them would be.
/// So nothing personal shows, and every machine gets the same result. `params.path` is not used.
pub fn compare(
    earlier: Arc<dyn FileSystem>,
    files: Arc<dyn FileSystem>,
    host: &Host,
    params: &ExplainParams,
) -> Result<Comparison> {
    let ExplainParams { cwd, root, env, trusted, dialects, options, .. } = params.clone();
    let choice = Choice { dialects, options };
    let here = Snapshot::new(files, host, Query::at(cwd, root, env, trusted), choice.clone())?;
    let now = here.as_cloned(Some(here.is_trusted))?;
    let (root, cwd) = (AbsPath::assert(&now.root), AbsPath::assert(&now.cwd));
    let query = Query::at(cwd.clone(), Some(root.clone()), Env::new(), Some(now.is_trusted));
    let then = Snapshot::new(with_folder(earlier, &cwd), host, query, choice)?;

    let [then, mut now] = [then, now].map(|state| state.laid_out(scan::scan(&state, &cwd, &|_| {})));
    let above = [&then, &now].map(|state| super::folders_above(state, &cwd));
    let in_use = now.agents_in_use(then.folders().iter().chain(now.folders()).chain(above.iter().flatten()));
    now.leave_out_unseen(&in_use);
    let givers = [&then, &now].map(|state| state.tree().skill_givers(&cwd));
    let folders = [&then, &now]
        .into_iter()
        .flat_map(Snapshot::all_folders)
        .chain(givers.iter().flatten().map(|it| &**it));
    let folders = Vec::from_iter(BTreeSet::from_iter(folders));
    let of_agent = |agent: &&'static Agent| {
        Ok(changes(&now, agent, &then.portions(agent, &folders)?, &now.portions(agent, &folders)?))
    };
    let agents = now.in_parallel(&now.agents, of_agent).into_iter().collect::<Result<_>>()?;
    Ok(Comparison { root, cwd, agents, in_use: in_use.into_iter().map(Agent::dialect).collect() })
}

/// A folder that is new counts as having been empty. The one above it would give some agents more than they
/// ever get below it, and that would pass for a loss.
fn with_folder(files: Arc<dyn FileSystem>, folder: &Path) -> Arc<dyn FileSystem> {
    if View::of(files.clone()).is_folder(folder) {
        return files;
    }
    let mut overlay = Overlay::over(files);
    overlay.make_folder(folder);
    Arc::new(overlay)
}

fn changes(now: &Snapshot, agent: &'static Agent, before: &Portions, after: &Portions) -> AgentChanges {
    let (mut gained, mut lost, mut changed) = (Vec::new(), Vec::new(), Vec::new());
    for path in before.files.keys().chain(after.files.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (before.files.get(path), after.files.get(path));
        let (list, latest) = match (old, new) {
            (None, Some(new)) => (&mut gained, new),
            (Some(old), None) => (&mut lost, old),
            (Some(old), Some(new)) if (&old.text, &old.arrival) != (&new.text, &new.arrival) => {
                (&mut changed, new)
            }
            _ => continue,
        };
        let size = |portion: Option<&Portion>| portion.map_or(0, Portion::tokens);
        list.push(FileChange {
            path: AbsPath::assert(path),
            is_skill: latest.is_skill,
            tokens: Tokens { before: size(old), after: size(new) },
            when: latest.arrival.describe(&now.root),
            when_before: old
                .filter(|it| it.arrival != latest.arrival)
                .map(|it| it.arrival.describe(&now.root)),
            cause: match new {
                Some(new) => new.cut_at.map(|_| "its end is cut off".into()),
                None => Some(cause_of_loss(now, after, path)),
            },
        });
    }
    let both = |count: fn(&Portions) -> usize| Tokens { before: count(before), after: count(after) };
    AgentChanges {
        dialect: agent.dialect(),
        agent: agent.name,
        tokens: both(|it| it.instruction_tokens),
        start_tokens: both(|it| it.start_tokens),
        repeated_tokens: both(Portions::repeated_tokens),
        gained,
        lost,
        changed,
    }
}

fn cause_of_loss(now: &Snapshot, after: &Portions, path: &Path) -> String {
    match after.refusals.get(path) {
        _ if !now.view().exists(path) => "it is gone".into(),
        Some(refusal) => now.shorten(refusal),
        None => "nothing brings it in any more".into(),
    }
}
