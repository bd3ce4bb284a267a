//! What a plan meets in this checkout. The plan itself is the same on every machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::names;
use instructd_loader::{jsonc, path_text, settings_file};
use instructd_vfs::{Follow, Overlay, View};
use serde::Serialize;
use serde_json::Value;

use super::baseline::Baseline;
use super::lock;
use instructd_context::clean_clone;

#[derive(Default, Serialize)]
pub struct ThisCheckout {
    /// Output that only the user's own settings make git ignore, so that `git add` passes it over.
    #[serde(serialize_with = "path_text::each_lossy")]
    pub ignored: Vec<PathBuf>,
    /// Output whose place a personal file or link has taken. While there is any, nothing is written.
    #[serde(serialize_with = "path_text::each_lossy")]
    pub in_the_way: Vec<PathBuf>,
    /// Links and settings that bear no mark, and of which only a lost lock could tell whether sync wrote them.
    #[serde(serialize_with = "path_text::each_lossy")]
    pub maybe_ours: Vec<PathBuf>,
    /// Folders without a file, where a file or a link is to go.
    #[serde(skip)]
    pub hollow: Vec<PathBuf>,
}

impl ThisCheckout {
    /// `output` are the files that are to hold something of sync's, but for the lock.
    pub(super) fn of(baseline: &Baseline, output: &[&PathBuf], is_a_removal: bool) -> Self {
        let mut this = Self { maybe_ours: maybe_ours(baseline, is_a_removal), ..Self::default() };
        let mut theirs = Overlay::over(baseline.disk.clone());
        let all_ours = baseline.found.iter().filter(|(_, found)| found.rest.is_none());
        all_ours.for_each(|(path, _)| theirs.remove(path));
        let (shared, view) = (baseline.snapshot.view(), View::of(Arc::new(theirs.clone())));
        let is_new = |path: &&PathBuf| !shared.exists(path) && shared.link_target(path).is_none();
        for path in output.iter().copied().filter(is_new) {
            if view.destination(path, Follow::Dangling) != *path {
                this.in_the_way.push(path.clone());
            } else if clean_clone::is_hollow(&theirs, path) {
                // A folder of our own files goes with the last of them.
                this.hollow.extend(clean_clone::is_hollow(&*baseline.disk, path).then(|| path.clone()));
            } else if view.exists(path) || path.ancestors().any(|above| view.is_file(above)) {
                this.in_the_way.push(path.clone());
            }
        }
        let is_ignored =
            |path: &&PathBuf| baseline.clone.is_ignored(path, false) && !this.in_the_way.contains(path);
        this.ignored = output.iter().copied().filter(is_ignored).cloned().collect();
        this
    }
}

fn maybe_ours(baseline: &Baseline, is_a_removal: bool) -> Vec<PathBuf> {
    if baseline.stored.is_some() || baseline.is_unfinished {
        return Vec::new();
    }
    let had_a_lock =
        !baseline.found.is_empty() || baseline.clone.tracked.has(&baseline.root().join(lock::FILE_NAME));
    let may_have_linked = baseline.snapshot.team.links == Some(true) && (had_a_lock || is_a_removal);
    let mut paths = if may_have_linked { baseline.links() } else { Vec::new() };
    paths.extend(settings(baseline).filter(|_| had_a_lock));
    paths.sort();
    paths.dedup();
    paths
}

/// Those that list an agent's instruction file.
fn settings(baseline: &Baseline) -> impl Iterator<Item = PathBuf> {
    let lists = instructd_agents::all().filter_map(|agent| agent.file_list.as_ref());
    let files = lists
        .flat_map(move |list| list.settings.iter().map(move |name| (baseline.root().join(name), list.key)));
    let lists_one = |(path, key): &(PathBuf, &[&str])| {
        let text = baseline.snapshot.text(&baseline.snapshot.view(), path).unwrap_or_default();
        let values: Value = settings_file::json(&text, &jsonc::SYNTAX).unwrap_or_default();
        let items = key.iter().fold(&values, |value, key| &value[key]).as_array().into_iter().flatten();
        items.filter_map(Value::as_str).any(|item| names::of(Path::new(item)).is_some())
    };
    files.filter(lists_one).map(|(path, _)| path)
}
