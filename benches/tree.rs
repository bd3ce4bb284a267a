//! The repositories that are measured.

use std::time::Duration;

use crate::support::Sandbox;

/// Five folders below the root.
pub const DEEP: &str = "repo/services/api/src/routes/admin";

pub fn text(bytes: usize) -> String {
    let line = "Run the tests before you commit, and keep each change small.\n";
    line.repeat(bytes.div_ceil(line.len()))
}

/// A project that uses both Zed and Claude Code, with about 8 KB of instructions for each.
pub fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("home/.config/zed/AGENTS.md", text(1_000)).write("home/.claude/CLAUDE.md", text(1_000));
    sandbox.write("home/.claude/settings.json", "{}").write("repo/.claude/rules/tests.md", text(500));
    sandbox.write("repo/AGENTS.md", text(6_000)).write("repo/services/CLAUDE.md", text(6_000));
    sandbox.write(format!("{DEEP}/main.rs"), "");
    let_stamps_age();
    sandbox
}

/// A repository with `files` source files, 20 in a folder.
pub fn large(files: usize) -> Sandbox {
    let sandbox = project();
    for file in 0..files {
        sandbox.write(
            format!("repo/src/{}/{}/{file}.rs", file / 2_000, file / 20 % 100),
            format!("// {file}\n"),
        );
    }
    let_stamps_age();
    sandbox
}

/// A repository with an `AGENTS.md` in its root and in each of `folders` packages, and a `CLAUDE.md` in its root.
pub fn with_instructions_in(folders: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    sandbox.write("repo/AGENTS.md", text(2_000)).write("repo/CLAUDE.md", "@AGENTS.md\n");
    for number in 0..folders {
        let words = format!("# Package {number}\n\nRun the tests of package {number} before you commit.\n");
        sandbox.write(format!("repo/packages/{}/{number}/AGENTS.md", number / 50), words);
    }
    sandbox
}

/// Makes `repo` a repository with one commit.
pub fn commit_all(sandbox: &Sandbox) {
    for args in
        [&["init", "-q"][..], &["add", "."], &["-c", "gc.auto=0", "commit", "-qm", "start", "--allow-empty"]]
    {
        sandbox.git(args);
    }
}

/// A file that changed a moment ago is read again on each request, which is not the usual state.
pub fn let_stamps_age() {
    std::thread::sleep(Duration::from_millis(100));
}
