//! `connect`: the service, the hooks and the MCP server, for all the agents on this machine at once.

mod report;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use instructd_agents::personal::Sharing;
use instructd_loader::Host;
use instructd_setup::connect::{Direction, Need, Part, Wish, editors};
use instructd_setup::{is_on_this_machine, program};
use instructd_vfs::View;

use crate::args;
use crate::terminal::{self, count};
use report::Report;

#[derive(Args)]
pub struct Connect {
    /// Do it without asking. Where there is no terminal, nothing is changed without this
    #[arg(long, short)]
    yes: bool,
    /// Take the service, the hooks and the MCP server out again
    #[arg(long)]
    remove: bool,
    /// Also show the lines that change in each file
    #[arg(long)]
    diff: bool,
    /// Let the hook give each agent your personal instructions and skills from the other agents' home folders
    #[arg(long, conflicts_with = "remove")]
    share_personal: bool,
    /// Keep those apart again
    #[arg(long, conflicts_with = "share_personal")]
    no_share_personal: bool,
}

impl Connect {
    pub fn run(self) -> Result<ExitCode> {
        let (host, direction) =
            (Host::from_process()?, if self.remove { Direction::Out } else { Direction::In });
        let report = Report { home: &host.home, direction };
        let agents = Vec::from_iter(instructd_agents::all().filter(|agent| is_on_this_machine(agent)));
        if !self.remove {
            report.found(&agents);
        }
        // One part that cannot be done does not hold up the others.
        let (mut plan, mut failures) = (Vec::new(), Vec::new());
        let (sharing, was_shared) = (Sharing::new(&args::usual_env(), &host), Sharing::path(&host).exists());
        let is_shared = self.share_personal || was_shared && !self.no_share_personal && !self.remove;
        let wish = (is_shared || was_shared).then(|| Wish::new(&host, is_shared.then(|| sharing.clone())));
        for part in Part::all(&agents, direction, &host)?.into_iter().chain(wish.map(Part::Sharing)) {
            match part.need(direction) {
                Ok(need) => plan.push((part, need)),
                Err(error) => failures.push((part, error)),
            }
        }
        report.plan(&plan);
        if self.diff {
            plan.iter().for_each(|(_, need)| report.diff(need));
        }
        failures.iter().for_each(|(part, error)| report.failure(part, error));

        let due =
            Vec::from_iter(plan.iter().filter(|(_, need)| matches!(need, Need::Change(_))).map(|it| &it.0));
        let mut failed = failures.len();
        let name_unshared = || {
            if !is_shared && !self.remove && agents.len() > 1 {
                report.unshared(&sharing.find(&View::default(), &host));
            }
        };
        if due.is_empty() {
            report.say(if failed == 0 {
                "There is nothing to change."
            } else {
                "There is nothing else to change."
            });
        } else {
            let added =
                Vec::from_iter(due.iter().copied().filter(|it| it.direction(direction) == Direction::In));
            if !added.is_empty() {
                report.additions(&added, program::lasting_path()?.as_ref());
            }
            if !self.diff && !self.yes {
                report.say("Add `--diff` to see each line that would change.");
            }
            if !self.is_agreed(due.len(), &report)? {
                name_unshared();
                return Ok(exit_code(failed));
            }
            let errors =
                due.iter().filter_map(|part| Some((part, part.change(direction, terminal::relay).err()?)));
            let errors = errors.inspect(|(part, error)| report.failure(part, error)).count();
            failed += errors;
            report.say(&self.verdict(due.len() - errors, failed));
        }
        if !self.remove {
            let tasks = plan.iter().flat_map(|(part, _)| part.tasks());
            tasks.for_each(|task| report.task(&task));
            name_unshared();
            report.editors(&editors::found(&agents, &host));
        }
        Ok(exit_code(failed))
    }

    fn is_agreed(&self, changes: usize, report: &Report<'_>) -> Result<bool> {
        if self.yes {
            return Ok(true);
        }
        if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
            let flags = [
                (self.remove, " --remove"),
                (self.share_personal, " --share-personal"),
                (self.no_share_personal, " --no-share-personal"),
            ];
            let flags = String::from_iter(flags.iter().filter(|it| it.0).map(|it| it.1));
            report.say(&format!("Nothing is changed yet. `instructd connect{flags} --yes` does it."));
            return Ok(false);
        }
        terminal::tell(format_args!("Make {}? [y/N] ", count(changes, "change")));
        io::stdout().flush()?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        let is_yes = matches!(&*answer.trim().to_lowercase(), "y" | "yes");
        if !is_yes {
            report.say("Nothing is changed.");
        }
        Ok(is_yes)
    }

    fn verdict(&self, done: usize, failed: usize) -> String {
        let made = format!("Made {}", count(done, "change"));
        match failed {
            0 if self.remove => format!("{made}."),
            0 => format!(
                "{made}. Restart the agents that are running.\n`instructd connect --remove` undoes this."
            ),
            _ => format!("{made}, but {failed} failed. Correct the cause, and run this again."),
        }
    }
}

fn exit_code(failed: usize) -> ExitCode {
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
