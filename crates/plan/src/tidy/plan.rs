//! What tidy would do, and what each agent then gets. `tidy --json` prints this.

use std::path::Path;

use instructd_agents::Agent;
use instructd_context::{Conflict, Question, Share, Snapshot};
use instructd_proto::wire::{AbsPath, Dialect};
use instructd_vfs::atomic::Batch;
use serde::Serialize;

use crate::sync::Means;

#[derive(Serialize)]
pub struct Plan {
    pub root: AbsPath,
    pub agents: Vec<AgentChange>,
    pub moves: Vec<Move>,
    pub bridges: Vec<Bridge>,
    /// The files in which a link or an import is corrected.
    pub corrected: Vec<AbsPath>,
    /// The output of sync that changes or goes.
    pub synced: Vec<AbsPath>,
    /// Each pair of files is left as it is, for a person to settle.
    pub conflicts: Vec<Conflict>,
    pub left: Vec<Left>,
    pub risks: Vec<Risk>,
    /// Where a file that goes is still named.
    pub mentions: Vec<Mention>,
    /// Those of `agents` that only the request has added to the team.
    #[serde(skip)]
    pub added: Vec<&'static Agent>,
    #[serde(skip)]
    pub batch: Batch,
}

#[derive(Serialize)]
pub struct AgentChange {
    pub dialect: Dialect,
    pub agent: &'static str,
    pub before: Figures,
    pub after: Figures,
}

#[derive(Serialize)]
pub struct Figures {
    /// The lines that it should have, and those that it gets.
    pub total: usize,
    pub gets: usize,
    /// At the start.
    pub tokens: usize,
    pub repeated_tokens: usize,
    /// The lines that it neither gets nor is pointed to, summed over all starts.
    #[serde(skip)]
    pub gap: usize,
}

#[derive(Clone, Serialize)]
pub struct Move {
    /// A file, or a skill's folder.
    pub from: AbsPath,
    pub to: AbsPath,
    pub kind: MoveKind,
    /// Whether some of `from` stays, since it is for one agent.
    pub leaves_a_rest: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MoveKind {
    Rename,
    Merge,
    /// `to` has all of it already.
    Copy,
    Skill,
}

/// A file by which an agent gets the shared text or the skills.
#[derive(Clone, Serialize)]
pub struct Bridge {
    pub path: AbsPath,
    pub dialect: Dialect,
    #[serde(skip)]
    pub agent: &'static Agent,
    /// `None` if the file goes, since the agent needs none.
    pub means: Option<Means>,
}

#[derive(Clone, Serialize)]
pub struct Left {
    pub path: AbsPath,
    /// As the rest of a sentence.
    pub reason: String,
}

#[derive(Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Risk {
    /// A teammate's file of this name would turn the shared files off.
    LocalFile { agent: &'static str, name: &'static str },
    /// After a start in a subfolder, the agent asks before it follows an import.
    Approval { agent: &'static str },
    /// The agent gets some text twice, since another would lose it otherwise.
    Repeat { agent: &'static str, needed_by: &'static str },
}

#[derive(Serialize)]
pub struct Mention {
    pub path: AbsPath,
    pub line: usize,
    pub names: AbsPath,
}

impl Plan {
    pub fn is_done(&self) -> bool {
        self.batch.swaps.is_empty()
    }

    /// The command that shows it.
    pub fn command(&self) -> String {
        crate::with_dialects("instructd tidy", &self.added)
    }
}

impl Figures {
    pub(super) fn of(files: &Snapshot, agent: &'static Agent) -> Self {
        let (shares, start) =
            (files.shares_in(files, agent), files.gets(&Question::at_start(agent, &files.root)));
        let Share { total, gets, .. } = *Share::telling(&shares);
        let (tokens, repeated_tokens) =
            start.map_or((0, 0), |it| (it.start_tokens(), files.repeated_tokens(&it)));
        Self { total, gets, tokens, repeated_tokens, gap: shares.iter().map(Share::gap).sum() }
    }
}

impl Move {
    pub(super) fn new(from: &Path, to: &Path, kind: MoveKind) -> Self {
        Self { from: AbsPath::assert(from), to: AbsPath::assert(to), kind, leaves_a_rest: false }
    }
}

impl Bridge {
    pub(super) fn new(path: &Path, agent: &'static Agent, means: Option<Means>) -> Self {
        Self { path: AbsPath::assert(path), dialect: agent.dialect(), agent, means }
    }
}

impl Left {
    pub(super) fn new(path: &Path, reason: impl Into<String>) -> Self {
        Self { path: AbsPath::assert(path), reason: reason.into() }
    }
}
