//! Asks the agents before and after a change, to see whether one of them would lose a line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::{HashMap, HashSet};
use instructd_agents::{Agent, OnRead, Start};
use instructd_proto::wire::doctor::Edit;
use instructd_proto::wire::{Answer, Reason};
use instructd_vfs::{Overlay, View};

use crate::lost;
use crate::skills::{self, SkillFolder};
use crate::starts::Starts;
use crate::step::Step;
use crate::survey::Survey;
use crate::worktree::{Worktree, any_file_in};

/// Up to this many folders, a trial asks in each of them.
const FEW_FOLDERS: usize = 32;
/// A file that is skipped so can still reach the model.
const WAITING: [Reason; 2] = [Reason::OnRead, Reason::OnRequest];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Everywhere,
    /// Of folders that have the same files on their way from the root, only in the one with the most text.
    OneOfEachKind,
}

/// A file of which an agent would no longer get each line.
pub type Cost = (&'static Agent, PathBuf);

/// An agent, the folder in which it starts, and the files that it reads.
type Question = (&'static Agent, PathBuf, Vec<PathBuf>);

pub struct Trial<'a> {
    survey: &'a Survey<'a>,
    extent: Extent,
    /// The team's, or else all: an agent that is not asked about may still be used.
    agents: Vec<&'static Agent>,
    starts: OnceLock<Starts<'a>>,
    /// The answers from before any change, which one trial leaves for the next.
    unchanged: Mutex<HashMap<Question, Arc<Answer>>>,
}

impl<'a> Trial<'a> {
    pub fn new(survey: &'a Survey<'a>, extent: Extent) -> Self {
        let Worktree { team, agents: asked, .. } = survey.worktree;
        let counts = |it: &&Agent| team.agents.is_empty() || team.agents.contains(it) || asked.contains(it);
        let agents = instructd_agents::all().filter(|agent| agent.is_real()).filter(counts).collect();
        Self { survey, extent, agents, starts: OnceLock::new(), unchanged: Mutex::default() }
    }

    /// What `steps`, which give the files `after`, would cost.
    pub fn costs(&self, after: &Arc<Overlay>, steps: &[Step]) -> BTreeSet<Cost> {
        let worktree = self.survey.worktree;
        // Such a file held only a path, and that is no line to keep.
        let mended: HashSet<&Path> = (steps.iter())
            .filter(|step| matches!(step, Step::Edit(Edit::Prepend { .. })))
            .flat_map(Step::paths)
            .collect();
        let at = |start: &&Path| {
            let views = [worktree.view(), View::of(after.clone())];
            let mut costs = Vec::new();
            for agent in &self.agents {
                let from_there =
                    (agent.start == Start::Cwd || *start == worktree.root).then(|| (*start, vec![]));
                let on_read = (agent.on_read != OnRead::Nothing && *start != worktree.root)
                    .then(|| (&*worktree.root, vec![any_file_in(start)]));
                for (cwd, reads) in from_there.into_iter().chain(on_read) {
                    let Ok(after) = worktree.ask(&views[1], agent, cwd, &reads) else { continue };
                    let Some(before) = self.before(&views[0], (agent, cwd.into(), reads)) else { continue };
                    let lost =
                        lost::files(worktree, &views, agent, [&before, &after.answer], &WAITING).into_iter();
                    let lost = lost.filter(|it| !mended.contains(&**it));
                    costs.extend(lost.map(|path| (*agent, path)));
                }
            }
            costs
        };
        let in_files = worktree.in_parallel(&self.starts(steps), at).into_iter().flatten();
        in_files.chain(self.lost_skills(after, steps)).collect()
    }

    fn before(&self, view: &View, question: Question) -> Option<Arc<Answer>> {
        let Survey { worktree, folders, .. } = self.survey;
        let unchanged = || self.unchanged.lock().expect("nothing panics with the lock");
        if let Some(known) = unchanged().get(&question) {
            return Some(known.clone());
        }
        let (agent, cwd, reads) = &question;
        let answer = Arc::new(worktree.ask(view, agent, cwd, reads).ok()?.answer);
        // Each answer holds the root's text, so among many folders only the root's own is kept.
        if folders.len() <= FEW_FOLDERS || *cwd == worktree.root && reads.is_empty() {
            unchanged().insert(question, answer.clone());
        }
        Some(answer)
    }

    fn lost_skills(&self, after: &Arc<Overlay>, steps: &[Step]) -> Vec<Cost> {
        let worktree = self.survey.worktree;
        let folders =
            steps.iter().flat_map(Step::paths).filter_map(|it| SkillFolder::around(&worktree.root, it));
        let mut costs = Vec::new();
        for giver in BTreeSet::from_iter(folders.map(|folder| folder.giver)) {
            let views = [worktree.view(), View::of(after.clone())];
            for agent in &self.agents {
                let lost = skills::lost(worktree, &views, agent, giver).into_iter();
                costs.extend(lost.filter(|it| worktree.team.is_meant_for(it, agent)).map(|it| (*agent, it)));
            }
        }
        costs
    }

    fn starts<'s>(&'s self, steps: &'s [Step]) -> Vec<&'s Path> {
        let starts = self.starts.get_or_init(|| Starts::among(self.survey.worktree, &self.survey.folders));
        let few = if self.extent == Extent::Everywhere { usize::MAX } else { FEW_FOLDERS };
        starts.after(steps.iter().flat_map(Step::paths), few)
    }
}
