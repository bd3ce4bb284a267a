//! The folders in which any agent looks for skills.

use std::sync::LazyLock;

use instructd_loader::Loader;
use instructd_loader::skills::{Base, Located, Rules, folder};

use crate::agent::Agent;
use crate::registry::AGENTS;

/// Each folder of skills that some agent reads in a project.
pub fn skill_folders() -> &'static [&'static str] {
    static FOLDERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let mut folders = Vec::new();
        for name in AGENTS.iter().filter_map(|agent| agent.skills).flat_map(Rules::project_folders) {
            if !folders.contains(&name) {
                folders.push(name);
            }
        }
        folders
    });
    &FOLDERS
}

/// Those folders wherever the query leads, the deepest first.
pub fn on_the_way(loader: &Loader<'_>) -> Vec<Located> {
    // The way is the same for each name.
    let givers = folder(Base::OnTheWay, "").locate(loader, &loader.place.real_root, None);
    let within = |giver: Located| {
        skill_folders().iter().map(move |name| Located {
            path: giver.giver.join(name),
            declared: folder(Base::OnTheWay, name).with_hidden(),
            ..giver.clone()
        })
    };
    givers.into_iter().flat_map(within).collect()
}

/// The folders of skills that `agent` reads in the user's home.
pub(crate) fn personal_folders(loader: &Loader<'_>, agent: &Agent) -> Vec<Located> {
    let (own, root) = (agent.home.of(loader), &loader.place.real_root);
    let folders = agent.skills.into_iter().flat_map(|rules| rules.folders);
    let personal = folders.filter(|it| !it.is_in_project() && !it.holds_commands());
    personal.flat_map(|it| it.locate(loader, root, own.as_deref())).collect()
}
