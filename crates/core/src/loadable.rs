//! The files that `universal` can load, in a state of a worktree that need not be on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use instructd_proto::limits;
use path_clean::PathClean;
use serde_json::Value;

use crate::dialect::universal::{Finder, finders};
use crate::loader::configured;
use crate::syntax::braces::{self, Nesting};
use crate::syntax::glob::Globs;
use crate::syntax::{frontmatter, markdown};
use crate::{jsonc, names, text};

/// Gives a file's path with all links followed, and its bytes.
type ReadFile<'a> = dyn Fn(&Path) -> Option<(PathBuf, Vec<u8>)> + 'a;

/// Those of `files` that are instructions by their name or by a project's setting, and all that they
/// import inside the worktree at `root`. Paths are relative to it. An import need not exist.
pub fn among(root: &Path, home: &Path, files: &[&Path], read: &ReadFile) -> Vec<PathBuf> {
    let named = files.iter().filter(|path| names::is_instruction_path(path)).map(|path| path.to_path_buf());
    let listed = files.iter().filter_map(|config| listed_by(config, files, read)).flatten();
    let mut pending: Vec<_> =
        named.chain(listed).map(|path| (path.file_name().map(PathBuf::from), path)).collect();
    let (mut found, mut searched) = (BTreeSet::new(), BTreeSet::new());
    // The name of the file that a chain of imports starts at says which agents read it, and so its syntax.
    while let Some((first_name, path)) = pending.pop() {
        // Real paths are compared, since a link to its own folder gives one file endless others.
        let is_new = |(real, _): &(PathBuf, _)| searched.insert((real.clone(), first_name.clone()));
        if let Some((real, bytes)) = read(&path).filter(is_new) {
            let finders = first_name.as_deref().map(finders).unwrap_or_default();
            let imports = imports(&root.join(real), &bytes, home, &finders);
            let inside = imports.iter().filter_map(|path| path.strip_prefix(root).ok());
            pending.extend(inside.map(|path| (first_name.clone(), path.to_owned())));
        }
        found.insert(path);
    }
    found.into_iter().collect()
}

fn imports(importer: &Path, bytes: &[u8], home: &Path, finders: &[Finder]) -> Vec<PathBuf> {
    let text = text::with_line_feeds(bytes).unwrap_or_default();
    let body = frontmatter::split(&text).body;
    let body = &body[..body.floor_char_boundary(limits::IMPORT_SEARCH_BYTES)];
    let mut imports = markdown::imports(body);
    imports.extend(finders.iter().flat_map(|find| find(body)));
    let imports = imports.iter().filter(|import| !import.is_url()).take(limits::IMPORTS);
    let targets = imports.flat_map(|import| [import.target.as_str(), import.without_punctuation()]);
    let locate = |target: &str| match target.strip_prefix("~/") {
        Some(rest) => home.join(rest).clean(),
        None => importer.with_file_name("").join(target).clean(),
    };
    targets.map(locate).collect()
}

/// The files that `config` lists, if it is a setting of Codex, Gemini CLI or opencode that lists any.
fn listed_by(config: &Path, files: &[&Path], read: &ReadFile) -> Option<Vec<PathBuf>> {
    let text = || text::with_line_feeds(&read(config)?.1).ok();
    let json = || configured::json::<Value>(text::without_mark(&text()?), &jsonc::SYNTAX).ok();
    let matching = |is_listed: &dyn Fn(&Path) -> bool| {
        files.iter().filter(|path| is_listed(path)).map(|path| path.to_path_buf()).collect()
    };
    let names = match config.file_name()?.to_str()? {
        "opencode.json" | "opencode.jsonc" => {
            let entries = strings(&json()?["instructions"]);
            let entries: Vec<_> = entries.iter().map(|entry| entry.trim_start_matches("./")).collect();
            let globs = Globs::paths(&braces::expand(&entries, Nesting::Balanced).0);
            // opencode tries each entry in the folder where it starts, and in each one above that.
            let folders = config.ancestors().skip(1).filter(|folder| !folder.ends_with(".opencode"));
            return Some(matching(&|path| {
                folders.clone().any(|folder| path.strip_prefix(folder).is_ok_and(|rest| globs.matches(rest)))
            }));
        }
        _ if config.ends_with(".gemini/settings.json") => strings(&json()?["context"]["fileName"]),
        _ if config.ends_with(".codex/config.toml") => {
            strings(&toml::from_str::<Value>(&text()?).ok()?["project_doc_fallback_filenames"])
        }
        _ => return None,
    };
    // These two look for the names in the folders above their own, and in those below it.
    let own = config.ancestors().nth(2)?;
    let is_on_the_way =
        |path: &Path| path.starts_with(own) || path.parent().is_some_and(|it| own.starts_with(it));
    Some(matching(&|path| is_on_the_way(path) && names.iter().any(|name| path.ends_with(name))))
}

/// The texts of a setting that is one text or a list.
fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts = items.iter().filter_map(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
    texts.take(limits::IMPORTS).map(Into::into).collect()
}
