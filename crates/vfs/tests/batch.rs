//! Many files change as one.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use instructd_vfs::atomic::{Batch, Content, JOURNAL, Swap};

fn file(text: &str) -> Option<Content> {
    Some(Content::File(text.into()))
}

fn batch(top: &Path, swaps: Vec<(&str, Option<Content>, Option<Content>)>) -> Batch {
    let swaps = swaps.into_iter().map(|(name, before, after)| Swap { path: top.join(name), before, after });
    Batch {
        models: Default::default(),
        folder: top.join("pending"),
        journal: b"plan".into(),
        swaps: swaps.collect(),
        kept_folders: Vec::new(),
    }
}

fn folder() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path().canonicalize().unwrap();
    fs::write(top.join("a"), "old").unwrap();
    fs::set_permissions(top.join("a"), fs::Permissions::from_mode(0o640)).unwrap();
    (folder, top)
}

/// The text and the mode of `a`, and all names beside it.
fn state(top: &Path) -> (String, u32, Vec<String>) {
    let mut names =
        Vec::from_iter(fs::read_dir(top).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    (
        fs::read_to_string(top.join("a")).unwrap(),
        top.join("a").metadata().unwrap().permissions().mode() & 0o777,
        names,
    )
}

#[test]
fn files_keep_their_mode_and_folders_come_and_go_with_them() {
    let (_guard, top) = folder();
    batch(&top, vec![("a", file("old"), file("new")), ("b/c/d", None, file("x"))]).apply().unwrap();
    assert_eq!(state(&top), ("new".into(), 0o640, vec!["a".into(), "b".into()]));
    batch(&top, vec![("b/c/d", file("x"), None)]).apply().unwrap();
    assert_eq!(state(&top).2, ["a"]);
}

#[test]
fn a_failure_half_way_puts_each_file_back() {
    let (_guard, top) = folder();
    // The last can only fail once the one before it has put a file in the place of its folder.
    let swaps = vec![("a", file("old"), file("new")), ("b/c", None, file("x")), ("b/c/d", None, file("y"))];
    batch(&top, swaps).apply().unwrap_err();
    assert_eq!(state(&top), ("old".into(), 0o640, vec!["a".into()]));
}

#[test]
fn a_file_that_has_changed_since_the_plan_stops_all() {
    let (_guard, top) = folder();
    let error =
        batch(&top, vec![("b", None, file("x")), ("a", file("other"), file("new"))]).apply().unwrap_err();
    assert!(error.message.contains("changed meanwhile"), "{error}");
    assert_eq!(state(&top).2, ["a"]);
}

#[test]
fn a_link_and_a_folder_can_trade_places() {
    let (_guard, top) = folder();
    fs::create_dir(top.join("real")).unwrap();
    fs::write(top.join("real/s"), "theirs").unwrap();
    symlink("real", top.join("b")).unwrap();
    let link = || Some(Content::Link("real".into()));
    batch(&top, vec![("b", link(), None), ("b/s", None, file("ours"))]).apply().unwrap();
    assert_eq!(["real/s", "b/s"].map(|it| fs::read_to_string(top.join(it)).unwrap()), ["theirs", "ours"]);
    batch(&top, vec![("b/s", file("ours"), None), ("b", None, link())]).apply().unwrap();
    assert_eq!(fs::read_to_string(top.join("b/s")).unwrap(), "theirs");
}

#[test]
fn what_a_crash_has_left_is_cleared_but_a_link_there_is_not_followed() {
    let (_guard, top) = folder();
    fs::create_dir(top.join("left")).unwrap();
    for name in [JOURNAL, ".instructd-0.new"] {
        fs::write(top.join("left").join(name), "half").unwrap();
    }
    symlink("left", top.join("pending")).unwrap();
    batch(&top, vec![("a", file("old"), file("new"))]).apply().unwrap_err();
    assert!(top.join("left").join(JOURNAL).exists());

    fs::remove_file(top.join("pending")).unwrap();
    fs::rename(top.join("left"), top.join("pending")).unwrap();
    batch(&top, vec![("a", file("old"), file("new"))]).apply().unwrap();
    assert_eq!(state(&top), ("new".into(), 0o640, vec!["a".into()]));
}
