//! The skills of Droid.

use std::path::PathBuf;

use instructd_loader::settings_file::{self, Origin};
use instructd_loader::skills::{
    self, Base, Candidate, Description, Encoding, Format, Layout, Limit, Rules, Search, folder,
};
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::{Loader, NoOptions, jsonc, walk};
use instructd_proto::wire::{Reason, Result, Scope, Skipped};
use serde::Deserialize;
use serde_json::Value;

use super::{AGENT, reads, users_home};

const IN_PROJECT: [skills::Folder; 3] = [
    folder(Base::Upward, ".factory/skills").with_hidden(),
    folder(Base::Upward, ".agents/skills").with_hidden(),
    folder(Base::Upward, ".agent/skills").with_hidden(),
];

pub static RULES: Rules = Rules {
    folders: &[
        IN_PROJECT[0],
        IN_PROJECT[1],
        IN_PROJECT[2],
        folder(Base::Own, "skills").with_hidden(),
        folder(Base::Personal(home), ".agents/skills").with_hidden(),
        folder(Base::Personal(home), ".agent/skills").with_hidden(),
    ],
    top: skills::git_root_or_cwd,
    layout: Layout { at_top: false, ..Layout::GROUPS },
    format: Format {
        encoding: Encoding::Unmarked,
        takes_numbers: false,
        check,
        needs_a_body: true,
        description: Description { is_one_line: true, limit: Limit::Units(1024), ..Description::WHOLE },
        ..Format::DEFAULTS
    },
    refused_take_names: true,
    name_key,
    run,
    ..Rules::DEFAULTS
};

#[derive(Deserialize)]
struct Settings {
    #[serde(default, rename = "disabledSkills")]
    disabled_skills: Vec<String>,
}

fn home(loader: &Loader<'_>) -> Option<PathBuf> {
    users_home(loader.env, &loader.place.real_cwd)
}

fn name_key(name: &str) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-").to_lowercase()
}

fn check(name: &str, fields: &Fields) -> Result<(), (&'static str, &'static str)> {
    let is_texts =
        |it: &Value| it.is_string() || it.as_array().is_some_and(|all| all.iter().all(Value::is_string));
    let require = |keys: &[&'static str], fits: fn(&Value) -> bool, what| {
        keys.iter()
            .find(|key| fields.get(key).is_some_and(|it| !fits(it)))
            .map_or(Ok(()), |key| Err((*key, what)))
    };
    if name_key(name).is_empty() || !name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
        return Err(("name", "may hold only lower-case letters, digits and hyphens"));
    }
    require(&["license", "compatibility"], Value::is_string, "must be text")?;
    require(&["allowed-tools", "tools"], is_texts, "must be text, or a list of texts")?;
    require(&["metadata"], Value::is_object, "must be a mapping")?;
    require(
        &["enabled", "user-invocable", "disable-model-invocation"],
        Value::is_boolean,
        "must be true or false",
    )
}

fn run(search: &mut Search<'_, '_>) -> Result<()> {
    let NoOptions {} = search.loader.options()?;
    let (loader, at_start) = (&*search.loader, search.folders.len());
    search.folders.sort_by_key(|it| (it.scope != Scope::Project, std::cmp::Reverse(it.giver.iter().count())));
    for giver in loader.place.paths.iter().flat_map(|read| reads::folders_to(loader, read)) {
        if !loader.place.real_cwd.starts_with(&giver) {
            let folders = IN_PROJECT.map(|it| it.within(loader, &giver, Scope::Project));
            search.folders.extend(folders.into_iter().filter(|it| loader.lookup.is_folder(&it.path)));
        }
    }
    let on_reads = Vec::from_iter(search.folders[at_start..].iter().map(|it| it.path.clone()));
    search.read();
    search.turn_off(|loader, it| on_reads.contains(&it.folder.path).then(|| linked_out(loader, it))?);
    search.choose();
    let disabled = disabled(search.loader);
    search.turn_off(|_, it| {
        let listed = disabled.iter().find(|(name, _)| *name == name_key(&it.skill.name));
        let by_setting =
            listed.map(|(_, origin)| origin.causes(it.disabled("disabledSkills"), "disabledSkills"));
        by_setting.or_else(|| (it.fields.get("enabled")? == false).then(|| it.disabled("enabled")))
    });
    Ok(())
}

/// A read brings only the skills that really lie in their folder of skills.
fn linked_out(loader: &Loader<'_>, Candidate { skill, real, folder, .. }: &Candidate) -> Option<Skipped> {
    let is_inside = loader.lookup.link_target(&folder.path).is_none()
        && loader.lookup.real_path(&folder.path).is_some_and(|it| real.starts_with(it));
    let message = "below or beside its start, Factory Droid follows no symlink out of a folder of skills";
    (!is_inside).then(|| Skipped::new(&skill.path, Reason::OutOfReach, message))
}

/// The names that the project's settings, or the user's, turn off.
fn disabled(loader: &mut Loader<'_>) -> Vec<(String, Origin)> {
    let folders = walk::down(skills::git_root_or_cwd(loader), &loader.place.real_cwd);
    let mut names = Vec::new();
    for name in ["settings.json", "settings.local.json"] {
        let in_project = folders.iter().map(|it| loader.project_origin(it, &format!(".factory/{name}")));
        let personal = AGENT.home.of(loader).map(|home| Origin::own(home.join(name), Scope::Personal));
        for origin in Vec::from_iter(in_project.chain(personal)) {
            let parse = |text: &str| settings_file::json::<Settings>(text, &jsonc::SYNTAX);
            let settings = loader.parse_settings(&origin, "Factory Droid cannot use it", parse);
            names.extend(
                settings.iter().flat_map(|it| &it.disabled_skills).map(|it| (name_key(it), origin.clone())),
            );
        }
    }
    names
}
