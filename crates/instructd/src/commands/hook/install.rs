//! Adds the hook to Claude Code's settings and removes it, and leaves all else there as it is.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use instructd_loader::jsonc::{self, CstArray, CstNode, CstObject};
use instructd_vfs::atomic;
use instructd_vfs::{Follow, View};
use serde_json::json;
use similar::TextDiff;

use super::claude::{EVENTS, Flags};
use super::config_folder;
use crate::commands::service::this_program;
use crate::terminal::{self, Plain, WARN};

const PROGRAM: &str = "instructd";
/// Seconds after which the agent ends the hook. The hook gives up sooner by itself.
const TIMEOUT: u32 = 10;
/// A wrong guess, such as `install --uninstall`, is answered with this, so it has both forms.
const USAGE: &str = "instructd hook install claude [OPTIONS]
       instructd hook uninstall claude [OPTIONS]";

#[derive(Clone, Copy, ValueEnum)]
enum Agent {
    Claude,
}

#[derive(Args)]
#[command(override_usage = USAGE)]
pub struct Target {
    /// Whose settings to change
    agent: Agent,
    /// The settings file [default: settings.json in $CLAUDE_CONFIG_DIR or ~/.claude]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Show the change, and do nothing
    #[arg(long)]
    dry_run: bool,
}

impl Target {
    pub fn install(self, flags: &Flags) -> Result<()> {
        let path = self.path()?;
        let is_shared = is_shared(&path);
        let program = if is_shared { PROGRAM.to_owned() } else { this_program()? };
        let words = [&program, "hook", "claude"];
        let command = shlex::try_join(words.into_iter().chain(flags.checkpoints.then_some("--checkpoints")))?;
        let mut is_plain = true;
        let changed = self.edit(&path, |text, settings| {
            is_plain = text.trim().is_empty() || serde_json::from_str::<serde_json::Value>(text).is_ok();
            add(settings, &command, &path)
        })?;
        if !is_plain {
            anstream::eprintln!(
                "{WARN}warning:{WARN:#} Claude Code ignores a settings file with a comment or a trailing comma: \
                 the hook runs once those are gone"
            );
        }
        if is_shared && !is_on_path() {
            anstream::eprintln!(
                "{WARN}warning:{WARN:#} a team shares this file, so the hook is run as plain `{PROGRAM}`, \
                 which is not on your PATH: the hook runs once it is"
            );
        }
        let outcome = match (changed, self.dry_run) {
            (false, _) => "is already installed in",
            (true, false) => "is installed in",
            (true, true) => "would be installed in",
        };
        report(outcome, &path)
    }

    pub fn uninstall(self) -> Result<()> {
        let path = self.path()?;
        let changed = self.edit(&path, |_, settings| {
            remove(settings);
            Ok(())
        })?;
        let outcome = match (changed, self.dry_run) {
            (false, _) => "is not installed in",
            (true, false) => "is removed from",
            (true, true) => "would be removed from",
        };
        report(outcome, &path)
    }

    fn path(&self) -> Result<PathBuf> {
        let Agent::Claude = self.agent;
        match &self.settings {
            Some(file) => Ok(std::path::absolute(file)?),
            None => personal_settings(),
        }
    }

    /// Stores the change, or in a dry run prints it. Returns whether there is one.
    fn edit(
        &self,
        path: &Path,
        change: impl FnMut(&str, &CstObject) -> instructd_proto::wire::Result<()>,
    ) -> Result<bool> {
        if !self.dry_run {
            return Ok(jsonc::edit_with_text(path, change)?);
        }
        let Some((before, after)) = jsonc::preview(path, change)? else { return Ok(false) };
        write!(terminal::stdout(), "{}", Plain::lines(TextDiff::from_lines(before, after).unified_diff()))?;
        Ok(true)
    }
}

fn personal_settings() -> Result<PathBuf> {
    Ok(config_folder()?.join("settings.json"))
}

