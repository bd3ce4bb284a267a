//! Folders that differ only in the words of one plain file. An agent that starts in one fares as in the others.
//!
//! Each start meets all rules of the root, so asking in each of hundreds of packages would cost their product.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_agents::names::SHARED_FILE;
use instructd_vfs::Kind;
use instructd_vfs::atomic::Content;

use super::{Question, Snapshot};
use crate::worktree::inventory::{self, Folder};

/// Fewer twins than this are all asked.
const MANY: usize = 16;

/// For each folder that need not be asked first, the twin with the most text, and its own files.
pub(super) type Twins = HashMap<PathBuf, (PathBuf, Vec<PathBuf>)>;

impl Snapshot {
    /// What `ask` gives for `questions`, in their order. A twin is left out, unless `after` edits it differently, or the result
    /// for the largest of its kind `is_its_own`: about that folder's files.
    pub(crate) fn in_each<R: Send>(
        &self,
        after: &Self,
        questions: &[Question],
        ask: impl Fn(&Question) -> R + Sync,
        is_its_own: impl Fn(&Question, &R) -> bool,
    ) -> Vec<R> {
        let twins = self.layout.twins.get_or_init(|| self.twins());
        let starts: HashSet<_> =
            questions.iter().take_while(|_| !twins.is_empty()).map(|it| (it.agent, &*it.start)).collect();
        let edited = twins.iter().filter(|(folder, (largest, files))| {
            let is_edited = after.files.has_changed_names_in(folder)
                || files.iter().any(|it| after.files.has_written(it));
            is_edited && after.edits_in(folder).is_none_or(|edits| Some(edits) != after.edits_in(largest))
        });
        let apart: HashSet<&PathBuf> = edited.map(|(folder, _)| folder).collect();
        let speaker = |asked: &Question| {
            let (largest, _) = twins.get(&asked.start)?;
            (starts.contains(&(asked.agent, largest)) && !apart.contains(&asked.start)).then_some(&**largest)
        };
        let mut results = self.in_parallel(questions, |asked| speaker(asked).is_none().then(|| ask(asked)));
        let telling = questions
            .iter()
            .zip(&results)
            .filter(|(asked, result)| result.as_ref().is_some_and(|it| is_its_own(asked, it)));
        let telling: HashSet<_> = telling.map(|(asked, _)| (asked.agent, &*asked.start)).collect();
        let rest = Vec::from_iter((0..questions.len()).filter(|at| {
            speaker(&questions[*at]).is_some_and(|it| telling.contains(&(questions[*at].agent, it)))
        }));
        for (at, result) in rest.iter().zip(self.in_parallel(&rest, |at| ask(&questions[*at]))) {
            results[*at] = Some(result);
        }
        results.into_iter().flatten().collect()
    }

    /// Each name in `folder` that an agent may look for, with what edits have put there. `None` if one is a folder.
    fn edits_in(&self, folder: &Path) -> Option<Vec<(OsString, Option<Content>)>> {
        let view = self.view();
        let edit = |(name, kind): &(OsString, Kind)| {
            let path = folder.join(name);
            let written = || Some(Content::File(view.read(&path).ok()?.bytes.to_vec()));
            let link = view.link_target(&path).map(Content::Link);
            let content = link.or_else(|| self.files.has_written(&path).then(written).flatten());
            (*kind != Kind::Folder).then(|| (name.clone(), content))
        };
        view.list(folder).ok()?.iter().filter(|(name, _)| inventory::is_mark(name)).map(edit).collect()
    }

    fn twins(&self) -> Twins {
        let (ways, mut kinds) = (&self.layout.ways, HashMap::<_, Vec<&Folder>>::default());
        for (at, folder) in self.folders().iter().enumerate().take_while(|_| ways.len() > MANY) {
            let is_a_leaf =
                self.folders().get(at + 1).is_none_or(|next| !next.path.starts_with(&folder.path));
            let above = folder.path.ancestors().skip(1).find(|it| ways.contains_key(*it));
            let Some(imports) =
                self.imports_if_plain(folder).filter(|_| is_a_leaf && folder.path != self.cwd)
            else {
                continue;
            };
            kinds.entry((above, self.kind_of(&folder.path), imports)).or_default().push(folder);
        }
        let mut twins = Twins::default();
        for folders in kinds.into_values().filter(|it| it.len() >= MANY) {
            let largest = folders
                .iter()
                .map(|it| &it.path)
                .max_by_key(|path| ways[*path].bytes)
                .expect("there are many");
            for folder in folders.iter().filter(|it| it.path != *largest) {
                twins.insert(
                    folder.path.clone(),
                    (largest.clone(), folder.files.iter().map(|(path, _)| path.clone()).collect()),
                );
            }
        }
        twins
    }

    /// If `folder` has one file of prose, no settings, and otherwise only links to or imports of that: their texts.
    fn imports_if_plain(&self, folder: &Folder) -> Option<Vec<String>> {
        let (view, mut imports, mut pages) = (self.view(), Vec::new(), 0);
        (self.tree().marked.get(&folder.path)?.len() == folder.files.len()).then_some(())?;
        for (path, name) in &folder.files {
            let link = view.link_target(path).map(|target| format!("-> {}", target.display()));
            let text = link.or_else(|| String::from_utf8(view.read(path).ok()?.bytes.to_vec()).ok())?;
            let is_prose = !text.contains('@') && !text.starts_with('-') && text.trim().contains(' ');
            let only_leads_there = || {
                text.lines()
                    .filter(|it| !it.trim().is_empty() && !it.starts_with("<!--"))
                    .all(|it| it.trim_start_matches(['@', '-', '>', ' ']) == SHARED_FILE)
            };
            (name.is_shared_file() && !name.spec.name.contains('/') && (is_prose || only_leads_there()))
                .then_some(())?;
            pages += usize::from(is_prose);
            imports.push(if is_prose { String::new() } else { text });
        }
        (pages == 1).then_some(imports)
    }
}
