//! Where no agent is known to differ, a file gives the same result with any line ends.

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
