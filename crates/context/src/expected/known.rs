//! The sections that a model has, and where each applies.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use instructd_text::{Identity, SectionMap};

use crate::gets::{Loaded, ReceivedText};
use crate::when::When;

#[derive(Default)]
pub struct KnownSections {
    /// With the real path of a file that the agent has loaded itself. It has that for all to which the file applies.
    sections: SectionMap<Rc<(When, Option<PathBuf>)>>,
    /// For each file that the agent cuts, the last section of which something arrives.
    cuts: HashMap<PathBuf, Option<Identity>>,
    start_bytes: usize,
}

impl KnownSections {
    pub fn of(loaded: &[Loaded]) -> Self {
        let mut has = Self::default();
        for Loaded { received, copies, .. } in loaded {
            has.add_own(received);
            copies.iter().for_each(|copy| has.add(copy));
        }
        has
    }

    /// For work in `folder` alone. If that lies below `root`, a rule for all of it is as good as a text from the start.
    pub(crate) fn within(loaded: &[Loaded], folder: &Path, root: &Path) -> Self {
        let (mut has, all_of_it) = (Self::of(loaded), When::InFolder(folder.to_owned()));
        let scoped = loaded
            .iter()
            .flat_map(Loaded::all_received)
            .filter(|it| folder != root && it.when != When::Start);
        for received in scoped.filter(|received| received.when.covers(&all_of_it)) {
            has.add(&ReceivedText { when: When::Start, ..received.clone() });
        }
        has
    }

    /// Adds a file that the agent has loaded itself.
    pub fn add_own(&mut self, received: &ReceivedText) {
        self.cuts.extend(received.is_cut.then(|| (received.real.clone(), received.sections.last().cloned())));
        self.insert(received, Some(received.real.clone()));
    }

    /// Adds a text that was sent or copied.
    pub fn add(&mut self, received: &ReceivedText) {
        self.insert(received, None);
    }

    /// What the texts that apply from the start take together.
    pub fn start_bytes(&self) -> usize {
        self.start_bytes
    }

    /// Whether it has `section` of the file `real`, which applies at `when`.
    pub fn section(&self, section: &Identity, real: &Path, when: &When) -> bool {
        self.sections.covering(section).any(|it| it.1.as_deref() == Some(real) || it.0.covers(when))
    }

    /// If the agent cuts the file `real`: how many blocks of `section` come before the cut.
    pub(crate) fn blocks_before_cut(&self, real: &Path, section: &Identity) -> Option<usize> {
        let last = self.cuts.get(real)?.as_ref().filter(|last| section.covers(last));
        Some(last.map_or(0, Identity::blocks))
    }

    fn insert(&mut self, received: &ReceivedText, own: Option<PathBuf>) {
        let place = Rc::new((received.when.clone(), own));
        received.sections.iter().for_each(|section| self.sections.insert(section, place.clone()));
        self.start_bytes += if received.when == When::Start { received.bytes } else { 0 };
    }
}
