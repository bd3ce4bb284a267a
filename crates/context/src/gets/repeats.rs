//! The text that a model gets more than once.

use instructd_text::SectionMap;

use super::{Context, Loaded};
use crate::when::When;

/// A file with text that the model has already, for the same work or more.
pub struct Repeat<'c> {
    pub file: &'c Loaded,
    pub bytes: usize,
    /// If all of it is repeated: a file that it comes with first.
    pub whole_of: Option<&'c Loaded>,
}

impl Context {
    pub fn repeats(&self) -> Vec<Repeat<'_>> {
        let texts =
            self.loaded.iter().flat_map(|file| file.all_received().map(move |received| (file, received)));
        let mut texts = Vec::from_iter(texts);
        texts.sort_by_key(|(_, received)| match &received.when {
            When::Start => 0,
            When::InFolder(folder) => folder.iter().count(),
            When::ForFiles(_) => usize::MAX,
        });
        let (mut seen, mut repeats) = (SectionMap::<usize>::default(), Vec::new());
        for (index, &(file, received)) in texts.iter().enumerate() {
            let applies = |earlier: &usize| texts[*earlier].1.when.covers(&received.when);
            let bytes = received.sections.iter().map(|it| seen.repeated_bytes(it, applies)).sum();
            if bytes > 0 {
                let firsts: Option<Vec<usize>> =
                    received.sections.iter().map(|it| seen.covering(it).copied().find(applies)).collect();
                repeats.push(Repeat { file, bytes, whole_of: firsts.map(|firsts| texts[firsts[0]].0) });
            }
            received.sections.iter().for_each(|section| seen.insert(section, index));
        }
        repeats
    }

    pub fn repeated_bytes(&self) -> usize {
        self.repeats().iter().map(|repeat| repeat.bytes).sum()
    }
}
