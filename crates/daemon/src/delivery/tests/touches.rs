//! A touch on which the agent loads nothing by itself.

use std::os::unix::fs::symlink;

use super::Run;

const OWN_FILES: [(&str, &str); 5] = [
    ("claude", "CLAUDE.md"),
    ("codex", "AGENTS.md"),
    ("copilot", "AGENTS.md"),
    ("gemini", "GEMINI.md"),
    ("opencode", "AGENTS.md"),
];

impl Run {
    pub(super) fn unnoticed(&self, path: &str) -> String {
        self.event(&[path], |occasion| occasion.unnoticed = vec![path.into()])
    }
}

#[test]
fn it_brings_the_agents_own_text_once_however_that_is_reached() {
    for ((agent, own), is_through_a_link) in OWN_FILES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut run =
            Run::of(agent, &[("shared/text.md", "linked text"), ("copy/.cursorrules", "copy text")]);
        for (folder, text) in [("plain", "plain text"), ("copy", "copy text"), ("link/x", "")] {
            run.write(&format!("{folder}/{own}"), text);
        }
        symlink("../shared/text.md", run.root.join("link").join(own)).unwrap();
        if is_through_a_link {
            symlink(&run.root, run.root.with_file_name("way")).unwrap();
            run.root.set_file_name("way");
        }
        for (path, text) in [("plain/f", "plain text"), ("copy/f", "copy text"), ("link/f", "linked text")] {
            assert_eq!(run.unnoticed(path).matches(text).count(), 1, "{agent} {path} {is_through_a_link}");
            assert_eq!([run.unnoticed(path), run.read(path), run.prompt()], ["", "", ""], "{agent} {path}");
        }
    }
}

#[test]
fn it_brings_nothing_that_the_agent_has_loaded_on_a_read() {
    let rule = "---\npaths: '**/*.sql'\n---\nscoped";
    let run = Run::of(
        "claude",
        &[("a/CLAUDE.md", "above"), ("a/b/CLAUDE.md", "below"), (".claude/rules/r.md", rule)],
    );
    assert_eq!(run.read("a/x.sql"), "");
    assert!(run.unnoticed("a/b/y.sql").ends_with("permission.\n\n## a/b/CLAUDE.md\n\nbelow\n"));
}

#[test]
fn an_edit_to_what_it_has_brought_comes_once() {
    let run = Run::of("gemini", &[("a/GEMINI.md", "old")]);
    run.unnoticed("a/x");
    run.read("a/x");
    run.write("a/GEMINI.md", "new");
    assert_eq!([run.prompt(), run.prompt()].concat().matches("\nnew\n").count(), 1);
}
