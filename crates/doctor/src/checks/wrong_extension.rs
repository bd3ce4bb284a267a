//! A file or a rule whose name has the wrong ending.

use std::path::{Path, PathBuf};

use instructd_agents::{FileSpec, names};
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use super::misnamed;
use crate::loss::Loss;
use crate::survey::run::Run;

pub static CHECK: Check = Check {
    skipped,
    surveyed: |survey| {
        misnamed::find(survey, Code::WrongExtension, |name| {
            format!("agents look for {name}, with exactly that ending")
        })
    },
    edit: |_, loss| misnamed::rename(&loss.path, &right_name(loss)?),
    ways: |snapshot, losses| misnamed::ways(snapshot, &losses[0].path, right_name(&losses[0]).as_deref()),
    ..Check::of(Code::WrongExtension, |snapshot, loss| {
        misnamed::advice(snapshot, right_name(loss).as_deref())
    })
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let is_lost = entry.reason == Reason::WrongExtension
        && entry.by.is_none()
        && is_meant_as_a_rule(&entry.path)
        && !run.has_text_of(&entry.path);
    is_lost.then(|| Loss::new(Code::WrongExtension, &entry.path, &entry.message))
}

/// A folder of rules also holds `.gitkeep`, a README, pictures, and the files that rules import.
fn is_meant_as_a_rule(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    !["", "readme", "license"].contains(&stem)
        && ["", "md", "mdc", "mdx", "markdown", "txt"].contains(&ending)
}

fn right_name(loss: &Loss) -> Option<PathBuf> {
    if loss.other.is_some() {
        return loss.other.clone();
    }
    // A folder of personal rules has the last name of the project's.
    let is_like = |spec: &&FileSpec| {
        spec.is_folder() && loss.path.iter().any(|step| Path::new(spec.name).file_name() == Some(step))
    };
    let folder =
        names::of(&loss.path).map(|name| name.spec).or_else(|| loss.agent?.files.iter().find(is_like));
    let ending = folder.and_then(|spec| spec.format?.endings.first().copied()).unwrap_or(".md");
    // Of an ending in two parts, the first may be there already, or lack its plural.
    let first_part = ending.rsplit_once('.').map_or("", |(first, _)| first);
    let stem = loss.path.file_stem()?.to_str()?.trim_end_matches(".md");
    let stem = [first_part, first_part.trim_end_matches('s')]
        .iter()
        .find_map(|it| stem.strip_suffix(it))
        .unwrap_or(stem);
    Some(loss.path.with_file_name(format!("{stem}{ending}")))
}
