//! The skills of Gemini CLI, and the settings by which it and its forks turn them off.

use foldhash::HashMap;
use instructd_loader::skills::{Base, Format, Layout, Rules, Search, folder};
use instructd_proto::wire::{Result, Scope};

use super::layers::Layers;
use super::{Options, settings, user_home};

pub static RULES: Rules = Rules {
    folders: &[
        folder(Base::Cwd, ".agents/skills"),
        folder(Base::Cwd, ".gemini/skills"),
        folder(Base::Personal(|loader| user_home(loader.env)), ".agents/skills"),
        folder(Base::Own, "skills"),
    ],
    layout: Layout { at_top: true, ..Layout::FLAT },
    format: Format { has_manual_skills: false, ..Format::DEFAULTS },
    run,
    ..Rules::DEFAULTS
};

const ENABLED: &str = "skills.enabled";
const DISABLED: &str = "skills.disabled";

fn run(search: &mut Search<'_, '_>) -> Result<()> {
    search.loader.options::<Options>()?;
    let home = user_home(search.loader.env);
    let layers = Layers::load(search.loader, &settings::LAYOUT, home.as_deref());
    search.read();
    if let Some((_, origin)) = layers.each_at("/skills/enabled").last().filter(|(value, _)| *value == false) {
        search.turn_off(|_, it| Some(origin.causes(it.disabled(ENABLED), ENABLED)));
    }
    turn_off(search, &layers);
    search.choose();
    Ok(())
}

/// Drops the skills of a project that the agent distrusts, and those that any layer names, in any letter case.
pub fn turn_off(search: &mut Search<'_, '_>, layers: &Layers) {
    let mut names = HashMap::default();
    for (list, origin) in layers.each_at("/skills/disabled") {
        let listed = list.as_array().into_iter().flatten().filter_map(|name| name.as_str());
        names.extend(listed.map(|name| (name.to_lowercase(), origin)));
    }
    search.turn_off(|_, it| match &layers.distrust {
        Some(distrust) if it.skill.scope == Scope::Project => Some(distrust.entry(&it.skill.path)),
        _ => Some(names.get(&it.skill.name.to_lowercase())?.causes(it.disabled(DISABLED), DISABLED)),
    });
}
