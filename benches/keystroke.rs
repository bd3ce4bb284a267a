//! From a keystroke to its findings in the language server, beside a cold `doctor`.

use std::cell::RefCell;

use serde_json::json;

use crate::measure::{compare, race, time};
use crate::support::{Editor, Sandbox};
use crate::tree;

const PACKAGES: usize = 200;

/// Each package has 500 source files, an `AGENTS.md` and a `CLAUDE.md` that imports it.
fn monorepo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", tree::text(6_000)).write("repo/CLAUDE.md", "@AGENTS.md\n");
    for number in 0..10 {
        sandbox.write(
            format!("repo/.cursor/rules/{number}.mdc"),
            format!("---\nglobs: packages/{number}/**/*.rs\n---\nRule {number}.\n"),
        );
        sandbox.write(
            format!("repo/.claude/skills/s{number}/SKILL.md"),
            format!("---\nname: s{number}\ndescription: Task {number}.\n---\n"),
        );
    }
    for package in 0..PACKAGES {
        let folder = format!("repo/packages/{package}");
        sandbox.write(format!("{folder}/AGENTS.md"), format!("Package {package}.\n{}", tree::text(2_000)));
        sandbox.write(format!("{folder}/CLAUDE.md"), "@AGENTS.md\n");
        (0..500).for_each(|file| _ = sandbox.write(format!("{folder}/src/{}/{file}.rs", file / 20), ""));
    }
    tree::let_stamps_age();
    sandbox
}

pub fn run() {
    let sandbox = monorepo();
    let editor =
        RefCell::new(Editor::with(&sandbox, &["repo"], json!({"experimental": {"instructdChanged": true}})));
    // Until the server has examined everything again, which would slow the other contender.
    let settle = || {
        editor.borrow_mut().heard.clear();
        editor.borrow_mut().until("the server is idle", |it| !it.heard.is_empty());
    };
    settle();
    for (name, path) in
        [("a package's file", "repo/packages/7/AGENTS.md"), ("the root's file", "repo/AGENTS.md")]
    {
        editor.borrow_mut().open_saved(path);
        settle();
        let (saved, mut is_broken, mut to_the_end) = (sandbox.read(path), false, Vec::new());
        let mut keystroke = || {
            is_broken = !is_broken;
            let change = json!({"text": format!("{saved}@gone.m{}", if is_broken { "d" } else { "" })});
            let took = time(|| drop(editor.borrow_mut().edit(path, change)));
            assert_eq!(editor.borrow().find(path, "broken_import").is_some(), is_broken);
            to_the_end.push(took + time(settle));
            took
        };
        let mut doctor = || time(|| assert_ne!(sandbox.run(&["doctor", "--json"]).stdout, ""));
        let [ours, cold] = race(9, 1, [&mut keystroke, &mut doctor]);
        compare(&format!("a keystroke in {name}"), ours, ("doctor", cold), Some(0.1));
        compare(
            "  until all other folders follow",
            crate::measure::median(to_the_end),
            ("doctor", cold),
            None,
        );
    }
}
