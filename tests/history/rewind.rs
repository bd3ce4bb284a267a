//! What a rewind restores, and what it must leave alone.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::project::Project;

const NONE: [&str; 0] = [];

#[test]
fn bytes_modes_links_and_folders_come_back() {
    let project = Project::committed(&[
        (".gitattributes", "* text=auto eol=lf ident\n"),
        ("crlf.txt", "$Id$\r\nline\r\n"),
        ("locked/secret", "key"),
        ("run.sh", "true"),
    ]);
    project.write(OsStr::from_bytes(b"caf\xe9"), b"\xff\0");
    fs::create_dir(project.path("empty")).unwrap();
    project.symlink("link", "run.sh");
    project.chmod("run.sh", 0o750);
    project.chmod("locked/secret", 0o400);
    project.chmod("locked", 0o500);
    let first = project.tree();
    project.checkpoint();

    project.chmod("locked", 0o700);
    ["locked/secret", "empty", "link"].iter().for_each(|path| project.remove(path));
    fs::remove_file(project.path(OsStr::from_bytes(b"caf\xe9"))).unwrap();
    ["crlf.txt", "link", "locked/new", "new/file"].iter().for_each(|path| project.write(path, "new\n"));
    project.chmod("run.sh", 0o644);
    project.chmod("locked", 0o555);
    let second = project.tree();

    let rewound = project.json("rewind latest");
    assert_eq!(project.tree(), first);
    assert_eq!(project.paths(&rewound["removed"]), ["locked/new", "new/file"]);
    assert_eq!(project.paths(&rewound["skipped"]), NONE);
    project.undo(&rewound);
    assert_eq!(project.tree(), second);
    project.chmod("locked", 0o700);
}

#[test]
fn a_dry_run_changes_nothing() {
    let project = Project::plain(&[("file", "old")]);
    let checkpoint = project.checkpoint();
    project.write("file", "new");

    let planned = project.json("rewind latest --dry-run");
    assert_eq!(project.paths(&planned["restored"]), ["file"]);
    assert!(planned["undo"].is_null());
    assert_eq!((project.read("file"), project.checkpoints()), ("new".into(), vec![checkpoint]));
}

#[test]
fn what_the_checkpoint_left_out_stays_whatever_the_rules_say_now() {
    let project = Project::committed(&[(".gitignore", ".env\nbuild/\n"), (".env", "key"), ("build/old", "")]);
    project.git("init -q nested");
    project.write("nested/file", "");
    fs::File::create(project.path("large")).unwrap().set_len(101 << 20).unwrap();
    project.checkpoint();
    project.remove(".gitignore");
    project.remove("nested/.git");
    project.write("large", "small now");
    project.write("build/new", "");

    let rewound = project.incomplete("rewind latest");
    assert_eq!(project.paths(&rewound["restored"]), [".gitignore"]);
    assert_eq!(
        project.paths(&rewound["skipped"]),
        [".env: ignored", "build: ignored", "large: too_large", "nested: nested_repository"]
    );
    assert!([".env", "build/old", "build/new", "large", "nested/file"].iter().all(|path| project.has(path)));
}

#[test]
fn what_no_checkpoint_can_hold_now_is_not_destroyed() {
    let project = Project::plain(&[("grown", "small"), ("lib/file", "old"), ("out", "a file")]);
    project.checkpoint();
    project.write(".gitignore", "*.key\n");
    project.write("new.key", "key");
    project.remove("out");
    project.write("out/inner.key", "key");
    project.git("init -q lib");
    project.write("lib/file", "new");
    fs::File::create(project.path("grown")).unwrap().set_len(101 << 20).unwrap();

    let rewound = project.incomplete("rewind latest");
    assert_eq!(
        project.paths(&rewound["skipped"]),
        [
            "grown: too_large",
            "lib: nested_repository",
            "lib/file: nested_repository",
            "new.key: ignored",
            "out: blocked",
            "out/inner.key: ignored"
        ]
    );
    assert_eq!(
        ["new.key", "out/inner.key", "lib/file"].map(|path| project.read(path)),
        ["key", "key", "new"]
    );
    assert_eq!(fs::metadata(project.path("grown")).unwrap().len(), 101 << 20);
}

