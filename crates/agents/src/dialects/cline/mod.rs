//! The Cline CLI: rules from `cwd` and from the user's folders, one for each name, sorted by name.

mod hook;
mod order;
mod rule;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_loader::rule::RuleFormat;
use instructd_loader::skills::{self, Base, Description, Format, Frontmatter, Name, Rules, SameName, folder};
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::{AsSource, Boundary, Loader, Reach, text};
use instructd_proto::wire::{Reason, Result, Scope, Skipped, Source};
use serde::Deserialize;
use serde_json::Map;

use crate::agent::{Agent, Evidence, Home, Load, McpSetting, Special, file, rules, special};
use rule::Rule;

pub static AGENT: Agent = Agent {
    id: "cline",
    name: "Cline",
    evidence: Evidence::Recorded("3.0.76"),
    home: Home::Movable { variable: "CLINE_DIR", folder: ".cline" },
    files: &[
        file("AGENTS.md"),
        file(".clinerules").own(),
        rules(".clinerules", &RULES).own(),
        rules(".cline/rules", &RULES).own(),
    ],
    special: &[
        special(&NOT_RULES, "a workflow, a hook or a skill of Cline"),
        Special {
            is_one: |fields| {
                fields.is_true("disabled") || matches!(rule::switched_off_by(fields), Ok(Some(_)))
            },
            ..special(&[".clinerules", ".cline/rules"], "a rule that is turned off")
        },
    ],
    misplaced: &[(".cline/AGENTS.md", "AGENTS.md")],
    settings: &[".cline"],
    hook_point: Some(&hook::POINT),
    mcp: Some(McpSetting {
        files: |env, home| {
            let data = env.path("CLINE_DATA_DIR").unwrap_or_else(|| home.join("data"));
            let named = env.path("CLINE_MCP_SETTINGS_PATH");
            vec![named.unwrap_or_else(|| data.join("settings/cline_mcp_settings.json"))]
        },
        ..McpSetting::USUAL
    }),
    skills: Some(&SKILLS),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

const RULES: RuleFormat = RuleFormat { endings: &[".md", ".markdown", ".txt"], ..RuleFormat::PLAIN };
/// The places in `cwd`, weakest first.
const IN_PROJECT: [&str; 3] = ["AGENTS.md", ".clinerules", ".cline/rules"];
/// Folders in `.clinerules` that Cline reads for other things than rules.
const NOT_RULES: [&str; 3] = [".clinerules/hooks", ".clinerules/skills", ".clinerules/workflows"];

static SKILLS: Rules = Rules {
    folders: &[
        folder(Base::Top, ".clinerules/skills").with_hidden(),
        folder(Base::Top, ".cline/skills").with_hidden(),
        folder(Base::Top, ".claude/skills").with_hidden(),
        folder(Base::Top, ".agents/skills").with_hidden(),
        folder(Base::Own, "skills").with_hidden(),
        folder(Base::Home, ".agents/skills").with_hidden(),
    ],
    top: skills::git_root_or_cwd,
    format: Format {
        fields: Fields::strict,
        frontmatter: Frontmatter::Optional,
        name: Name::FieldOrPath,
        description: Description { fallback: |_| Some(String::new()), ..Description::WHOLE },
        has_manual_skills: false,
        ..Format::DEFAULTS
    },
    same_name: SameName::Last,
    run: |search| {
        skills::plainly::<Options>(search)?;
        // The model is sent only their names.
        search.skills.iter_mut().for_each(|it| it.skill.description.clear());
        Ok(())
    },
    ..Rules::DEFAULTS
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// Every mode loads the same rules.
    mode: Option<Mode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Act,
    Plan,
    Yolo,
}

/// A file, or a folder of rules.
struct Place {
    path: PathBuf,
    scope: Scope,
    /// The name of its rule if it is a file, where that is not the file's own.
    title: Option<&'static str>,
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let Options { mode: _mode } = loader.options()?;
    let cwd = &loader.place.real_cwd;
    loader.visit(cwd);
    let mut found = Vec::new();
    for place in places(loader) {
        let reach = if place.scope == Scope::Project { loader.reach(cwd) } else { Reach::Anywhere };
        for path in files_of(loader, &place.path, &reach) {
            found.extend(read(loader, &path, &place, &reach));
        }
    }
    let mut rules = last_of_each_name(loader, found);
    rules.sort_by_cached_key(|(rule, _)| order::key(&rule.name));
    loader.sources.extend(rules.into_iter().map(|(rule, source)| source.text(rule.body)));
    list_elsewhere(loader, Boundary::AboveStart, &loader.folders_above_start());
    list_elsewhere(loader, Boundary::BelowStart, &loader.folders_below_start(&loader.place.real_root));
    Ok(())
}

/// Weakest first.
fn places(loader: &Loader<'_>) -> Vec<Place> {
    let project = IN_PROJECT.map(|name| (Some(loader.place.real_cwd.join(name)), Scope::Project));
    let in_home = |name: &str| Some(loader.env.home()?.join(name));
    let own = AGENT.home.of(loader).map(|folder| folder.join("rules"));
    let personal =
        [in_home(".agents/AGENTS.md"), own, in_home("Cline/Rules"), in_home("Documents/Cline/Rules")];
    let all = project.into_iter().chain(personal.map(|path| (path, Scope::Personal)));
    let mut seen = HashSet::new();
    all.filter_map(|(path, scope)| {
        let path = path.filter(|path| seen.insert(path.clone()))?;
        let title = if scope == Scope::Project { "Workspace AGENTS.md" } else { "Global AGENTS.md" };
        Some(Place { title: path.ends_with("AGENTS.md").then_some(title), path, scope })
    })
    .collect()
}

/// The rule files of a place. The others in it are listed as skipped.
fn files_of(loader: &mut Loader<'_>, place: &Path, reach: &Reach) -> Vec<PathBuf> {
    let mut files = if loader.lookup.is_file(place) {
        vec![place.to_owned()]
    } else {
        loader.files_below_if(place, reach, |loader, path, _| {
            let is_folder = loader.lookup.is_folder(path);
            if is_folder && !NOT_RULES.iter().any(|name| path.ends_with(name)) {
                for lost in loader.files_below(path, reach).iter().filter(|it| has_rule_ending(it)) {
                    loader.out_of_reach(lost, Boundary::Subfolder, "Cline enters no subfolder among rules");
                }
            }
            !is_folder
        })
    };
    let is_rule = |path: &Path| has_rule_ending(path) || path == place && path.ends_with(".clinerules");
    for other in files.extract_if(.., |path| !is_rule(path)) {
        let message = format!("Cline reads only rules that end in {}", RULES.endings.join(" or "));
        loader.skip(Skipped::new(&other, Reason::WrongExtension, message));
    }
    files
}

fn has_rule_ending(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| RULES.endings.iter().any(|ending| it.eq_ignore_ascii_case(&ending[1..])))
}

