//! The skills of opencode and its forks.

use instructd_loader::settings_file::{self, Origin};
use instructd_loader::skills::{
    self, Base, Candidate, Format, Layout, Located, Rules, SameName, Search, folder,
};
use instructd_loader::{Loader, Reach};
use instructd_proto::limits::SETTING_VALUES;
use instructd_proto::wire::{Reason, Result, Scope, Skipped};
use regex::Regex;
use serde_json::Value;

use super::VARIANT;
use super::session::{self, Session, SkillSettings, Variant, YES};

pub static RULES: Rules = Rules {
    folders: &[
        folder(Base::Home, CLAUDE).with_hidden(),
        folder(Base::Home, SHARED_FOLDER).with_hidden(),
        folder(Base::Upward, CLAUDE).with_hidden(),
        folder(Base::Upward, SHARED_FOLDER).with_hidden(),
        folder(Base::Own, "skill"),
        folder(Base::Own, "skills"),
        folder(Base::Upward, ".opencode/skill"),
        folder(Base::Upward, ".opencode/skills"),
        folder(Base::Home, ".opencode/skill"),
        folder(Base::Home, ".opencode/skills"),
    ],
    run: |search| run(search, &VARIANT),
    ..SHARED
};

/// What the forks have in common.
pub const SHARED: Rules = Rules {
    top: |loader| session::root(loader.lookup, &loader.place.real_cwd),
    layout: Layout::ANYWHERE,
    format: Format {
        fields: |head| skills::quoting(head, skills::without_repeats, |value| value.contains(':')),
        takes_numbers: false,
        has_manual_skills: false,
        ..Format::DEFAULTS
    },
    // It reads the files side by side, so an earlier one can win by chance.
    same_name: SameName::Last,
    ..Rules::DEFAULTS
};

const CLAUDE: &str = ".claude/skills";
const SHARED_FOLDER: &str = ".agents/skills";
const PERMISSION: &str = "permission.skill";

pub fn run(search: &mut Search<'_, '_>, variant: &'static Variant) -> Result<()> {
    let mut session = Session::new(search.loader, variant);
    session.configured_entries()?;
    let (configs, no_project) = (session.on_skills, session.no_project);
    for (config, origin) in &configs {
        let paths = config.skills["paths"].as_array().into_iter().flatten().filter_map(Value::as_str);
        paths
            .take(SETTING_VALUES)
            .for_each(|path| search.add_configured(configured(search.loader, path, origin)));
    }
    search.read();
    let permissions = permissions(&configs);
    search.turn_off(|loader, it| {
        if let Some(name) = switch(loader, variant, no_project, it) {
            return Some(
                Skipped::new(&it.skill.path, Reason::Disabled, format!("{name} turns it off")).key(name),
            );
        }
        let (_, is_denied, origin) =
            permissions.iter().rfind(|(names, ..)| names.is_match(&it.skill.name))?;
        is_denied.then(|| origin.causes(it.disabled(PERMISSION), PERMISSION))
    });
    search.choose();
    Ok(())
}

/// An entry of `skills.paths`.
fn configured(loader: &Loader<'_>, path: &str, origin: &Origin) -> Located {
    let path = settings_file::locate(path, &loader.place.real_cwd, loader.env.home().as_deref());
    let reach: Reach = loader.narrow(&origin.reach, &path.join(skills::FILE));
    Located { reach, ..folder(Base::Cwd, "").within(loader, &path, origin.scope) }
}

/// The variable that turns off the folder of `it`.
fn switch(
    loader: &Loader<'_>,
    variant: &Variant,
    no_project: Option<&'static str>,
    it: &Candidate,
) -> Option<&'static str> {
    let names: &[&'static str] = match it.folder.declared.path {
        CLAUDE => &[variant.no_skills[0], variant.no_skills[1], variant.no_claude[0]],
        SHARED_FOLDER => &[variant.no_skills[0]],
        _ => return no_project.filter(|_| it.skill.scope == Scope::Project),
    };
    names.iter().copied().find(|name| session::is_on(loader.env, name, YES))
}

/// Each pattern of names, and whether it denies them. The last one that matches decides.
fn permissions(configs: &[(SkillSettings, Origin)]) -> Vec<(Regex, bool, &Origin)> {
    let mut rules = Vec::new();
    for (config, origin) in configs {
        let for_skills =
            pairs(&config.permission).into_iter().filter(|(tool, _)| matches!(*tool, "*" | "skill"));
        for (pattern, action) in for_skills.flat_map(|(_, names)| pairs(names)).take(SETTING_VALUES) {
            let pattern = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
            rules.extend(
                Regex::new(&format!("(?s)^{pattern}$")).map(|names| (names, action == "deny", origin)),
            );
        }
    }
    rules
}

/// A bare action stands for `{"*": action}`.
fn pairs(value: &Value) -> Vec<(&str, &Value)> {
    match value {
        Value::Object(map) => map.iter().map(|(key, value)| (key.as_str(), value)).collect(),
        Value::String(_) => vec![("*", value)],
        _ => Vec::new(),
    }
}
