//! Versioned JSON files in our state folder.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use instructd_proto::wire::{Error, ErrorKind, Result};
use instructd_vfs::{Fault, View, atomic};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What a state file holds beside its `version`.
pub trait Stored: Serialize + DeserializeOwned {
    const FORMAT: u32;
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    body: T,
}

/// A missing file is an empty one.
pub fn load<T: Stored + Default>(view: &View, path: &Path) -> Result<T> {
    match view.read(path) {
        Ok(file) => parse(path, &file.bytes),
        Err(Fault::Absent) => Ok(T::default()),
        Err(fault) => Err(Error::io(path, fault)),
    }
}

/// Changes a state file, and returns whether that made a difference. One that does not parse is left alone.
pub fn update<T: Stored + Default>(path: &Path, mut edit: impl FnMut(&mut T)) -> Result<bool> {
    if let Some(folder) = path.parent() {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)
            .map_err(|error| Error::io(folder, error))?;
    }
    atomic::update(path, |bytes| {
        let mut body: T = bytes.map_or_else(|| Ok(T::default()), |bytes| parse(path, bytes))?;
        let before = encode(path, &body)?;
        edit(&mut body);
        Ok(Some(encode(path, &body)?).filter(|after| *after != before))
    })
}

/// Refuses a folder that a state file could not name: JSON holds only text.
pub fn check_name(field: &str, folder: &Path) -> Result<()> {
    let message = || format!("{} cannot be stored, since its path is not UTF-8; rename it", folder.display());
    folder.to_str().map(drop).ok_or_else(|| Error::param(field, message()))
}

pub fn encode<T: Stored>(path: &Path, body: &T) -> Result<Vec<u8>> {
    let json = serde_json::to_string_pretty(&Versioned { version: T::FORMAT, body });
    Ok((json.map_err(|error| Error::io(path, error))? + "\n").into_bytes())
}

pub fn parse<T: Stored>(path: &Path, bytes: &[u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let invalid = |cause: String| Error::new(ErrorKind::InvalidFile, format!("{}: {cause}", path.display()));
    let broken = |error: serde_json::Error| invalid(format!("{error}; correct or remove it"));
    match serde_json::from_slice(bytes).map_err(broken)? {
        Header { version } if version > T::FORMAT => {
            Err(invalid(format!("version {version} needs a newer instructd")))
        }
        Header { .. } => serde_json::from_slice(bytes).map_err(broken),
    }
}
