//! What the overview is made of: the doctor's findings, sync's figures, and how the hooks stand.

use std::sync::Arc;

use anyhow::Result;
use instructd_agents::Agent;
use instructd_analysis::sync::{self, Coverage, SyncParams};
use instructd_daemon::delivery::switch;
use instructd_loader::Host;
use instructd_proto::wire::doctor::{Code, Diagnosis, DoctorParams, Finding, Severity};
use instructd_proto::wire::{self, AbsPath, Query};
use instructd_setup::hook::Hooked;
use instructd_vfs::{Disk, View};

use crate::args;
use crate::commands::doctor;

pub struct Facts {
    pub diagnosis: Diagnosis,
    /// For the agents in use, or for all if none is. A broken lock file leaves the findings worth showing.
    pub shares: wire::Result<Vec<Share>>,
    pub sync: SyncState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SyncState {
    MayHelp,
    /// It has done all that it can for its team, though some of that team may still lack lines.
    AtItsLimit,
    /// It writes nothing while someone's edits stand in its output.
    Edited,
}

pub struct Share {
    pub coverage: Coverage,
    pub hook: Hook,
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
    pub fn of(host: &Host, cwd: AbsPath) -> Result<Self> {
        let mut params = DoctorParams::new(cwd.clone());
        params.env = args::whole_env();
        let diagnosis = doctor::examine(host, &params, false)?.diagnosis;
        if diagnosis.files == 0 && diagnosis.findings.is_empty() {
            return Ok(Self { diagnosis, shares: Ok(Vec::new()), sync: SyncState::MayHelp });
        }
        let is_shown = |agent: &&Agent| {
            agent.is_real() && (diagnosis.in_use.is_empty() || diagnosis.in_use.contains(&agent.dialect()))
        };
        let dialects = instructd_agents::all().filter(is_shown).map(Agent::dialect).collect();
        let are_hooks_on = switch::is_off(&View::default(), host, &Query::new(cwd.clone())) == Ok(false);
        let share = |coverage: Coverage| {
            let hooked =
                Hooked::called(coverage.agent.id).filter(|it| are_hooks_on && it.agent.has_a_proven_hook());
            Share {
                hook: hooked.map_or(Hook::OutOfTheQuestion, |it| Hook::of(it, &diagnosis.root)),
                coverage,
            }
        };
        let params = SyncParams { cwd, env: params.env, dialects };
        let shares = sync::coverage(Arc::new(Disk), host, &params);
        // Only a plan can tell, and that costs several times as much as all the rest.
        let is_in_doubt = shares.iter().flatten().any(|it| it.is_synced && it.has_a_gap())
            || diagnosis.findings.iter().any(|finding| finding.code == Code::StaleCopy);
        let plan = || sync::plan(Arc::new(Disk), host, &SyncParams { dialects: Vec::new(), ..params });
        let sync = match is_in_doubt.then(plan) {
            Some(Ok(plan)) if plan.is_done() => SyncState::AtItsLimit,
            Some(Ok(plan)) if !plan.edited.is_empty() => SyncState::Edited,
            _ => SyncState::MayHelp,
        };
        let shares = shares.map(|all| all.into_iter().map(share).collect());
        Ok(Self { diagnosis, shares, sync })
    }

    /// The errors and the warnings, the gravest first.
    pub fn problems(&self) -> impl Iterator<Item = &Finding> {
        self.diagnosis.findings.iter().filter(|finding| finding.severity != Severity::Note)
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
