//! One agent's hook in one file: the commands that it runs, and how they get in and out.

use std::path::{Path, PathBuf};

use anyhow::Result;
use instructd_agents::Agent;
use instructd_agents::hook::{Approval, Form};
use instructd_loader::Host;
use instructd_proto::wire;
use instructd_vfs::{Follow, View, atomic};

use super::Hooked;
use super::standing::command_in_plugin;
use super::{entries, tables};
use crate::addition::Addition;
use crate::program::PROGRAM;
use crate::{json, placed};

pub struct Installation {
    pub hooked: Hooked,
    pub path: PathBuf,
    pub checkpoints: bool,
}

impl Installation {
    /// Without `checkpoints`, they stay as the file has them now.
    pub fn new(hooked: Hooked, path: PathBuf, checkpoints: Option<bool>) -> Self {
        let checkpoints = checkpoints.unwrap_or_else(|| hooked.has_checkpoints_in(&path));
        Self { hooked, path, checkpoints }
    }

    /// In the user's own settings, with the flags that it has there now.
    pub fn personal(hooked: Hooked) -> Result<Self> {
        Ok(Self::new(hooked, hooked.personal_file()?, None))
    }

    /// What the user has to do before the agent runs the hook.
    pub fn missing_approval(&self) -> Result<Option<&'static str>> {
        Ok(match self.hooked.standing(&self.path)?.map(|it| it.approval) {
            Some(Approval::Missing(task)) => Some(task),
            _ => None,
        })
    }

    /// The agent's other personal files that still have the hook, as after a variable has moved its folder.
    pub fn elsewhere(&self) -> Result<Vec<PathBuf>> {
        let placed = placed::all(&Host::from_process()?)?.into_iter();
        let others = placed.filter(|(agent, path)| *agent == self.hooked.agent && *path != self.path);
        Ok(others.map(|it| it.1).filter(|path| matches!(self.hooked.standing(path), Ok(Some(_)))).collect())
    }

    pub fn is_ignored_for_its_syntax(&self) -> bool {
        self.hooked.ignores_for_its_syntax(&self.path)
    }

    /// Whether the file is one that gets committed, and so must hold no path of this machine.
    pub fn is_shared(&self) -> bool {
        let (view, path) = (View::default(), &self.path);
        let real = view.destination(path, Follow::Dangling);
        let is_personal = path.ends_with("settings.local.json")
            || self.hooked.personal_file().is_ok_and(|it| view.destination(&it, Follow::Dangling) == real);
        let is_in_a_repository = real.ancestors().any(|folder| view.exists(&folder.join(".git")));
        let mut project_files = self.hooked.agent.hooks.iter().flat_map(|hooks| hooks.project);
        !is_personal && (is_in_a_repository || project_files.any(|name| path.ends_with(name)))
    }
}

impl Addition for Installation {
    fn path(&self) -> &Path {
        &self.path
    }

    fn owner(&self) -> Option<&'static Agent> {
        self.hooked.personal_file().is_ok_and(|it| it == self.path).then_some(self.hooked.agent)
    }

    fn with_ours(&self, text: Option<&str>, program: &str) -> wire::Result<Option<String>> {
        let plain = [if self.is_shared() { PROGRAM } else { program }, "hook", self.hooked.agent.id];
        let first = Vec::from_iter(plain.into_iter().chain(self.checkpoints.then_some("--checkpoints")));
        let command = |words: &[&str]| shlex::try_join(words.iter().copied()).expect("a path holds no NUL");
        match &self.hooked.point.setup.form {
            Form::Plugin(write) if text.is_some_and(|text| command_in_plugin(*write, text).is_none()) => {
                Err(atomic::unusable(&self.path, "it is not a file that instructd wrote"))
            }
            Form::Plugin(write) => Ok(Some(write(&Vec::from_iter(first.into_iter().map(String::from))))),
            Form::Tables => tables::edited(&self.path, text.unwrap_or_default(), |settings| {
                tables::add(settings, self.hooked, &command(&first), &self.path)
            }),
            Form::Entries(form) => {
                let (plain, first) = (command(&plain), command(&first));
                let commands = |count: u8| {
                    let further = (2..=count).map(|part| format!("{plain} --part={part}"));
                    [first.clone()].into_iter().chain(further).collect()
                };
                json::edited(&self.path, text, |it| {
                    entries::add(it, self.hooked, form, &commands, &self.path)
                })
            }
        }
    }

    fn without_ours(&self, text: &str) -> wire::Result<Option<String>> {
        match &self.hooked.point.setup.form {
            Form::Plugin(write) => Ok(command_in_plugin(*write, text).map(|_| String::new())),
            Form::Tables => tables::edited(&self.path, text, |settings| {
                tables::remove(settings, self.hooked);
                Ok(())
            }),
            Form::Entries(form) => json::edited(&self.path, Some(text), |settings| {
                entries::remove(settings, self.hooked, form, &self.path);
                Ok(())
            }),
        }
    }
}
