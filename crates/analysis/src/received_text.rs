//! What the model gets in one answer, under whatever name. A file whose text is among it is no loss.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_agents::Agent;
use instructd_loader::syntax::markdown;
use instructd_proto::wire::{Answer, State};
use instructd_text::SectionSet;
use instructd_vfs::View;

use crate::worktree::Worktree;

pub struct ReceivedText<'a> {
    worktree: &'a Worktree<'a>,
    view: &'a View,
    agent: &'a Agent,
    answer: &'a Answer,
    // Most answers skip nothing, and need neither.
    real_paths: OnceCell<HashSet<PathBuf>>,
    sections: OnceCell<SectionSet>,
}

impl<'a> ReceivedText<'a> {
    pub fn of(worktree: &'a Worktree<'a>, view: &'a View, agent: &'a Agent, answer: &'a Answer) -> Self {
        Self { worktree, view, agent, answer, real_paths: OnceCell::new(), sections: OnceCell::new() }
    }

    /// Whether the model gets all that the file says to it.
    pub fn has(&self, path: &Path) -> bool {
        let Some(real) = self.view.real_path(path) else { return false };
        self.real_paths().contains(&real)
            || self.worktree.own_text(self.view, path).is_some_and(|text| {
                let has = self.sections.get_or_init(|| self.worktree.sections_in(self.view, self.answer));
                self.worktree.sections_for(self.view, path, self.agent).iter().all(|section| has.has(section))
                    && self.imports(path, &text).all(|import| self.real_paths().contains(&import))
            })
    }

    fn real_paths(&self) -> &HashSet<PathBuf> {
        self.real_paths.get_or_init(|| {
            let loaded = self.answer.sources.iter().filter(|source| source.state == State::Loaded);
            let files = loaded.flat_map(|source| source.path.iter().chain(&source.imports));
            files.filter_map(|file| self.view.real_path(file)).collect()
        })
    }

    /// The real paths of the files that `text` imports.
    fn imports(&self, path: &Path, text: &str) -> impl Iterator<Item = PathBuf> {
        let importer = self.worktree.identity(self.view, path);
        let imports = markdown::imports(text).into_iter();
        imports.filter_map(move |import| self.view.real_path(&importer.with_file_name(import.target)))
    }
}
