//! The file that `GEMINI_SYSTEM_MD` puts in place of the built-in prompt.

use std::path::Path;

use instructd_loader::settings_file::{self, Origin};
use instructd_loader::{AsSource, Loader, Opened, text};
use instructd_proto::wire::{Scope, Source, Why};

use super::REFUSES;

const NAME: &str = "GEMINI_SYSTEM_MD";

/// `reads_dotenv` is false in a folder that Gemini CLI distrusts.
pub fn load(loader: &mut Loader<'_>, home: Option<&Path>, reads_dotenv: bool) {
    let from_client = loader.env.get(NAME).map(|value| (value.to_owned(), Origin::CLIENT));
    let Some((value, origin)) = from_client.or_else(|| reads_dotenv.then(|| from_dotenv(loader, home))?)
    else {
        return;
    };
    let cwd = &loader.place.real_cwd;
    let path = match &*value.trim().to_lowercase() {
        "" | "0" | "false" => return,
        "1" | "true" => cwd.join(".gemini/system.md"),
        _ => settings_file::locate(value.trim(), cwd, home),
    };
    let scope = if path.starts_with(&loader.place.real_root) { Scope::Project } else { origin.scope };
    let failed = |cause: String| {
        Source::new(Some(&path), scope).failed(format!("{REFUSES}: {NAME} names it, and {cause}"))
    };
    let reach = loader.narrow(&origin.reach, &path);
    if loader.refuses(&path, &reach) {
        return;
    }
    let source = match loader.open(&path, &reach) {
        Opened::File(file) => {
            let (text, garbled) = text::lossy(&file.bytes);
            file.source(scope).text(text).notes(garbled)
        }
        Opened::Absent | Opened::NotAFile => failed("there is no such file".into()),
        Opened::Unreadable(fault) => failed(fault.to_string()),
        Opened::Untrusted => return,
    };
    loader.system_prompts.push(path);
    loader.push(source.because(Why::Setting, origin.file.as_deref()));
}

/// Only the nearest `.env` counts, whether it sets the variable or not.
fn from_dotenv(loader: &mut Loader<'_>, home: Option<&Path>) -> Option<(String, Origin)> {
    let folders = loader.place.real_cwd.ancestors().chain(home);
    let mut candidates = folders.flat_map(|folder| [".gemini/.env", ".env"].map(|name| (folder, name)));
    let (folder, name) = candidates.find(|(folder, name)| loader.lookup.exists(&folder.join(name)))?;
    let origin = match home {
        Some(home) if home == folder => Origin::own(folder.join(name), Scope::Personal),
        _ => loader.project_origin(folder, name),
    };
    // It is no instruction file, so one that cannot be used is not listed.
    let file = loader.read_unlisted(origin.file.as_deref()?, &origin.reach).ok()?;
    let value = String::from_utf8_lossy(&file.bytes).lines().rev().find_map(assigned)?;
    Some((value, origin))
}

fn assigned(line: &str) -> Option<String> {
    let (name, value) = line.split_once('=')?;
    if name.trim().trim_start_matches("export ").trim_start() != NAME {
        return None;
    }
    let value = value.trim();
    let quoted =
        ['"', '\'', '`'].into_iter().find_map(|quote| value.strip_prefix(quote)?.split(quote).next());
    quoted.or_else(|| value.split('#').next()).map(str::to_owned)
}
