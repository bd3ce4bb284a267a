//! The three baselines, and how a diff is shown.

use serde_json::Value;

use super::project::Project;

fn counts(project: &Project, args: &str) -> Vec<String> {
    let files = &project.json(args)["files"];
    let line = |(path, file): (String, &Value)| format!("{path} +{} -{}", file["added"], file["removed"]);
    project.paths(files).into_iter().zip(files.as_array().unwrap()).map(line).collect()
}

#[test]
fn each_baseline_reaches_back_to_its_own_point() {
    let project =
        Project::committed(&[(".gitignore", "*.log\nCLAUDE.local.md\n"), ("AGENTS.md", "one\ntwo\n")]);
    project.git("switch -q -c feature");
    project.write("committed", "line\n");
    project.commit();
    project.git("switch -q main");
    project.write("on-main", "line\n");
    project.commit();
    project.git("switch -q feature");
    project.write("staged", "line\n");
    project.git("add staged");
    project.checkpoint();
    project.write("AGENTS.md", "one\n2\n3\n");
    ["untracked", "ignored.log", "CLAUDE.local.md"].iter().for_each(|path| project.write(path, "line\n"));

    assert_eq!(
        counts(&project, "diff latest"),
        ["AGENTS.md +2 -1", "CLAUDE.local.md +1 -0", "untracked +1 -0"]
    );
    assert_eq!(counts(&project, "diff"), ["AGENTS.md +2 -1", "staged +1 -0", "untracked +1 -0"]);
    assert_eq!(
        counts(&project, "diff branch"),
        ["AGENTS.md +2 -1", "committed +1 -0", "staged +1 -0", "untracked +1 -0"]
    );
    assert_eq!(counts(&project, "diff branch --only instructions"), ["AGENTS.md +2 -1"]);
    let rewound = project.json("rewind latest --dry-run");
    assert_eq!(project.paths(&project.json("diff latest")["files"]), project.paths(&rewound["restored"]));
}

#[test]
fn on_the_main_branch_the_branch_began_at_the_last_push() {
    let project = Project::committed(&[("pushed", "line\n")]);
    assert!(counts(&project, "diff branch").is_empty());
    project.git("update-ref refs/remotes/origin/main HEAD");
    project.write("local", "line\n");
    project.commit();
    assert_eq!(counts(&project, "diff branch"), ["local +1 -0"]);
}

#[test]
fn git_baselines_need_a_repository_but_no_commit() {
    let project = Project::plain(&[("file", "line\n")]);
    assert!(project.fail("diff uncommitted").contains("not a git repository"));
    project.git("init -q");
    assert_eq!(counts(&project, "diff uncommitted"), ["file +1 -0"]);
}

#[test]
fn linked_worktrees_and_sparse_checkouts_start_clean() {
    let mut project = Project::committed(&[("in/file", "line\n"), ("out/file", "line\n")]);
    project.git("worktree add -q ../linked");
    project.root = project.home.join("linked");
    project.git("sparse-checkout set --sparse-index in");
    assert!(!project.has("out") && counts(&project, "diff").is_empty());
    project.remove("in");
    assert_eq!(counts(&project, "diff"), ["in/file +0 -1"]);
}

#[test]
fn line_endings_that_git_converts_are_no_change() {
    let project =
        Project::committed(&[(".gitattributes", "*.bat eol=crlf\n"), ("run.bat", "one\r\ntwo\r\n")]);
    assert!(counts(&project, "diff").is_empty());
    project.write("run.bat", "one\r\n2\r\n");
    assert_eq!(counts(&project, "diff"), ["run.bat +1 -1"]);
}

#[test]
fn git_can_apply_the_patches() {
    let long: String = (0..40).map(|number| format!("{number}\n")).collect();
    let project =
        Project::committed(&[("long", &long), ("gone", "line\n"), ("tab\there", "no end"), ("run", "")]);
    let first = project.tree();
    project.write("long", long.replace("\n3\n", "\nthree\n").replace("30\n", "bare\rreturn\n"));
    project.write("tab\there", "still no end");
    project.write("with space", "line\n");
    project.write("empty", "");
    project.remove("gone");
    project.symlink("link", "long");
    project.chmod("run", 0o755);

    let diff = project.json("diff");
    let patches: String =
        diff["files"].as_array().unwrap().iter().map(|file| file["patch"].as_str().unwrap()).collect();
    project.write("../all.patch", patches);
    project.git("apply --reverse ../all.patch");
    assert_eq!(project.tree(), first);
}

