//! Whether an agent has ever run for this user.

use std::path::Path;

use instructd_loader::Environment;
use instructd_vfs::View;

use crate::agent::Agent;
use crate::registry::AGENTS;

impl Agent {
    /// Whether its folder exists. One that holds nothing but our hook for another agent was made by us.
    pub fn has_run(&self, view: &View, env: &Environment<'_>, cwd: &Path) -> bool {
        let Some(home) = self.home.find(env, cwd).filter(|home| view.is_folder(home)) else { return false };
        let mut hooks = AGENTS.iter().filter(|other| **other != self).filter_map(|other| {
            Some(other.hook_point?.setup.path(&other.home.find(env, cwd)?, &env.home()?))
        });
        !hooks.any(|file| {
            let mut folders = file.ancestors().skip(1).take_while(|it| it.starts_with(&home));
            file.starts_with(&home)
                && view.is_file(&file)
                && folders.all(|it| view.list(it).is_ok_and(|entries| entries.len() == 1))
        })
    }
}
