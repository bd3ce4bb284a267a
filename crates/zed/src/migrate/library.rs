//! Reads Zed's old library of rules, an LMDB database.
#![allow(
    clippy::disallowed_methods,
    reason = "a migration is no answer, and the database is mapped, not read"
)]

use std::fs;
use std::path::Path;

use heed::types::Bytes;
use heed::{CommitOrAbort, Database, EnvFlags, EnvOpenOptions};
use instructd_loader::text;
use instructd_proto::wire::{Error, ErrorKind, Result};
use serde::Deserialize;
use serde_json::Value;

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
    let mut library = read_copy(&folder.join(DATA)).map_err(|cause| {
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

/// Even a reader writes to LMDB's lock file, and without the lock a running Zed could change the pages
/// under it. A copy avoids both.
fn read_copy(data: &Path) -> Result<Library, Failure> {
    let (copy, before) = (tempfile::tempdir()?, fs::metadata(data)?.modified()?);
    let size = fs::copy(data, copy.path().join(DATA))?;
    if fs::metadata(data)?.modified()? != before {
        return Err("Zed is writing to it; try again".into());
    }
    // SAFETY: a mapped file must not change. This one is a copy in a private folder, and nothing writes to it.
    #[allow(unsafe_code)]
    let env = unsafe {
        EnvOpenOptions::new().max_dbs(4).flags(EnvFlags::READ_ONLY | EnvFlags::NO_LOCK).open(copy.path())
    }?;
    let page_bytes = env.unnamed_database_stat().page_size.into();
    // Reading a mapped page past the file's end would kill the process.
    if (env.info().last_page_number as u64).saturating_add(1).saturating_mul(page_bytes) > size {
        return Err("it is cut short".into());
    }
    let open = |name: &str| -> Result<Database<Bytes, Bytes>, Failure> {
        let opened = env.open_databases_and_commit(env.read_txn()?, |opener, reading| {
            opener.open_database::<Bytes, Bytes>(reading, Some(name)).map(CommitOrAbort::<_, ()>::Commit)
        })?;
        Ok(opened.unwrap_commit().ok_or(format!("it has no database {name}"))?)
    };
    let (metadata, bodies) = (open("metadata.v2")?, open("bodies.v2")?);
    let reading = env.read_txn()?;
    let mut library = Library::default();
    for entry in metadata.iter(&reading)? {
        let (key, metadata) = entry?;
        match rule(key, metadata, bodies.get(&reading, key)?) {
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
