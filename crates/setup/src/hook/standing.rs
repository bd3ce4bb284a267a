//! What an agent's file says of our hook.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use instructd_agents::hook::{Approval, Form, Installed, Trigger};
use instructd_loader::jsonc;
use instructd_vfs::{View, atomic};

use super::Hooked;
use super::{entries, tables};
use crate::json;

/// How a hook stands in its file.
pub struct Standing {
    /// False if an event or an entry is missing or has another matcher, as after an upgrade.
    pub is_complete: bool,
    pub has_checkpoints: bool,
    pub approval: Approval,
    /// Whether the agent ignores the whole file, for a comment or a trailing comma.
    pub is_ignored: bool,
    /// What it runs.
    pub program: PathBuf,
}

impl Standing {
    /// Whether the user has to do something in the agent, or to its settings, before it runs the hook.
    pub fn is_held_up(&self) -> bool {
        self.is_ignored || matches!(self.approval, Approval::Missing(_))
    }

    pub fn has_lost_its_program(&self) -> bool {
        self.program.is_absolute() && !self.program.is_file()
    }
}

impl Hooked {
    /// How the hook stands for work in the worktree at `root`: in the user's settings, or else in the project's.
    pub fn standing_in(self, root: &Path) -> Option<Standing> {
        let in_file = |file: PathBuf| self.standing(&file).ok()?;
        let shared = self.agent.hooks.iter().flat_map(|hooks| hooks.project).map(|name| root.join(name));
        // `hook status` could not say what holds up one of the project's.
        self.personal_file()
            .ok()
            .and_then(in_file)
            .or_else(|| shared.filter_map(in_file).find(|it| !it.is_held_up()))
    }

    pub fn has_checkpoints_in(self, path: &Path) -> bool {
        matches!(self.standing(path), Ok(Some(it)) if it.has_checkpoints)
    }

    pub fn ignores_for_its_syntax(self, path: &Path) -> bool {
        matches!(&self.point.setup.form, Form::Entries(form) if !form.allows_comments) && json::is_loose(path)
    }

    /// `None` if the hook is not in the file at `path`.
    pub fn standing(self, path: &Path) -> Result<Option<Standing>> {
        let Some(bytes) = atomic::read(path).with_context(|| path.display().to_string())? else {
            return Ok(None);
        };
        let (text, form) = (String::from_utf8_lossy(&bytes), &self.point.setup.form);
        let (mut settings, mut placed) = (serde_json::Value::Null, Vec::new());
        match form {
            Form::Plugin(_) => {}
            Form::Tables => placed = tables::placed(&tables::parse(path, &text)?, self),
            Form::Entries(form) => {
                jsonc::apply(path, Some(&bytes), |_, object| {
                    settings = object.to_serde_value().unwrap_or_default();
                    placed = entries::placed(object, self, form, path);
                    Ok(())
                })?;
            }
        }
        let (commands, is_complete): (Vec<Vec<String>>, bool) = if let Form::Plugin(write) = form {
            let command = command_in_plugin(*write, &text);
            (Vec::from_iter(command.clone()), command.is_some_and(|words| write(&words) == text))
        } else {
            let count = |trigger: &Trigger| {
                let fits = |matcher: &str| trigger.matcher.is_none_or(|it| it == matcher);
                placed
                    .iter()
                    .filter(|it| it.event == trigger.event && it.matcher.as_deref().is_none_or(fits))
                    .count()
            };
            let commands = placed.iter().filter_map(|it| shlex::split(it.entry["command"].as_str()?));
            (commands.collect(), self.point.triggers.iter().all(|it| count(it) >= it.entries.into()))
        };
        let installed =
            Installed { view: &View::default(), file: path, settings: &settings, entries: &placed };
        Ok(commands.first().and_then(|words| words.first()).map(|program| Standing {
            is_complete,
            has_checkpoints: commands.iter().flatten().any(|word| word == "--checkpoints"),
            approval: (self.point.approval)(&installed),
            is_ignored: self.ignores_for_its_syntax(path),
            program: program.into(),
        }))
    }
}

/// The words of the command, if `text` is a plugin that we wrote: it begins as ours do, with those as its first list.
pub fn command_in_plugin(write: fn(&[String]) -> String, text: &str) -> Option<Vec<String>> {
    let rest = text.strip_prefix(write(&[]).lines().next()?)?;
    serde_json::Deserializer::from_str(&rest[rest.find("[\"")?..]).into_iter().next()?.ok()
}
