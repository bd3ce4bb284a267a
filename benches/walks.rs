//! The commands that walk a whole worktree, on one of 100,000 files.

use crate::measure::{compare, is_installed, race, whole_process};
use crate::{folders, tree};

pub fn run() {
    let sandbox = tree::large(100_000);
    sandbox.write("repo/.gitignore", "target/\n*.log\n");
    tree::commit_all(&sandbox);
    if is_installed("rg") {
        let mut doctor = || folders::doctor(&sandbox);
        let [ours, rg] =
            race(9, 1, [&mut doctor, &mut || whole_process(sandbox.program("rg").arg("--files"))]);
        compare("doctor", ours, ("rg --files", rg), Some(2.0));
    }

    let checkpoint = || whole_process(&mut sandbox.command(&["checkpoint", "create"]));
    println!("  the first checkpoint takes {:.1?}", checkpoint());
    let mut edits = 0;
    let mut after_an_edit = || {
        edits += 1;
        sandbox.write("repo/src/0/0/0.rs", format!("// edit {edits}\n"));
        checkpoint()
    };
    let [ours, git] =
        race(9, 1, [&mut after_an_edit, &mut || whole_process(sandbox.program("git").arg("status"))]);
    compare("a checkpoint after one edit", ours, ("git status", git), Some(2.0));
    folders::sync_against_doctor("among 100,000 files", &sandbox);
}
