//! Races that only the progress callback can force. The tests here act between the undo checkpoint and
//! the first write of a rewind. All that needs no race is tested through the binary.

mod late;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use instructd_proto::wire::history::{PathSkipReason, Rewound};

use super::*;

struct Scratch {
    base: tempfile::TempDir,
}

impl Scratch {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = Self { base: tempfile::tempdir().unwrap() };
        files.iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    fn path(&self, path: &str) -> PathBuf {
        self.base.path().join("root").join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn with<T>(&self, progress: &(dyn Fn(Progress) + Sync), call: impl FnOnce(History) -> Result<T>) -> T {
        let settings = Settings {
            state: &self.base.path().join("state"),
            home: None,
            retention: Ok(Retention { keep: 100, days: 30 }),
            trusted: true,
            is_instruction: &|path| path.ends_with("AGENTS.md"),
            loadable: &|_, _| Vec::new(),
            progress,
        };
        call(History::open(&AbsPath::assert(self.path("")), settings).unwrap()).unwrap()
    }

    fn checkpoint(&self) {
        self.with(&|_| {}, |history| history.create(history.request(SystemTime::now())?, None, None));
    }

    fn rewind_racing(&self, race: impl Fn() + Sync) -> Rewound {
        let progress = |progress| {
            if let Progress::Restoring { done: 0, .. } = progress {
                race();
            }
        };
        self.with(&progress, |history| history.rewind("latest", Part::default(), false))
    }

    #[track_caller]
    fn assert_changed(&self, rewound: &Rewound, paths: &[&str]) {
        let skipped: Vec<_> = rewound.skipped.iter().map(|s| (s.path.to_path_buf(), s.reason)).collect();
        let expected: Vec<_> = paths.iter().map(|path| (self.path(path), PathSkipReason::Changed)).collect();
        assert_eq!(skipped, expected);
    }
}

#[test]
fn what_changes_after_the_undo_checkpoint_is_skipped() {
    let scratch = Scratch::new(&[("calm", "old"), ("deleted", "old"), ("edited", "old"), ("shared", "old")]);
    fs::hard_link(scratch.path("shared"), scratch.path("../other-name")).unwrap();
    scratch.checkpoint();
    fs::remove_file(scratch.path("deleted")).unwrap();
    for path in ["added", "calm", "edited", "folder/added", "shared"] {
        scratch.write(path, "new");
    }

    let raced = ["added", "deleted", "edited", "folder/late", "shared"];
    let rewound = scratch.rewind_racing(|| raced.iter().for_each(|path| scratch.write(path, "NEW")));

    scratch.assert_changed(&rewound, &["added", "deleted", "edited", "folder", "shared"]);
    assert_eq!(raced.map(|path| scratch.read(path)), ["NEW"; 5]);
    assert_eq!(scratch.read("calm"), "old");
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 6, "no temporary file stays");
}

#[test]
fn nothing_is_written_through_a_folder_that_becomes_a_symlink_midway() {
    let scratch = Scratch::new(&[("src/deleted", "old"), ("src/edited", "old")]);
    scratch.checkpoint();
    fs::remove_file(scratch.path("src/deleted")).unwrap();
    scratch.write("src/edited", "new");
    scratch.write("src/added", "new");

    let rewound = scratch.rewind_racing(|| {
        fs::rename(scratch.path("src"), scratch.path("../moved")).unwrap();
        symlink("../moved", scratch.path("src")).unwrap();
    });

    scratch.assert_changed(&rewound, &["src/added", "src/deleted", "src/edited"]);
    assert_eq!([scratch.read("../moved/added"), scratch.read("../moved/edited")], ["new", "new"]);
    assert!(!scratch.path("../moved/deleted").exists());
}

#[test]
fn a_link_that_is_turned_midway_leaves_both_texts_alone() {
    let scratch = Scratch::new(&[("../first.md", "old"), ("../second.md", "new")]);
    symlink("../first.md", scratch.path("AGENTS.md")).unwrap();
    scratch.checkpoint();
    scratch.write("../first.md", "new");

    let rewound = scratch.rewind_racing(|| {
        fs::remove_file(scratch.path("AGENTS.md")).unwrap();
        symlink("../second.md", scratch.path("AGENTS.md")).unwrap();
    });

    scratch.assert_changed(&rewound, &["AGENTS.md"]);
    assert_eq!([scratch.read("../first.md"), scratch.read("../second.md")], ["new", "new"]);
}

#[test]
fn a_settled_file_is_read_again_only_when_it_changes() {
    let scratch = Scratch::new(&[("edited", "old"), ("untouched", "old")]);
    let written = disk::Stat::at(rustix::fs::CWD, disk::as_bytes(&scratch.path("untouched"))).unwrap();
    while !written.settled_before(disk::now()) {
        std::thread::yield_now();
    }
    scratch.checkpoint();
    let modified = fs::metadata(scratch.path("edited")).unwrap().modified().unwrap();
    scratch.write("edited", "new");
    fs::File::open(scratch.path("edited")).unwrap().set_modified(modified).unwrap();

    let reads = std::sync::Mutex::new(Vec::new());
    scratch.with(&|progress| reads.lock().unwrap().push(progress), |history| {
        history.create(history.request(SystemTime::now())?, None, None)
    });

    assert_eq!(*reads.lock().unwrap(), [Progress::Reading { files: 1, bytes: 3 }]);
}
