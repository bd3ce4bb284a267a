//! A file of a kind that an agent reads, but not in this place.

use instructd_agents::{OnRead, names};
use instructd_context::Snapshot;
use instructd_loader::{Boundary, Cause};
use instructd_plan::fixes::step::{Step, Way};
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::run::Run;

pub static CHECK: Check = Check { skipped, ways, may_be_meant: true, ..Check::of(Code::OutOfReach, advice) };

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let path = (entry.reason == Reason::OutOfReach).then_some(&*entry.path)?;
    let (by, cause) = (entry.by.as_deref(), run.causes.of(entry));
    // To read another agent's file in the root is a courtesy, and no promise for those further down.
    let is_courtesy = cause == Some(&Cause::Beyond(Boundary::RootOnly))
        && names::owner(path).is_some_and(|owner| owner != run.agent);
    let loss = Loss::new(Code::OutOfReach, path, &entry.message).other(by);
    let place = if cause == Some(&Cause::Beyond(Boundary::Linked)) { path } else { &run.snapshot.root };
    let loss = loss.keyed(by.unwrap_or(place)).detail(Detail::Cause(cause.cloned()));
    // That an agent sees only its own folder matters to those who start it there.
    let is_supposed = run.cwd != run.snapshot.cwd
        && run.agent.on_read == OnRead::Nothing
        && cause == Some(&Cause::Beyond(Boundary::AboveStart));
    let loss = if is_supposed { loss.weight(Weight::Never) } else { loss };
    // `past_the_edge` tells of that.
    let is_past_the_edge = cause == Some(&Cause::Beyond(Boundary::Checkout));
    (!is_courtesy && !is_past_the_edge && !run.has_text_of(path)).then_some(loss)
}

fn advice(snapshot: &Snapshot, loss: &Loss) -> String {
    if !loss.is_by_a_link() {
        return "link to it or copy it, in a place where the agent looks".into();
    }
    let (view, path) = (snapshot.view(), &loss.key.path);
    let link = path.ancestors().find(|it| view.link_target(it).is_some()).unwrap_or(path);
    format!("replace the link {} with a copy of what it leads to", snapshot.show(link))
}

/// For an agent that follows no link. Of two names in one folder, neither needs to be a copy.
fn ways(snapshot: &Snapshot, losses: &[Loss]) -> Vec<Way> {
    let (view, link) = (snapshot.view(), &*losses[0].key.path);
    let is_a_link = losses[0].is_by_a_link() && view.link_target(link).is_some();
    let Some(real) = view.real_path(link).filter(|it| is_a_link && it.parent() == link.parent()) else {
        return Vec::new();
    };
    let (own, other) = (snapshot.show(link), snapshot.show(&real));
    let name = real.file_name().unwrap_or_default().display();
    let can_import = names::owner(link).is_some_and(|it| it.importers().any(|it| link.ends_with(it.name)));
    let import = Way::new(
        format!("replace the link {own} with a file that holds the line `@{name}`"),
        [Step::Write { path: link.into(), text: format!("@{name}\n") }],
    );
    let swap = Way::new(
        format!("move {other} to {own}, and make {other} the link"),
        [Step::Move { from: real.clone(), to: link.into() }, Step::link(&real, link)],
    );
    vec![if can_import && losses.iter().any(|it| it.other.is_some()) { import } else { swap }]
}
