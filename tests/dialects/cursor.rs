//! Cursor's rules and nested files, which the universal dialect reads too.

use serde_json::json;

use super::{first_note, reasons, resolve};
use crate::support::{Sandbox, entry, texts};

#[test]
fn a_rule_that_cannot_be_read_spares_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.cursor/rules/a.mdc", b"caf\xe9").link("repo/.cursor/rules/b.mdc", "b.mdc");
    sandbox.write("repo/.cursor/rules/c.mdc", "---\nalwaysApply: true\nstray words\n---\nloads");
    sandbox.write("repo/.cursor/rules/d.mdc", "---\nglobs: *.py, [a\n---\nwaits");
    for dialect in ["cursor", "universal"] {
        let answer = resolve(&sandbox, dialect, json!({}));
        assert_eq!(texts(&answer), ["loads"]);
        assert_eq!(entry(&answer, "sources", "a.mdc")["state"], "error");
        assert_eq!(first_note(&answer, "c.mdc"), ("invalid_frontmatter", Some(3)));
        assert_eq!(reasons(&answer), ["broken_link", "on_read", "invalid_glob"]);
        assert_eq!(entry(&answer, "skipped", "d.mdc")["globs"], json!(["*.py", "[a"]));
    }
}

#[test]
fn a_cwd_that_is_a_symlink_still_brings_nested_files() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/app/a/AGENTS.md", "nested").link("link", "repo/app");
    for dialect in ["cursor", "universal"] {
        let answer = resolve(&sandbox, dialect, json!({"cwd": sandbox.path("link"), "paths": ["a/x"]}));
        assert_eq!(texts(&answer), ["nested"]);
    }
}
