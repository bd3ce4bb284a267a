//! Decides when writing has settled, so that nobody is sent half a save.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

/// How long a name must be left alone after a change that may be half of a save.
pub const QUIET: Duration = Duration::from_millis(50);
/// The same for a file that its writer has not closed.
const QUIET_WHILE_OPEN: Duration = Duration::from_millis(500);
/// Writing that never ends is pushed after this long all the same.
const BOUND: Duration = Duration::from_secs(2);
/// Past this many changed names, they are forgotten and only the quiet counts.
const NAMES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// A writer closed it, or a file was renamed onto it.
    Finished,
    /// It was created or written to, and its close will be reported.
    Writing,
    /// It was deleted or renamed away, it is a new folder, or it was written to and no close will be reported.
    Unfinished,
    /// Its mode changed, or events were lost.
    Other,
}

struct Write {
    change: Change,
    at: Instant,
    /// False for a name that matters only as part of a listing, such as an editor's swap file.
    asked_for: bool,
}

/// A file that an answer has read.
pub struct FileState<'a> {
    pub path: &'a Path,
    pub is_empty: bool,
    pub changed_at: SystemTime,
}

#[derive(Default)]
pub struct Settle {
    /// When the oldest change that is not pushed yet was seen.
    began: Option<Instant>,
    look_at: Option<Instant>,
    at_once: bool,
    writes: HashMap<PathBuf, Write>,
}

impl Settle {
    /// Takes note of a change that needs a look.
    pub fn note(&mut self, path: &Path, change: Change, asked_for: bool, now: Instant) {
        self.remember(path, change, asked_for, now);
        self.at_once |= change == Change::Finished && asked_for;
        self.look_after(now + QUIET, now);
    }

    /// Takes note of a change, in case a look reads that file.
    pub fn remember(&mut self, path: &Path, change: Change, asked_for: bool, now: Instant) {
        if self.writes.len() == NAMES {
            self.writes.clear();
        }
        if change != Change::Other {
            self.writes.insert(path.to_owned(), Write { change, at: now, asked_for });
        }
    }

    /// Asks for a look as soon as no save is under way.
    pub fn hurry(&mut self, now: Instant) {
        self.at_once = true;
        self.look_after(now, now);
    }

    pub fn look_after(&mut self, at: Instant, now: Instant) {
        self.began.get_or_insert(now);
        self.look_at = self.look_at.max(Some(at));
    }

    /// When to look next.
    pub fn due(&self, now: Instant) -> Option<Instant> {
        let (began, look_at) = self.began.zip(self.look_at)?;
        let under_way =
            self.writes.values().filter(|write| write.asked_for && write.change != Change::Finished);
        let quiet = under_way.map(|write| write.at + QUIET).max().unwrap_or(now);
        Some(if self.at_once { quiet } else { look_at }.min(began + BOUND))
    }

    pub fn start_look(&mut self) {
        (self.look_at, self.at_once) = (None, false);
    }

    pub fn is_overdue(&self, now: Instant) -> bool {
        self.began.is_some_and(|began| began + BOUND <= now)
    }

    /// Until when a writer may still be at work on this file.
    ///
    /// Events can lag behind what a read sees, and a new folder had no watch at all. So a file that has
    /// just changed counts as whole only if its close was seen, and it is not empty.
    pub fn busy_until(&self, file: &FileState<'_>, now: Instant) -> Option<Instant> {
        let until = match self.writes.get(file.path) {
            Some(Write { change: Change::Finished, .. }) if !file.is_empty => return None,
            Some(Write { change: Change::Writing, at, .. }) => *at + QUIET_WHILE_OPEN,
            _ => now + QUIET.saturating_sub(file.changed_at.elapsed().ok()?),
        };
        (until > now).then_some(until)
    }

    /// Ends a look. The bound runs on while something is held back.
    pub fn end_look(&mut self, held_back: bool, now: Instant) {
        if !held_back {
            self.began = self.look_at.map(|_| now);
        }
        self.writes.retain(|_, write| write.at + QUIET_WHILE_OPEN > now);
    }
}
