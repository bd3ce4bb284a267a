//! The things that `connect` sets up, and how each is put in and taken out.

pub mod editors;
mod mcp_entry;
mod sharing;

use std::path::{Path, PathBuf};

use anyhow::Result;
use instructd_agents::Agent;
use instructd_loader::Host;
use instructd_vfs::atomic;

use crate::addition::{self, Addition, Change};
use crate::hook::{Hooked, Installation};
use crate::placed;
use crate::service::{self, Standing};
use mcp_entry::{Author, McpEntry};
pub use sharing::Wish;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
}

pub enum Part {
    Service,
    Hook(Installation),
    Mcp(&'static Agent, McpEntry),
    Sharing(Wish),
}

pub enum Need {
    /// With each file that it alters.
    Change(Vec<(PathBuf, Change)>),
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
        let mut parts = Vec::new();
        for agent in agents {
            parts.extend(Self::of(agent, direction)?);
        }
        if direction == Direction::Out {
            let mut elsewhere = placed::all(host)?;
            elsewhere.retain(|(_, path)| !parts.iter().any(|part| part.files().contains(path)));
            parts.extend(elsewhere.into_iter().flat_map(|(agent, path)| Self::at(agent, path)));
        }
        if direction == Direction::Out || !parts.is_empty() {
            parts.insert(0, Self::Service);
        }
        Ok(parts)
    }

    /// A server that a hook replaces goes first, since both may be in one file.
    fn of(agent: &'static Agent, direction: Direction) -> Result<Vec<Self>> {
        let hook =
            agent.hook_point.map(|point| Installation::personal(Hooked { agent, point })).transpose()?;
        let can_be_replaced =
            || direction == Direction::Out || hook.iter().all(|it| addition::put_in(it, true).is_ok());
        let entry = agent.mcp.as_ref().map(|setting| McpEntry::of(agent, setting)).transpose()?;
        let entry =
            entry.filter(|it| !agent.is_served_by_its_hook() || it.author().is_some() && can_be_replaced());
        Ok(entry.map(|entry| Self::Mcp(agent, entry)).into_iter().chain(hook.map(Self::Hook)).collect())
    }

    /// What was once put into the agent's file at `path`.
    fn at(agent: &'static Agent, path: PathBuf) -> impl Iterator<Item = Self> {
        let point = agent
            .hook_point
            .filter(|it| agent.mcp.is_none() || path.file_name() == Path::new(it.setup.file).file_name());
        let entry = agent.mcp.as_ref().map(|setting| McpEntry::at(agent, setting, path.clone()));
        let entry = entry.filter(|it| point.is_none() || it.author().is_some());
        let hook =
            point.map(|point| Installation { hooked: Hooked { agent, point }, path, checkpoints: false });
        entry.map(|entry| Self::Mcp(agent, entry)).into_iter().chain(hook.map(Self::Hook))
    }

    /// Which way this part goes. Beside a hook that serves in full, a server would only give the same text again.
    pub fn direction(&self, of_all: Direction) -> Direction {
        match self {
            Self::Mcp(agent, _) if agent.is_served_by_its_hook() => Direction::Out,
            Self::Sharing(wish) => wish.direction(),
            _ => of_all,
        }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        match (self.addition(), self) {
            (Some(addition), _) => vec![addition.path().to_owned()],
            (_, Self::Sharing(wish)) => vec![wish.path()],
            _ => service::files().into_iter().flatten().map(|(path, _)| path).collect(),
        }
    }

    /// Nothing is changed.
    pub fn need(&self, direction: Direction) -> Result<Need> {
        if let Self::Sharing(wish) = self {
            return wish.need();
        }
        let change = match (self.addition(), self.direction(direction)) {
            (None, _) => return need_of_the_service(direction),
            (Some(addition), Direction::In) => addition::put_in(addition, true)?,
            (Some(addition), Direction::Out) => addition::take_out(addition, true)?,
        };
        Ok(match (change, self) {
            (Some(change), _) => Need::Change(self.files().into_iter().zip([change]).collect()),
            (None, Self::Mcp(_, entry)) if entry.author() == Some(Author::User) => {
                Need::Skip(Obstacle::UsersEntry(entry.path().to_owned()))
            }
            _ => Need::None,
        })
    }

    /// `relay` gets what the service manager has written to its standard error.
    pub fn change(&self, direction: Direction, relay: fn(&str)) -> Result<()> {
        if let Self::Sharing(wish) = self {
            return wish.change();
        }
        let take = |steps: Vec<service::Step>| steps.into_iter().try_for_each(|step| step.take(relay));
        match (self.addition(), self.direction(direction)) {
            (None, Direction::In) => take(service::steps_to_install()?),
            (None, Direction::Out) => take(service::steps_to_uninstall()?),
            (Some(addition), Direction::In) => addition::put_in(addition, false).map(drop),
            (Some(addition), Direction::Out) => addition::take_out(addition, false).map(drop),
        }
    }

    /// What the user has to do before it works.
    pub fn tasks(&self) -> Vec<Task> {
        match self {
            Self::Service | Self::Sharing(_) => Vec::new(),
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
            Self::Service | Self::Sharing(_) => None,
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
        _ => Need::Change(changes_to_the_service(direction)?),
    })
}

fn changes_to_the_service(direction: Direction) -> Result<Vec<(PathBuf, Change)>> {
    let change = |(path, text): (PathBuf, String)| {
        let before = atomic::read(&path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok((path, Change { before, after: if direction == Direction::In { text } else { String::new() } }))
    };
    service::files()?.into_iter().map(change).collect()
}
