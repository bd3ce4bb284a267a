//! Where a text imports files, and which files it could import.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use instructd_agents::names;
use instructd_loader::syntax::{frontmatter, markdown};
use instructd_proto::limits;
use path_clean::PathClean;

use super::inspector::Inspector;

pub struct ImportSpan {
    /// The bytes of the path as written.
    pub span: Range<usize>,
    pub target: PathBuf,
}

impl Inspector<'_> {
    /// The imports in `text`, the text of the file at `path`, that lead to a file.
    pub fn imports(&self, path: &Path, text: &str) -> Vec<ImportSpan> {
        let (view, body) = (self.snapshot.view(), frontmatter::split(text).body);
        let start = text.len() - body.len();
        let body = &body[..body.floor_char_boundary(limits::IMPORT_SEARCH_BYTES)];
        let seekers = names::of(path).into_iter().flat_map(|name| &name.seekers);
        let finders =
            seekers.filter(|(_, spec)| spec.has_imports).filter_map(|(agent, _)| agent.imports.finder());
        let imports = markdown::imports(body).into_iter().chain(finders.flat_map(|find| find(body, path)));

        let lines = Vec::from_iter(
            body.split_inclusive('\n')
                .scan(start, |next, line| Some((std::mem::replace(next, *next + line.len()), line))),
        );
        let mut found = BTreeMap::new();
        for import in imports.take(limits::IMPORTS) {
            let file = |written: &str| self.locate(path, written).filter(|it| view.is_file(it));
            let mut spellings = [import.target.as_str(), import.without_punctuation()].into_iter();
            let Some((written, target)) = spellings.find_map(|it| Some((it, file(it)?))) else { continue };
            let Some((line_start, line)) = lines.get(import.line.wrapping_sub(1)) else { continue };
            let escaped = written.replace(' ', "\\ ");
            let after_mark = line.find(&format!("@{escaped}")).map(|at| (at + 1, escaped.len()));
            if let Some((at, length)) = after_mark.or_else(|| Some((line.find(written)?, written.len()))) {
                found
                    .entry(line_start + at)
                    .or_insert(ImportSpan { span: line_start + at..line_start + at + length, target });
            }
        }
        found.into_values().collect()
    }

    /// The names in the folder that an import in the file at `path` spells `folder`, and whether each is a folder.
    pub fn importable(&self, path: &Path, folder: &str) -> Vec<(String, bool)> {
        let view = self.snapshot.view();
        let Some(folder) = self.locate(path, folder) else { return Vec::new() };
        let entries = view.list(&folder).unwrap_or_default();
        let others = entries.iter().filter(|(name, _)| name != ".git" && folder.join(name) != path);
        others
            .filter_map(|(name, _)| Some((name.to_str()?.to_owned(), view.is_folder(&folder.join(name)))))
            .collect()
    }

    /// None where a worktree without trust points outside itself.
    fn locate(&self, importer: &Path, written: &str) -> Option<PathBuf> {
        let (snapshot, view) = (&self.snapshot, self.snapshot.view());
        let path = match written.strip_prefix("~/") {
            Some(rest) => snapshot.env().home()?.join(rest),
            None => view.real_path(importer)?.with_file_name("").join(written),
        };
        let is_free = snapshot.is_trusted || !importer.starts_with(&snapshot.root);
        Some(path.clean())
            .filter(|it| view.real_path(it).is_some_and(|real| is_free || real.starts_with(&snapshot.root)))
    }
}
