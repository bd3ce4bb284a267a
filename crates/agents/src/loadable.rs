//! The files that `universal` can load, in a state of a worktree that need not be on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use instructd_loader::syntax::glob::Globs;
use instructd_loader::syntax::{frontmatter, markdown};
use instructd_loader::{jsonc, settings_file, text};
use instructd_proto::limits;
use path_clean::PathClean;
use serde_json::Value;

use crate::agent::{FileList, Finder};
use crate::names::{self, Name};
use crate::registry::AGENTS;

/// Gives a file's path with all links followed, and its bytes.
type ReadFile<'a> = dyn Fn(&Path) -> Option<(PathBuf, Vec<u8>)> + 'a;

/// Those of `files` that are instructions by their name or by a project's setting, and all that they
/// import inside the worktree at `root`. Paths are relative to it. An import need not exist.
pub fn among(root: &Path, home: &Path, files: &[&Path], read: &ReadFile) -> Vec<PathBuf> {
    let named = files.iter().filter(|path| names::is_instruction_path(path)).map(|path| path.to_path_buf());
    let lists = AGENTS.iter().filter_map(|agent| agent.file_list.as_ref());
    let listed = lists.flat_map(|list| files.iter().filter_map(move |it| listed_by(list, it, files, read)));
    let mut pending: Vec<_> = named.chain(listed.flatten()).map(|path| (names::of(&path), path)).collect();
    let (mut found, mut searched) = (BTreeSet::new(), BTreeSet::new());
    // The name of the file that a chain of imports starts at says which agents read it, and so its syntax.
    while let Some((first_name, path)) = pending.pop() {
        // Real paths are compared, since a link to its own folder gives one file endless others.
        let is_new =
            |(real, _): &(PathBuf, _)| searched.insert((real.clone(), first_name.map(|it| it.spec.name)));
        if let Some((real, bytes)) = read(&path).filter(is_new) {
            let finders = first_name.map(Name::finders).unwrap_or_default();
            let imports = imports(&root.join(real), &bytes, home, &finders);
            let inside = imports.iter().filter_map(|path| path.strip_prefix(root).ok());
            pending.extend(inside.map(|path| (first_name, path.to_owned())));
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
    imports.extend(finders.iter().flat_map(|find| find(body, importer)));
    let imports = imports.iter().filter(|import| !import.is_url()).take(limits::IMPORTS);
    let targets = imports.flat_map(|import| [import.target.as_str(), import.without_punctuation()]);
    let locate = |target: &str| match target.strip_prefix("~/") {
        Some(rest) => home.join(rest).clean(),
        None => importer.with_file_name("").join(target).clean(),
    };
    targets.map(locate).collect()
}

/// Those of `files` that `config` names, if it is a settings file that can hold `list`.
fn listed_by(list: &FileList, config: &Path, files: &[&Path], read: &ReadFile) -> Option<Vec<PathBuf>> {
    let name = list.settings.iter().filter(|name| config.ends_with(name)).max_by_key(|name| name.len())?;
    let own = config.ancestors().nth(name.split('/').count())?;
    let text = text::with_line_feeds(&read(config)?.1).ok()?;
    let values: Value = if name.ends_with(".toml") {
        toml::from_str(&text).ok()?
    } else {
        settings_file::json(&text, &jsonc::SYNTAX).ok()?
    };
    let items = strings(list.key.iter().fold(&values, |value, key| &value[key]));
    let globs = Globs::paths(&Vec::from_iter(items.iter().map(|item| item.trim_start_matches("./"))));
    let is_listed = |path: &&&Path| {
        if list.has_globs {
            // A glob is tried in the folder where the agent starts, and in each one above that.
            return own
                .ancestors()
                .any(|folder| path.strip_prefix(folder).is_ok_and(|rest| globs.matches(rest)));
        }
        // A name is looked for in the folders above, and in those below.
        let is_on_the_way = path.starts_with(own) || path.parent().is_some_and(|it| own.starts_with(it));
        is_on_the_way && items.iter().any(|name| path.ends_with(name))
    };
    Some(files.iter().filter(is_listed).map(|path| path.to_path_buf()).collect())
}

/// The texts of a setting that is one text or a list.
fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts = items.iter().filter_map(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
    texts.take(limits::IMPORTS).map(Into::into).collect()
}
