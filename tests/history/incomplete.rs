//! A rewind that leaves something behind names it, and exits 1.

use std::fs::File;

use super::project::Project;

#[test]
fn an_edit_in_a_folder_that_became_a_repository_is_shown_and_named() {
    let project =
        Project::committed(&[("lib/calm", "old\n"), ("lib/edited", "old\n"), ("lib/gone", "old\n")]);
    project.checkpoint();
    project.git("init -q lib");
    project.write("lib/edited", "new\n");
    project.remove("lib/gone");

    assert_eq!(project.paths(&project.json("diff latest")["files"]), ["lib/edited", "lib/gone"]);
    assert_eq!(
        project.paths(&project.incomplete("rewind latest")["skipped"]),
        ["lib: nested_repository", "lib/edited: nested_repository", "lib/gone: nested_repository"]
    );
}

#[test]
fn a_file_that_became_an_ignored_folder_is_shown_and_named() {
    let project =
        Project::plain(&[(".gitignore", "node_modules/\nout/\n"), ("node_modules", "1"), ("out", "2")]);
    project.checkpoint();
    for path in ["node_modules", "out"] {
        project.remove(path);
        project.write(format!("{path}/built"), "");
    }

    let diff = project.json("diff latest");
    assert_eq!(project.paths(&diff["files"]), ["node_modules", "out"]);
    assert_eq!(diff["files"][0]["status"], "deleted");
    let named = project.paths(&project.incomplete("rewind latest --dry-run")["skipped"]);
    assert!(named[0].starts_with("node_modules: ") && named[1].starts_with("out: "), "{named:?}");
    let shown = project.command("rewind latest").output().unwrap();
    assert_eq!(shown.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&shown.stdout).contains("The rewind is incomplete"));
}

#[test]
fn what_was_never_held_fails_a_rewind_only_once_it_has_changed() {
    let project = Project::committed(&[(".gitignore", "*.log\n")]);
    project.git("init -q nested");
    let resize =
        |mebibytes: u64| File::create(project.path("large")).unwrap().set_len(mebibytes << 20).unwrap();
    resize(101);
    let checkpoint = project.checkpoint();
    project.write("new.log", "");
    project.json("rewind latest");

    resize(102);
    project.incomplete(&format!("rewind {checkpoint}"));
    assert!(project.run("diff latest").contains("No changes in the files that could be compared."));
}

#[test]
fn each_file_that_was_touched_in_a_nested_repository_is_named() {
    let project = Project::committed(&[("file", "old\n")]);
    project.git("init -q lib");
    project.git("init -q lib/deep");
    project.write("lib/.gitignore", "build/\n");
    for path in ["lib/build/old", "lib/calm", "lib/edited", "lib/gone", "lib/deep/edited"] {
        project.write(path, "old\n");
    }
    project.git("-C lib add calm edited gone");
    project.checkpoint();
    project.write("lib/build/new", "");
    project.json("rewind latest");

    for path in ["lib/edited", "lib/new", "lib/deep/edited"] {
        project.write(path, "new\n");
    }
    project.remove("lib/gone");
    let named = ["lib", "lib/deep/edited", "lib/edited", "lib/gone", "lib/new"];
    let named = named.map(|path| format!("{path}: nested_repository"));
    assert_eq!(project.paths(&project.json("diff latest")["skipped"]), named);
    assert_eq!(project.paths(&project.incomplete("rewind latest")["skipped"]), named);
    project.json("rewind latest --path file");
}

#[test]
fn a_folder_of_a_nested_repository_is_named_if_it_lost_a_file_that_git_no_longer_knows() {
    for (command, folder) in [("rm -qf src/a", "lib/src"), ("mv src other", "lib"), ("clean -qf", "lib/src")]
    {
        let project = Project::committed(&[("file", "old\n")]);
        project.git("init -q lib");
        ["lib/src/a", "lib/src/b", "lib/src/untracked"].iter().for_each(|path| project.write(path, "old\n"));
        project.git("-C lib add src/a src/b");
        project.checkpoint();
        project.git(&format!("-C lib {command}"));
        let named = project.paths(&project.incomplete("rewind latest")["skipped"]);
        assert!(named.contains(&format!("{folder}: nested_repository")), "{command}: {named:?}");
        project.json("rewind latest --path file");
    }
}

#[test]
fn an_ignored_file_that_has_changed_or_gone_is_named_but_a_builds_output_is_not() {
    let project = Project::committed(&[(".gitignore", ".env*\nbuild/\nnode_modules/\n")]);
    for path in [".env", ".env.calm", ".env.gone", "build/out", "node_modules/a"] {
        project.write(path, "old\n");
    }
    project.checkpoint();
    for path in [".env", "build/out", "node_modules/b"] {
        project.write(path, "new\n");
    }
    project.remove(".env.gone");
    for result in [project.json("diff latest"), project.incomplete("rewind latest")] {
        assert_eq!(project.paths(&result["skipped"]), [".env: ignored", ".env.gone: ignored"]);
    }
}
