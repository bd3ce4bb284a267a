//! The Codex CLI: one personal file, then one file a folder from the root down, within one budget.

mod budget;
mod config;
mod hook;
pub(crate) mod skills;

use std::path::{Path, PathBuf};

use instructd_loader::settings_file::{self, Origin};
use instructd_loader::{AsSource, Boundary, Loader, Opened, Reach, text, walk};
use instructd_proto::wire::{Note, Reason, Result, Scope, Skipped, Source, Why};
use instructd_vfs::{Fault, Kind};

use serde_json::json;

use crate::agent::{Agent, Evidence, FileList, Home, Load, Role, file, purpose};
use budget::Budget;
use config::Config;

pub static AGENT: Agent = Agent {
    id: "codex",
    name: "Codex",
    evidence: Evidence::Recorded("0.169.0"),
    home: Home::Movable { variable: "CODEX_HOME", folder: ".codex" },
    files: &[file(NAMES[0]).own().role(Role::Overrides(NAMES[1])), file(NAMES[1])],
    misplaced: &[(".codex/AGENTS.md", "AGENTS.md")],
    settings: &[".codex"],
    sign: Some(NAMES[1]),
    once_trusted: |root| json!({"config": {"projects": {root.to_string_lossy(): {"trust_level": "trusted"}}}}),
    file_list: Some(FileList {
        settings: &[".codex/config.toml"],
        key: &["project_doc_fallback_filenames"],
        has_globs: false,
    }),
    preventions: &[(budget::KEY, Reason::OverBudget)],
    remedies: &[(
        Reason::OverBudget,
        "shorten the largest file, or raise `project_doc_max_bytes` in Codex's config",
    )],
    on_purpose,
    hook_point: Some(&hook::POINT),
    skills: Some(&skills::RULES),
    template: include_str!("../../../templates/codex.hbs"),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

const NAMES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];
const DISTRUSTED: &str = "Codex's config marks the project untrusted";

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let home = AGENT.home.of(loader);
    let config = Config::load(loader, home.as_deref())?;
    configured_texts(loader, &config);
    if let Some(home) = &home {
        personal(loader, home);
    }
    project(loader, &config);
    let message = "Codex loads only the folders from the root down to where it starts";
    loader.list_beyond(Boundary::BelowStart, &loader.folders_below_start(&config.root), &NAMES, message);
    Ok(())
}

fn on_purpose(own: &mut Loader<'_>, sources: &[Source]) -> Result<Vec<Skipped>> {
    let config = Config::load(own, AGENT.home.of(own).as_deref())?;
    Ok(if config.distrusted_by.is_some() {
        purpose::each(sources, Reason::NeedsApproval, DISTRUSTED)
    } else if let Some((0, _)) = config.get(|layer| layer.project_doc_max_bytes) {
        purpose::each(sources, Reason::Disabled, &format!("`{}` is 0", budget::KEY))
    } else {
        Vec::new()
    })
}

fn configured_texts(loader: &mut Loader<'_>, config: &Config) {
    let inline = |key: &str, (text, origin): (&String, &Origin)| {
        Source::new(origin.file.as_deref(), origin.scope).key(key).because(Why::Setting, None).text(text)
    };
    match config.get(|layer| layer.model_instructions_file.as_ref()) {
        Some((path, origin)) => instructions_file(loader, path, origin),
        None => {
            let base = config.get(|layer| layer.instructions.as_ref());
            loader.sources.extend(base.map(|it| inline("instructions", it)));
        }
    }
    let developer = config.get(|layer| layer.developer_instructions.as_ref());
    loader.sources.extend(developer.map(|it| inline("developer_instructions", it)));
}

fn instructions_file(loader: &mut Loader<'_>, path: &str, origin: &Origin) {
    let base = origin.file.as_deref().and_then(Path::parent).unwrap_or(&loader.place.real_cwd);
    let path = settings_file::locate(path, base, loader.env.home().as_deref());
    let refused = |cause: &dyn std::fmt::Display| {
        let message = format!("{}, since this is its `model_instructions_file`: {cause}", config::REFUSES);
        Source::new(Some(&path), origin.scope).failed(message)
    };
    let reach = loader.narrow(&origin.reach, &path);
    if loader.refuses(&path, &reach) {
        return;
    }
    let source = match loader.open(&path, &reach) {
        Opened::File(file) => match text::strict(&file.bytes).map(str::trim) {
            Ok("") => refused(&"it is blank"),
            Ok(text) => file.source(origin.scope).text(text),
            Err(cause) => refused(&cause),
        },
        Opened::Absent | Opened::NotAFile => refused(&"there is no such file"),
        Opened::Unreadable(fault) => refused(&fault),
        Opened::Untrusted => return,
    };
    loader.system_prompts.push(path);
    loader.push(source.because(Why::Setting, origin.file.as_deref()));
}

