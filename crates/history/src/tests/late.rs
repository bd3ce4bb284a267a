//! Edits that land between the request for a checkpoint and its end.

use std::process::Command;
use std::sync::{Once, mpsc};

use super::*;

impl Scratch {
    fn request(&self) -> Request {
        let request = self.with(&|_| {}, |history| history.request(SystemTime::now()));
        self.wait_for_the_file_clock(request.asked);
        request
    }

    fn create(&self, request: Request) -> CheckpointCreated {
        self.with(&|_| {}, |history| history.create(request, None, None))
    }

    fn rewind(&self) -> Rewound {
        self.rewind_racing(|| {})
    }

    /// File times move in ticks. After this, a write gets a time later than `moment`.
    fn wait_for_the_file_clock(&self, moment: i64) {
        let probe = self.base.path().join("clock");
        loop {
            fs::write(&probe, "tick").unwrap();
            if disk::Stat::at(rustix::fs::CWD, disk::as_bytes(&probe)).unwrap().changed > moment {
                return;
            }
        }
    }

    fn stage_all(&self, init: &[&str]) {
        // Git cannot vouch for a file that was written in the same tick as its index.
        self.wait_for_the_file_clock(disk::now());
        for args in [&[&["init", "-q"], init].concat()[..], &["add", "-A"]] {
            let mut git = Command::new("git");
            git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
            assert!(git.current_dir(self.path("")).args(args).output().unwrap().status.success());
        }
    }

    /// Takes a checkpoint, and runs `edit` once that has listed the files and waits for the store.
    fn checkpoint_racing(&self, edit: impl Fn() + Sync) {
        let root = self.path("").canonicalize().unwrap();
        let store = Store::open_or_create(&self.base.path().join("state/checkpoints"), &root, &|_| {});
        let (store, once) = (std::sync::Mutex::new(Some(store.unwrap())), Once::new());
        let progress = |_| {
            once.call_once(|| {
                edit();
                store.lock().unwrap().take();
            });
        };
        let request = self.request();
        self.with(&progress, |history| history.create(request, None, None));
    }

    fn modify_create_delete_and_rename(&self) {
        self.write("modified", "new");
        self.write("created", "new");
        fs::remove_file(self.path("src/deleted")).unwrap();
        fs::rename(self.path("renamed"), self.path("moved")).unwrap();
    }

    #[track_caller]
    fn assert_all_came_back(&self) {
        let rewound = self.rewind();
        self.assert_changed(&rewound, &[]);
        assert!(!rewound.incomplete);
        assert_eq!(FILES.map(|(path, _)| self.read(path)), FILES.map(|(_, text)| text));
        assert!(!self.path("created").exists() && !self.path("moved").exists());
    }
}

const FILES: [(&str, &str); 4] = [("calm", "1"), ("modified", "2"), ("renamed", "3"), ("src/deleted", "4")];

#[test]
fn edits_after_the_walk_come_back_from_git() {
    for init in ["--object-format=sha1", "--object-format=sha256"] {
        let scratch = Scratch::new(&FILES);
        scratch.stage_all(&[init]);
        scratch.checkpoint_racing(|| scratch.modify_create_delete_and_rename());
        scratch.assert_all_came_back();
    }
}

#[test]
fn edits_after_the_walk_come_back_from_the_checkpoint_before() {
    let scratch = Scratch::new(&FILES);
    scratch.wait_for_the_file_clock(disk::now() + tuning::CLOCK_TICK.as_nanos() as i64);
    scratch.checkpoint();
    scratch.checkpoint_racing(|| scratch.modify_create_delete_and_rename());
    scratch.assert_all_came_back();
}

#[test]
fn edits_after_the_walk_are_named_where_no_copy_exists() {
    let scratch = Scratch::new(&FILES);
    scratch.checkpoint_racing(|| scratch.modify_create_delete_and_rename());

    let rewound = scratch.rewind();
    scratch.assert_changed(&rewound, &["modified", "renamed", "src/deleted"]);
    assert!(rewound.incomplete && !scratch.path("created").exists());
}

#[test]
fn an_older_copy_never_stands_in_for_unstaged_work() {
    let scratch = Scratch::new(&[("file", "staged")]);
    scratch.stage_all(&[]);
    scratch.checkpoint();
    scratch.write("file", "person");
    scratch.checkpoint_racing(|| scratch.write("file", "person and agent"));

    scratch.assert_changed(&scratch.rewind(), &["file"]);
    assert_eq!(scratch.read("file"), "person and agent");
}

#[test]
fn a_blob_that_git_converted_is_not_taken_for_the_file() {
    let scratch = Scratch::new(&[(".gitattributes", "* text\n"), ("file", "line\r\n")]);
    scratch.stage_all(&[]);
    scratch.checkpoint_racing(|| scratch.write("file", "new"));
    scratch.assert_changed(&scratch.rewind(), &["file"]);
}

#[test]
fn edits_before_the_walk_are_named_with_their_folders() {
    let scratch = Scratch::new(&FILES);
    scratch.stage_all(&[]);
    let request = scratch.request();
    scratch.modify_create_delete_and_rename();
    let created = scratch.create(request);
    scratch.write("calm", "later");

    let rewound = scratch.rewind();
    let named = ["", "created", "modified", "moved", "renamed", "src", "src/deleted"];
    scratch.assert_changed(&rewound, &named);
    assert_eq!(created.skipped.len(), named.len());
    assert!(rewound.incomplete);
    assert_eq!([scratch.read("calm"), scratch.read("moved")], ["1", "3"]);
}

#[test]
fn a_rewind_waits_for_a_checkpoint_that_has_not_begun() {
    let scratch = Scratch::new(&[("file", "old")]);
    let request = scratch.request();
    let (waiting, waits) = mpsc::channel();
    std::thread::scope(|scope| {
        let rewind = scope.spawn(|| {
            let progress = move |progress| _ = waiting.send(progress);
            scratch.with(&progress, |history| history.rewind("latest", Part::default(), true))
        });
        assert_eq!(waits.recv(), Ok(Progress::Waiting));
        assert_eq!(scratch.create(request).checkpoint, rewind.join().unwrap().checkpoint);
    });
}

#[test]
fn latest_is_the_last_asked_for_whichever_ends_first() {
    let scratch = Scratch::new(&[("file", "old")]);
    let (first, second) = (scratch.request(), scratch.request());
    let latest = scratch.create(second).checkpoint;
    scratch.create(first);

    let rewound = scratch.rewind();
    assert_eq!((rewound.checkpoint, rewound.warnings), (latest, Vec::new()));
}

#[test]
fn latest_is_refused_when_a_later_checkpoint_was_never_finished() {
    let scratch = Scratch::new(&[("file", "old")]);
    scratch.checkpoint();
    drop(scratch.request());
    scratch.write("file", "new");
    let refusal = scratch.with(&|_| {}, |history| Ok(history.rewind("latest", Part::default(), false).err()));
    assert!(refusal.unwrap().message.contains("never finished"));
    assert_eq!(scratch.read("file"), "new");
}
