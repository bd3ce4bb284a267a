//! The paths that Zed asks about even where the settings allow the call.

use std::path::{Path, PathBuf};

use instructd_loader::place::Place;
use instructd_loader::{Environment, Host};
use instructd_proto::wire::profile::{Decision, RuleKind};
use instructd_proto::wire::{AbsPath, Env, Query, limits};
use instructd_vfs::{Follow, View};
use path_clean::PathClean;

use super::{Verdict, deny, on_input, verdict};
use crate::{built_in, layers, skills};

const SETTINGS: &str = "Zed always asks before a change to its own settings";
const SKILLS: &str = "Zed always asks before a change to a skill";
const LINK: &str = "Zed always asks about a path that leads out of the worktree through a symlink";
const OUTSIDE: &str = "Zed never makes a folder outside the worktree without asking";

/// The project in which a call is made.
pub struct Project<'a> {
    view: &'a View,
    home: Option<PathBuf>,
    cwd: PathBuf,
    /// The real path first, then the spelling by which `cwd` reaches it.
    roots: [PathBuf; 2],
    /// The real paths of the protected folders that belong to no project.
    personal: Vec<(PathBuf, &'static str)>,
}

impl<'a> Project<'a> {
    pub fn at(view: &'a View, host: &Host, env: &Environment<'_>, cwd: &AbsPath) -> Self {
        // Trust has no say here, so it is not looked up.
        let place = Place::of(view, host, env, &Query::at(cwd.clone(), None, Env::new(), Some(false)));
        let real_root =
            place.map_or_else(|_| view.destination(cwd, Follow::Dangling), |place| place.real_root);
        let cwd = cwd.clean();
        let spelled = cwd.ancestors().find(|folder| view.destination(folder, Follow::Dangling) == real_root);
        let roots = [real_root.clone(), spelled.map_or(real_root, Path::to_owned)];
        let personal =
            [(layers::config_dir(env), SETTINGS), (env.home().map(|home| home.join(skills::FOLDER)), SKILLS)];
        let personal = personal
            .into_iter()
            .filter_map(|(it, why)| Some((view.destination(&it?, Follow::Dangling), why)));
        Self { view, home: env.home(), cwd, roots, personal: personal.collect() }
    }

    /// What becomes of a call that the settings allow, if one of its paths needs the user's word.
    pub fn objection(&self, tool: &str, paths: &[String]) -> Option<Verdict> {
        paths.iter().find_map(|path| {
            if path.len() > limits::PATH_BYTES {
                let message = format!("a path is longer than the limit of {} bytes", limits::PATH_BYTES);
                return Some(deny(RuleKind::Limit, message));
            }
            let objection = match self.reason_to_ask(tool, Path::new(path)) {
                Some(reason) => verdict(Decision::Confirm, RuleKind::BuiltIn, reason),
                None if self.view.is_exhausted() => {
                    deny(RuleKind::Limit, "there are too many paths to follow")
                }
                None => return None,
            };
            Some(on_input(objection, path))
        })
    }

    fn reason_to_ask(&self, tool: &str, path: &Path) -> Option<&'static str> {
        let writes = built_in::writes_paths(tool);
        let by_name = protected_by_name(path).filter(|_| writes);
        by_name.or_else(|| {
            self.readings(path).iter().find_map(|reading| {
                // After a symlink, `..` leads elsewhere than it reads.
                let ends = [
                    self.view.destination(reading, Follow::Dangling),
                    self.view.destination(&reading.clean(), Follow::Dangling),
                ];
                let protected = ends.iter().filter(|_| writes).find_map(|real| self.protected(real));
                let leaves = ends.iter().any(|real| !real.starts_with(&self.roots[0]));
                protected.or(match self.roots.iter().any(|root| reading.clean().starts_with(root)) {
                    true if leaves => Some(LINK),
                    false if leaves && tool == "create_directory" => Some(OUTSIDE),
                    _ => None,
                })
            })
        })
    }

    /// Each file that `path` can mean. A model starts a path at the root, or with the root's own name.
    fn readings(&self, path: &Path) -> Vec<PathBuf> {
        let mut readings = vec![self.cwd.join(path), self.roots[0].join(path)];
        for root in &self.roots {
            let inside = root.file_name().and_then(|name| path.strip_prefix(name).ok());
            readings.extend(inside.map(|inside| root.join(inside)));
        }
        readings.extend(self.home.as_ref().zip(path.strip_prefix("~").ok()).map(|(home, it)| home.join(it)));
        readings.dedup();
        readings
    }

    fn protected(&self, real: &Path) -> Option<&'static str> {
        let personal = self.personal.iter().find(|(folder, _)| real.starts_with(folder));
        real.strip_prefix(&self.roots[0]).ok().and_then(protected_by_name).or(personal.map(|(_, why)| *why))
    }
}

/// At any depth, and in either letter case.
fn protected_by_name(path: &Path) -> Option<&'static str> {
    let lower = PathBuf::from(path.as_os_str().to_ascii_lowercase());
    let is_in = |folder: &str| lower.ancestors().any(|step| step.ends_with(folder));
    [(".zed", SETTINGS), (skills::FOLDER, SKILLS)].into_iter().find(|(it, _)| is_in(it)).map(|(_, why)| why)
}