fn personal(loader: &mut Loader<'_>, home: &Path) {
    let mut candidates = NAMES.iter().map(|name| home.join(name));
    let first = candidates.find(|path| {
        let Some(file) = loader.read(path, Scope::Personal, &Reach::Anywhere) else { return false };
        let (text, garbled) = text::lossy(&file.bytes);
        loader.push(file.source(Scope::Personal).text(text.trim()).notes(garbled));
        !text.trim().is_empty()
    });
    if let Some(first) = first {
        candidates.for_each(|later| loader.shadow(&later, &first, "Codex takes the override in its place"));
    }
}

fn project(loader: &mut Loader<'_>, config: &Config) {
    let mut budget = Budget::new(config);
    let mut fatal: Option<PathBuf> = None;
    let start = loader.sources.len();
    for folder in walk::down(&config.root, &loader.place.real_cwd) {
        loader.visit(folder);
        let Some((path, fallback)) = choose(loader, config, folder) else { continue };
        if let Some(origin) = &config.distrusted_by {
            let entry = Skipped::new(&path, Reason::NeedsApproval, DISTRUSTED);
            loader.skip(origin.causes(entry, "trust_level"));
            continue;
        }
        // A name from the project's config must not pick a file in a folder above the worktree.
        let reach = match fallback.map(|origin| &origin.reach) {
            None | Some(Reach::Anywhere) => loader.reach(folder),
            Some(reach) => loader.narrow(reach, &path),
        };
        let opened = match loader.lookup.find(&path) {
            Err(fault) => Opened::Unreadable(fault),
            Ok(_) => loader.open(&path, &reach),
        };
        match opened {
            Opened::File(file) => match budget.spend(&file) {
                Ok(source) => loader.push(source.notes(fallback.and_then(fragile_name))),
                Err(entry) => loader.skip(*entry),
            },
            Opened::Unreadable(fault) => {
                loader.push(Source::new(Some(&path), Scope::Project).failed(fault));
                if matches!(fault, Fault::Loop | Fault::Io(_)) {
                    fatal.get_or_insert(path);
                }
            }
            Opened::Absent | Opened::NotAFile | Opened::Untrusted => {}
        }
    }
    if let Some(fatal) = fatal {
        let message = "Codex drops all of the project's files when it cannot read one";
        let lost =
            loader.sources.extract_if(start.., |source| source.error.is_none()).filter_map(|it| it.path);
        loader.skipped.extend(lost.map(|path| Skipped::new(&path, Reason::Shadowed, message).by(&fatal)));
    }
}

/// The one file that `folder` gives, and the config that names it if it is a fallback.
fn choose<'c>(
    loader: &mut Loader<'_>,
    config: &'c Config,
    folder: &Path,
) -> Option<(PathBuf, Option<&'c Origin>)> {
    let mut candidates = Vec::from_iter(config.names().map(|(name, origin)| (folder.join(name), origin)));
    candidates
        .retain(|(path, origin)| !origin.is_some_and(|it| loader.refuses_name(folder, path, &it.reach)));
    let mut candidates = candidates.into_iter();
    let (first, origin) = candidates.find(|(path, _)| {
        let (reason, fault) = match loader.lookup.find(path) {
            Ok(found) if found.kind != Kind::File => (Reason::NotAFile, Fault::NotAFile(found.kind)),
            Err(Fault::Dangling) => (Reason::BrokenLink, Fault::Dangling),
            Err(Fault::Absent | Fault::OverLimit) => return false,
            Ok(_) | Err(_) => return true,
        };
        loader.skip(Skipped::new(path, reason, fault.to_string()));
        false
    })?;
    for (later, _) in candidates.filter(|(later, _)| *later != first) {
        loader.shadow(
            &later,
            &first,
            "Codex takes only the first of its names in a folder, even a blank file",
        );
    }
    Some((first, origin))
}

fn fragile_name(origin: &Origin) -> Option<Note> {
    config::fragile(origin, "Codex reads this name", "project_doc_fallback_filenames")
}
