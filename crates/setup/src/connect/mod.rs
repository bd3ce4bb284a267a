//! The things that `connect` sets up, and how each is put in and taken out.

pub mod editors;
mod mcp_entry;

use std::path::PathBuf;

use anyhow::Result;
use instructd_agents::Agent;
use instructd_loader::Host;

use crate::addition::{self, Addition};
use crate::hook::{Hooked, Installation};
use crate::placed;
use crate::service::{self, Standing};
use mcp_entry::{Author, McpEntry};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
}

pub enum Part {
    Service,
    Hook(Installation),
    Mcp(&'static Agent, McpEntry),
}

pub enum Need {
    Change,
    None,
    Skip(Obstacle),
}

/// Why a part is left as it is.
pub enum Obstacle {
    /// In this file, the user has made an entry for our server.
    UsersEntry(PathBuf),
    /// This file of the service is not as we write it.
    ForeignService(PathBuf),
    NoManager,
}

pub enum Task {
    /// The hook in this file has to be approved, in this way.
    Approve(PathBuf, &'static str),
    /// The agent ignores this file for its comments or trailing commas.
    Tidy(PathBuf, &'static Agent),
}

impl Part {
    /// Those of `agents`, after the service. A removal also takes in each file that once was an agent's.
    pub fn all(agents: &[&'static Agent], direction: Direction, host: &Host) -> Result<Vec<Self>> {
        let parts = agents.iter().filter_map(|agent| Self::of(agent).transpose());
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        if direction == Direction::Out {
            let mut elsewhere = placed::all(host)?;
            elsewhere.retain(|(_, path)| !parts.iter().any(|part| part.files().contains(path)));
            parts.extend(elsewhere.into_iter().filter_map(|(agent, path)| Self::at(agent, path)));
        }
        if direction == Direction::Out || !parts.is_empty() {
            parts.insert(0, Self::Service);
        }
        Ok(parts)
    }

    /// An agent with a hook gets no server, which would give its model the same text again.
    fn of(agent: &'static Agent) -> Result<Option<Self>> {
        Ok(match (agent.hook_point, &agent.mcp) {
            (Some(point), _) => Some(Self::Hook(Installation::personal(Hooked { agent, point })?)),
            (None, Some(setting)) => Some(Self::Mcp(agent, McpEntry::of(agent, setting)?)),
            (None, None) => None,
        })
    }

    /// What was once put into the agent's file at `path`.
    fn at(agent: &'static Agent, path: PathBuf) -> Option<Self> {
        Some(match agent.hook_point {
            Some(point) => {
                Self::Hook(Installation { hooked: Hooked { agent, point }, path, checkpoints: false })
            }
            None => Self::Mcp(agent, McpEntry::at(agent, agent.mcp.as_ref()?, path)),
        })
    }

    pub fn files(&self) -> Vec<PathBuf> {
        match self.addition() {
            Some(addition) => vec![addition.path().to_owned()],
            None => service::files().into_iter().flatten().map(|(path, _)| path).collect(),
        }
    }

    /// Nothing is changed.
    pub fn need(&self, direction: Direction) -> Result<Need> {
        let change = match (self.addition(), direction) {
            (None, _) => return need_of_the_service(direction),
            (Some(addition), Direction::In) => addition::put_in(addition, true)?,
            (Some(addition), Direction::Out) => addition::take_out(addition, true)?,
        };
        Ok(match self {
            _ if change.is_some() => Need::Change,
            Self::Mcp(_, entry) if entry.author() == Some(Author::User) => {
                Need::Skip(Obstacle::UsersEntry(entry.path().to_owned()))
            }
            _ => Need::None,
        })
    }

    /// `relay` gets what the service manager has written to its standard error.
    pub fn change(&self, direction: Direction, relay: fn(&str)) -> Result<()> {
        let take = |steps: Vec<service::Step>| steps.into_iter().try_for_each(|step| step.take(relay));
        match (self.addition(), direction) {
            (None, Direction::In) => take(service::steps_to_install()?),
            (None, Direction::Out) => take(service::steps_to_uninstall()?),
            (Some(addition), Direction::In) => addition::put_in(addition, false).map(drop),
            (Some(addition), Direction::Out) => addition::take_out(addition, false).map(drop),
        }
    }

    /// What the user has to do before it works.
    pub fn tasks(&self) -> Vec<Task> {
        match self {
            Self::Service => Vec::new(),
            Self::Hook(it) => {
                let approval =
                    it.missing_approval().ok().flatten().map(|how| Task::Approve(it.path.clone(), how));
                let tidying =
                    it.is_ignored_for_its_syntax().then(|| Task::Tidy(it.path.clone(), it.hooked.agent));
                approval.into_iter().chain(tidying).collect()
            }
            Self::Mcp(agent, it) => Vec::from_iter(
                it.is_ignored_for_its_syntax().then(|| Task::Tidy(it.path().to_owned(), agent)),
            ),
        }
    }

    fn addition(&self) -> Option<&dyn Addition> {
        match self {
            Self::Service => None,
            Self::Hook(it) => Some(it),
            Self::Mcp(_, it) => Some(it),
        }
    }
}

fn need_of_the_service(direction: Direction) -> Result<Need> {
    Ok(match (service::standing()?, direction) {
        (Standing::Foreign(path), _) => Need::Skip(Obstacle::ForeignService(path)),
        (Standing::Absent, Direction::Out) | (Standing::Current, Direction::In) => Need::None,
        (_, Direction::In) if !service::has_a_manager() => Need::Skip(Obstacle::NoManager),
        _ => Need::Change,
    })
}
