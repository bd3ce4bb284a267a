//! `skill`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use instructd_loader::Host;
use instructd_loader::text::one_line;
use instructd_proto::wire::profile::{SkillList, SkillListParams, SkillReadParams};
use instructd_proto::wire::{Reason, Scope};
use instructd_vfs::View;
use instructd_zed::skills;

use super::{WorktreeArgs, describe};
use crate::args::usual_env;
use crate::terminal::{self, BAD, BOLD, DIM, Plain, WARN};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Skills {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    list: Shared,
}

#[derive(Args)]
struct Shared {
    #[command(flatten)]
    worktree: WorktreeArgs,
    /// Print the RPC result
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// List the skills that apply here, and why the others do not (the default)
    List(Shared),
    /// Print a skill's instructions, or another file in its folder
    #[command(visible_alias = "show")]
    Read {
        name: String,
        /// Relative to the skill's folder
        path: Option<PathBuf>,
        #[command(flatten)]
        shared: Shared,
    },
}

impl Skills {
    /// Returns whether no skill is invalid.
    pub fn run(self, host: &Host) -> Result<bool> {
        let action = self.action.unwrap_or(Action::List(self.list));
        let (Action::List(shared) | Action::Read { shared, .. }) = &action;
        let (view, env, json) = (View::default(), usual_env(), shared.json);
        let (cwd, root, trusted) =
            (shared.worktree.cwd()?, shared.worktree.root()?, shared.worktree.trust.value());
        let Action::Read { name, path, .. } = action else {
            let list = skills::list(&view, host, SkillListParams { cwd, root, env, trusted })?;
            if json {
                terminal::print_json(&list)?
            } else {
                print(host, &list)?
            }
            return Ok(list.skipped.iter().all(|entry| entry.reason != Reason::InvalidSkill));
        };
        // Unlike a whole file, the instructions come trimmed.
        let end = if path.is_none() { "\n" } else { "" };
        let text = skills::read(&view, host, SkillReadParams { cwd, root, env, trusted, name, path })?;
        if json {
            terminal::print_json(&text)?
        } else {
            terminal::print_text(&(text.content + end))?
        }
        Ok(true)
    }
}

fn print(host: &Host, list: &SkillList) -> io::Result<()> {
    let mut out = terminal::stdout();
    if list.skills.is_empty() {
        writeln!(out, "no skills")?;
    }
    for skill in &list.skills {
        let scope = if skill.scope == Scope::Personal { "personal" } else { "project" };
        let note = if skill.disable_model_invocation { ", only on your request" } else { "" };
        writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{scope}{note}{DIM:#}", Plain::line(&skill.name))?;
        writeln!(out, "  {}", Plain::line(one_line(&skill.description)))?;
    }
    for entry in &list.skipped {
        let (style, label) = match entry.reason {
            Reason::InvalidSkill => (BAD, "invalid"),
            Reason::OverBudget => (WARN, "not in the prompt"),
            _ => (WARN, "skipped"),
        };
        writeln!(out, "{style}{label}{style:#}  {}", describe(host, entry))?;
    }
    Ok(())
}
