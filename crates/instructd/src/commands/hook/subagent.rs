//! The subagents that Claude Code starts without `CLAUDE.md`, on purpose.
//!
//! They still get a folder's files when they read in it, so the hook does the same with its own.

use std::path::{Path, PathBuf};

use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_vfs::View;

use super::checkout::Whereabouts;
use super::config_folder;
use super::event::Event;

const BUILT_IN: [&str; 2] = ["Explore", "Plan"];
/// How many levels of an `agents` folder are searched.
const DEPTH: usize = 4;

/// Whether the event is from such a subagent: a built-in one, or one defined with `omitClaudeMd: true`.
pub fn starts_bare(event: &Event, whereabouts: &Whereabouts) -> bool {
    let Some(name) = event.subagent_type() else { return false };
    let in_project = |folder: &&Path| whereabouts.checkouts.iter().any(|root| folder.starts_with(root));
    let project = whereabouts.folder.canonicalize().unwrap_or_default();
    let folders = project.ancestors().take_while(in_project).map(|folder| folder.join(".claude"));
    let view = View::default();
    let mut definitions = (folders.chain(config_folder().ok()))
        .flat_map(|folder| markdown_below(&view, folder.join("agents"), DEPTH))
        .filter_map(|path| {
            let text = String::from_utf8_lossy(&view.read(&path).ok()?.bytes).into_owned();
            Some(Fields::loose(frontmatter::split(&text).head?).0)
        });
    match definitions.find(|fields| fields.text("name") == Some(name)) {
        Some(fields) => fields.is_true("omitClaudeMd"),
        None => BUILT_IN.contains(&name),
    }
}

fn markdown_below(view: &View, path: PathBuf, depth: usize) -> Vec<PathBuf> {
    if path.extension().is_some_and(|ending| ending == "md") {
        return vec![path];
    }
    let Some(entries) = (depth > 0).then(|| view.list(&path).ok()).flatten() else { return Vec::new() };
    entries.iter().flat_map(|(name, _)| markdown_below(view, path.join(name), depth - 1)).collect()
}
