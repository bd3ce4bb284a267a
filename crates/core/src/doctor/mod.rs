//! `explain` and `doctor`: the dialects' own reasons, laid side by side and merged by cause.
//!
//! The doctor walks the worktree once (`walk`), asks each dialect in each folder that has instructions
//! (`survey`), turns each answer into losses (`verdicts`), adds those that no answer can show, and makes
//! one finding of all losses that share a cause (`findings`). Nothing here is cached.

mod advice;
mod agents;
mod causes;
mod changes;
mod characters;
mod copies;
mod delivery;
mod explain;
mod findings;
mod globs;
mod inventory;
mod loss;
mod orphans;
mod references;
mod site;
mod skills;
mod survey;
mod verdicts;
mod walk;
mod workarounds;

use instructd_proto::wire::doctor::{Code, Diagnosis, DoctorParams};
use instructd_proto::wire::{AbsPath, Error, Query, Result};

pub(crate) use agents::home_folder;
pub use changes::{Change, plan};
pub use explain::explain;

use crate::Host;
use crate::config::Config;
use crate::view::View;
use agents::Usage;
use loss::{Loss, Weight};
use site::Site;

#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Walking { files: usize },
    Asking { done: usize, folders: usize },
}

/// Finds each silent loss in the worktree.
pub fn diagnose(
    host: &Host,
    params: &DoctorParams,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Diagnosis> {
    let DoctorParams { cwd, root, env, trusted, dialects, ignore } = params.clone();
    let site = Site::new(host, Query { root, env, trusted, ..Query::new(cwd) }, dialects)?;
    let (ignored, mut losses) = ignored_codes(host, &ignore)?;
    let tree = walk::walk(&site, &site.root, progress);
    let mut survey = survey::survey(&site, &tree, progress)?;
    let usage = Usage::of(&site, &survey.folders);

    losses.extend(globs::dead(&site, &tree, &survey.waiting));
    losses.extend(orphans::find(&site, &survey));
    losses.extend(characters::find(&site, &survey));
    losses.extend(copies::drifted(&site, &survey));
    losses.extend(workarounds::hooks(&site, &survey));
    losses.extend(workarounds::links_as_text(&site, &survey));
    losses.extend(skills::bad(&site));
    let files = survey.count_files(&site);
    losses.extend(std::mem::take(&mut survey.losses));
    let mut findings = findings::merge(&site, &usage, losses);
    findings.retain(|finding| !ignored.contains(&finding.code));
    references::protect(&site, &tree, &survey, &mut findings);
    Ok(Diagnosis { findings, root: AbsPath::assert(&site.root), in_use: usage.dialects(), files })
}

/// The codes of the params and of the config, and a loss for each that the config misspells.
fn ignored_codes(host: &Host, given: &[String]) -> Result<(Vec<Code>, Vec<Loss>)> {
    let unknown = |name: &str| format!("`{name}` is not the code of any finding");
    let given =
        given.iter().map(|name| Code::named(name).ok_or_else(|| Error::param("ignore", unknown(name))));
    let mut codes = given.collect::<Result<Vec<_>>>()?;
    let mut losses = Vec::new();
    for name in Config::load(&View::default(), host).0.doctor.ignore {
        match Code::named(&name) {
            Some(code) => codes.push(code),
            None => losses.push(
                Loss::new(Code::InvalidSettings, &Config::path(host), unknown(&name))
                    .detail(&name)
                    .weight(Weight::Always),
            ),
        }
    }
    Ok((codes, losses))
}
