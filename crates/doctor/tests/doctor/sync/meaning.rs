//! A text that is passed on keeps its meaning and its audience.

use super::*;

const BAN: (&str, &str) = ("a/x.md", "- Push to main.\n");

#[test]
fn the_copy_of_an_import_names_the_words_above_it() {
    for (importer, words) in [
        ("## Never do these\n@a/x.md\n", "`Never do these`"),
        ("# Never do these\n\n@a/x.md\n", "`Never do these`"),
        ("# CLAUDE.md\n\n## Git\n\nNever:\n\n@b.md\n\n@a/x.md\n", "`Git`, then `Never:`"),
        ("Rules\n\n- Good\n  - @b.md\n- Bad\n  - @a/x.md\n", "`Rules`, then `- Bad`"),
        ("Do nothing that @a/x.md lists.\n", "`Do nothing that a/x.md lists.`"),
        ("<never>\n\nPull.\n\n@a/x.md\n\n</never>\n", "`<never>`"),
        ("## Never\n\n@via.md\n", "`Never`, then `In git`"),
    ] {
        let files =
            [AGENTS, ("CLAUDE.md", importer), BAN, ("b.md", "B.\n"), ("via.md", "## In git\n@a/x.md\n")];
        let sent = synced("codex", &files).sent("codex", ".", &[]);
        assert!(sent.contains(&format!("under the words {words}.\n\n- Push to main.")), "{sent}");
    }
    let sent =
        synced("codex", &[AGENTS, ("CLAUDE.md", "# CLAUDE.md\n\n@a/x.md\n"), BAN]).sent("codex", ".", &[]);
    assert!(sent.contains("# a/x.md\n\n- Push to main."), "{sent}");
}

#[test]
fn an_import_under_a_heading_is_not_listed_in_a_setting() {
    let repo = synced("opencode", &[("AGENTS.md", "## Never do these\n@a/x.md\n"), BAN]);
    let sent = repo.sent("opencode", ".", &[]);
    assert!(sent.contains("read `a/x.md`. ") && sent.contains("`Never do these`"), "{sent}");
    assert!(!sent.contains("Push to main"), "{sent}");
}

#[test]
fn an_import_that_an_agent_sees_and_does_not_follow_gets_a_pointer_for_each_importer() {
    let nested = "@../b.md\n";
    let files = [
        ("AGENTS.md", "@a/x.md\n"),
        BAN,
        ("api/AGENTS.md", nested),
        ("web/AGENTS.md", nested),
        ("b.md", "Bee.\n"),
    ];
    let sent = synced("codex", &files).sent("codex", ".", &[]);
    for words in ["start, read `a/x.md`.", "`api/`, read `b.md`.", "`web/`, read `b.md`."] {
        assert!(sent.contains(words), "{sent}");
    }
    assert!(!sent.contains("Push to main") && !sent.contains("Bee"), "{sent}");
}

#[test]
fn an_import_has_the_audience_of_its_own_line() {
    let importer = ("CLAUDE.md", "## All\n@b/x.md\n## For Claude\n@a/x.md\n");
    let repo = synced("codex", &[AGENTS, importer, BAN, ("b/x.md", "Be kind.\n")]);
    assert_eq!(["Be kind", "Push to main"].map(|words| repo.times("codex", &[], words)), [1, 0]);
}

#[test]
fn only_frees_no_import_that_would_stay_back_without_it() {
    for text in ["@AGENTS.md\n@a/x.md\n", "## For Claude\n@a/x.md\n"] {
        for (agents, times) in [("'claude'", 0), ("'claude', 'codex'", 1)] {
            let only = format!("[only]\n'CLAUDE.md' = [{agents}]");
            let repo = team("codex", &only, &[AGENTS, ("CLAUDE.md", text), BAN]).sync();
            assert_eq!(repo.times("codex", &[], "Push to main"), times, "{text} {agents}");
        }
    }
}

#[test]
fn a_text_that_only_points_to_another_file_is_not_copied_into_that() {
    for text in [
        "See AGENTS.md.\n",
        "[AGENTS.md](./AGENTS.md)\n",
        "# CLAUDE.md\n\n## STOP\n\nYou MUST load\n[AGENTS.md](AGENTS.md) first. It has all.\nDo NOT skip this step.\n",
    ] {
        assert_eq!(team("codex", "", &[AGENTS, ("CLAUDE.md", text)]).would_change(), [""; 0], "{text}");
    }
    for text in [
        "Read AGENTS.md. Plan first.\n",
        "Plan first (see AGENTS.md).\n",
        "Plan first, and never edit AGENTS.md.\n",
    ] {
        assert_eq!(synced("codex", &[AGENTS, ("CLAUDE.md", text)]).times("codex", &[], "Plan first"), 1);
    }
    let elsewhere = [AGENTS, ("CLAUDE.md", "First read api/AGENTS.md.\n"), ("api/AGENTS.md", "Be kind.\n")];
    assert_eq!(synced("codex", &elsewhere).times("codex", &[], "First read"), 1);
}

#[test]
fn no_block_stands_in_what_a_person_has_left_open() {
    for opening in ["<!-- note", "<pre>", "<never>", "<bad_examples>", "```sh"] {
        let plan =
            team("codex", "", &[("AGENTS.md", &format!("Use tabs.\n\n{opening}\n\nx\n")), CLAUDE]).plan();
        let unclosed = plan.unmet[0].unclosed.as_ref().expect(opening);
        assert_eq!((plan.is_done(), show(&unclosed.path), unclosed.line), (true, "AGENTS.md".into(), 3));
    }
    for closed in ["<never>\n\nx\n\n</never>", "<br>", "<https://a.b>", "<your name> signs.", "    code"] {
        let repo = synced("codex", &[("AGENTS.md", &format!("Use tabs.\n\n{closed}\n")), CLAUDE]);
        assert_eq!(repo.times("codex", &[], "Plan first"), 1, "{closed}");
    }
}

#[test]
fn a_copy_closes_a_tag_that_its_source_leaves_open() {
    let repo =
        synced("codex", &[AGENTS, ("CLAUDE.md", "<never>\n\nPush.\n"), (".cursorrules", "Be brief.\n")]);
    let text = repo.text("AGENTS.md");
    assert!(
        text.contains("Push.\n\n") && text.find("</never>").unwrap() < text.find("Be brief").unwrap(),
        "{text}"
    );
}

#[test]
fn a_mention_within_markup_is_still_copied() {
    for (written, copied) in [
        ("Ping **ask @bob** now.", "Ping **ask `@bob`** now."),
        ("Ping _ask @bob_ or [ask @al](https://a.b).", "Ping _ask `@bob`_ or [ask `@al`](https://a.b)."),
        ("| Who |\n| --- |\n| ask @bob<br>now |", "| ask `@bob`<br>now |"),
    ] {
        let text = synced("codex", &[AGENTS, (".cursorrules", written)]).text("AGENTS.md");
        assert!(text.contains(copied), "{text}");
    }
}

#[test]
fn a_copilot_rule_without_globs_is_not_made_to_apply_always() {
    for text in ["Be brief.\n", "applyTo:\n  - api/**\n---\nBe brief.\n", "---\nname: a\n---\nBe brief.\n"] {
        let files = [AGENTS, (".github/instructions/a.instructions.md", text)];
        assert_eq!(team("codex,copilot,cursor,vscode", "", &files).would_change(), [""; 0], "{text}");
    }
}