#[test]
fn a_held_file_that_is_ignored_now_goes_into_the_undo_checkpoint() {
    let project = Project::plain(&[("notes/today", "old")]);
    project.checkpoint();
    project.write(".gitignore", "notes/\n");
    project.write("notes/today", "new");

    let rewound = project.json("rewind latest");
    assert_eq!(project.read("notes/today"), "old");
    project.undo(&rewound);
    assert_eq!(project.read("notes/today"), "new");
}

#[test]
fn undo_removes_what_the_rewind_made_even_if_that_is_ignored() {
    let project = Project::committed(&[]);
    project.write("notes/today", "old");
    project.checkpoint();
    project.write(".git/info/exclude", "notes/\n");
    project.remove("notes");

    let rewound = project.json("rewind latest");
    assert_eq!(project.read("notes/today"), "old");
    project.undo(&rewound);
    assert!(!project.has("notes"));
}

#[test]
fn a_file_is_replaced_by_rename_unless_it_has_other_names() {
    let project = Project::plain(&[("alone", "old"), ("shared", "old")]);
    project.hard_link("../other-name", "shared");
    project.checkpoint();
    project.write("alone", "new");
    project.write("../other-name", "new and longer");
    project.chmod("shared", 0o444);
    let reader = fs::File::open(project.path("alone")).unwrap();

    project.json("rewind latest");
    assert_eq!(std::io::read_to_string(reader).unwrap(), "new");
    assert_eq!(["alone", "shared", "../other-name"].map(|path| project.read(path)), ["old"; 3]);
    assert_eq!(project.inode("shared"), project.inode("../other-name"));
}

#[test]
fn a_hard_link_to_another_file_is_not_written_through() {
    let project = Project::plain(&[("file", "old"), ("../precious", "precious")]);
    project.checkpoint();
    project.remove("file");
    project.hard_link("file", "../precious");

    project.json("rewind latest");
    assert_eq!([project.read("file"), project.read("../precious")], ["old", "precious"]);
}

#[test]
fn nothing_is_written_through_a_folder_that_has_become_a_symlink() {
    let project = Project::plain(&[("src/AGENTS.md", "old"), ("../elsewhere/AGENTS.md", "theirs")]);
    project.checkpoint();
    project.remove("src");
    project.symlink("src", "../elsewhere");

    let narrow = project.incomplete("rewind latest --only instructions");
    assert_eq!(project.paths(&narrow["skipped"]), ["src/AGENTS.md: blocked"]);
    project.json("rewind latest");
    assert_eq!([project.read("src/AGENTS.md"), project.read("../elsewhere/AGENTS.md")], ["old", "theirs"]);
}

#[test]
fn only_instructions_leaves_the_code_alone() {
    let rules = ["AGENTS.md", "CLAUDE.local.md", ".claude/rules/style.md", "docs/linked.md"];
    let project = Project::committed(&[(".gitignore", "CLAUDE.local.md\n.claude/\n.cursor/\n")]);
    rules.iter().chain(&["code.rs", ".cursor/mcp.json"]).for_each(|path| project.write(path, "old"));
    project.symlink("CLAUDE.md", "docs/linked.md");
    project.checkpoint();
    rules
        .iter()
        .chain(&["code.rs", "new.rs", ".cursor/rules/new.mdc"])
        .for_each(|path| project.write(path, "new"));
    project.remove(".claude/rules");
    let second = project.tree();

    let rewound = project.json("rewind latest --only instructions");
    assert_eq!(project.paths(&rewound["skipped"]), NONE);
    assert_eq!(rules.map(|path| project.read(path)), ["old"; 4]);
    assert_eq!([project.read("code.rs"), project.read("new.rs")], ["new", "new"]);
    assert!(!project.has(".cursor/rules") && project.has(".cursor/mcp.json"));
    project.undo(&rewound);
    assert_eq!(project.tree(), second);
}

fn with_linked_texts() -> Project {
    let project =
        Project::plain(&[("../team/main.md", "old"), ("../team/rules/style.md", "old"), (".claude/x", "")]);
    project.symlink("AGENTS.md", "../team/main.md");
    project.symlink(".claude/rules", "../../team/rules");
    project.run("trust");
    project.checkpoint();
    project.write("AGENTS.md", "new");
    project.write(".claude/rules/style.md", "new");
    project
}

