//! The Zed Agent: one personal file, and the first match of a fixed list in each worktree's root.

mod scan;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_loader::skills::{Rules, Search};
use instructd_loader::{AsSource, Boundary, Cause, Loader, Opened, Reach, text};
use instructd_proto::wire::profile::SkillList;
use instructd_proto::wire::{AbsPath, Reason, Result, Scope, Source};
use instructd_vfs::Fault;
use instructd_zed::{layers, skills};
use path_clean::PathClean;
use serde::Deserialize;

use crate::agent::{Agent, Evidence, Home, Load, McpSetting, Start, file};
use scan::Scan;

pub static AGENT: Agent = Agent {
    id: "zed",
    name: "Zed",
    evidence: Evidence::Source,
    home: Home::Custom(|env, _| layers::config_dir(env)),
    lends_personal_file: true,
    variables: &["FLATPAK_XDG_CONFIG_HOME", layers::CHANNEL_VARIABLE],
    // In Zed's order.
    files: &[
        file(".rules").own(),
        file(".cursorrules"),
        file(".windsurfrules"),
        file(".clinerules"),
        file(".github/copilot-instructions.md"),
        file("AGENT.md"),
        file("AGENTS.md"),
        file("CLAUDE.md"),
        file("GEMINI.md"),
    ],
    settings: &[".zed"],
    start: Start::Root,
    mcp: Some(McpSetting {
        files: |_, home| vec![home.join("settings.json")],
        key: "context_servers",
        allows_comments: true,
        ..McpSetting::USUAL
    }),
    extension: Some("run `zed: install dev extension` on the folder editors/zed"),
    skills: Some(&SKILLS),
    template: include_str!("../../../templates/zed.hbs"),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

static SKILLS: Rules = Rules {
    run: |search| worktrees(search.loader).map(|roots| skills::search(search, &roots[1..])),
    ..skills::RULES
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// Further roots of the same project.
    worktrees: Vec<AbsPath>,
}

/// The project's worktrees, each once: `root`, then those of the options.
pub(crate) fn worktrees(loader: &Loader<'_>) -> Result<Vec<PathBuf>> {
    let mut roots = vec![loader.place.root.clone()];
    for root in loader.options::<Options>()?.worktrees {
        roots.push(root.clean());
    }
    let mut seen = HashSet::new();
    roots.retain(|root| seen.insert(root.clone()));
    Ok(roots)
}

/// The skills of a project with these roots, the query's own first. Any dialect's template can show them.
pub(crate) fn skills_in_prompt(loader: &Loader<'_>, roots: &[PathBuf]) -> SkillList {
    let no_options = serde_json::Map::new();
    let mut loader = loader.for_another(&no_options);
    let mut search = Search::new(&mut loader, AGENT.name, None, &SKILLS);
    skills::search(&mut search, &roots[1..]);
    search.finish().list
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let roots = worktrees(loader)?;
    if let Some(folder) = AGENT.home.of(loader) {
        personal(loader, &folder.join("AGENTS.md"));
    }
    let scan = Scan::of_user(loader);
    for root in &roots {
        let scan = scan.in_worktree(loader, root);
        project(loader, root, &scan);
    }
    Ok(())
}

fn personal(loader: &mut Loader<'_>, path: &Path) {
    let source = match loader.read_unlisted(path, &Reach::Anywhere) {
        Ok(file) => match text::strict(&file.bytes) {
            Ok(text) => file.source(Scope::Personal).text(text.trim()),
            Err(cause) => loader.undecodable(file.source(Scope::Personal), cause),
        },
        Err(Fault::Absent | Fault::Dangling) => Source::new(Some(path), Scope::Personal),
        Err(fault) => Source::new(Some(path), Scope::Personal).failed(fault),
    };
    loader.push(source);
}

fn project(loader: &mut Loader<'_>, root: &Path, scan: &Scan) {
    loader.visit(root);
    let reach = loader.reach(root);
    let mut found = Vec::new();
    for name in AGENT.files.iter().map(|spec| Path::new(spec.name)) {
        let path = root.join(name);
        match loader.lookup.is_file(&path).then(|| scan.miss(loader, root, name)).flatten() {
            Some(entry) if entry.reason == Reason::OutOfReach => {
                loader.skip_for(Cause::Beyond(Boundary::Linked), entry)
            }
            Some(entry) => loader.skip(entry),
            None => found.push(path),
        }
    }
    let mut candidates = found.into_iter();
    let first = candidates.find(|path| {
        match loader.open(path, &reach) {
            Opened::Absent | Opened::NotAFile => return false,
            Opened::Untrusted => return loader.lookup.is_file(path),
            Opened::Unreadable(fault) => loader.push(Source::new(Some(path), Scope::Project).failed(fault)),
            // Zed reads this one as an editor buffer, which drops the byte-order mark and has LF line ends.
            Opened::File(file) => {
                let source = match text::by_mark(&file.bytes) {
                    Ok(text) => file.source(Scope::Project).text(text::without_crlf(&text).trim()),
                    Err(cause) => loader.undecodable(file.source(Scope::Project), cause),
                };
                loader.push(source);
            }
        }
        true
    });
    if let Some(first) = first {
        candidates.for_each(|later| {
            loader.shadow(&later, &first, "Zed loads only the first instruction file that it finds")
        });
    }
}
