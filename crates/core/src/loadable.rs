//! The files that `universal` can load, in a state of a worktree that need not be on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use instructd_proto::limits;
use path_clean::PathClean;
use serde::Deserialize;

use crate::loader::configured;
use crate::syntax::braces::{self, Nesting};
use crate::syntax::glob::Globs;
use crate::syntax::{frontmatter, markdown};
use crate::{jsonc, names, text};

/// Gives a file's path with all links followed, and its bytes.
type ReadFile<'a> = dyn Fn(&Path) -> Option<(PathBuf, Vec<u8>)> + 'a;

/// Those of `files` that are instructions by their name or by an `opencode.json`, and all that they
/// import inside the worktree at `root`. Paths are relative to it. An import need not exist.
pub fn among(root: &Path, home: &Path, files: &[&Path], read: &ReadFile) -> Vec<PathBuf> {
    let named = files.iter().filter(|path| names::is_instruction_path(path)).map(|path| path.to_path_buf());
    let listed = files.iter().filter_map(|config| listed_for_opencode(config, files, read)).flatten();
    let mut pending: Vec<_> = named.chain(listed).collect();
    let (mut found, mut searched) = (BTreeSet::new(), BTreeSet::new());
    while let Some(path) = pending.pop() {
        if found.insert(path.clone())
            && let Some((real, bytes)) = read(&path)
            // Through a link to its own folder, one file has endless paths.
            && searched.insert(real.clone())
        {
            let imports = imports(&root.join(real), &bytes, home);
            pending.extend(imports.iter().filter_map(|path| path.strip_prefix(root).ok()).map(Into::into));
        }
    }
    found.into_iter().collect()
}

fn imports(importer: &Path, bytes: &[u8], home: &Path) -> Vec<PathBuf> {
    let text = text::with_line_feeds(bytes).unwrap_or_default();
    let body = frontmatter::split(&text).body;
    let imports = markdown::imports(&body[..body.floor_char_boundary(limits::IMPORT_SEARCH_BYTES)]);
    let imports = imports.iter().filter(|import| !import.is_url()).take(limits::IMPORTS);
    let targets = imports.flat_map(|import| [import.target.as_str(), import.without_punctuation()]);
    let locate = |target: &str| match target.strip_prefix("~/") {
        Some(rest) => home.join(rest).clean(),
        None => importer.with_file_name("").join(target).clean(),
    };
    targets.map(locate).collect()
}

/// `None` unless `config` is an opencode config that lists instruction files.
fn listed_for_opencode(config: &Path, files: &[&Path], read: &ReadFile) -> Option<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Config {
        instructions: Vec<String>,
    }
    config.file_name().filter(|name| *name == "opencode.json" || *name == "opencode.jsonc")?;
    let text = text::with_line_feeds(&read(config)?.1).ok()?;
    let Config { instructions } = configured::json(text::without_mark(&text), &jsonc::SYNTAX).ok()?;
    let entries: Vec<_> =
        instructions.iter().take(limits::IMPORTS).map(|it| it.trim_start_matches("./")).collect();
    let globs = Globs::paths(&braces::expand(&entries, Nesting::Balanced).0);
    // opencode tries each entry in the folder where it starts, and in each one above that.
    let folders = config.ancestors().skip(1).filter(|folder| !folder.ends_with(".opencode"));
    let is_listed = |path: &Path| {
        folders.clone().any(|folder| path.strip_prefix(folder).is_ok_and(|rest| globs.matches(rest)))
    };
    Some(files.iter().filter(|path| is_listed(path)).map(|path| path.to_path_buf()).collect())
}
