//! Factory Droid: each folder from `cwd` up to the git root with its dot folders, and more on a read. It follows no link.

mod hook;
mod reads;
mod skills;
mod start;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_loader::{Boundary, Environment, Loader, NoOptions, Reach};
use instructd_proto::wire::{Reason, Result, Scope};
use instructd_vfs::File;

use crate::agent::{Agent, Evidence, Home, Load, OnRead, file};

pub static AGENT: Agent = Agent {
    id: "droid",
    name: "Factory Droid",
    evidence: Evidence::Recorded("0.215.0"),
    home: Home::Custom(|env, cwd| Some(users_home(env, cwd)?.join(DOT_FOLDERS[0]))),
    variables: &[HOME_VARIABLE],
    // It loads `DESIGN.md` too, but that is mostly not written for an agent, and must not be passed on to others.
    files: &[
        file("CLAUDE.md"),
        file("AGENTS.md"),
        file(".factory/CLAUDE.md").own(),
        file(".factory/AGENTS.md").own(),
        file(".agents/AGENTS.md"),
    ],
    ignores_case: true,
    follows_links: false,
    settings: &[".factory"],
    needs_a_sign: true,
    on_read: OnRead::CutFiles,
    hook_point: Some(&hook::POINT),
    skills: Some(&skills::RULES),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

const HOME_VARIABLE: &str = "FACTORY_HOME_OVERRIDE";
const DOT_FOLDERS: [&str; 3] = [".factory", ".agents", ".agent"];
/// Each name, in its spellings.
const GUIDELINES: [&[&str]; 2] = [&["CLAUDE.md", "Claude.md"], &["AGENTS.md", "Agents.md", "agents.md"]];

/// A folder, or one of its dot folders.
struct Place {
    path: PathBuf,
    scope: Scope,
    reach: Reach,
}

fn users_home(env: &Environment<'_>, cwd: &Path) -> Option<PathBuf> {
    env.get(HOME_VARIABLE).map(|moved| cwd.join(moved)).or_else(|| env.home())
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let NoOptions {} = loader.options()?;
    let loaded = start::load(loader);
    reads::load(loader, loaded);
    // A read can bring what the start, or an earlier read, has left out.
    let loaded: HashSet<_> = loader.sources.iter().flat_map(|it| &it.path).collect();
    loader.skipped.retain(|entry| {
        !matches!(entry.reason, Reason::OverBudget | Reason::Shadowed) || !loaded.contains(&entry.path)
    });
    Ok(())
}

impl Place {
    /// `folder` of a project, and then those of its dot folders that exist.
    fn all_in(loader: &mut Loader<'_>, folder: &Path) -> Vec<Self> {
        loader.visit(folder);
        let (reach, dotted) = (loader.reach(folder), DOT_FOLDERS.map(|name| folder.join(name)));
        let paths = [folder.to_owned()]
            .into_iter()
            .chain(dotted.into_iter().filter(|it| loader.lookup.is_folder(it)));
        paths.map(|path| Self { path, scope: Scope::Project, reach: reach.clone() }).collect()
    }

    /// The file `name` here, unless it or this place is a link.
    fn read(&self, loader: &mut Loader<'_>, name: &str) -> Option<File> {
        let (lookup, path) = (loader.lookup, self.path.join(name));
        let link = lookup
            .is_file(&path)
            .then(|| [&self.path, &path].into_iter().find(|it| lookup.link_target(it).is_some()));
        match link.flatten() {
            None => return loader.read(&path, self.scope, &self.reach),
            Some(link) if *link == path => {
                loader.out_of_reach(&path, Boundary::Linked, "Factory Droid follows no symlink")
            }
            Some(_) => loader.out_of_reach(
                &path,
                Boundary::Linked,
                "Factory Droid reads nothing in a folder that is a symlink",
            ),
        }
        None
    }
}