/// The rule in a file, with its source. A blank or faulty file has none, and so hides no namesake.
fn read(loader: &mut Loader<'_>, path: &Path, place: &Place, reach: &Reach) -> Option<(Rule, Source)> {
    let file = loader.read(path, place.scope, reach)?;
    let (text, garbled) = text::lossy(&file.bytes);
    let stem = path.file_stem()?.to_string_lossy();
    match Rule::parse(&text, place.title.filter(|_| path == place.path).unwrap_or(&stem)) {
        Ok(rule) if rule.body.is_empty() => loader.push(file.source(place.scope)),
        Ok(rule) => return Some((rule, file.source(place.scope).notes(garbled))),
        Err(problem) => {
            let message = format!("Cline drops the whole file for its frontmatter: {problem}");
            loader.skip(Skipped::new(path, Reason::InvalidFrontmatter, message).line(problem.line));
        }
    }
    None
}

/// The rules that count. One that is turned off still hides its namesakes.
fn last_of_each_name(loader: &mut Loader<'_>, mut rules: Vec<(Rule, Source)>) -> Vec<(Rule, Source)> {
    let last: HashMap<_, _> =
        rules.iter().map(|(rule, it)| (rule.name.to_lowercase(), it.path.clone())).collect();
    rules.retain(|(rule, source)| {
        let Some((path, winner)) = source.path.as_ref().zip(last[&rule.name.to_lowercase()].as_ref()) else {
            return true;
        };
        let entry = match rule.switched_off {
            Some((key, line)) => {
                Skipped::new(path, Reason::Disabled, format!("`{key}` turns it off")).key(key).line(line)
            }
            None if path != winner => {
                let message = format!("Cline keeps only the last rule that is named `{:.80}`", rule.name);
                Skipped::new(path, Reason::Shadowed, message).by(winner)
            }
            None => return true,
        };
        loader.skip(entry);
        false
    });
    rules
}

/// Lists the rules that a start in one of `folders` would give.
fn list_elsewhere(loader: &mut Loader<'_>, boundary: Boundary, folders: &[PathBuf]) {
    let no_options = Map::new();
    for folder in folders {
        // What else is amiss in a place matters only after a start there.
        let (mut there, reach) = (loader.for_another(&no_options), loader.reach(folder));
        for path in IN_PROJECT.iter().flat_map(|name| files_of(&mut there, &folder.join(name), &reach)) {
            let message = "Cline reads a project's files only in the folder in which it starts";
            loader.out_of_reach(&path, boundary, message);
        }
    }
}
