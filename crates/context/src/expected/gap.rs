//! What a model lacks of one file.

use std::path::{Path, PathBuf};

use instructd_text::Identity;

use super::Offered;
use crate::gets::ReceivedText;

#[derive(Clone)]
pub struct Gap<'e> {
    pub file: &'e Offered,
    /// Indices in the file's document.
    pub sections: Vec<usize>,
    /// If the agent cuts the file off: the block of the first section in which the cut falls.
    pub cut_at: Option<usize>,
    /// False if there is no room for it.
    pub fits: bool,
}

impl<'e> Gap<'e> {
    pub fn text(&self) -> String {
        match self.cut_at {
            Some(block) => self.file.document.rest(&self.sections, block),
            None => self.file.document.excerpt(&self.sections),
        }
    }

    pub fn lines(&self) -> usize {
        let starts = self.cut_at.into_iter().chain(std::iter::repeat(0));
        self.sections.iter().zip(starts).map(|(index, block)| self.file.document.lines(*index, block)).sum()
    }

    /// Whether the model has none of the file.
    pub fn is_whole(&self) -> bool {
        let mut all =
            self.file.sections().filter(|index| self.file.document.sections()[*index].says_something());
        self.cut_at.is_none() && all.all(|index| self.sections.binary_search(&index).is_ok())
    }

    /// A near copy that has another version of one of the sections.
    pub fn differs_from(&self) -> Option<&'e Path> {
        self.sections.iter().find_map(|index| self.file.versions.get(index)).map(PathBuf::as_path)
    }

    /// The gap without the sections that stand in two versions, and without those under them.
    #[must_use]
    pub fn undisputed(&self) -> Self {
        let is_disputed =
            |index: usize| self.file.versions.contains_key(&index) && self.sections.contains(&index);
        let sections = self.sections.iter().filter(|it| !self.file.document.ancestors(**it).any(is_disputed));
        Self { sections: sections.copied().collect(), ..*self }
    }

    /// What a model has of the file once it is given this, besides what it was given `earlier`.
    pub fn received(&self, earlier: &[Identity], bytes: usize) -> ReceivedText {
        let Offered { real, when, document, .. } = self.file;
        let mut earlier = earlier.iter().peekable();
        let sections = document.sections().iter().enumerate().filter(|(_, it)| it.says_something());
        let sections = sections.filter_map(|(index, section)| {
            let had = earlier.next_if(|it| section.identity.covers(it));
            if self.sections.binary_search(&index).is_ok() { Some(&section.identity) } else { had }.cloned()
        });
        ReceivedText {
            real: real.clone(),
            when: when.clone(),
            sections: sections.collect(),
            bytes,
            is_cut: false,
        }
    }
}
