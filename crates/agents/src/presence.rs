//! Whether an agent has ever run for this user.

use std::path::{Path, PathBuf};

use instructd_loader::Environment;
use instructd_vfs::View;

use crate::agent::Agent;
use crate::names;
use crate::registry::AGENTS;

impl Agent {
    /// Whether its folder or one of its traces exists.
    pub fn has_run(&self, view: &View, env: &Environment<'_>, cwd: &Path) -> bool {
        let home = self.home.find(env, cwd).filter(|home| view.is_folder(home));
        home.is_some_and(|home| {
            !self.is_made_by_us(&home, view, env, cwd) && !self.is_a_guests(&home, view, env, cwd)
        }) || !self.traces_found(view, env).is_empty()
    }

    fn traces_found(&self, view: &View, env: &Environment<'_>) -> Vec<PathBuf> {
        let Some(user) = env.home() else { return Vec::new() };
        let found = |trace: &&str| {
            let Some((folder, start)) = trace.strip_suffix('*').and_then(|it| it.rsplit_once('/')) else {
                return Vec::from_iter(Some(user.join(trace)).filter(|it| view.exists(it)));
            };
            let entries = view.list(&user.join(folder)).unwrap_or_default();
            let names =
                entries.iter().filter(|(name, _)| name.as_encoded_bytes().starts_with(start.as_bytes()));
            names.map(|(name, _)| user.join(folder).join(name)).collect()
        };
        self.traces.iter().flat_map(found).collect()
    }

    /// Whether another agent lives in `home`, and all else there is instructions, which either may read.
    fn is_a_guests(&self, home: &Path, view: &View, env: &Environment<'_>, cwd: &Path) -> bool {
        let guests =
            AGENTS.iter().filter(|other| **other != self && !other.traces.is_empty()).filter_map(|other| {
                Some((other, other.home.find(env, cwd).filter(|it| it.parent() == Some(home))?))
            });
        let theirs = guests.flat_map(|(guest, own)| guest.traces_found(view, env).into_iter().chain([own]));
        let theirs = Vec::from_iter(theirs.filter(|it| view.exists(it)));
        let tells_nothing = |path: PathBuf| {
            theirs.contains(&path) || names::of(&path).is_some() || path.ends_with(".DS_Store")
        };
        !theirs.is_empty()
            && view
                .list(home)
                .is_ok_and(|entries| entries.iter().all(|(name, _)| tells_nothing(home.join(name))))
    }

    /// Whether `home` holds nothing but our hook for another agent.
    fn is_made_by_us(&self, home: &Path, view: &View, env: &Environment<'_>, cwd: &Path) -> bool {
        let mut hooks = AGENTS.iter().filter(|other| **other != self).filter_map(|other| {
            Some(other.hook_point?.setup.path(&other.home.find(env, cwd)?, &env.home()?))
        });
        hooks.any(|file| {
            let mut folders = file.ancestors().skip(1).take_while(|it| it.starts_with(home));
            file.starts_with(home)
                && view.is_file(&file)
                && folders.all(|it| view.list(it).is_ok_and(|entries| entries.len() == 1))
        })
    }
}
