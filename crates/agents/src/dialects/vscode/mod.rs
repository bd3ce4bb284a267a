//! Copilot in VS Code, from its source and docs: the rules that apply, then the root's files.

mod hook;
mod links;
mod rules;
mod settings;
mod skills;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_loader::workspace::Workspace;
use instructd_loader::{AsSource, Boundary, Loader, NoOptions, Reach, text, walk};
use instructd_proto::wire::{AbsPath, Reason, Result, Scope, Skipped, Source};

use crate::agent::{self, Agent, Evidence, Home, Load, McpSetting, OnRead, Role, Start, file};
use settings::{Settings, Switch};

pub static AGENT: Agent = Agent {
    id: "vscode",
    name: "Copilot in VS Code",
    evidence: Evidence::Source,
    home: Home::Custom(|env, _| {
        let is_mac = cfg!(target_os = "macos");
        let apps = if is_mac { env.home()?.join("Library/Application Support") } else { env.xdg_config()? };
        Some(apps.join("Code/User"))
    }),
    files: &[
        file(GITHUB).own().root_only(),
        file("AGENTS.md").root_only(),
        file("CLAUDE.md").root_only(),
        file(DOT_CLAUDE).root_only(),
        file(LOCAL).root_only().role(Role::Local),
        agent::rules(rules::GITHUB_FOLDER, &rules::INSTRUCTIONS).own().root_only(),
        agent::rules(rules::CLAUDE_FOLDER, &rules::CLAUDE).root_only(),
    ],
    misplaced: &[("copilot-instructions.md", GITHUB)],
    ignores_case: true,
    // `.vscode/settings.json` shows only that the editor is in use.
    settings: &[".vscode/mcp.json", ".github/prompts", ".github/chatmodes"],
    start: Start::Root,
    on_read: OnRead::Files,
    hook_point: Some(&hook::POINT),
    mcp: Some(McpSetting {
        key: "servers",
        entry: |program, args| serde_json::json!({"type": "stdio", "command": program, "args": args}),
        allows_comments: true,
        ..McpSetting::USUAL
    }),
    extension: Some("run `code --install-extension instructd.vsix`, packed in editors/vscode"),
    skills: Some(&skills::RULES),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

const GITHUB: &str = ".github/copilot-instructions.md";
const DOT_CLAUDE: &str = ".claude/CLAUDE.md";
const LOCAL: &str = "CLAUDE.local.md";

/// A folder that gives files, and how far they may lead.
type Root = (PathBuf, Reach);

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let NoOptions {} = loader.options()?;
    let workspace = Workspace::of(loader);
    let settings = Settings::load(loader);
    let roots = roots(loader, &settings);
    let home = loader.env.home();
    let files = |names: &[(&str, Switch)], personal: &str, switch: Switch| {
        let project = roots.iter().flat_map(|(root, reach)| {
            names.iter().map(move |(name, switch)| {
                let scope = if *name == LOCAL { Scope::Local } else { Scope::Project };
                (root.join(name), scope, reach.clone(), *switch)
            })
        });
        let personal = home.iter().map(|it| (it.join(personal), Scope::Personal, Reach::Anywhere, switch));
        personal.chain(project).collect()
    };
    let (copilot, claude) = (settings::COPILOT_FILE, settings::CLAUDE_FILES);

    rules::load(loader, &settings, &workspace, &roots);
    take(loader, &settings, files(&[(GITHUB, copilot)], ".copilot/copilot-instructions.md", copilot));
    if settings.is_on(settings::LINKS) {
        links::follow(loader);
    }
    let others =
        [("AGENTS.md", settings::AGENTS_FILE), ("CLAUDE.md", claude), (DOT_CLAUDE, claude), (LOCAL, claude)];
    take(loader, &settings, files(&others, DOT_CLAUDE, claude));
    drop_repeats(loader);
    let sent: HashSet<_> = loader.sources.iter().filter_map(|it| it.path.clone()).collect();
    for stop in workspace.folders(&workspace.cwd) {
        loader.visit(stop.folder);
        if stop.folder != workspace.root {
            list_nested(loader, &settings, stop.folder, &sent);
        }
    }
    Ok(())
}

