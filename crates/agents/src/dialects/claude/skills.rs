//! Claude Code's skills, and its commands, which it offers as skills.

use instructd_loader::Loader;
use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::skills::{
    Base, Candidate, Description, Folder, Format, Frontmatter, Limit, Loose, Name, Rules, Search, folder,
};
use instructd_loader::text::utf16_length;
use instructd_proto::wire::{Reason, Result, Scope, Skipped};
use serde_json::Value;

use super::plugins::{self, Plugins};
use super::settings::Layer;
use super::setup::{SKILL_BUDGET, Setup};
use super::veto::Veto;
use super::{subagents, text};

pub(super) static RULES: Rules = Rules {
    folders: &[
        folder(Base::Own, "skills").with_hidden(),
        IN_PROJECT,
        folder(Base::Upward, ".claude/commands").with_hidden().loose(Loose::Commands),
        folder(Base::Own, "commands").with_hidden().loose(Loose::Commands),
        folder(Base::BelowCwd, IN_PROJECT.path).with_hidden(),
    ],
    format: Format {
        fields: text::fields,
        frontmatter: Frontmatter::Dispensable,
        name: Name::Path,
        description: Description {
            fallback: |body| Description::first_line(body).or_else(|| Some("Skill".into())),
            sequel: Some("when_to_use"),
            is_one_line: true,
            limit: Limit::Units(1536),
        },
        ..Format::DEFAULTS
    },
    plugin_mark: Some(plugins::MARK),
    run,
    ..Rules::DEFAULTS
};

const IN_PROJECT: Folder = folder(Base::Upward, ".claude/skills").with_hidden();
const OVERRIDES: &str = "skillOverrides";

/// The context window of its default model, in characters as it reckons them.
const WINDOW: f64 = 3_000_000.0;
const SHARE_OF_WINDOW: f64 = 0.01;
/// What its built-in skills take of the budget.
const BUILT_IN: usize = 6_314;

fn run(search: &mut Search<'_, '_>) -> Result<()> {
    let setup = Setup::read(search.loader)?;
    add_folders(search, &setup);
    if let Some(most) = setting(&setup, &["skillListingMaxDescChars"]).and_then(|(it, _)| it.as_u64()) {
        search.format.description.limit = Limit::Units(usize::try_from(most).unwrap_or(usize::MAX));
    }
    search.read();
    name_nested(search);
    let mut ignored = None;
    search.turn_off(|loader, it| turned_off(&setup, it).or_else(|| if_ignored(loader, &mut ignored, it)));
    search.choose();
    for it in &mut search.skills {
        match setting(&setup, &[OVERRIDES, &it.skill.name]).and_then(|(value, _)| value.as_str()) {
            Some("name-only") => it.skill.description.clear(),
            Some("user-invocable-only") => it.make_manual(),
            _ => {}
        }
    }
    let cwd = &search.loader.place.real_cwd;
    search.await_paths(text::GLOBS, |_| cwd.clone());
    let plugins = Plugins::find(search, &setup);
    plugins.add_skills(search);
    search.choose();
    if search.looks_beyond {
        search.subagents = subagents::find(search, &setup, &plugins);
    }
    let budget = budget(search.loader, &setup);
    search.spend(&format!("{budget} characters"), |offered| fit(offered, budget));
    Ok(())
}

fn add_folders(search: &mut Search<'_, '_>, setup: &Setup) {
    let loader = &*search.loader;
    search.folders.insert(0, IN_PROJECT.within(loader, &setup.managed, Scope::Managed));
    let commands = search.folders.iter().position(|it| it.declared.holds_commands()).unwrap_or_default();
    let added = setup.flagged_folders.iter().map(|it| IN_PROJECT.within(loader, it, Scope::Project));
    search.folders.splice(commands..commands, added);
}

/// The value in the strongest layer that has one.
fn setting<'s>(setup: &'s Setup, keys: &[&str]) -> Option<(&'s Value, &'s Layer)> {
    setup.layers.iter().rev().find_map(|layer| Some((layer.get(keys)?, layer)))
}

fn comes_on_read(candidate: &Candidate) -> bool {
    matches!(candidate.folder.declared.base, Base::BelowCwd)
}

/// A skill `test` in `web/.claude/skills` becomes `web:test` if its name is taken.
fn name_nested(search: &mut Search<'_, '_>) {
    let (cwd, mut names) = (&search.loader.place.real_cwd, foldhash::HashSet::default());
    for it in &mut search.skills {
        if !names.insert(it.skill.name.clone())
            && comes_on_read(it)
            && let Ok(folder) = it.folder.giver.strip_prefix(cwd)
        {
            it.skill.name = format!("{}:{}", folder.display(), it.skill.name);
        }
    }
}

fn turned_off(setup: &Setup, Candidate { skill, folder, .. }: &Candidate) -> Option<Skipped> {
    let veto = match setting(setup, &[OVERRIDES, &skill.name]) {
        Some((value, layer)) if value == "off" => {
            Veto::new(Reason::Disabled, format!("`{OVERRIDES}` turns it off")).setting(layer, OVERRIDES)
        }
        _ if setup.is_bare => Veto::new(Reason::Disabled, "--bare names no skill to the model").key("bare"),
        _ => setup.source_off(folder.scope)?.clone(),
    };
    Some(veto.skips(&skill.path))
}

fn if_ignored<'a>(
    loader: &Loader<'a>,
    ignored: &mut Option<IgnoredFiles<'a>>,
    it: &Candidate,
) -> Option<Skipped> {
    let Loader { lookup, env, place, .. } = *loader;
    let message = "on a read, Claude Code takes no skills from a folder that git ignores";
    let read = || IgnoredFiles::new(lookup, env, &place.real_root);
    (comes_on_read(it) && ignored.get_or_insert_with(read).contains(&it.folder.giver))
        .then(|| Skipped::new(&it.skill.path, Reason::Excluded, message))
}

fn budget(loader: &Loader<'_>, setup: &Setup) -> usize {
    let in_settings = setting(setup, &["env", SKILL_BUDGET]).and_then(|(value, _)| value.as_str());
    let given = in_settings.or_else(|| loader.env.get(SKILL_BUDGET)).and_then(|it| it.trim().parse().ok());
    let share = setting(setup, &["skillListingBudgetFraction"]).and_then(|(value, _)| value.as_f64());
    given.filter(|budget| *budget > 0).unwrap_or((WINDOW * share.unwrap_or(SHARE_OF_WINDOW)) as usize)
}

/// Each skill has a line `- NAME`. What room is left goes to each `: DESCRIPTION` that still fits.
fn fit(offered: &mut [&mut Candidate], budget: usize) {
    let is_at_start = |it: &Candidate| !comes_on_read(it) && it.fields.get("paths").is_none();
    let mut at_start: Vec<_> =
        offered.iter_mut().filter(|it| is_at_start(it)).map(|it| &mut it.skill).collect();
    let names: usize = at_start.iter().map(|skill| utf16_length(&skill.name) + "- \n".len()).sum();
    let mut room = budget.saturating_sub(BUILT_IN + names);
    for description in at_start.iter_mut().map(|skill| &mut skill.description).filter(|it| !it.is_empty()) {
        match room.checked_sub(utf16_length(description) + ": ".len()) {
            Some(rest) => room = rest,
            None => description.clear(),
        }
    }
}
