//! What sync would do, and what each agent then gets. `sync --json` prints this.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use instructd_agents::{Agent, names};
use instructd_context::{Conflict, Share, SkillFolder, Snapshot};
use instructd_loader::path_text;
use instructd_proto::wire::{AbsPath, Dialect, Skipped};
use instructd_vfs::atomic::{Batch, Content, Swap};
use serde::Serialize;

use super::baseline::{Baseline, TeamSource};
use super::draft::{Bridge, Draft, Form, Twice};
use super::found::Found;
use super::goal::Goal;
use super::hosts;
use super::lock::Kind;
use super::merge;
use super::need::{Need, Rest, Timing};
use super::trial::start_tokens;

/// Instructions below such a folder are mostly not for work on the repository.
const EXAMPLE_FOLDERS: &str = "demo demos example examples fixture fixtures sample samples templates \
    test-data test-fixtures test_data testdata";

/// Each path is absolute.
#[derive(Serialize)]
pub struct Plan {
    #[serde(serialize_with = "path_text::lossy")]
    pub root: PathBuf,
    /// What names the team, besides the request. `None` for a removal.
    pub team_source: Option<TeamSource>,
    pub agents: Vec<AgentShare>,
    pub files: Vec<PlannedFile>,
    /// While there is one, nothing is written.
    pub edited: Vec<Edited>,
    pub twice: Vec<Twice>,
    pub conflicts: Vec<Conflict>,
    pub unmet: Vec<Unmet>,
    /// The texts that stay with one agent, though the team's file does not say so.
    pub kept: Vec<Skipped>,
    /// The folders that look like examples or fixtures, and from which the plan passes something on.
    #[serde(serialize_with = "path_text::each_lossy")]
    pub examples: Vec<PathBuf>,
    /// The copies that go although no other file has their text.
    pub last_copies: Vec<LastCopy>,
    /// Whether an earlier write was cut short.
    pub unfinished: bool,
    /// Whether git ignores the lock, so that no teammate would get it.
    pub lock_ignored: bool,
    pub this_checkout: super::ThisCheckout,
    /// Those of `agents` that only the request has added to the team.
    #[serde(skip)]
    pub added: Vec<&'static Agent>,
    #[serde(skip)]
    pub batch: Batch,
}

/// "Before" is without any output of sync.
#[derive(Serialize)]
pub struct AgentShare {
    pub dialect: Dialect,
    pub agent: &'static str,
    /// Those of the files that load by themselves: at the start, in a folder or for some files.
    pub lines: Lines,
    /// At the start.
    pub tokens_before: usize,
    pub tokens_after: usize,
    /// How many skills and rules on request it did not see, and now gets as its own.
    pub on_request_gained: usize,
    pub on_request_pointed: usize,
    /// After the plan, for each start.
    #[serde(skip)]
    pub shares: Vec<Share>,
}

#[derive(Serialize)]
pub struct Lines {
    /// All that the agent should have.
    pub total: usize,
    pub before: usize,
    pub after: usize,
    /// Those that it is only pointed to. They are not among `after`.
    pub pointed: usize,
    /// The figures are for a start in the root, unless the agent lacks nothing there, and something after this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_in: Option<AbsPath>,
}

#[derive(Serialize)]
pub struct PlannedFile {
    #[serde(serialize_with = "path_text::lossy")]
    pub path: PathBuf,
    pub action: Action,
    pub carries: Vec<Carried>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Change,
    Remove,
    Keep,
}

