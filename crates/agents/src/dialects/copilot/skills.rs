//! Copilot CLI's skills, whose frontmatter it checks strictly.

use instructd_loader::settings_file::{self, Origin};
use instructd_loader::skills::{
    self, Base, Candidate, Description, Format, Layout, Limit, Loose, Name, Rules, Search, folder,
};
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::text::{utf16_length, without_mark};
use instructd_loader::{Loader, jsonc};
use instructd_proto::wire::{Result, Scope};
use serde::Deserialize;
use serde_json::Value;

use super::{AGENT, Options};

pub static RULES: Rules = Rules {
    folders: &[
        folder(Base::Upward, ".github/skills"),
        folder(Base::Upward, ".agents/skills"),
        folder(Base::Upward, ".claude/skills"),
        folder(Base::Own, "skills"),
        folder(Base::Home, ".agents/skills"),
        folder(Base::Upward, ".claude/commands").loose(Loose::Commands),
    ],
    layout: Layout::GROUPS,
    format: Format {
        fields: skills::without_repeats,
        name: Name::FieldOrPath,
        check,
        description: Description { fallback: first_lines, limit: Limit::Refuses(1024), ..Description::WHOLE },
        ..Format::DEFAULTS
    },
    run,
    ..Rules::DEFAULTS
};

const DISABLED: &str = "disabledSkills";
/// In characters. An entry takes its name, its description and the tags around them.
const BUDGET: usize = 15_000;
const TAGS: usize = 94;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    disabled_skills: foldhash::HashSet<String>,
}

fn run(search: &mut Search<'_, '_>) -> Result<()> {
    search.loader.options::<Options>()?;
    search.read();
    if let Some((settings, origin)) = settings(search.loader) {
        let is_off = |it: &Candidate| settings.disabled_skills.contains(&it.skill.name);
        search.turn_off(|_, it| is_off(it).then(|| origin.causes(it.disabled(DISABLED), DISABLED)));
    }
    search.choose();
    let cwd = &search.loader.place.real_cwd;
    search.skills.sort_by_cached_key(|Candidate { skill, folder, .. }| {
        (
            folder.declared.holds_commands(),
            skill.scope != Scope::Project,
            folder.giver != *cwd,
            skill.name.to_lowercase(),
        )
    });
    search.spend(&format!("{BUDGET} characters"), |offered| {
        let mut spent = 0;
        for skill in offered.iter_mut().map(|it| &mut it.skill) {
            spent += TAGS + utf16_length(&skill.name) + utf16_length(&skill.description);
            if spent > BUDGET {
                skill.description.clear();
            }
        }
    });
    Ok(())
}

fn settings(loader: &mut Loader<'_>) -> Option<(Settings, Origin)> {
    let origin = Origin::own(AGENT.home.of(loader)?.join("settings.json"), Scope::Personal);
    let parse = |text: &str| settings_file::json(without_mark(text), &jsonc::SYNTAX);
    Some((loader.parse_settings(&origin, "it is left out of the prediction", parse)?, origin))
}

fn check(name: &str, fields: &Fields) -> Result<(), (&'static str, &'static str)> {
    type Type = (&'static str, &'static str, fn(&Value) -> bool);
    const TYPES: [Type; 5] = [
        ("name", "must be text", Value::is_string),
        ("description", "must be text", Value::is_string),
        ("argument-hint", "must be text, so it needs quotes", Value::is_string),
        ("user-invocable", "must be true or false", Value::is_boolean),
        ("disable-model-invocation", "must be true or false", Value::is_boolean),
    ];
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.: ".contains(c);
    match TYPES.iter().find(|(key, _, fits)| fields.get(key).is_some_and(|it| !it.is_null() && !fits(it))) {
        Some((key, what, _)) => Err((key, what)),
        None if name.len() <= 64 && name.chars().all(is_allowed) => Ok(()),
        None => Err(("name", "must be at most 64 of A-Z, a-z, 0-9, spaces and `-_.:`")),
    }
}

/// The first three lines of the body that are neither blank nor headings.
fn first_lines(body: &str) -> Option<String> {
    let lines = body.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    Some(lines.take(3).collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}
