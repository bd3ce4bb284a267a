//! `hook install` and `hook uninstall`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use instructd_proto::wire::Error;
use instructd_setup::addition::{self, Change};
use instructd_setup::hook::{Hooked, Installation};
use instructd_setup::is_on_this_machine;
use instructd_setup::program::{self, PROGRAM};

use crate::args;
use crate::terminal::{self, BAD, Plain, WARN, warn};

/// A wrong guess, such as `install --uninstall`, is answered with this, so it has both forms.
const USAGE: &str = "instructd hook install [OPTIONS] [AGENT]...
       instructd hook uninstall [OPTIONS] [AGENT]...";

#[derive(Args)]
#[command(override_usage = USAGE)]
pub struct Choice {
    /// Whose settings to change [default: each agent that has a folder in your home]
    #[arg(value_name = "AGENT", value_parser = args::hooked_parser())]
    agents: Vec<Hooked>,
    /// For one agent, the file to change [default: its personal one]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Show the change, and do nothing
    #[arg(long)]
    dry_run: bool,
}

impl Choice {
    /// Without `checkpoints`, each hook that is installed keeps its own choice.
    pub fn install(&self, checkpoints: Option<bool>) -> Result<ExitCode> {
        let agents = self.agents()?;
        let names = Vec::from_iter(Hooked::all().map(|it| it.agent.id)).join(", ");
        anyhow::ensure!(!agents.is_empty(), "no agent has a folder in your home yet; name one of {names}");
        Ok(self.each(agents, checkpoints, |it| self.put_in(it)))
    }

    pub fn uninstall(&self) -> Result<ExitCode> {
        let agents = self.agents()?;
        if agents.is_empty() {
            writeln!(terminal::stdout(), "the hook is not installed for any agent")?;
        }
        Ok(self.each(agents, None, |it| self.take_out(it)))
    }

    fn agents(&self) -> Result<Vec<Hooked>> {
        if self.settings.is_some() && self.agents.len() != 1 {
            return Err(Error::param("--settings", "it needs the name of one agent").into());
        }
        let found = || Hooked::all().filter(|it| is_on_this_machine(it.agent)).collect();
        Ok(if self.agents.is_empty() { found() } else { self.agents.clone() })
    }

    /// One agent's broken settings do not keep the others from their hook.
    fn each(
        &self,
        agents: Vec<Hooked>,
        checkpoints: Option<bool>,
        work: impl Fn(&Installation) -> Result<()>,
    ) -> ExitCode {
        let mut code = ExitCode::SUCCESS;
        for hooked in agents {
            let named = self.settings.as_ref().map(|file| Ok(std::path::absolute(file)?));
            let path = named.unwrap_or_else(|| hooked.personal_file());
            if let Err(error) = path.and_then(|path| work(&Installation::new(hooked, path, checkpoints))) {
                anstream::eprintln!(
                    "{BAD}error:{BAD:#} {}: {}",
                    hooked.agent.name,
                    Plain::lines(format!("{error:#}"))
                );
                code = ExitCode::FAILURE;
            }
        }
        code
    }

    fn put_in(&self, it: &Installation) -> Result<()> {
        let change = addition::put_in(it, self.dry_run)?;
        self.report(it, change, ["is already installed in", "is installed in", "would be installed in"]);
        if it.is_shared() && program::on_path().next().is_none() {
            warn(format_args!(
                "a team shares this file, so the hook is run as plain `{PROGRAM}`, which is not on your PATH: \
                 the hook runs once it is"
            ));
        }
        if it.is_ignored_for_its_syntax() {
            warn(format_args!(
                "{} ignores a settings file with a comment or a trailing comma: the hook runs once those are gone",
                it.hooked.agent.name
            ));
        }
        if !self.dry_run
            && let Some(task) = it.missing_approval()?
        {
            terminal::tell(format_args!("  {WARN}still to do:{WARN:#} {task}\n"));
        }
        Ok(())
    }

    fn take_out(&self, it: &Installation) -> Result<()> {
        let change = addition::take_out(it, self.dry_run)?;
        self.report(it, change, ["is not installed in", "is removed from", "would be removed from"]);
        if self.settings.is_some() {
            return Ok(());
        }
        for path in it.elsewhere()? {
            let path = Plain::line(path.display());
            warn(format_args!("it is still in {path}; name that file with `--settings` to remove it"));
        }
        Ok(())
    }

    /// `outcomes` are for no change, a change, and a change in a dry run.
    fn report(&self, it: &Installation, change: Option<Change>, [same, changed, would_change]: [&str; 3]) {
        let outcome = match change {
            None => same,
            Some(_) if !self.dry_run => changed,
            Some(Change { before, after }) => {
                let diff = instructd_history::unified(None, &before.unwrap_or_default(), &after);
                terminal::tell(Plain::lines(diff));
                would_change
            }
        };
        let (path, name) = (Plain::line(it.path.display()), it.hooked.agent.name);
        terminal::tell(format_args!("the hook {outcome} {path}, for {name}\n"));
    }
}
