//! Reads Zed's old library of rules, an LMDB database.
#![allow(clippy::disallowed_methods, reason = "a migration is no answer")]

use std::fs;
use std::path::Path;

use instructd_loader::text;
use instructd_proto::wire::{Error, ErrorKind, Result};
use serde::Deserialize;
use serde_json::Value;

use super::lmdb;

const DATA: &str = "data.mdb";

pub struct Rule {
    /// Empty if it has none.
    pub title: String,
    /// Trimmed, with LF line ends.
    pub body: String,
    pub default: bool,
    /// Zed stores one of its own prompts only once the user has changed it.
    pub built_in: bool,
    saved_at: String,
}

#[derive(Default)]
pub struct Library {
    /// Built-in ones first, then by title, then the newest first.
    pub rules: Vec<Rule>,
    /// Why each other entry could not be read.
    pub problems: Vec<String>,
}

#[derive(Deserialize)]
struct Metadata {
    title: Option<String>,
    default: bool,
    #[serde(default)]
    saved_at: String,
}

type Failure = Box<dyn std::error::Error>;

pub fn read(folder: &Path) -> Result<Library> {
    if !folder.join(DATA).is_file() {
        return Err(Error::new(ErrorKind::NotFound, format!("no library of rules in {}", folder.display())));
    }
    let mut library = read_file(&folder.join(DATA)).map_err(|cause| {
        Error::new(
            ErrorKind::InvalidFile,
            format!("the library {} cannot be read: {cause}", folder.display()),
        )
    })?;
    library
        .rules
        .sort_by(|a, b| (b.built_in, &a.title, &b.saved_at).cmp(&(a.built_in, &b.title, &a.saved_at)));
    Ok(library)
}

fn read_file(data: &Path) -> Result<Library, Failure> {
    let (before, bytes) = (fs::metadata(data)?.modified()?, fs::read(data)?);
    if fs::metadata(data)?.modified()? != before {
        return Err("Zed is writing to it; try again".into());
    }
    let (metadata, bodies) = (lmdb::database(&bytes, "metadata.v2")?, lmdb::database(&bytes, "bodies.v2")?);
    let mut library = Library::default();
    for (key, metadata) in metadata {
        match rule(key, metadata, bodies.get(key).copied()) {
            Ok(rule) => library.rules.push(rule),
            Err(cause) => library.problems.push(format!("{}: {cause}", String::from_utf8_lossy(key))),
        }
    }
    Ok(library)
}

fn rule(key: &[u8], metadata: &[u8], body: Option<&[u8]>) -> Result<Rule, Failure> {
    let built_in = serde_json::from_slice::<Value>(key)?["kind"] != "User";
    let Metadata { title, default, saved_at } = serde_json::from_slice(metadata)?;
    let title = text::one_line(&title.unwrap_or_default());
    let body = text::strict(body.ok_or(format!("the rule {title:?} has no body"))?)?;
    Ok(Rule { title, body: text::without_crlf(body).trim().to_owned(), default, built_in, saved_at })
}
