//! `instructd tidy`, on real repositories.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::Sandbox;

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "--template="]);
    files.iter().for_each(|(path, text)| _ = sandbox.write(format!("repo/{path}"), text));
    commit(&sandbox);
    sandbox
}

fn commit(sandbox: &Sandbox) {
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["commit", "-qm", "state"]);
}

fn staged(sandbox: &Sandbox) -> String {
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["status", "--porcelain", "--ignored"])
}

const CLAUDE: (&str, &str) = ("CLAUDE.md", "Plan first.\n");
const SKILL: (&str, &str) =
    (".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Cuts a release.\n---\nTag it.\n");

#[test]
fn a_plan_changes_nothing_and_git_sees_a_write_as_renames_with_their_modes() {
    let sandbox = project(&[
        CLAUDE,
        SKILL,
        (".claude/skills/ship/run.sh", "true\n"),
        (".instructd.toml", "links = true\n"),
    ]);
    fs::set_permissions(sandbox.path("repo/.claude/skills/ship/run.sh"), fs::Permissions::from_mode(0o755))
        .unwrap();
    commit(&sandbox);
    assert!(sandbox.run(&["tidy", "--diff"]).ok().contains("rename from CLAUDE.md\nrename to AGENTS.md\n"));
    assert!(sandbox.run(&["tidy", "--markdown"]).ok().contains("- Rename `CLAUDE.md` to `AGENTS.md`"));
    assert_eq!(sandbox.run(&["tidy", "--json"]).json()["agents"][1]["after"]["gets"], 1);
    assert_eq!(staged(&sandbox), "");

    sandbox.run(&["tidy", "--write"]).ok();
    let status = staged(&sandbox);
    assert_eq!((status.matches("R  ").count(), status.lines().count()), (3, 4), "{status}");
    assert_eq!(
        fs::metadata(sandbox.path("repo/.claude/skills/ship/run.sh")).unwrap().permissions().mode() & 0o777,
        0o755
    );
    assert_eq!(sandbox.run(&["tidy", "--write"]).ok(), "There is nothing to move.\n");
}

#[test]
fn it_refuses_a_file_that_git_could_not_bring_back() {
    let sandbox = project(&[CLAUDE, ("api/CLAUDE.md", "Version it.\n")]);
    sandbox.write("repo/api/CLAUDE.md", "Not committed.\n");
    assert!(sandbox.run(&["tidy", "--write"]).stderr.contains("Commit api/CLAUDE.md first"));
    assert_eq!((sandbox.run(&["tidy", "--write"]).code, &*staged(&sandbox)), (Some(1), "M  api/CLAUDE.md\n"));

    fs::remove_dir_all(sandbox.path("repo/.git")).unwrap();
    assert!(sandbox.run(&["tidy", "--write"]).failure(1).contains("not in a git repository"));
    assert!(!sandbox.path("repo/AGENTS.md").exists());
}

#[test]
fn a_decision_is_listed_and_is_no_failure() {
    let sandbox = project(&[("AGENTS.md", "Use Node 18.\n"), ("CLAUDE.md", "Use Node 22.\n")]);
    let shown = sandbox.run(&["tidy", "--write"]).ok();
    assert!(
        shown.contains("AGENTS.md: Use Node 18.") && shown.contains("CLAUDE.md: Use Node 22."),
        "{shown}"
    );
    sandbox.run(&["tidy", "--write", "--prefer", "CLAUDE.md"]).ok();
    assert_eq!(sandbox.read("repo/AGENTS.md"), "Use Node 22.\n");
}

#[test]
fn the_next_write_finishes_one_that_was_killed() {
    let folders = Vec::from_iter((0..40).map(|at| (format!("p{at}/CLAUDE.md"), format!("Mind {at}.\n"))));
    let sandbox = project(&Vec::from_iter(folders.iter().map(|(path, text)| (&**path, &**text))));
    let mut child =
        sandbox.command(&["tidy", "--write"]).stdout(std::process::Stdio::null()).spawn().unwrap();
    while !sandbox.path("repo/p0/AGENTS.md").exists() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.run(&["tidy", "--write"]).ok();
    let status = staged(&sandbox);
    assert_eq!((status.matches("R  ").count(), status.lines().count()), (40, 40), "{status}");
}
