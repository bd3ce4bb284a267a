//! Pi: two system files, one personal file, then one file a folder from the file system's root down.

mod hook;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use instructd_loader::skills::{self, Base, Format, Layout, Loose, Name, Rules, folder};
use instructd_loader::{
    AsSource, Boundary, Environment, Loader, Lookup, Opened, Reach, git, settings_file, walk,
};
use instructd_proto::wire::{Reason, Result, Scope, Skipped, Source};
use instructd_vfs::{Fault, File};
use serde::Deserialize;

use crate::agent::{Agent, Evidence, FileSpec, Home, Load, McpSetting, Role, file, purpose, special};

pub static AGENT: Agent = Agent {
    id: "pi",
    name: "Pi",
    evidence: Evidence::Recorded("1.10.0"),
    home: Home::Custom(home),
    variables: &[HOME_VARIABLE],
    files: &[CONTEXT[0], CONTEXT[1], CONTEXT[2], SYSTEM[0], SYSTEM[1]],
    special: &[special(&[SYSTEM[0].name, ".pi/agent/SYSTEM.md"], "a replacement for Pi's system prompt")],
    misplaced: &[(".pi/AGENTS.md", "AGENTS.md")],
    settings: &[".pi"],
    on_purpose,
    hook_point: Some(&hook::POINT),
    mcp: Some(McpSetting {
        // By default its model is not shown a server's tools.
        entry: |program, args| serde_json::json!({"command": program, "args": args, "exposure": "direct"}),
        ..McpSetting::USUAL
    }),
    skills: Some(&SKILLS),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

const HOME_VARIABLE: &str = "PI_CODING_AGENT_DIR";
/// A folder gives the first of these.
const CONTEXT: [FileSpec; 3] = [
    file("AGENTS.override.md").role(Role::Overrides("AGENTS.md")),
    file("AGENTS.md").or_spelled("AGENTS.MD"),
    file("CLAUDE.md").or_spelled("CLAUDE.MD"),
];
const SYSTEM: [FileSpec; 2] = [file(".pi/SYSTEM.md").own(), file(".pi/APPEND_SYSTEM.md").own()];

static SKILLS: Rules = Rules {
    folders: &[
        folder(Base::Cwd, ".pi/skills").loose(Loose::AtTop),
        folder(Base::Upward, ".agents/skills").loose(Loose::BelowTop),
        folder(Base::Own, "skills").loose(Loose::AtTop),
        folder(Base::Home, ".agents/skills").loose(Loose::BelowTop),
    ],
    layout: Layout::GROUPS,
    format: Format {
        fields: skills::without_repeats,
        takes_numbers: false,
        name: Name::FieldOrPath,
        ..Format::DEFAULTS
    },
    needs_trust: true,
    run: skills::plainly::<Options>,
    ..Rules::DEFAULTS
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    no_context_files: bool,
}

fn home(env: &Environment<'_>, cwd: &Path) -> Option<PathBuf> {
    match env.get(HOME_VARIABLE) {
        Some(moved) => Some(settings_file::locate(moved, cwd, env.home().as_deref())),
        None => Some(env.home()?.join(".pi/agent")),
    }
}

const ALL_OFF: &str = "--no-context-files turns it off";

fn on_purpose(own: &mut Loader<'_>, sources: &[Source]) -> Result<Vec<Skipped>> {
    if own.options::<Options>()?.no_context_files {
        return Ok(purpose::each(sources, Reason::Disabled, ALL_OFF));
    }
    purpose::turned_off(own, sources)
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let Options { no_context_files } = loader.options()?;
    let home = AGENT.home.of(loader);
    for spec in SYSTEM {
        system_file(loader, spec.name, home.as_deref());
    }
    for (file, scope) in context_files(loader, home.as_deref()) {
        if no_context_files {
            let entry = Skipped::new(&file.path, Reason::Disabled, ALL_OFF);
            loader.skip(entry.key("no_context_files"));
        } else {
            loader.push(file.whole_source(scope));
        }
    }
    let names: Vec<_> = AGENT.files.iter().flat_map(FileSpec::spellings).collect();
    let message = "Pi loads nothing below or beside the folder in which it starts";
    let below = loader.folders_below_start(&loader.place.real_root);
    loader.list_beyond(Boundary::BelowStart, &below, &names, message);
    Ok(())
}

/// The file `name` of `cwd`, else its namesake in `home`.
fn system_file(loader: &mut Loader<'_>, name: &str, home: Option<&Path>) {
    let (place, lookup) = (loader.place, loader.lookup);
    let message = "Pi reads .pi only in the folder in which it starts";
    loader.list_beyond(Boundary::AboveStart, &loader.folders_above_start(), &[name], message);
    let own = place.real_cwd.join(name);
    let personal = home.zip(own.file_name()).map(|(home, name)| home.join(name));
    if lookup.exists(&own) && !place.trusted {
        let message = "Pi reads .pi only once it trusts the project; `instructd trust` says that it does";
        loader.skip(Skipped::new(&own, Reason::NeedsApproval, message));
    } else if let Some(file) = loader.read(&own, Scope::Project, &loader.reach(&place.real_cwd)) {
        loader.push(file.whole_source(Scope::Project));
    }
    let Some(personal) = personal else { return };
    if lookup.exists(&own) && place.trusted {
        loader.shadow(&personal, &own, "Pi takes the project's file in its place, even a blank one");
    } else if let Some(file) = loader.read(&personal, Scope::Personal, &Reach::Anywhere) {
        loader.push(file.whole_source(Scope::Personal));
    }
}

/// The personal file, then those from the top down. Each real file comes once.
fn context_files(loader: &mut Loader<'_>, home: Option<&Path>) -> Vec<(File, Scope)> {
    let cwd = &loader.place.real_cwd;
    let personal = home.and_then(|home| first_in(loader, home, Scope::Personal, &Reach::Anywhere));
    let nested = nested_worktree(loader.lookup, cwd);
    let mut places = HashMap::<PathBuf, PathBuf>::new();
    places.extend(personal.iter().map(|file| (file.real.clone(), file.path.clone())));
    let mut files: Vec<File> = Vec::new();
    let mut in_worktree = None;
    // The place nearest to `cwd` keeps a file that has several.
    for folder in cwd.ancestors() {
        loader.visit(folder);
        let Some(file) = first_in(loader, folder, Scope::Project, &loader.reach(folder)) else { continue };
        let name = file.path.file_name().unwrap_or_default();
        let copy = nested.as_ref().filter(|it| it.main == folder).map(|it| it.root.join(name));
        if nested.as_ref().is_some_and(|it| it.root == folder) {
            in_worktree = Some(file.path.clone());
        }
        if let Some(copy) = copy.filter(|copy| Some(copy) == in_worktree.as_ref()) {
            let message = "it belongs to the main checkout, and this worktree has its own";
            loader.skip(Skipped::new(&file.path, Reason::Duplicate, message).by(&copy));
        } else if let Some(first) = places.get(&file.real) {
            if *first != file.path {
                loader.skip(Skipped::new(&file.path, Reason::Duplicate, "Pi loads one file once").by(first));
            }
        } else {
            places.insert(file.real.clone(), file.path.clone());
            files.push(file);
        }
    }
    let project = files.into_iter().rev().map(|file| (file, Scope::Project));
    personal.map(|file| (file, Scope::Personal)).into_iter().chain(project).collect()
}

/// The one file that `folder` gives. The later names are listed as shadowed.
fn first_in(loader: &mut Loader<'_>, folder: &Path, scope: Scope, reach: &Reach) -> Option<File> {
    let lookup = loader.lookup;
    let mut names = CONTEXT.iter().flat_map(FileSpec::spellings);
    let (first, file) = names.by_ref().map(|name| folder.join(name)).find_map(|path| {
        match loader.open(&path, reach) {
            Opened::File(file) => Some((path, Some(file))),
            Opened::Untrusted if lookup.is_file(&path) => Some((path, None)),
            Opened::Unreadable(fault) => {
                loader.push(Source::new(Some(&path), scope).failed(fault));
                // Pi passes over a file that it may not read, but our limits are not its own.
                (!matches!(fault, Fault::Io(_))).then_some((path, None))
            }
            Opened::Absent | Opened::NotAFile | Opened::Untrusted => None,
        }
    })?;
    let message = "Pi takes only the first of its names in a folder, even a blank file";
    loader.shadow_later(&first, &Vec::from_iter(names), message);
    file
}

/// A linked worktree that lies inside its main checkout.
struct NestedWorktree<'a> {
    root: &'a Path,
    main: PathBuf,
}

fn nested_worktree<'a>(lookup: Lookup<'_>, cwd: &'a Path) -> Option<NestedWorktree<'a>> {
    let root = walk::nearest(lookup, cwd, &[".git"])?;
    let own = git::linked_git_dir(lookup, root)?;
    let common = lookup.real_path(&git::common_dir(lookup, root))?;
    let main = common.parent()?.to_owned();
    let is_linked = ["HEAD", "commondir"].iter().all(|name| lookup.exists(&own.join(name)));
    // The folder that holds a bare repository is no checkout.
    let is_checkout = lookup.real_path(&main.join(".git"))? == common;
    (is_linked && is_checkout && root != main && root.starts_with(&main))
        .then_some(NestedWorktree { root, main })
}
