//! What a checkpoint holds, and what taking one must not do.

use super::project::{Project, tree};

fn held(project: &Project) -> Vec<String> {
    let listing = project.git_in_store(&format!("ls-tree -r --name-only {}:files", project.checkpoint()));
    listing.lines().map(String::from).collect()
}

#[test]
fn it_holds_what_git_does_not_ignore() {
    let project = Project::committed(&[
        (".gitignore", "\u{feff}*.log\r\n/dist/\r\n"),
        ("src/.gitignore", "!keep.log\n/local\n"),
        ("../.config/git/ignore", "personal\n"),
    ]);
    project.write(".git/info/exclude", "excluded\n");
    let ignored = ["a.log", "dist/b", "src/local", "personal", "excluded"];
    let kept = ["dist/deep/tracked", "local", "src/dist/c", "src/keep.log", "tracked.log"];
    ignored.iter().chain(&kept).for_each(|path| project.write(path, ""));
    project.git("add -f tracked.log dist/deep/tracked");
    let by_git = || {
        let mut paths: Vec<_> =
            project.git("ls-files -co --exclude-standard").lines().map(String::from).collect();
        paths.sort();
        paths
    };

    assert_eq!(by_git().len(), kept.len() + 2);
    assert_eq!(held(&project), by_git());
    project.write(".git/info/exclude", "local\n");
    assert_eq!(held(&project), by_git());
    project.git_in_store("fsck --strict");
}

#[test]
fn ignored_instruction_files_count_but_large_ignored_folders_are_not_searched() {
    let project = Project::plain(&[(".gitignore", "*\n")]);
    let found = [".claude/rules/deep/a.md", "CLAUDE.local.md", "private/sub/AGENTS.md"];
    let passed_over = [".claude/settings.json", ".claude/cache/AGENTS.md", "node_modules/a/AGENTS.md"];
    found.iter().chain(&passed_over).for_each(|path| project.write(path, ""));
    (0..1_001).for_each(|number| project.write(format!(".claude/cache/{number}"), ""));

    assert_eq!(held(&project), found);
}

#[test]
fn what_is_left_out_is_named() {
    let project = Project::committed(&[("../key", "secret")]);
    project.git("init -q nested");
    project.git("init -q module");
    project.git("update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,module");
    std::fs::File::create(project.path("large")).unwrap().set_len((100 << 20) + 1).unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, project.path("CLAUDE.md"), rustix::fs::Mode::RWXU).unwrap();
    project.symlink("AGENTS.md", "../key");

    assert_eq!(
        project.paths(&project.json("checkpoint")["skipped"]),
        [
            "AGENTS.md: untrusted",
            "CLAUDE.md: not_a_file",
            "large: too_large",
            "module: submodule",
            "nested: nested_repository"
        ]
    );
    let key = project.git("hash-object ../key");
    assert!(!project.git_in_store("cat-file --batch-all-objects --batch-check").contains(key.trim()));
}

#[test]
fn the_repository_is_untouched_and_none_of_its_programs_run() {
    let project = Project::committed(&[(".gitattributes", "* filter=spy diff=spy\n"), ("file", "old\n")]);
    let spy = project.home.join("spy");
    let script = format!("#!/bin/sh\ntouch '{}'\n", project.home.join("ran").display());
    let hooks = ["post-checkout", "post-index-change", "reference-transaction", "pre-commit"];
    for path in hooks
        .map(|hook| format!(".git/hooks/{hook}"))
        .iter()
        .map(String::as_str)
        .chain(["../spy", "../bin/git"])
    {
        project.write(path, &script);
        project.chmod(path, 0o755);
    }
    let keys = [
        "filter.spy.clean",
        "filter.spy.smudge",
        "diff.spy.textconv",
        "diff.external",
        "core.fsmonitor",
        "core.pager",
    ];
    keys.iter().for_each(|key| _ = project.git(&format!("config {key} {}", spy.display())));
    let repository = tree(&project.path(".git"));

    for args in ["checkpoint", "diff latest", "diff uncommitted", "diff branch", "rewind latest"] {
        project.write("file", args);
        assert!(
            project.command(args).env("PATH", project.home.join("bin")).output().unwrap().status.success()
        );
    }
    assert_eq!(project.read("file"), "checkpoint");
    assert_eq!(tree(&project.path(".git")), repository);
    assert!(!project.has("../ran"));
    project.git("diff");
    assert!(project.has("../ran"), "git itself runs the spy");
}

#[test]
fn the_home_folder_and_the_file_system_are_refused() {
    let project = Project::plain(&[]);
    for args in ["checkpoint list", "diff latest", "rewind latest"] {
        for (folder, words) in [(project.home.as_path(), "home folder"), ("/".as_ref(), "whole file system")]
        {
            let output = project.command(args).current_dir(folder).output().unwrap();
            assert_eq!(output.status.code(), Some(1));
            assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
        }
    }
}

#[test]
fn the_list_has_labels_and_marks_undo_checkpoints() {
    let project = Project::committed(&[("src/file", "")]);
    assert!(project.checkpoints().is_empty());
    let output =
        project.command("checkpoint create --label first").current_dir(project.path("src")).output().unwrap();
    let first = String::from_utf8(output.stdout).unwrap();
    let rewound = project.json("rewind latest");

    let list = &project.json("checkpoint list")["checkpoints"];
    assert_eq!((&list[0]["checkpoint"], &list[0]["undo"]), (&rewound["undo"], &true.into()));
    assert_eq!((&list[1]["checkpoint"], &list[1]["label"]), (&first.trim().into(), &"first".into()));
    assert_eq!(list[1]["head"], project.git("rev-parse HEAD").trim());
    assert_eq!(project.json("checkpoint list --label first")["checkpoints"].as_array().unwrap().len(), 1);
}