#[test]
fn the_text_behind_a_link_comes_back_with_trust() {
    let project = with_linked_texts();
    let texts = || ["../team/main.md", "../team/rules/style.md"].map(|path| project.read(path));
    assert_eq!(project.paths(&project.json("diff latest")["files"]), [".claude/rules/style.md", "AGENTS.md"]);

    let rewound = project.json("rewind latest");
    assert_eq!(texts(), ["old", "old"]);
    assert!(project.path("AGENTS.md").is_symlink());
    project.undo(&rewound);
    assert_eq!(texts(), ["new", "new"]);
}

#[test]
fn a_new_rule_behind_a_link_stays_and_is_named() {
    let project = with_linked_texts();
    project.write(".claude/rules/added.md", "new");

    for result in [project.json("diff latest"), project.incomplete("rewind latest --only instructions")] {
        assert_eq!(project.paths(&result["skipped"]), [".claude/rules/added.md: behind_link"]);
    }
    assert_eq!(project.read("../team/rules/added.md"), "new");
}

#[test]
fn the_undo_that_a_narrow_rewind_advises_leaves_later_code_alone() {
    let project = Project::plain(&[("AGENTS.md", "old"), ("code", "old")]);
    project.checkpoint();
    project.write("AGENTS.md", "new");
    let shown = project.run("rewind latest --only instructions");
    project.write("code", "later");

    project.run(shown.trim_end().split_once("To undo: instructd ").unwrap().1);
    assert_eq!([project.read("AGENTS.md"), project.read("code")], ["new", "later"]);
}

#[test]
fn the_text_behind_a_link_stays_once_trust_is_gone() {
    let project = with_linked_texts();
    project.run("trust --remove");

    let rewound = project.incomplete("rewind latest");
    assert_eq!(
        project.paths(&rewound["skipped"]),
        [".claude/rules/style.md: untrusted", "AGENTS.md: untrusted"]
    );
    assert_eq!(project.read("../team/main.md"), "new");
}

#[test]
fn the_text_behind_a_link_stays_if_the_link_leads_elsewhere() {
    let project = with_linked_texts();
    project.write("../other.md", "other");
    project.remove("AGENTS.md");
    project.symlink("AGENTS.md", "../other.md");

    let rewound = project.incomplete("rewind latest");
    assert_eq!(project.paths(&rewound["skipped"]), ["AGENTS.md: link_moved"]);
    assert_eq!([project.read("AGENTS.md"), project.read("../other.md")], ["new", "other"]);
}

#[test]
fn the_result_says_when_head_has_moved() {
    let project = Project::committed(&[("file", "old")]);
    project.checkpoint();
    assert_eq!(project.json("rewind latest")["head_moved"], false);
    project.write("file", "new");
    project.commit();

    let rewound = project.json("rewind latest");
    assert_eq!(rewound["head_moved"], true);
    assert!(rewound["warnings"][0].as_str().unwrap().contains("HEAD has moved"));
    assert_eq!(project.git("status --porcelain"), " M file\n");
}

#[test]
fn git_data_under_another_name_is_not_rewound() {
    let project = Project::plain(&[("file", "old"), (".gitignore", "")]);
    project.git("init -q --separate-git-dir .bare");
    project.checkpoint();
    project.git("add file");
    project.git("commit -q -m first");

    assert_eq!(project.paths(&project.json("rewind latest")["restored"]), NONE);
    assert_eq!(project.git("log --format=%s"), "first\n");
}

#[test]
fn an_unknown_checkpoint_is_an_error() {
    let project = Project::plain(&[("file", "old")]);
    assert!(project.fail("rewind latest").contains("no checkpoints yet"));
    let checkpoint = project.checkpoint();
    for name in ["nonsense", &checkpoint[..3], "../HEAD"] {
        assert!(project.fail(&format!("rewind {name}")).contains("has no checkpoint"));
    }
    assert_eq!(project.json(&format!("rewind {}", &checkpoint[..4]))["checkpoint"], checkpoint);
}