#[test]
fn binary_files_and_other_encodings_show_as_changed() {
    let project = Project::plain(&[("binary", "\0old")]);
    project.write("latin1", b"caf\xe9\n");
    project.checkpoint();
    project.write("binary", "\0new");
    project.write("latin1", b"caf\xe8\n");

    assert_eq!(counts(&project, "diff latest"), ["binary +0 -0", "latin1 +1 -1"]);
    assert_eq!(project.json("diff latest")["files"][0]["omitted"], "binary");
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let hostile = "a\x1b[2J\u{9b}\r\x07\u{202e}b";
    let project = Project::plain(&[]);
    project.git(&format!("init -q repository{hostile}"));
    project.run(&format!("checkpoint --label {hostile}"));
    project.write(format!("{hostile}\nforged"), format!("{hostile}\n"));

    for args in ["checkpoint list", "diff latest", "rewind latest --dry-run", "rewind latest", "checkpoint"] {
        let output = project.command(args).env("CLICOLOR_FORCE", "1").output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("[2J"), "{args} shows the text: {text:?}");
        for raw in ["\x1b[2J", "\u{9b}", "\r", "\x07", "\u{202e}", "\nforged"] {
            assert!(!text.contains(raw), "{args}: {text:?}");
        }
    }
}

#[test]
fn patches_are_coloured_only_where_colour_is_wanted() {
    let project = Project::committed(&[("file", "old\n")]);
    project.write("file", "new\n");

    assert!(project.run("diff").contains("@@ -1 +1 @@\n-old\n+new\n"));
    assert!(!project.run("diff --stat").contains("+new"));
    let coloured = project.command("diff").env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
    assert!(String::from_utf8(coloured).unwrap().contains("\x1b[32m+new"));
}

#[test]
fn a_folder_may_stand_in_the_place_of_the_baseline() {
    let project = Project::committed(&[("sub/a.txt", "a\n")]);
    project.write("sub/a.txt", "b\n");
    assert_eq!(project.run("diff ."), project.run("diff uncommitted"));
    assert!(project.run("diff sub/").contains("+b"));
}

#[test]
fn a_baseline_may_be_spelled_as_users_guess() {
    let project = Project::committed(&[("sub/file", "a\n")]);
    project.write("sub/file", "b\n");
    project.checkpoint();
    project.write("sub/file", "c\n");

    assert!(project.run("diff HEAD").contains("-a\n+c\n"));
    for args in ["diff --baseline latest", "diff --baseline latest sub", "diff sub --baseline=latest"] {
        assert!(project.run(args).contains("-b\n+c\n"), "{args}");
    }
    assert_eq!(project.command("diff branch sub --baseline latest").output().unwrap().status.code(), Some(2));
    assert!(project.fail("diff nonsense").contains("latest, uncommitted or branch"));
}

#[test]
fn git_can_apply_a_change_between_file_and_symlink() {
    let project = Project::plain(&[("was-file", "one\ntwo\n")]);
    project.symlink("was-link", "nowhere");
    project.git("init -q");
    project.commit();
    let first = project.tree();
    ["was-file", "was-link"].iter().for_each(|path| project.remove(path));
    project.symlink("was-file", "nowhere");
    project.write("was-link", "line\n");
    let second = project.tree();

    assert_eq!(counts(&project, "diff"), ["was-file +1 -2", "was-link +1 -1"]);
    let files = &project.json("diff")["files"];
    project.write("../all.patch", [0, 1].map(|at| files[at]["patch"].as_str().unwrap()).concat());
    project.git("checkout -q .");
    assert_eq!(project.tree(), first);
    project.git("apply ../all.patch");
    assert_eq!(project.tree(), second);
}
