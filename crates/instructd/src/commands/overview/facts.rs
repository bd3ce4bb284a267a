//! What the overview is made of: the doctor's findings and shares, and how the hooks stand.

use std::sync::Arc;

use anyhow::Result;
use instructd_agents::Agent;
use instructd_daemon::delivery::switch;
use instructd_doctor::Overview;
use instructd_loader::Host;
use instructd_proto::wire::doctor::{DoctorParams, Finding, Severity};
use instructd_proto::wire::{AbsPath, Query};
use instructd_setup::hook::Hooked;
use instructd_vfs::{Disk, View};

use crate::args;
use crate::commands::doctor;

pub struct Facts {
    pub overview: Overview,
    /// One for each of its agents.
    pub hooks: Vec<Hook>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    /// The agent has none, is not on this machine, or the user has switched it off here.
    OutOfTheQuestion,
    Missing,
    HeldUp,
    Delivers,
}

impl Facts {
    pub fn of(host: &Host, cwd: AbsPath, root: &AbsPath) -> Result<Self> {
        let mut params = DoctorParams::new(cwd.clone());
        params.env = args::whole_env();
        let are_hooks_on = switch::is_off(&View::default(), host, &Query::new(cwd)) == Ok(false);
        let hook = |agent: &Agent| {
            Hooked::called(agent.id)
                .filter(|it| are_hooks_on && it.agent.is_served_by_its_hook())
                .map_or(Hook::OutOfTheQuestion, |it| Hook::of(it, root))
        };
        let has_a_hook = |agent: &Agent| matches!(hook(agent), Hook::Delivers | Hook::HeldUp);
        let overview =
            instructd_doctor::overview(Arc::new(Disk), host, &params, &doctor::progress_line(), &has_a_hook)?;
        Ok(Self { hooks: overview.agents.iter().map(|it| hook(it.agent)).collect(), overview })
    }

    /// The errors and the warnings, the gravest first.
    pub fn problems(&self) -> impl Iterator<Item = &Finding> {
        self.overview.diagnosis.findings.iter().filter(|finding| finding.severity != Severity::Note)
    }
}

impl Hook {
    fn of(hooked: Hooked, root: &AbsPath) -> Self {
        match hooked.standing_in(root).filter(|it| !it.has_lost_its_program()) {
            Some(standing) if standing.is_held_up() => Self::HeldUp,
            Some(_) => Self::Delivers,
            None if instructd_setup::is_on_this_machine(hooked.agent) => Self::Missing,
            None => Self::OutOfTheQuestion,
        }
    }
}
