//! Kimi Code: two personal files, then two files a folder from the git root down.

mod hook;
mod skills;
mod system;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_loader::{AsSource, Boundary, Loader, NoOptions, Reach, git, text, walk};
use instructd_proto::wire::{Reason, Result, Scope, State};

use crate::agent::{Agent, Evidence, Home, Load, McpSetting, file};

pub static AGENT: Agent = Agent {
    id: "kimi",
    name: "Kimi Code",
    evidence: Evidence::Recorded("2.11.1"),
    home: Home::Movable { variable: "KIMI_CODE_HOME", folder: ".kimi-code" },
    files: &[file(OWN).own(), file(PLAIN[0])],
    ignores_case: true,
    settings: &[".kimi-code"],
    needs_a_sign: true,
    special: &[crate::agent::special(
        &[".kimi-code/SYSTEM.md"],
        "a replacement for Kimi Code's system prompt",
    )],
    remedies: &[(Reason::Shadowed, "add the lines `${agents_md}` and `${skills}` to SYSTEM.md")],
    hook_point: Some(&hook::POINT),
    mcp: Some(McpSetting::USUAL),
    skills: Some(&skills::RULES),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

const OWN: &str = ".kimi-code/AGENTS.md";
/// A folder gives the first of these that is not blank.
const PLAIN: [&str; 2] = ["AGENTS.md", "agents.md"];

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let NoOptions {} = loader.options()?;
    let (lookup, place, own) = (loader.lookup, loader.place, AGENT.home.of(loader));
    let mut taken = HashSet::default();
    if let Some(own) = &own {
        take_first(loader, &mut taken, own, &PLAIN[..1], Scope::Personal);
    }
    if let Some(home) = loader.env.home() {
        take_first(loader, &mut taken, &home.join(".agents"), &PLAIN, Scope::Personal);
    }
    let top = place
        .real_cwd
        .ancestors()
        .find(|it| lookup.is_folder(&git::git_dir(lookup, it)) || git::linked_git_dir(lookup, it).is_some());
    for folder in walk::down(top.unwrap_or(&place.real_cwd), &place.real_cwd) {
        loader.visit(folder);
        take_first(loader, &mut taken, folder, &[OWN], Scope::Project);
        take_first(loader, &mut taken, folder, &PLAIN, Scope::Project);
    }
    let message = "Kimi Code loads nothing below or beside the folder in which it starts; it only tells the model the path";
    let below = loader.folders_below_start(&place.real_root);
    loader.list_beyond(Boundary::BelowStart, &below, &[OWN, PLAIN[0]], message);
    if let Some(own) = &own {
        system::apply(loader, own);
    }
    Ok(())
}

/// The first of `names` in `folder` that has text, and is not among the paths that are `taken`.
fn take_first(
    loader: &mut Loader<'_>,
    taken: &mut HashSet<PathBuf>,
    folder: &Path,
    names: &[&str],
    scope: Scope,
) {
    let reach = if scope == Scope::Personal { Reach::Anywhere } else { loader.reach(folder) };
    for (index, name) in names.iter().enumerate() {
        let path = folder.join(name);
        if !taken.insert(path.clone()) {
            continue;
        }
        let Some(file) = loader.read(&path, scope, &reach) else { continue };
        // It drops the bytes that are not UTF-8.
        let valid = String::from_iter(file.bytes.utf8_chunks().map(|chunk| chunk.valid()));
        let source =
            file.source(scope).text(text::without_mark(&valid).trim()).notes(text::lossy(&file.bytes).1);
        let has_text = source.state == State::Loaded;
        loader.push(source);
        if has_text {
            return loader.shadow_later(
                &path,
                &names[index + 1..],
                "Kimi Code takes only one spelling in a folder",
            );
        }
    }
}
