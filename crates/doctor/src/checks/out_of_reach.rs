//! A file of a kind that an agent reads, but not in this place.

use instructd_agents::{OnRead, names};
use instructd_loader::{Boundary, Cause};
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::run::Run;

pub static CHECK: Check = Check {
    skipped,
    may_be_meant: true,
    ..Check::of(Code::OutOfReach, |_, _| "link to it or copy it, in a place where the agent looks".into())
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let path = (entry.reason == Reason::OutOfReach).then_some(&*entry.path)?;
    let (by, cause) = (entry.by.as_deref(), run.causes.of(entry));
    // To read another agent's file in the root is a courtesy, and no promise for those further down.
    let is_courtesy = cause == Some(&Cause::Beyond(Boundary::RootOnly))
        && names::owner(path).is_some_and(|owner| owner != run.agent);
    let loss = Loss::new(Code::OutOfReach, path, &entry.message).other(by);
    let loss = loss.keyed(by.unwrap_or(&run.snapshot.root)).detail(Detail::Cause(cause.cloned()));
    // That an agent sees only its own folder matters to those who start it there.
    let is_supposed = run.cwd != run.snapshot.cwd
        && run.agent.on_read == OnRead::Nothing
        && cause == Some(&Cause::Beyond(Boundary::AboveStart));
    let loss = if is_supposed { loss.weight(Weight::Never) } else { loss };
    // `past_the_edge` tells of that.
    let is_past_the_edge = cause == Some(&Cause::Beyond(Boundary::Checkout));
    (!is_courtesy && !is_past_the_edge && !run.has_text_of(path)).then_some(loss)
}
