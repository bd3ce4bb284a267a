//! The skills of Copilot in VS Code, from its docs.

use instructd_loader::skills::{Base, Format, Located, Name, Rules, Search, folder};
use instructd_loader::{NoOptions, settings_file};
use instructd_proto::wire::{Result, Scope};

use super::settings::{self, SKILL_LOCATIONS, SKILLS, Settings};

pub static RULES: Rules = Rules {
    folders: &[
        folder(Base::Root, ".github/skills"),
        folder(Base::Root, ".agents/skills"),
        folder(Base::Root, ".claude/skills"),
        folder(Base::Home, ".copilot/skills"),
        folder(Base::Home, ".agents/skills"),
        folder(Base::Home, ".claude/skills"),
    ],
    format: Format { name: Name::FieldOrPath, ..Format::DEFAULTS },
    run,
    ..Rules::DEFAULTS
};

fn run(search: &mut Search<'_, '_>) -> Result<()> {
    let NoOptions {} = search.loader.options()?;
    let settings = Settings::load(search.loader);
    let (root, home) = (&search.loader.place.root, search.loader.env.home());
    let mut turned_off = Vec::new();
    for location in settings.locations(search.loader, SKILL_LOCATIONS, &[]) {
        let path = settings_file::locate(&location.path, root, home.as_deref());
        if !location.is_on {
            turned_off.push((path, location.origin));
            continue;
        }
        let scope = if path.starts_with(root) { Scope::Project } else { Scope::Personal };
        let reach = search.loader.narrow(&location.origin.reach, &path.join("*"));
        search
            .add_configured(Located { reach, ..folder(Base::Root, "").within(search.loader, &path, scope) });
    }
    search.read();
    search.turn_off(|_, it| match settings.get(SKILLS) {
        Some((false, origin)) => Some(settings::disabled(&it.skill.path, origin, SKILLS.key)),
        _ => {
            let (_, origin) = turned_off.iter().find(|(path, _)| *path == it.folder.path)?;
            Some(settings::disabled(&it.skill.path, origin, SKILL_LOCATIONS))
        }
    });
    search.choose();
    Ok(())
}
