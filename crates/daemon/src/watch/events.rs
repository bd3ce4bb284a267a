//! How the platforms' file events differ, and what each event says of a save.

use std::path::Path;

use notify::EventKind;
use notify::event::{AccessKind, CreateKind, ModifyKind, RenameMode};

use super::settle::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Events {
    Inotify,
    FsEvents,
}

impl Events {
    pub const NATIVE: Self = if cfg!(target_os = "macos") { Self::FsEvents } else { Self::Inotify };

    /// An FSEvents stream carries all that happens below its path, so one on `/` wakes for the whole
    /// volume. Nothing is lost without it, since that folder is read-only on macOS.
    pub fn may_watch(self, path: &Path) -> bool {
        self == Self::Inotify || path.parent().is_some()
    }

    /// What an event says of a save, and whether a watch may have gone with it.
    pub fn classify(self, kind: EventKind, on_file: bool) -> Option<(Change, bool)> {
        // FSEvents never tells of a close, so waiting for one would only delay each push.
        let written = if self == Self::Inotify { Change::Writing } else { Change::Unfinished };
        Some(match kind {
            EventKind::Access(AccessKind::Close(_)) => (Change::Finished, false),
            EventKind::Modify(ModifyKind::Data(_)) => (written, false),
            EventKind::Modify(ModifyKind::Metadata(_)) => (Change::Other, true),
            // The end of a file that a save replaced says nothing of the new one.
            _ if on_file => (Change::Other, true),
            // Both halves of a rename also come by themselves.
            EventKind::Modify(ModifyKind::Name(RenameMode::Both)) | EventKind::Access(_) => return None,
            EventKind::Modify(ModifyKind::Name(RenameMode::To)) => (Change::Finished, true),
            EventKind::Create(CreateKind::File) => (written, true),
            _ => (Change::Unfinished, true),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use notify::event::DataChange;
    use tokio::time::Instant;

    use super::*;
    use crate::watch::settle::{FileState, QUIET, Settle};

    fn is_held_back_after_the_quiet(events: Events, kind: EventKind) -> bool {
        let (mut settle, path, now) = (Settle::default(), Path::new("/repo/AGENTS.md"), Instant::now());
        settle.note(path, events.classify(kind, false).unwrap().0, true, now);
        assert_eq!(settle.due(now), Some(now + QUIET));
        let file = FileState { path, is_empty: false, changed_at: SystemTime::now() - QUIET };
        settle.busy_until(&file, now + QUIET).is_some()
    }

    #[test]
    fn only_inotify_waits_for_a_close() {
        for kind in
            [EventKind::Modify(ModifyKind::Data(DataChange::Content)), EventKind::Create(CreateKind::File)]
        {
            assert!(is_held_back_after_the_quiet(Events::Inotify, kind));
            assert!(!is_held_back_after_the_quiet(Events::FsEvents, kind));
        }
    }

    #[test]
    fn fsevents_does_not_watch_the_whole_volume() {
        assert!(!Events::FsEvents.may_watch(Path::new("/")));
        assert!(Events::FsEvents.may_watch(Path::new("/repo")) && Events::Inotify.may_watch(Path::new("/")));
    }
}
