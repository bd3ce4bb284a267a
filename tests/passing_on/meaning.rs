//! A text keeps its meaning.

use super::*;

const BAN: &str = "Never run these:\n\n- `git push --force`\n";

#[test]
fn a_further_item_arrives_with_its_lead_in() {
    let longer = format!("{BAN}- `terraform destroy`\n");
    for (own, name, other) in
        [(BAN, "CLAUDE.md", &*longer), ("Do not:\n\n- lie\n", ".claude/rules/a.md", "Do not:\n\n- push\n")]
    {
        let files = [("AGENTS.md", own), (name, other)];
        assert!(preview(&repo("codex", &files), "codex").ends_with(other));
        assert!(synced("codex", &files).read("repo/AGENTS.md").contains(&format!("\n# {name}\n\n{other}")));
    }
}

#[test]
fn an_item_under_the_opposite_heading_is_lacking() {
    let files =
        [("AGENTS.md", "## Allowed\n\n- Push to main\n"), ("CLAUDE.md", "## Forbidden\n\n- Push to main\n")];
    assert_eq!(lines(&repo("codex", &files), 0), [4, 2, 4]);
}

#[test]
fn of_two_versions_the_hook_sends_the_other_and_sync_leaves_them_to_a_person() {
    let [own, other] = ["dist", "migrations"]
        .map(|it| format!("## Rules\n\n- Use tabs.\n- Run make.\n- Never edit `{it}/`\n"));
    let sandbox = synced("claude,codex", &[("AGENTS.md", &own), ("CLAUDE.md", &other)]);
    let sent = preview(&sandbox, "codex");
    assert!(sent.ends_with(&other) && sent.contains("the two differ"), "{sent}");
    assert_eq!((sandbox.read("repo/AGENTS.md"), lines(&sandbox, 1)), (own, [8, 4, 4]));
    assert!(sandbox.run(&["doctor"]).stdout.contains("drifted"));
}

#[test]
fn each_edit_of_an_original_reaches_its_copy() {
    for (before, after) in [
        ("```js\n(a + b) * c\n```", "```js\na + (b * c)\n```"),
        ("```ts\na | b\n```", "```ts\na || b\n```"),
        ("```yaml\na:\n  b: 1\n```", "```yaml\na:\nb: 1\n```"),
        ("- a\n- b", "- a\n  - b"),
        ("| a | b |\n|-|-|\n| x | |", "| a | b |\n|-|-|\n| | x |"),
    ] {
        let sandbox = synced("codex", &[("AGENTS.md", "Mine.\n"), ("CLAUDE.md", before)]);
        sandbox.write("repo/CLAUDE.md", after).run(&["sync", "--check"]).failure(1);
        assert!(preview(&sandbox, "codex").contains(after), "{after}");
        sandbox.run(&["sync", "--write"]).ok();
        assert!(sandbox.read("repo/AGENTS.md").contains(after), "{after}");
    }
}

#[test]
fn a_copy_that_differs_only_in_layout_gets_no_import() {
    let copy = "* Use tabs in\n  all files.\n* Run _make_.\n";
    let sandbox =
        repo("claude", &[("AGENTS.md", "- Use tabs in all files.\n- Run *make*.\n"), ("CLAUDE.md", copy)]);
    sandbox.run(&["doctor", "--fix", "--write"]).ok();
    assert_eq!(sandbox.read("repo/CLAUDE.md"), copy);
}

#[test]
fn nothing_in_a_block_stands_under_a_persons_heading_and_no_line_of_theirs_under_ours() {
    let own = "## Never\n\n- lie\n";
    let rule = (".cursor/rules/sql.mdc", "---\nglobs: *.sql\n---\nName each index.\n");
    let sandbox = synced("gemini", &[("GEMINI.md", own), ("AGENTS.md", "Use tabs.\n"), rule]);
    let text = sandbox.read("repo/GEMINI.md");
    assert!(text.contains("-->\n\n# AGENTS.md\n\n@AGENTS.md\n\n# More instructions\n"), "{text}");
    sandbox.write("repo/GEMINI.md", text + "- push\n").run(&["sync", "--write"]).ok();
    assert!(sandbox.read("repo/GEMINI.md").starts_with("## Never\n\n- lie\n- push\n\n<!--"));
}

#[test]
fn prose_between_two_rules_is_no_frontmatter() {
    let text = "---\nNever run these\n---\n- push\n";
    assert!(preview(&repo("codex", &[(".cursorrules", text)]), "codex").ends_with(text));
}

#[test]
fn the_hook_keeps_to_the_budget_with_all_that_it_says() {
    let sandbox = repo("codex", &[(".instructd.toml", "max_tokens = 2000\n")]);
    (0..100).for_each(|it| {
        _ = sandbox.write(
            format!("repo/.claude/rules/rule-{it}.md"),
            format!("Keep rule {it} in mind at all times."),
        )
    });
    let sent = preview(&sandbox, "codex").len();
    assert!((6_000..=8_000).contains(&sent), "{sent}");
}

#[test]
fn a_file_of_brackets_takes_little_memory() {
    let sandbox =
        repo("claude,codex", &[("CLAUDE.md", &("@a.md <!-- -->".to_owned() + &"[".repeat((4 << 20) - 99)))]);
    let limited = format!("ulimit -d 150000; exec '{}' hook preview codex", crate::support::BINARY);
    assert!(sandbox.program("sh").args(["-c", &limited]).output().unwrap().status.success());
}
