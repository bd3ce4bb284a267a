//! The text that a model gets more than once.

use std::cmp::Reverse;

use instructd_text::SectionMap;

use super::{Context, Loaded};
use crate::when::When;

/// Sections under different headings share less than this by chance.
const BYTES_OF_A_COPY: usize = 200;

/// A file with text that the model has already, for the same work or more.
pub struct Repeat<'c> {
    pub file: &'c Loaded,
    pub bytes: usize,
    /// A file that some of that text comes with first.
    pub first: &'c Loaded,
    /// Whether it says nothing new.
    pub is_whole: bool,
}

impl Context {
    /// The sections that say nothing new, so that a plan may drop them.
    pub fn repeats(&self) -> Vec<Repeat<'_>> {
        self.find_repeats(false)
    }

    /// Also a long section that comes again under other headings, or in the same file. Only its author can
    /// tell whether it means the same there.
    pub fn repeats_anywhere(&self) -> Vec<Repeat<'_>> {
        self.find_repeats(true)
    }

    fn find_repeats(&self, is_anywhere: bool) -> Vec<Repeat<'_>> {
        let texts =
            self.loaded.iter().flat_map(|file| file.all_received().map(move |received| (file, received)));
        let mut texts = Vec::from_iter(texts);
        texts.sort_by_key(|(_, received)| match &received.when {
            When::Start => 0,
            When::InFolder(folder) => folder.iter().count(),
            When::ForFiles(_) => usize::MAX,
        });
        let (mut seen, mut repeats) = (SectionMap::<usize>::default(), Vec::new());
        let mut long = SectionMap::<usize>::default();
        for (index, &(file, received)) in texts.iter().enumerate() {
            let applies = |earlier: &usize| texts[*earlier].1.when.covers(&received.when);
            let mut parts = Vec::new();
            for section in &received.sections {
                let mut part = seen.repeated(section, applies).map(|(bytes, first)| (bytes, *first));
                if is_anywhere && std::ptr::eq(received, &file.received) && section.bytes() >= BYTES_OF_A_COPY
                {
                    let blocks = section.without_headings();
                    let copy = long.repeated(&blocks, applies).filter(|(bytes, _)| *bytes >= BYTES_OF_A_COPY);
                    part = part.or(copy.map(|(bytes, first)| (bytes, *first)));
                    long.insert(&blocks, index);
                }
                parts.extend(part);
            }
            if let Some(&(_, first)) = parts.iter().min_by_key(|(bytes, _)| Reverse(*bytes)) {
                repeats.push(Repeat {
                    file,
                    bytes: parts.iter().map(|(bytes, _)| bytes).sum(),
                    first: texts[first].0,
                    is_whole: received.sections.iter().all(|it| seen.covering(it).any(applies)),
                });
            }
            received.sections.iter().for_each(|section| seen.insert(section, index));
        }
        repeats
    }

    pub fn repeated_bytes(&self) -> usize {
        self.repeats().iter().map(|repeat| repeat.bytes).sum()
    }
}
