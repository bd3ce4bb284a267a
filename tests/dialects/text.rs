//! Encodings and line ends. Where no agent is known to differ, any line ends give the same result.

use super::{ask, note, tree};
use crate::support::{Sandbox, texts};

const LINE_ENDS: [&str; 3] = ["\n", "\r\n", "\r"];

#[test]
fn a_template_has_any_line_ends() {
    let sandbox = Sandbox::new();
    for end in LINE_ENDS {
        let template = ["a", "{{#if cwd}}", "b", "{{/if}}", ""].join(end);
        sandbox.write("home/.config/instructd/templates/zed.hbs", template);
        assert_eq!(sandbox.run(&["render"]).ok(), "a\nb\n", "{end:?}");
    }
}

#[test]
fn a_rule_has_any_line_ends() {
    let sandbox = Sandbox::new();
    for (end, dialect) in LINE_ENDS.into_iter().flat_map(|end| [(end, "universal"), (end, "cursor")]) {
        sandbox.write("repo/.cursor/rules/a.mdc", ["---", "globs: *.py", "---", "a", "b"].join(end));
        let answer = sandbox.run(&["resolve", "--json", "-d", dialect, "--path", "a.py"]).json();
        assert_eq!(texts(&answer), ["a\nb"], "{dialect}, {end:?}");
    }
}

#[test]
fn garbled_text_loads_with_a_note() {
    let sandbox = tree(&[]);
    sandbox.write("repo/AGENTS.md", b"One\ncaf\xe9").write("repo/GEMINI.md", b"One\ncaf\xe9");
    for dialect in ["codex", "gemini", "opencode", "copilot"] {
        let answer = ask(&sandbox, dialect);
        assert_eq!(texts(&answer), ["One\ncaf\u{fffd}"]);
        assert_eq!(note(&answer, ".md", "garbled")["line"], 2);
    }
}
