//! `skill`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use instructd_agents::{read_skill, skills};
use instructd_loader::Host;
use instructd_loader::text::one_line;
use instructd_proto::wire::profile::{SkillList, SkillReadParams};
use instructd_proto::wire::{Dialect, Query, Reason, Scope};
use instructd_vfs::View;
use serde_json::Value;

use super::{WorktreeArgs, describe};
use crate::args::{assignment, dialect_parser, usual_env};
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
    /// Whose skills to show [default: zed]
    #[arg(long, short, value_parser = dialect_parser())]
    dialect: Option<Dialect>,
    /// A file that the agent has read; may be repeated
    #[arg(long = "read", value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// An option of the dialect, with a JSON or plain value; may be repeated
    #[arg(long = "option", short, value_name = "NAME=VALUE", value_parser = assignment)]
    options: Vec<(String, Value)>,
    /// Print the RPC result
    #[arg(long)]
    json: bool,
}

impl Shared {
    fn query(&self) -> Result<Query> {
        let Self { worktree, .. } = self;
        let mut query = Query::at(worktree.cwd()?, worktree.root()?, usual_env(), worktree.trust.value());
        query.dialect.clone_from(&self.dialect);
        query.paths = self.paths.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
        query.options = self.options.iter().cloned().collect();
        Ok(query)
    }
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
        let (view, query, json) = (View::default(), shared.query()?, shared.json);
        let Action::Read { name, path, .. } = action else {
            let list = skills(&view, host, &query)?;
            if json {
                terminal::print_json(&list)?
            } else {
                print_skills(host, &list)?
            }
            return Ok(list.skipped.iter().all(|entry| entry.reason != Reason::InvalidSkill));
        };
        // Unlike a whole file, the instructions come trimmed.
        let end = if path.is_none() { "\n" } else { "" };
        let text = read_skill(&view, host, SkillReadParams::of(query, name, path))?;
        if json {
            terminal::print_json(&text)?
        } else {
            terminal::print_text(&(text.content + end))?
        }
        Ok(true)
    }
}

pub fn print_skills(host: &Host, list: &SkillList) -> io::Result<()> {
    let mut out = terminal::stdout();
    if list.skills.is_empty() {
        writeln!(out, "no skills")?;
    }
    for skill in &list.skills {
        let scope = match skill.scope {
            Scope::Personal => "personal",
            Scope::Managed => "managed",
            _ => "project",
        };
        let note = if skill.disable_model_invocation { ", only on your request" } else { "" };
        writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{scope}{note}{DIM:#}", Plain::line(&skill.name))?;
        if !skill.description.is_empty() {
            writeln!(out, "  {}", Plain::line(one_line(&skill.description)))?;
        }
    }
    let offered: HashSet<_> = list.skills.iter().filter(|it| it.in_catalogue).map(|it| &it.path).collect();
    for entry in &list.skipped {
        let (style, label) = match entry.reason {
            Reason::InvalidSkill => (BAD, "invalid"),
            Reason::OverBudget | Reason::TooLarge | Reason::InvalidFrontmatter
                if offered.contains(&entry.path) =>
            {
                (WARN, "in part")
            }
            Reason::IgnoredSetting => (WARN, "ignored"),
            Reason::OverBudget | Reason::OnRead => (WARN, "not in the prompt"),
            _ => (WARN, "skipped"),
        };
        writeln!(out, "{style}{label}{style:#}  {}", describe(host, entry))?;
    }
    Ok(())
}