#[derive(Serialize)]
pub struct Carried {
    #[serde(serialize_with = "path_text::lossy")]
    pub source: PathBuf,
    pub means: Means,
    /// The first agent that needed it. Others may share it.
    pub dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Means {
    Import,
    Setting,
    Link,
    Copy,
    Stub,
    Pointer,
}

/// Output that a person has changed.
#[derive(Serialize)]
pub struct Edited {
    #[serde(serialize_with = "path_text::lossy")]
    pub path: PathBuf,
    pub is_whole_file: bool,
    pub has_merge_conflict: bool,
    /// Where the edit belongs.
    #[serde(serialize_with = "path_text::each_lossy")]
    pub sources: Vec<PathBuf>,
    /// From the file as it is to what sync would write.
    #[serde(skip)]
    pub swap: Swap,
}

#[derive(Serialize)]
pub struct LastCopy {
    #[serde(serialize_with = "path_text::lossy")]
    pub path: PathBuf,
    /// It is gone.
    #[serde(serialize_with = "path_text::lossy")]
    pub source: PathBuf,
}

/// A file that an agent neither gets nor is pointed to.
#[derive(Serialize)]
pub struct Unmet {
    pub dialect: Dialect,
    #[serde(serialize_with = "path_text::lossy")]
    pub path: PathBuf,
    /// What keeps a block out of one of the agent's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unclosed: Option<Unclosed>,
}

/// Where code, a comment or a tag begins that is never closed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unclosed {
    #[serde(serialize_with = "path_text::lossy")]
    pub path: PathBuf,
    pub line: usize,
}

impl Unclosed {
    fn for_agent(snapshot: &Snapshot, agent: &Agent) -> Option<Self> {
        agent.files.iter().map(|spec| snapshot.root.join(spec.name)).find_map(|path| {
            Some(Self { line: hosts::unclosed_line(&snapshot.text(&snapshot.view(), &path)?)?, path })
        })
    }
}

impl Plan {
    pub(super) fn new(
        root: &Path,
        files: Vec<PlannedFile>,
        edited: Vec<Edited>,
        batch: Batch,
        unfinished: bool,
    ) -> Self {
        let (root, (team_source, agents, twice, conflicts, unmet, kept, last_copies, lock_ignored)) =
            (root.to_owned(), Default::default());
        Self {
            root,
            team_source,
            agents,
            files,
            edited,
            twice,
            conflicts,
            unmet,
            kept,
            examples: Vec::new(),
            last_copies,
            unfinished,
            lock_ignored,
            this_checkout: Default::default(),
            added: Vec::new(),
            batch,
        }
    }

    /// The command that carries it out.
    pub fn command(&self) -> String {
        crate::with_dialects("instructd sync --write", &self.added)
    }

    /// Whether that command would change a file, and not refuse.
    pub fn writes(&self) -> bool {
        !self.is_done() && self.edited.is_empty() && self.this_checkout.in_the_way.is_empty()
    }

    /// Whether there is nothing to write.
    pub fn is_done(&self) -> bool {
        self.batch.swaps.is_empty() && self.edited.is_empty() && !self.unfinished
    }

    pub(super) fn describe(
        &mut self,
        baseline: &Baseline,
        goals: &[Vec<Goal>],
        draft: Draft,
        rests: &[Rest],
        team_source: TeamSource,
    ) {
        for goal in goals.last().into_iter().flatten() {
            let rest = rests.iter().find(|it| it.agent == goal.asked.agent);
            self.agents.extend(rest.map(|rest| share(&baseline.snapshot, &draft.files, goal, rest)));
        }
        (self.team_source, self.twice) = (Some(team_source), draft.twice);
        for Rest { agent, unmet, .. } in rests {
            let unclosed = unmet.first().and_then(|_| Unclosed::for_agent(&baseline.snapshot, agent));
            let entry = |need: &Need| Unmet {
                dialect: agent.dialect(),
                path: need.real.clone(),
                unclosed: unclosed.clone(),
            };
            self.unmet.extend(unmet.iter().map(entry));
        }
        let carried = self.files.iter().flat_map(|file| &file.carries).map(|it| &it.source);
        let examples = carried.filter_map(|source| example_folder(&self.root, source));
        self.examples = BTreeSet::from_iter(examples).into_iter().collect();
        // Each agent sees a conflict from the side of its own file.
        let mut seen = BTreeSet::new();
        let conflicts = goals.iter().flatten().flat_map(|goal| &goal.expected.conflicts);
        let sides = |it: &Conflict| {
            BTreeSet::from([
                (it.path.clone(), it.section.clone()),
                (it.other.clone(), it.other_section.clone()),
            ])
        };
        self.conflicts = conflicts.filter(|conflict| seen.insert(sides(conflict))).cloned().collect();
        let (team, mut seen) =
            (Vec::from_iter(goals.last().into_iter().flatten().map(|it| it.asked.agent)), HashSet::new());
        let kept = goals.iter().flatten().flat_map(|goal| &goal.expected.kept);
        let kept = kept.filter(|it| it.is_a_guess_at_intent()).map(|it| it.entry(&self.root, &team));
        self.kept = kept.filter(|entry| seen.insert(entry.clone())).collect();
    }
}

