//! The Zed Agent: one personal file, and the first match of a fixed list in each worktree's root.

pub(crate) mod layers;
pub(crate) mod node;
mod scan;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_proto::wire::{AbsPath, Result, Scope, Source};
use path_clean::PathClean;
use serde::Deserialize;

use super::Rules;
use crate::environment::Environment;
use crate::loader::{Loader, Opened};
use crate::text;
use crate::view::Fault;
use scan::Scan;

pub const RULES: Rules = Rules {
    agent: "Zed",
    env: &["FLATPAK_XDG_CONFIG_HOME", layers::CHANNEL_VARIABLE],
    template: include_str!("../../../templates/zed.hbs"),
    load,
};

/// In Zed's order.
const NAMES: [&str; 9] = [
    ".rules",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".github/copilot-instructions.md",
    "AGENT.md",
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// Further roots of the same project.
    worktrees: Vec<AbsPath>,
}

/// Holds Zed's `settings.json` and the personal `AGENTS.md`.
pub fn config_dir(env: &Environment<'_>) -> Option<PathBuf> {
    let base = if cfg!(target_os = "macos") {
        env.home().map(|home| home.join(".config"))
    } else {
        env.path("FLATPAK_XDG_CONFIG_HOME").or_else(|| env.xdg_config())
    };
    Some(base?.join("zed"))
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

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let roots = worktrees(loader)?;
    if let Some(folder) = config_dir(loader.env) {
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
    let source = match loader.view.read(path) {
        Ok(file) => match text::strict(&file.bytes) {
            Ok(text) => file.source(Scope::Personal).text(text.trim()),
            Err(cause) => file.source(Scope::Personal).failed(cause),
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
    for name in NAMES.map(Path::new) {
        let path = root.join(name);
        match loader.view.is_file(&path).then(|| scan.miss(loader, root, name)).flatten() {
            Some(entry) => loader.skip(entry),
            None => found.push(path),
        }
    }
    let mut candidates = found.into_iter();
    let first = candidates.find(|path| {
        match loader.open(path, &reach) {
            Opened::Absent | Opened::NotAFile => return false,
            Opened::Untrusted => return loader.view.is_file(path),
            Opened::Unreadable(fault) => loader.push(Source::new(Some(path), Scope::Project).failed(fault)),
            // Zed reads this one as an editor buffer, which drops the byte-order mark and has LF line ends.
            Opened::File(file) => loader.push(match text::by_mark(&file.bytes) {
                Ok(text) => file.source(Scope::Project).text(text::without_crlf(&text).trim()),
                Err(cause) => file.source(Scope::Project).failed(cause),
            }),
        }
        true
    });
    if let Some(first) = first {
        candidates
            .for_each(|later| loader.shadow(&later, &first, "Zed loads only the first file of its list"));
    }
}
