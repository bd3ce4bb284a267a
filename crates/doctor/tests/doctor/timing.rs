//! A rule that loads at the wrong time, each beside its healthy twin.

use crate::support::{Repo, repo};

fn rule(agent: &str, path: &str, text: &str) -> Repo {
    repo(&[(path, text), ("db/a.sql", ""), ("guides/sql.md", "Name each index.\n")]).asking(agent)
}

#[test]
fn the_import_of_a_scoped_rule_loads_at_the_start() {
    let scoped =
        |body| rule("claude", ".claude/rules/sql.md", &format!("---\npaths: ['**/*.sql']\n---\n{body}"));
    scoped("@../../guides/sql.md\n").warns("wrong_time guides/sql.md", "in every session");
    scoped("Name each index.\n").is_quiet();
}

#[test]
fn the_import_of_a_rule_without_a_scope_is_on_time() {
    rule("claude", ".claude/rules/sql.md", "@../../guides/sql.md\n").is_quiet();
}

#[test]
fn another_agents_key_scopes_nothing() {
    let keyed =
        |key| rule("claude", ".claude/rules/a.md", &format!("---\n{key}: '**/*.sql'\n---\nJoin well.\n"));
    for key in ["applyTo", "globs", "path"] {
        keyed(key).warns("wrong_time .claude/rules/a.md", "under `paths`");
    }
    keyed("paths").is_quiet();
}

#[test]
fn another_agents_key_leaves_a_cursor_rule_unasked() {
    let keyed =
        |key| rule("cursor", ".cursor/rules/a.mdc", &format!("---\n{key}: db/*.sql\n---\nJoin well.\n"));
    keyed("paths").warns("wrong_time .cursor/rules/a.mdc", "under `globs`");
    keyed("globs").is_quiet();
}

#[test]
fn a_rule_without_frontmatter_never_loads_unasked() {
    let path = ".cursor/rules/made.mdc";
    rule("cursor", path, "<!-- generated -->\nUse tabs.\n")
        .warns(&format!("wrong_time {path}"), "alwaysApply: true");
    rule("cursor", path, "---\nalwaysApply: true\n---\nUse tabs.\n").is_quiet();
    rule("cursor", path, "---\ndescription: For releases\n---\nTag it.\n").is_quiet();
}

#[test]
fn frontmatter_below_a_comment_is_text() {
    let text = "<!-- generated -->\n---\npaths: ['db/**']\n---\nJoin well.\n";
    rule("claude", ".claude/rules/a.md", text).warns("wrong_time .claude/rules/a.md", "the very top");
}

#[test]
fn a_rule_that_is_meant_for_requests_always_loads() {
    let text = "---\ndescription: For releases\nalwaysApply: false\n---\nTag it.\n";
    rule("claude", ".claude/rules/a.md", text).warns("wrong_time .claude/rules/a.md", "make it a skill");
}
