//! Puts something of ours into a user's file, and takes it out again without a trace.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use instructd_agents::Agent;
use instructd_loader::{Host, text};
use instructd_proto::wire::{self, Error};
use instructd_vfs::{Follow, View, atomic};

use super::originals::{self, Original};
use super::{placed, program};

pub trait Addition {
    fn path(&self) -> &Path;

    /// The agent whose personal file this is. `None` for any other file that the user has named.
    fn owner(&self) -> Option<&'static Agent>;

    /// The file's text with ours in it, given the path of this program. `None` if nothing is to change.
    fn with_ours(&self, text: Option<&str>, program: &str) -> wire::Result<Option<String>>;

    /// `None` if nothing in `text` is ours.
    fn without_ours(&self, text: &str) -> wire::Result<Option<String>>;
}

pub struct Change {
    /// `None` if there was no file.
    pub before: Option<String>,
    /// Empty if the file goes.
    pub after: String,
}

/// `None` if the file is as it should be. A dry run fails where the real one would.
pub fn put_in(addition: &dyn Addition, dry_run: bool) -> Result<Option<Change>> {
    let (path, program, host) = (addition.path(), program::lasting_path()?, Host::from_process()?);
    read_records(&host, path)?;
    // A folder that was made for another file of ours goes with the last of them.
    let made = originals::folders(&host)?;
    let folders = path.ancestors().skip(1).map(Path::to_owned);
    let folders = folders.take_while(|it| !it.exists() || made.contains(it)).collect();
    let change = edit(path, dry_run, |before| addition.with_ours(before, &program))?;
    if let Some(change) = change.as_ref().filter(|_| !dry_run) {
        keep_original(&host, addition, change, folders).with_context(|| {
            format!("{} is changed, but a removal may not give back its exact bytes", path.display())
        })?;
    }
    if let Some(agent) = addition.owner().filter(|_| !dry_run) {
        placed::remember(&host, path, agent)
            .with_context(|| format!("a removal may not find {}", path.display()))?;
    }
    Ok(change)
}

/// Gives the original of `path`. It reads both records, since a damaged one must stop a change before it is made.
fn read_records(host: &Host, path: &Path) -> wire::Result<Option<Original>> {
    let original = originals::get(host, path)?;
    placed::all(host)?;
    Ok(original)
}

/// Only where taking ours out would not give it back, since settings can hold secrets.
fn keep_original(
    host: &Host,
    addition: &dyn Addition,
    Change { before, after }: &Change,
    folders: Vec<PathBuf>,
) -> Result<()> {
    let had_ours = before.as_deref().map(|text| addition.without_ours(text)).transpose()?.flatten().is_some();
    if had_ours {
        return Ok(());
    }
    let remainder = addition.without_ours(after)?.unwrap_or_default();
    let original =
        (before.as_ref() != Some(&remainder)).then(|| Original::new(before.clone(), folders, &remainder));
    Ok(originals::set(host, addition.path(), original)?)
}

/// `None` if nothing in the file is ours. One that was made for us goes, unless it has come to hold more.
pub fn take_out(addition: &dyn Addition, dry_run: bool) -> Result<Option<Change>> {
    let (path, host) = (addition.path(), Host::from_process()?);
    let (original, mut is_to_go) = (read_records(&host, path)?, false);
    let change = edit(path, dry_run, |before| {
        let Some(remainder) = before.map(|text| addition.without_ours(text)).transpose()?.flatten() else {
            return Ok(None);
        };
        let text = match original.as_ref().filter(|it| it.is_behind(&remainder)) {
            Some(original) => original.text.clone(),
            None => Some(remainder.clone()).filter(|text| !text.is_empty()),
        };
        is_to_go = text.is_none();
        Ok(text.or(Some(remainder)))
    })?;
    if change.is_some() && !dry_run {
        if is_to_go {
            let real = View::default().destination(path, Follow::Existing);
            fs::remove_file(&real).map_err(|error| Error::io(&real, error))?;
            // A folder that has come to hold something else stays.
            original.iter().flat_map(|it| &it.folders).for_each(|folder| _ = fs::remove_dir(folder));
        }
        originals::set(&host, path, None)?;
        placed::forget(&host, path)?;
    }
    Ok(change.map(|change| if is_to_go { Change { after: String::new(), ..change } } else { change }))
}

/// Stores what `change` makes of the file, unless this is a dry run.
fn edit(
    path: &Path,
    dry_run: bool,
    mut change: impl FnMut(Option<&str>) -> wire::Result<Option<String>>,
) -> Result<Option<Change>> {
    let mut made = None;
    atomic::update(path, |bytes| {
        let before = bytes.map(text::strict).transpose().map_err(|cause| atomic::unusable(path, cause))?;
        let after = change(before)?.filter(|after| Some(&**after) != before);
        made = after.clone().map(|after| Change { before: before.map(String::from), after });
        Ok(after.filter(|_| !dry_run).map(String::into_bytes))
    })?;
    if made.is_some() && dry_run {
        atomic::check(path)?;
    }
    Ok(made)
}
