//! What the hook must not send as it stands, and what it says instead.

use super::Run;

#[test]
fn an_import_comes_with_the_words_above_it() {
    let sent =
        Run::of("codex", &[("CLAUDE.md", "## Never do these\n@a/x.md\n"), ("a/x.md", "- X\n")]).prompt();
    assert!(sent.contains("`CLAUDE.md`, under the words `Never do these`.\n\n- X\n"), "{sent}");
}

#[test]
fn a_text_that_only_points_to_the_agents_own_file_is_not_sent() {
    let signpost = "STOP, and load [AGENTS.md](AGENTS.md).\n";
    assert_eq!(Run::of("codex", &[("AGENTS.md", "Use tabs.\n"), ("CLAUDE.md", signpost)]).prompt(), "");
}

#[test]
fn a_broken_team_file_holds_the_projects_texts_back_until_it_is_mended() {
    let only = "[only]\n'GEMINI.md' = ['gemini']\n";
    for broken in
        [format!("{only}x = = "), "[only]\n'/GEMINI.md' = ['gemini']".into(), "exclude = ['{a']".into()]
    {
        let files =
            [(".instructd.toml", &*broken), ("GEMINI.md", "Theirs.\n"), (".cursorrules", "Be brief.\n")];
        let run = Run::of("claude", &files);
        let sent = run.prompt();
        assert!(
            sent.contains(".instructd.toml has a mistake") && !sent.contains("Theirs"),
            "{broken}: {sent}"
        );
        assert_eq!(run.prompt(), "");
        run.write(".instructd.toml", only);
        let sent = run.prompt();
        assert!(sent.contains("Be brief") && !sent.contains("Theirs"), "{sent}");
        run.write(".instructd.toml", &broken);
        assert!(!run.prompt().contains("no longer"));
    }
}

#[test]
fn a_file_that_only_passes_the_budget_is_not_called_too_large() {
    let run = Run::of(
        "codex",
        &[(".instructd.toml", "max_tokens = 500"), ("CLAUDE.md", &"Plan first. ".repeat(300))],
    );
    let sent = run.prompt();
    assert!(
        sent.contains("no room") && sent.contains("- CLAUDE.md") && !sent.contains("too large"),
        "{sent}"
    );
}
