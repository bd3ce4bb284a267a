//! What an agent leaves out because someone chose so. Nothing may give it that by another way.

use std::path::Path;

use foldhash::HashMap;
use instructd_loader::Loader;
use instructd_proto::wire::{AbsPath, Reason, Result, Skipped, Source};
use instructd_text::Document;
use serde_json::{Map, Value};

/// Takes a loader that the agent has filled, and other agents' files. Gives the cause for each that must stay out.
pub type OnPurpose = fn(&mut Loader<'_>, &[Source]) -> Result<Vec<Skipped>>;

/// Removes from a loader what the agent, run with these options, loads itself or is meant to leave out.
pub type Beyond = fn(&mut Loader<'_>, &Map<String, Value>, FolderOf, Parse) -> Result<()>;
/// The folder that any agent's file applies to.
pub type FolderOf = fn(&Path) -> &Path;
/// The sections of a text of the file at a path.
pub type Parse = fn(&str, &Path) -> Document;

/// The files that the agent itself passes over for a switch, a pattern or a missing approval.
pub fn turned_off(own: &mut Loader<'_>, sources: &[Source]) -> Result<Vec<Skipped>> {
    let is_chosen =
        |it: &&Skipped| matches!(it.reason, Reason::Disabled | Reason::Excluded | Reason::NeedsApproval);
    let chosen = own.skipped.iter().filter(is_chosen);
    let chosen: HashMap<_, _> = chosen.filter_map(|it| Some((own.lookup.real_path(&it.path)?, it))).collect();
    let entries = sources.iter().filter_map(|source| {
        let path = source.path.clone()?;
        let entry = *chosen.get(&own.lookup.real_path(&path)?)?;
        Some(Skipped { path, ..entry.clone() })
    });
    Ok(entries.collect())
}

/// Each of `sources`, for one cause.
pub fn each<'s>(
    sources: impl IntoIterator<Item = &'s Source>,
    reason: Reason,
    message: &str,
) -> Vec<Skipped> {
    let paths = sources.into_iter().filter_map(|source| source.path.as_ref());
    paths.map(|path: &AbsPath| Skipped::new(path, reason, message)).collect()
}
