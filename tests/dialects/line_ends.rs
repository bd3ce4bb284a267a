//! Files that only we define give the same result with any line ends.

use crate::support::Sandbox;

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
