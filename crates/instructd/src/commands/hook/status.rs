//! `hook status`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use instructd_agents::hook::Approval;
use instructd_daemon::delivery::journal::{Entry, File, Journal};
use instructd_daemon::delivery::switch;
use instructd_loader::{Host, path_text, place};
use instructd_proto::wire::Query;
use instructd_setup::hook::{Hooked, Standing};
use instructd_vfs::View;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::args;
use crate::terminal::{self, BOLD, Paths, Plain, WARN};

#[derive(Args)]
pub struct Arguments {
    /// A folder in the worktree [default: the current folder]
    dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Status {
    #[serde(serialize_with = "path_text::lossy")]
    root: PathBuf,
    is_off: bool,
    agents: Vec<AgentStatus>,
}

#[derive(Serialize)]
struct AgentStatus {
    dialect: &'static str,
    #[serde(skip)]
    name: &'static str,
    #[serde(serialize_with = "path_text::lossy")]
    file: PathBuf,
    installed: bool,
    /// Whether the hook was tried on the real agent.
    proven: bool,
    checkpoints: bool,
    /// `None` where the agent asks for no approval.
    approved: Option<bool>,
    /// What keeps the hook from working in full.
    to_do: Vec<String>,
    /// In seconds since 1970, as is `delivered_at`.
    fired_at: Option<u64>,
    delivered_at: Option<u64>,
    delivered: Vec<File>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (view, host) = (View::default(), Host::from_process()?);
        let query = Query::new(args::folder(self.dir.as_deref())?);
        let (root, journal) = (place::locate(&view, &host, &query)?.real_root, Journal::of(&host));
        let agents = Hooked::all().map(|hooked| {
            let id = hooked.agent.id;
            AgentStatus::of(hooked, journal.last_event(id)?, journal.last_delivery(id, &root)?)
        });
        let status = Status {
            agents: agents.collect::<Result<_>>()?,
            is_off: switch::is_off(&view, &host, &query)?,
            root,
        };
        if self.json {
            return terminal::print_json(&status);
        }
        let (mut out, paths) = (terminal::stdout(), Paths { root: &status.root, home: &host.home });
        if status.is_off {
            writeln!(
                out,
                "{WARN}The hooks are off here.{WARN:#} `instructd hook on` lets them run again.\n"
            )?;
        }
        status.agents.iter().try_for_each(|agent| agent.print(&mut out, &paths))
    }
}

impl AgentStatus {
    fn of(hooked: Hooked, event: Option<Entry>, delivery: Option<Entry>) -> Result<Self> {
        let (file, id) = (hooked.personal_file()?, hooked.agent.id);
        let (standing, mut to_do) = match hooked.standing(&file) {
            Ok(standing) => (standing, Vec::new()),
            Err(fault) => (None, vec![format!("correct its settings: {fault:#}")]),
        };
        let approved = standing.as_ref().and_then(|it| match it.approval {
            Approval::NotNeeded => None,
            Approval::Given => Some(true),
            Approval::Missing(task) => {
                to_do.push(task.to_owned());
                Some(false)
            }
        });
        if let Some(standing @ Standing { is_complete, program, .. }) = &standing {
            if standing.is_ignored {
                to_do.push("take the comments and trailing commas out of that file, or it is ignored".into());
            }
            let again = format!("run `instructd hook install {id}`");
            if standing.has_lost_its_program() {
                to_do.push(format!("{again}, since {} is gone", program.display()));
            } else if !is_complete {
                to_do.push(format!("{again}, since the installed hook is not the one of this version"));
            }
        }
        Ok(Self {
            dialect: id,
            name: hooked.agent.name,
            file,
            installed: standing.is_some(),
            proven: hooked.agent.has_a_proven_hook(),
            checkpoints: standing.is_some_and(|it| it.has_checkpoints),
            approved,
            to_do,
            fired_at: event.map(|it| it.time),
            delivered_at: delivery.as_ref().map(|it| it.time),
            delivered: delivery.map(|it| it.files).unwrap_or_default(),
        })
    }

    fn print(&self, out: &mut impl Write, paths: &Paths<'_>) -> Result<()> {
        let mut facts = vec![match self.installed {
            true => format!("installed in {}", paths.show(&self.file)),
            false => "not installed".to_owned(),
        }];
        facts.extend(self.checkpoints.then(|| "with checkpoints".to_owned()));
        facts.extend(
            self.approved.map(|is_given| if is_given { "approved" } else { "not approved" }.to_owned()),
        );
        match self.fired_at {
            Some(time) => facts.push(format!("last fired for a session at {}", when(time))),
            None => facts.extend(self.installed.then(|| "has not fired yet".to_owned())),
        }
        facts.extend((!self.proven).then(|| "not tried on the real agent".to_owned()));
        writeln!(out, "{BOLD}{}{BOLD:#}: {}", self.name, Plain::line(facts.join(", ")))?;
        for task in &self.to_do {
            writeln!(out, "  {WARN}still to do:{WARN:#} {}", Plain::line(task))?;
        }
        match self.delivered_at {
            Some(time) if self.delivered.is_empty() => {
                writeln!(out, "  last sent a notice here at {}", when(time))?
            }
            Some(time) => writeln!(out, "  last delivered here at {}:", when(time))?,
            None if self.fired_at.is_some() => writeln!(out, "  it has delivered nothing here")?,
            None => {}
        }
        for file in &self.delivered {
            let amount = if file.is_only_listed { "listed".to_owned() } else { terminal::size(file.bytes) };
            writeln!(out, "    {amount:>9}  {}", Plain::line(paths.show(&file.path)))?;
        }
        Ok(())
    }
}

fn when(seconds: u64) -> String {
    let time = Timestamp::from_second(seconds.cast_signed()).unwrap_or_default();
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string()
}
