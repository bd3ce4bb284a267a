//! Where a project keeps its skills.

use std::path::Path;

use instructd_agents::skill_folders;

/// A folder of skills in a project, such as `web/.agents/skills`.
#[derive(Clone, Copy)]
pub struct SkillFolder<'p> {
    pub path: &'p Path,
    /// The folder that gives it, such as `web`.
    pub giver: &'p Path,
}

impl<'p> SkillFolder<'p> {
    /// The outermost one that holds `path`, below `root`.
    pub fn around(root: &Path, path: &'p Path) -> Option<Self> {
        let is_one = |path: &'p Path| {
            let name = skill_folders().iter().find(|name| path.ends_with(name))?;
            Some(Self { path, giver: path.ancestors().nth(name.split('/').count())? })
        };
        path.ancestors().filter_map(is_one).take_while(|it| it.giver.starts_with(root)).last()
    }
}
