//! What the model gets in one answer, under whatever name. A file whose text is among it is no loss.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_proto::wire::{Answer, State};

use super::site::Site;
use super::{agents, copies};
use crate::syntax::markdown;
use crate::view::View;

pub(super) struct Delivery<'a> {
    site: &'a Site<'a>,
    view: &'a View,
    answer: &'a Answer,
    // Most answers skip nothing, and need neither.
    real_paths: OnceCell<HashSet<PathBuf>>,
    lines: OnceCell<HashSet<&'a str>>,
}

impl<'a> Delivery<'a> {
    pub fn of(site: &'a Site<'a>, view: &'a View, answer: &'a Answer) -> Self {
        Self { site, view, answer, real_paths: OnceCell::new(), lines: OnceCell::new() }
    }

    /// Whether the model gets all that the file says.
    pub fn has(&self, path: &Path) -> bool {
        let Some(real) = self.view.real_path(path) else { return false };
        self.real_paths().contains(&real)
            || self.site.text(self.view, path).is_some_and(|text| {
                copies::lines(&text).all(|line| self.lines().contains(line))
                    && self.imports(path, &text).all(|import| self.real_paths().contains(&import))
            })
    }

    /// Whether it is one agent's file, and imports one that loads: then the rest is meant for that agent.
    pub fn is_extended_by(&self, path: &Path) -> bool {
        let text = agents::owner(path).and_then(|_| self.site.text(self.view, path));
        text.is_some_and(|text| self.imports(path, &text).any(|import| self.real_paths().contains(&import)))
    }

    fn real_paths(&self) -> &HashSet<PathBuf> {
        self.real_paths.get_or_init(|| {
            let loaded = self.answer.sources.iter().filter(|source| source.state == State::Loaded);
            let files = loaded.flat_map(|source| source.path.iter().chain(&source.imports));
            files.filter_map(|file| self.view.real_path(file)).collect()
        })
    }

    fn lines(&self) -> &HashSet<&'a str> {
        self.lines.get_or_init(|| {
            let texts = self.answer.sources.iter().filter_map(|source| source.content.as_deref());
            texts.flat_map(copies::lines).collect()
        })
    }

    /// The real paths of the files that `text` imports.
    fn imports(&self, path: &Path, text: &str) -> impl Iterator<Item = PathBuf> {
        let importer = self.site.identity(self.view, path);
        let imports = markdown::imports(text).into_iter();
        imports.filter_map(move |import| self.view.real_path(&importer.with_file_name(import.target)))
    }
}
