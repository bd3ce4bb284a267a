//! A view gives the same results on the disk, in memory, through an overlay and in a git tree.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use instructd_vfs::{Disk, Fault, FileSystem, Follow, GitTree, Kind, Memory, Overlay, View};

const FILES: [(&str, &str); 3] = [("a/one", "1"), ("a/b/two", "2"), ("a-z", "3")];
const LINKS: [(&str, &str); 4] =
    [("to-b", "a/b"), ("a/up", "../a-z"), ("loop", "loop"), ("dangling", "a/no/more")];
const ASKED: [&str; 11] =
    ["", "a", "a/one", "a/up", "to-b", "to-b/two", "to-b/../one", "loop", "dangling", "a/one/x", "absent"];

fn on_disk() -> tempfile::TempDir {
    let top = tempfile::tempdir().unwrap();
    fs::create_dir_all(top.path().join("a/b")).unwrap();
    for (path, text) in FILES {
        fs::write(top.path().join(path), text).unwrap();
    }
    for (path, target) in LINKS {
        std::os::unix::fs::symlink(target, top.path().join(path)).unwrap();
    }
    top
}

fn in_memory(top: &Path) -> Memory {
    let mut memory = Memory::default();
    FILES.iter().for_each(|(path, text)| memory.write(&top.join(path), *text));
    LINKS.iter().for_each(|(path, target)| memory.link(&top.join(path), target));
    memory
}

fn seen(files: impl FileSystem + 'static, top: &Path) -> Vec<String> {
    let view = View::of(Arc::new(files));
    let all_of =
        |path: &Path| format!("{:?}", (view.find(path), view.read(path).map(|it| it.bytes), view.list(path)));
    ASKED.iter().map(|path| all_of(&top.join(path))).collect()
}

#[test]
fn memory_is_like_the_disk() {
    let folder = on_disk();
    let top = &folder.path().canonicalize().unwrap();
    assert_eq!(seen(in_memory(top), top), seen(Disk, top));
}

#[test]
fn a_git_tree_is_like_the_disk() {
    let folder = on_disk();
    let top = &folder.path().canonicalize().unwrap();
    let entries = FILES.iter().map(|it| (it.0, Kind::File)).chain(LINKS.iter().map(|it| (it.0, Kind::Link)));
    let entries = entries.chain([("../outside", Kind::File), (".git/config", Kind::File)]);
    let blob =
        |path: &Path| Ok(FILES.iter().chain(&LINKS).find(|it| path == Path::new(it.0)).unwrap().1.into());
    let tree = GitTree::new(top, entries.map(|(path, kind)| (Path::new(path), kind)), [].into_iter(), blob);
    assert_eq!(seen(Arc::into_inner(tree).unwrap(), top), seen(Disk, top));
}

#[test]
fn an_overlay_is_like_the_disk_after_the_same_edits() {
    let folder = on_disk();
    let top = &folder.path().canonicalize().unwrap();
    let mut overlay = Overlay::over(Arc::new(Disk));
    overlay.remove(&top.join("a"));
    overlay.write(&top.join("a/no/more"), "new");
    overlay.write(&top.join("a-z"), "edited");
    overlay.link(&top.join("absent"), "a-z");
    let planned = seen(overlay, top);
    assert_ne!(planned, seen(Disk, top));

    fs::remove_dir_all(top.join("a")).unwrap();
    fs::create_dir_all(top.join("a/no")).unwrap();
    fs::write(top.join("a/no/more"), "new").unwrap();
    fs::write(top.join("a-z"), "edited").unwrap();
    std::os::unix::fs::symlink("a-z", top.join("absent")).unwrap();
    assert_eq!(planned, seen(Disk, top));
}

#[test]
fn the_record_of_an_overlay_follows_the_files_below_it() {
    let folder = on_disk();
    let top = &folder.path().canonicalize().unwrap();
    let mut overlay = Overlay::over(Arc::new(Disk));
    overlay.write(&top.join("a/one"), "unsaved");
    let view = View::of(Arc::new(overlay));
    assert_eq!(**view.read(&top.join("a/one")).unwrap().bytes, *b"unsaved");
    assert_eq!(view.find(&top.join("a/new")).err(), Some(Fault::Absent));
    let mut record = view.into_record();

    fs::write(top.join("a/one"), "hidden by the edit").unwrap();
    assert!(record.verify());
    fs::write(top.join("a/new"), "").unwrap();
    assert!(!record.verify());
}

#[test]
fn a_path_that_may_not_exist_is_followed_as_far_as_asked() {
    let view = View::of(Arc::new(in_memory(Path::new("/"))));
    for (path, follow, wanted) in [
        ("/to-b/new/file", Follow::Existing, "/a/b/new/file"),
        ("/a/up", Follow::Existing, "/a-z"),
        ("/a/up", Follow::AllButLast, "/a/up"),
        ("/to-b/two", Follow::AllButLast, "/a/b/two"),
        ("/dangling/x", Follow::Existing, "/dangling/x"),
        ("/dangling/x", Follow::Dangling, "/a/no/more/x"),
        ("/loop", Follow::Dangling, "/loop"),
    ] {
        assert_eq!(view.destination(Path::new(path), follow), Path::new(wanted), "{path} {follow:?}");
    }
}
