//! `migrate`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use instructd_loader::Host;
use instructd_vfs::View;
use instructd_zed::migrate::{self, Action, Plan};

use super::place;
use crate::args;
use crate::terminal::{self, DIM, GOOD, Plain, WARN};

#[derive(Subcommand)]
pub enum Migrate {
    /// Move Zed's Rules library to the personal AGENTS.md and to skills
    ZedRules {
        /// Carry the plan out
        #[arg(long)]
        write: bool,
        /// The LMDB folder [default: prompts/prompts-library-db.0.mdb in Zed's data folder]
        #[arg(long, value_name = "DIR")]
        library: Option<PathBuf>,
        /// Print the plan as JSON
        #[arg(long)]
        json: bool,
    },
}

impl Migrate {
    /// Returns whether every rule comes through.
    pub fn run(self, host: &Host) -> Result<bool> {
        let Self::ZedRules { write, library, json } = self;
        let mut env = args::usual_env();
        env.extend(migrate::ENV.map(|name| (name.to_owned(), std::env::var(name).ok())));
        let library = library.map(|folder| args::folder(Some(&folder))).transpose()?;
        let mut plan = migrate::plan(&View::default(), host, &env, library)?;
        if write {
            plan.write()?;
        }
        if json {
            terminal::print_json(&plan)?
        } else {
            print(host, &plan)?
        }
        Ok(plan.problems.is_empty())
    }
}

fn print(host: &Host, plan: &Plan) -> io::Result<()> {
    let mut out = terminal::stdout();
    for step in &plan.steps {
        let (style, action) = match step.action {
            Action::Append => (GOOD, "append"),
            Action::Create => (GOOD, "create"),
            Action::Keep => (DIM, "keep"),
        };
        let (path, title) = (place(host, &step.path, None), Plain::line(&step.title));
        writeln!(out, "{style}{action:6}{style:#}  {path}  {DIM}{title}{DIM:#}")?;
    }
    for problem in &plan.problems {
        writeln!(out, "{WARN}warning:{WARN:#} {}", Plain::line(problem))?;
    }
    match plan.steps.iter().filter(|step| step.action != Action::Keep).count() {
        0 => writeln!(out, "nothing to do"),
        rules if plan.written => writeln!(out, "migrated {}", terminal::count(rules, "rule")),
        rules => writeln!(out, "nothing was written; --write migrates {}", terminal::count(rules, "rule")),
    }
}
