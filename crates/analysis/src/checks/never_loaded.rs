//! A file in a place where no agent looks for it.

use std::collections::HashSet;
use std::path::Path;

use instructd_agents::names::Name;
use instructd_agents::{OnRead, Start};
use instructd_proto::wire::doctor::Code;

use super::misnamed::{self, Unsought};
use crate::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;

pub static CHECK: Check = Check {
    surveyed,
    ..Check::of(Code::NeverLoaded, |worktree, loss| misnamed::advice(worktree, loss.other.as_deref()))
};

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let message = |name: &str| format!("no agent looks for it there, only for {name}");
    let mut losses = misnamed::find(survey, Code::NeverLoaded, message);
    let judged: HashSet<&Path> = survey.losses.iter().map(|loss| loss.path.as_path()).collect();
    for folder in survey.folders.iter().filter(|folder| folder.path != survey.worktree.root) {
        let strays =
            folder.files.iter().filter(|(path, name)| is_root_only(name) && !judged.contains(&**path));
        for (path, name) in strays {
            let file = Unsought::new(survey, folder, path);
            if !file.readers.is_empty() || file.view.is_folder(path) || file.is_said_elsewhere() {
                continue;
            }
            let seekers = Vec::from_iter(name.seekers.iter().map(|(agent, _)| agent.name)).join(" or ");
            let message =
                format!("no agent loads it: only {seekers} reads {}, and only in the root", name.spec.name);
            let loss = Loss::new(Code::NeverLoaded, path, message).weight(Weight::Always);
            losses.extend(file.affected(name).map(|agent| loss.clone().of(agent)));
        }
    }
    losses
}

/// Every other name gets a verdict wherever it stands.
fn is_root_only(name: &Name) -> bool {
    let stays_in_root = |(agent, _): &(&instructd_agents::Agent, _)| {
        agent.start == Start::Root && agent.on_read == OnRead::Nothing
    };
    !name.is_unpredicted && name.seekers.iter().all(stays_in_root)
}