/// The outermost such folder above the instruction file or the skill at `path`.
fn example_folder(root: &Path, path: &Path) -> Option<PathBuf> {
    let is_one = |folder: &&Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        EXAMPLE_FOLDERS.split(' ').any(|it| it == name.trim_matches('_'))
    };
    let skill = SkillFolder::around(root, path).map(|it| it.giver);
    let folder = skill.or_else(|| names::of(path).map(|_| names::folder_of(path)))?;
    folder.ancestors().take_while(|it| *it != root).filter(is_one).last().map(Path::to_owned)
}

/// `goal` is the one with the agent's skills and rules on request.
fn share(before: &Snapshot, after: &Snapshot, goal: &Goal, rest: &Rest) -> AgentShare {
    let is_listed = |need: &&Need| matches!(need.timing, Timing::OnRequest { .. } | Timing::Skill { .. });
    let [pointed, unmet] = [&rest.pointed, &rest.unmet].map(|needs| needs.iter().filter(is_listed).count());
    let shares = before.shares_in(after, rest.agent);
    AgentShare {
        dialect: rest.agent.dialect(),
        agent: rest.agent.name,
        lines: Lines::of(before, &shares, rest.agent),
        tokens_before: start_tokens(before, rest.agent),
        tokens_after: start_tokens(after, rest.agent),
        on_request_gained: goal.listed.as_ref().map_or(0, Vec::len) - pointed - unmet,
        on_request_pointed: pointed,
        shares,
    }
}

impl Lines {
    pub(crate) fn of(before: &Snapshot, after: &[Share], agent: &'static Agent) -> Self {
        let Share { start, total, gets, pointed } = Share::telling(after).clone();
        let lacking = before.lacks_after_a_start_in(&start, agent).iter().map(|lack| lack.lines).sum();
        Self {
            total,
            before: total.saturating_sub(lacking),
            after: gets,
            pointed,
            started_in: (start != before.root).then(|| AbsPath::assert(start)),
        }
    }
}

impl PlannedFile {
    pub(super) fn new(path: &Path, action: Action, bridges: &[Bridge]) -> Self {
        let carried = |Bridge { source, agent, form, .. }: &Bridge| {
            let means = match form {
                Form::Import => Means::Import,
                Form::Item { .. } => Means::Setting,
                Form::Link(_) => Means::Link,
                Form::Copy(_) => Means::Copy,
                Form::Stub => Means::Stub,
                Form::Pointer(_) => Means::Pointer,
            };
            Carried { source: source.clone(), means, dialect: agent.dialect() }
        };
        Self { path: path.to_owned(), action, carries: bridges.iter().map(carried).collect() }
    }
}

impl Action {
    pub(super) fn of(swap: &Swap) -> Self {
        match (&swap.before, &swap.after) {
            (before, after) if before == after => Self::Keep,
            (None, _) => Self::Create,
            (_, None) => Self::Remove,
            _ => Self::Change,
        }
    }
}

impl Edited {
    pub(super) fn new(root: &Path, found: &Found, swap: Swap) -> Self {
        let sources = found.sources.iter().map(|source| root.join(source)).collect();
        let has_merge_conflict = matches!(&found.content, Content::File(text) if merge::has_conflict(text));
        Self {
            path: swap.path.clone(),
            is_whole_file: found.kind == Kind::File,
            has_merge_conflict,
            sources,
            swap,
        }
    }
}
