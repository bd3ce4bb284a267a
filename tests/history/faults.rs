//! A killed process, a full disk, a damaged store.

use std::fs;
use std::process::{Output, Stdio};

use super::project::{Project, noise};
use crate::support::BINARY;

#[test]
fn a_killed_rewind_loses_nothing_and_can_be_run_again() {
    const FILES: usize = 1_500;
    let project = Project::plain(&[(".gitignore", "")]);
    let name = |number: usize| format!("src/{number:04}");
    (0..FILES).for_each(|number| project.write(name(number), format!("old {number}")));
    let mut first = project.tree();
    project.checkpoint();
    (0..FILES).for_each(|number| project.write(name(number), format!("new {number}")));
    project.write("added", "new");
    // The rewind drops this rule before it is killed, and must still spare the file when it is run again.
    project.write(".gitignore", ".env\n");
    project.write(".env", "key");
    let second = project.tree();
    first.insert(".env".into(), second[std::path::Path::new(".env")].clone());

    let mut rewind = project.command("rewind latest").stdout(Stdio::null()).spawn().unwrap();
    while project.read(&name(10)).starts_with("new") {
        assert!(rewind.try_wait().unwrap().is_none(), "the rewind ended too soon");
    }
    rewind.kill().unwrap();
    rewind.wait().unwrap();
    assert!(project.read(&name(FILES - 1)).starts_with("new"), "the kill came too late");
    for number in 0..FILES {
        assert!(project.read(&name(number)).ends_with(&format!(" {number}")), "a file is torn");
    }

    let first_undo = project.checkpoints().remove(0);
    let again = project.json("rewind latest");
    assert_eq!(project.tree(), first);
    assert!(again["warnings"][0].as_str().unwrap().contains(&first_undo));
    project.json(&format!("rewind {first_undo}"));
    assert_eq!(project.tree(), second);
}

/// Runs a command for which no file can grow past 32 KiB or so, as on a disk that is nearly full.
fn cramped(project: &Project, args: &str) -> Output {
    let script = format!("trap '' XFSZ; ulimit -f 64; exec \"$0\" {args}");
    let output = project.program("sh").args(["-c", &script, BINARY]).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    output
}

#[test]
fn without_room_for_the_undo_checkpoint_nothing_changes() {
    let project = Project::plain(&[("file", "old")]);
    let checkpoint = project.checkpoint();
    project.write("file", noise(1 << 20, 1));
    let (tree, store) = (project.tree(), super::project::tree(&project.store()));

    for args in ["rewind latest", "checkpoint"] {
        assert!(String::from_utf8_lossy(&cramped(&project, args).stderr).contains("the disk is full"));
        assert!(project.tree() == tree && super::project::tree(&project.store()) == store);
    }
    project.json(&format!("rewind {checkpoint}"));
    assert_eq!(project.read("file"), "old");
}

#[test]
fn a_file_that_does_not_fit_keeps_its_present_bytes() {
    let project = Project::plain(&[("small", "old")]);
    project.write("large", noise(1 << 20, 1));
    project.write("shared", noise(1 << 20, 2));
    project.hard_link("../other-name", "shared");
    let first = project.tree();
    project.checkpoint();
    ["large", "shared", "small"].iter().for_each(|path| project.write(path, "new"));

    let rewound: serde_json::Value =
        serde_json::from_slice(&cramped(&project, "rewind latest --json").stdout).unwrap();
    assert_eq!(project.paths(&rewound["skipped"]), ["large: failed", "shared: failed"]);
    assert!(rewound["skipped"][0]["message"].as_str().unwrap().contains("the disk is full"));
    assert_eq!(["large", "shared", "small"].map(|path| project.read(path)), ["new", "new", "old"]);
    assert_eq!(project.tree().len(), 3, "a temporary file stayed");
    project.json("rewind latest");
    assert!(project.tree() == first);
}

#[test]
fn a_file_is_not_removed_if_its_stored_copy_has_rotted() {
    let project = Project::plain(&[]);
    let empty = project.checkpoint();
    project.write("file", noise(1 << 20, 1));
    project.checkpoint();
    let packs =
        fs::read_dir(project.store().join("objects/pack")).unwrap().map(|entry| entry.unwrap().path());
    let pack = packs.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let mut bytes = fs::read(&pack).unwrap();
    bytes[1 << 19] ^= 1;
    fs::write(pack, bytes).unwrap();

    project.fail(&format!("rewind {empty}"));
    assert!(fs::read(project.path("file")).unwrap() == noise(1 << 20, 1));
}

#[test]
fn a_store_of_another_version_is_refused_and_left_alone() {
    let project = Project::plain(&[("file", "old")]);
    project.checkpoint();
    let store = project.store();
    fs::write(store.join("instructd.json"), r#"{"version":2}"#).unwrap();
    let before = super::project::tree(&store);

    for args in ["checkpoint", "checkpoint list", "diff latest", "rewind latest"] {
        assert!(project.fail(args).contains("format version 2"));
    }
    assert_eq!(super::project::tree(&store), before);
}

#[test]
fn checkpoints_taken_at_once_are_all_kept() {
    let project = Project::plain(&[("file", "old")]);
    let spawn =
        |_| project.command("checkpoint").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    for mut child in (0..6).map(spawn).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(project.checkpoints().len(), 6);
    project.git_in_store("fsck --strict");
}
