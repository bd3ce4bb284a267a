//! Old checkpoints expire, and their space comes back.

use std::fs;

use super::project::{Project, noise};

fn store_bytes(project: &Project) -> u64 {
    let packs = fs::read_dir(project.store().join("objects/pack")).unwrap();
    packs.map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
}

fn space_comes_back(other_files: usize) {
    let project = Project::plain(&[]);
    project.configure("[checkpoints]\nkeep = 2\n");
    (0..other_files)
        .for_each(|number| project.write(format!("{}/{number}", number % 50), number.to_string()));
    let tree = project.tree();
    project.write("large", noise(2 << 20, 1));
    project.checkpoint();
    project.remove("large");
    let second = project.checkpoint();
    let before = store_bytes(&project);

    project.write("1/1", "edited");
    let third = project.checkpoint();
    assert_eq!(project.checkpoints(), [third, second.clone()]);
    assert!(store_bytes(&project) < before - 2_000_000);
    project.git_in_store("fsck --strict");
    project.json(&format!("rewind {second}"));
    assert!(project.tree() == tree);
}

#[test]
fn a_small_store_gives_the_space_back() {
    space_comes_back(2);
}

#[test]
fn a_large_store_gives_the_space_back() {
    space_comes_back(5_100);
}

#[test]
fn undo_checkpoints_expire_by_age_alone() {
    let project = Project::plain(&[("file", "old")]);
    project.configure("[checkpoints]\nkeep = 1\n");
    project.checkpoint();
    project.write("file", "new");
    let rewound = project.json("rewind latest");
    project.checkpoint();
    let newest = project.checkpoint();
    assert_eq!(project.checkpoints(), [&newest, rewound["undo"].as_str().unwrap()]);
    project.undo(&rewound);
    assert_eq!(project.read("file"), "new");

    project.configure("[checkpoints]\ndays = 0\n");
    let newest = project.checkpoint();
    assert_eq!(project.checkpoints(), [newest]);
}

#[test]
fn nothing_expires_while_the_config_is_broken() {
    let project = Project::plain(&[]);
    project.configure("[checkpoints]\nkeep = 1000\n");
    (0..101).for_each(|_| _ = project.checkpoint());
    project.configure("[checkpoints]\nkeep = 1000\ndays = never\n");

    assert!(project.json("checkpoint")["warnings"][0].as_str().unwrap().contains("config.toml"));
    assert_eq!(project.checkpoints().len(), 102);
}

#[test]
fn a_store_outlasts_git_gc() {
    let project = Project::plain(&[]);
    project.configure("[checkpoints]\nkeep = 2\n");
    let text = |version: u8| [noise(50_000, 1), vec![version]].concat();
    let checkpoints = [0, 1, 2].map(|version| {
        project.write("file", text(version));
        let checkpoint = project.checkpoint();
        project.git_in_store("gc -q --aggressive --prune=now");
        checkpoint
    });

    project.json(&format!("rewind {}", checkpoints[1]));
    assert!(fs::read(project.path("file")).unwrap() == text(1));
}