/// The open folder, and by a setting those above it, up to the top of its repository.
fn roots(loader: &Loader<'_>, settings: &Settings) -> Vec<Root> {
    let (root, home) = (&loader.place.root, loader.env.home());
    let mut roots = vec![(root.clone(), loader.reach(root))];
    if let Some((true, origin)) = settings.get(settings::PARENTS)
        && let Some(top) = walk::nearest(loader.lookup, root, &[".git"])
    {
        let parents: Vec<_> = root.ancestors().skip(1).take_while(|it| it.starts_with(top)).collect();
        if !home.is_some_and(|home| parents.contains(&&*home)) {
            let reach = |it: &Path| {
                if origin.reach == Reach::Anywhere { loader.reach(it) } else { origin.reach.clone() }
            };
            roots.extend(parents.into_iter().map(|folder| (folder.to_owned(), reach(folder))));
        }
    }
    roots
}

/// Adds each spelling of these files, sorted by path.
fn take(loader: &mut Loader<'_>, settings: &Settings, wanted: Vec<(PathBuf, Scope, Reach, Switch)>) {
    let mut sources = Vec::new();
    for (path, scope, reach, switch) in wanted {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { continue };
        for name in loader.lookup.spellings(folder, &name.to_string_lossy()) {
            let path = folder.join(name);
            if settings.allows(loader, switch, &path) {
                sources.extend(read(loader, &path, scope, &reach));
            }
        }
    }
    sources.sort_by_cached_key(|source| source.path.as_ref().map(|it| it.to_string_lossy().to_lowercase()));
    loader.sources.extend(sources);
}

/// A file goes whole, with its frontmatter.
fn read(loader: &mut Loader<'_>, path: &Path, scope: Scope, reach: &Reach) -> Option<Source> {
    let file = loader.read(path, scope, reach)?;
    let (text, garbled) = text::lossy(&file.bytes);
    Some(file.source(scope).text(text::without_mark(&text).trim()).notes(garbled))
}

/// Equal text is sent once.
fn drop_repeats(loader: &mut Loader<'_>) {
    let mut firsts = HashMap::new();
    for source in std::mem::take(&mut loader.sources) {
        let (Some(path), Some(text)) = (&source.path, &source.content) else {
            loader.push(source);
            continue;
        };
        match firsts.get(text) {
            None => {
                firsts.insert(text.clone(), path.clone());
                loader.push(source);
            }
            Some(first) if first == path => {}
            Some(first) => {
                loader.skip(Skipped::new(path, Reason::Duplicate, "it has the same text").by(first))
            }
        }
    }
}

fn list_nested(loader: &mut Loader<'_>, settings: &Settings, folder: &Path, sent: &HashSet<AbsPath>) {
    for spec in AGENT.files {
        let top = folder.join(spec.name);
        let paths =
            if spec.is_folder() { loader.files_below(&top, &loader.reach(folder)) } else { vec![top] };
        for path in paths {
            if sent.contains(&AbsPath::assert(&path)) || !loader.lookup.is_file(&path) {
                continue;
            }
            if spec.name != "AGENTS.md" {
                loader.out_of_reach(
                    &path,
                    Boundary::RootOnly,
                    "VS Code reads it only in the workspace's root",
                );
            } else if !settings.allows(loader, settings::AGENTS_FILE, &path) {
                continue;
            } else if settings.is_on(settings::NESTED) {
                loader.skip(Skipped::new(
                    &path,
                    Reason::OnRequest,
                    "the model is told of it, and may read it",
                ));
            } else {
                let message = format!("VS Code offers a nested one only with `{}`", settings::NESTED.key);
                loader.out_of_reach(&path, Boundary::RootOnly, message);
            }
        }
    }
}
