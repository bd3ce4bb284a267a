//! A lock that opens names only paths within the worktree, and is the same once it is written and read again.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/plan/src/sync/lock.rs"]
mod lock;
#[allow(dead_code)]
#[path = "../../crates/plan/src/sync/merge.rs"]
mod merge;

use std::path::Path;
use std::sync::Arc;

use instructd_vfs::{Memory, View};
use lock::Lock;

/// With it, short inputs reach the entries.
const START: &[u8] = b"version = 1\nagents = []\n[[output]]\nkind = 'setting'\nhash = ''\n";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let texts = [input.to_vec(), [START, input].concat(), [START, b"path = \"", input, b"\""].concat()];
    for lock in texts.into_iter().filter_map(read) {
        let named = lock.entries.iter().flat_map(|entry| entry.all_sources().chain([&entry.path]));
        for path in named.chain(&lock.kept_folders).map(|path| path.to_string_lossy().to_lowercase()) {
            assert!(!path.starts_with('/') && path.split('/').all(|name| name != ".." && name != ".git"));
        }
        assert_eq!(read(lock.to_bytes()), Some(lock));
    }
});

fn read(bytes: Vec<u8>) -> Option<Lock> {
    let (mut files, path) = (Memory::default(), Path::new("/r/lock"));
    files.write(path, bytes);
    Some(Lock::read(&View::of(Arc::new(files)), path).ok()?.expect("it is there").0)
}