/// Whether a settings file is one that gets committed, and so must hold no path of this machine.
fn is_shared(path: &Path) -> bool {
    let view = View::default();
    let real = view.destination(path, Follow::Dangling);
    let is_personal = path.ends_with("settings.local.json")
        || personal_settings().is_ok_and(|personal| view.destination(&personal, Follow::Dangling) == real);
    let is_in_a_repository = real.ancestors().any(|folder| view.exists(&folder.join(".git")));
    !is_personal && (is_in_a_repository || path.ends_with(".claude/settings.json"))
}

fn is_on_path() -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders).any(|folder| folder.join(PROGRAM).is_file())
}

fn report(outcome: &str, path: &Path) -> Result<()> {
    Ok(writeln!(terminal::stdout(), "the hook {outcome} {}", Plain::line(path.display()))?)
}

fn add(settings: &CstObject, command: &str, path: &Path) -> instructd_proto::wire::Result<()> {
    let hooks = settings
        .object_value_or_create("hooks")
        .ok_or_else(|| atomic::unusable(path, "`hooks` is no object"))?;
    for (event, matcher) in EVENTS {
        let groups = hooks.array_value_or_create(event);
        let groups = groups.ok_or_else(|| atomic::unusable(path, format!("`hooks.{event}` is no list")))?;
        let installed = our_handlers(&groups);
        for (_, handler) in &installed {
            // The program may have moved, or the flags changed.
            if command_of(handler).as_deref() != Some(command)
                && let Some(member) = handler.get("command")
            {
                member.set_value(command.into());
            }
        }
        if installed.is_empty() {
            let handlers = json!([{"type": "command", "command": command, "timeout": TIMEOUT}]);
            let group = match matcher {
                Some(tool) => json!({"matcher": tool, "hooks": handlers}),
                None => json!({"hooks": handlers}),
            };
            groups.append(jsonc::input(&group));
        }
    }
    Ok(())
}

/// Removes our handlers, and each list or object that this leaves empty.
fn remove(settings: &CstObject) {
    let Some(hooks) = settings.object_value("hooks") else { return };
    let had_events = !hooks.properties().is_empty();
    for event in hooks.properties() {
        let Some(groups) = event.array_value().filter(|groups| !our_handlers(groups).is_empty()) else {
            continue;
        };
        for (group, handler) in our_handlers(&groups) {
            handler.remove();
            if group.array_value("hooks").is_some_and(|handlers| is_bare(&handlers)) {
                group.remove();
            }
        }
        if is_bare(&groups) {
            event.remove();
        }
    }
    if let Some(member) = settings.get("hooks").filter(|_| had_events && is_bare(&hooks)) {
        member.remove();
    }
}

/// Whether a list or an object holds nothing, not even a comment.
fn is_bare(container: &impl std::fmt::Display) -> bool {
    container.to_string().split_whitespace().map(str::len).sum::<usize>() == "[]".len()
}

/// Each with its group.
fn our_handlers(groups: &CstArray) -> Vec<(CstObject, CstObject)> {
    let objects = |list: &CstArray| list.elements().iter().filter_map(CstNode::as_object).collect::<Vec<_>>();
    let pairs = objects(groups).into_iter().flat_map(|group| {
        let handlers = group.array_value("hooks").map(|handlers| objects(&handlers)).unwrap_or_default();
        handlers.into_iter().map(move |handler| (group.clone(), handler))
    });
    pairs.filter(|(_, handler)| command_of(handler).is_some_and(|command| is_ours(&command))).collect()
}

fn command_of(handler: &CstObject) -> Option<String> {
    handler.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
}

/// A command that does more than run the hook is the user's own.
fn is_ours(command: &str) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    let is_us =
        |program: &Path| program.ends_with(PROGRAM) || std::env::current_exe().is_ok_and(|it| it == program);
    matches!(&words[..], [program, hook, agent, flags @ ..]
        if is_us(Path::new(program)) && hook == "hook" && agent == "claude" && flags.iter().all(|it| it.starts_with("--")))
}
