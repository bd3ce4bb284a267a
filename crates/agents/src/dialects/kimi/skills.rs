//! The skills of Kimi Code.

use std::path::Path;

use instructd_loader::settings_file::{self, Origin};
use instructd_loader::skills::{
    self, Base, Candidate, Description, FILE, Format, Frontmatter, Layout, Limit, Loose, Name, Rules, Search,
    folder,
};
use instructd_loader::syntax::parse_toml;
use instructd_loader::{Loader, NoOptions};
use instructd_proto::wire::{Reason, Result, Scope, Skipped};
use serde::Deserialize;

use super::{AGENT, system};

pub static RULES: Rules = Rules {
    folders: &[
        place(Base::Top, ".kimi-code/skills"),
        place(Base::Top, ".agents/skills"),
        place(Base::Own, "skills"),
        place(Base::Home, ".agents/skills"),
    ],
    top: skills::git_root_or_cwd,
    layout: Layout {
        depth: 9,
        is_a_group: |name| name != "node_modules" && !name.as_encoded_bytes().starts_with(b"."),
        ..Layout::FLAT
    },
    format: FORMAT,
    flat_format: Some(Format {
        frontmatter: Frontmatter::Optional,
        name: Name::FieldOrPath,
        description: Description { fallback: first_line, ..FORMAT.description },
        ..FORMAT
    }),
    name_key: str::to_lowercase,
    run,
    ..Rules::DEFAULTS
};

const FORMAT: Format = Format {
    fields: skills::without_repeats,
    takes_numbers: false,
    check: |_, fields| match (fields.get("type"), fields.text("type")) {
        (None, _) | (_, Some("prompt" | "inline" | "flow" | "reference")) => Ok(()),
        _ => Err(("type", "must be prompt, inline, flow or reference")),
    },
    description: Description { limit: Limit::Chars(250), ..Description::WHOLE },
    ..Format::DEFAULTS
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    #[serde(alias = "extraSkillDirs")]
    extra_skill_dirs: Vec<String>,
    skills: Switches,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Switches {
    config: Vec<Switch>,
}

#[derive(Deserialize)]
struct Switch {
    name: Option<String>,
    path: Option<String>,
    enabled: bool,
}

const fn place(base: Base, path: &'static str) -> skills::Folder {
    folder(base, path).loose(Loose::AtTop).with_hidden()
}

fn first_line(body: &str) -> Option<String> {
    let line =
        body.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or("No description provided.");
    Limit::Units(240).applied_to(line)
}

fn run(search: &mut Search<'_, '_>) -> Result<()> {
    let NoOptions {} = search.loader.options()?;
    let file = AGENT.home.of(search.loader).map(|home| home.join("config.toml"));
    let origin = Origin { file, ..Origin::CLIENT };
    let config: Config =
        search.loader.parse_settings(&origin, "Kimi Code cannot use it", parse_toml).unwrap_or_default();
    let (top, home) = (skills::git_root_or_cwd(search.loader), search.loader.env.home());
    for extra in &config.extra_skill_dirs {
        let path = settings_file::locate(extra, top, home.as_deref());
        let scope = if path.starts_with(top) { Scope::Project } else { Scope::Personal };
        search.add_configured(place(Base::Top, "").within(search.loader, &path, scope));
    }
    search.read();
    search.turn_off(|loader, it| passed_over(loader, it));
    // In a folder, it takes the skills, then the flat files, and then the groups.
    for same_folder in search.skills.chunk_by_mut(|a, b| a.folder.path == b.folder.path) {
        same_folder.sort_by_cached_key(|Candidate { skill, .. }| {
            let is_flat = !skill.path.ends_with(FILE);
            (skill.path.ancestors().nth(if is_flat { 1 } else { 2 }).map(Path::to_owned), is_flat)
        });
    }
    search.choose();
    search.turn_off(|loader, it| {
        let last = config.skills.config.iter().rfind(|switch| switch.names(loader, it))?;
        (!last.enabled).then(|| origin.causes(it.disabled("skills.config"), "skills.config"))
    });
    if let Some(file) = system::without_skills(search.loader) {
        let message = "SYSTEM.md replaces Kimi Code's built-in prompt, and has no `${skills}` for their list";
        search.turn_off(|_, it| Some(Skipped::new(&it.skill.path, Reason::Disabled, message).by(&file)));
    }
    search.make_manual(|_, Candidate { fields, .. }| {
        ["disable_model_invocation", "disableModelInvocation"].iter().any(|key| fields.is_true(key))
            || matches!(fields.text("type"), Some("flow" | "reference"))
    });
    for Candidate { skill, fields, .. } in &mut search.skills {
        if let Some(when) =
            ["when_to_use", "when-to-use", "whenToUse"].iter().find_map(|key| fields.text(key))
        {
            skill.description += &format!("\n  When to use: {when}");
        }
    }
    Ok(())
}

/// Why a flat file is no skill, if that is so.
fn passed_over(loader: &Loader<'_>, Candidate { skill, .. }: &Candidate) -> Option<Skipped> {
    let path = &*skill.path;
    let namesake = (!path.ends_with(FILE)).then(|| path.with_extension("").join(FILE))?;
    if skill.scope == Scope::Project && loader.lookup.link_target(path).is_some() {
        let message = format!("in a project, Kimi Code follows a symlink only if it is a folder or a {FILE}");
        return Some(Skipped::new(path, Reason::OutOfReach, message));
    }
    let entry = || Skipped::new(path, Reason::Shadowed, "a skill's folder has the same name").by(&namesake);
    loader.lookup.is_file(&namesake).then(entry)
}

impl Switch {
    fn names(&self, loader: &Loader<'_>, it: &Candidate) -> bool {
        let path = self.path.as_deref().map(Path::new).filter(|path| path.is_absolute());
        self.name.as_ref().is_some_and(|name| name.to_lowercase() == it.skill.name.to_lowercase())
            || path.and_then(|path| loader.lookup.real_path(path)).as_ref() == Some(&it.real)
    }
}
