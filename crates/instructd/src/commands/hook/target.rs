//! An agent that has a hook, and the file in which that is set up.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use instructd_agents::Agent;
use instructd_agents::hook::{Approval, Form, HookPoint, Installed};
use instructd_loader::{Environment, Host, jsonc};
use instructd_vfs::{View, atomic};

use super::entries;
use crate::args;

#[derive(Clone, Copy)]
pub struct Hooked {
    pub agent: &'static Agent,
    pub point: &'static HookPoint,
}

/// How a hook stands in its file.
pub struct Standing {
    /// False if an event or an entry is missing, as after an upgrade.
    pub is_complete: bool,
    pub has_checkpoints: bool,
    pub approval: Approval,
    /// What it runs.
    pub program: PathBuf,
}

impl Hooked {
    pub fn all() -> impl Iterator<Item = Self> {
        instructd_agents::all().filter_map(|agent| Some(Self { agent, point: agent.hook_point? }))
    }

    pub fn called(name: &str) -> Option<Self> {
        Self::all().find(|it| it.agent.id == name)
    }

    pub fn parser() -> impl TypedValueParser<Value = Self> {
        PossibleValuesParser::new(Self::all().map(|it| it.agent.id))
            .map(|name| Self::called(&name).expect("a possible value"))
    }

    /// The agent's own folder, which exists once it has run.
    pub fn home(self) -> Result<PathBuf> {
        let (env, host) = (args::env_of([self.agent].into_iter()), Host::from_process()?);
        let home = self.agent.home.find(&Environment::new(&env, &host), &args::folder(None)?);
        home.context("no home folder: set HOME to one")
    }

    pub fn personal_file(self) -> Result<PathBuf> {
        Ok(self.home()?.join(self.point.setup.file))
    }

    /// `None` if the hook is not in the file at `path`.
    pub fn standing(self, path: &Path) -> Result<Option<Standing>> {
        let Some(bytes) = atomic::read(path).with_context(|| path.display().to_string())? else {
            return Ok(None);
        };
        let (mut settings, mut placed) = Default::default();
        let (commands, is_complete): (Vec<Vec<String>>, bool) = match &self.point.setup.form {
            Form::Plugin(write) => {
                let text = String::from_utf8_lossy(&bytes);
                let command = command_in_plugin(*write, &text);
                (Vec::from_iter(command.clone()), command.is_some_and(|words| write(&words) == text))
            }
            Form::Entries(form) => {
                jsonc::apply(path, Some(&bytes), |_, object| {
                    (settings, placed) =
                        (object.to_serde_value().unwrap_or_default(), entries::placed(object, self, form));
                    Ok(())
                })?;
                let count = |event: &str| placed.iter().filter(|it| it.event == event).count();
                let commands = placed.iter().filter_map(|it| shlex::split(it.entry["command"].as_str()?));
                (
                    commands.collect(),
                    self.point.triggers.iter().all(|it| count(it.event) >= it.entries.into()),
                )
            }
        };
        let installed =
            Installed { view: &View::default(), file: path, settings: &settings, entries: &placed };
        Ok(commands.first().and_then(|words| words.first()).map(|program| Standing {
            is_complete,
            has_checkpoints: commands.iter().flatten().any(|word| word == "--checkpoints"),
            approval: (self.point.approval)(&installed),
            program: program.into(),
        }))
    }
}

/// The words of the command, if `text` is a plugin that we wrote: it begins as ours do, with those as its first list.
pub fn command_in_plugin(write: fn(&[String]) -> String, text: &str) -> Option<Vec<String>> {
    let rest = text.strip_prefix(write(&[]).lines().next()?)?;
    serde_json::Deserializer::from_str(&rest[rest.find("[\"")?..]).into_iter().next()?.ok()
}
