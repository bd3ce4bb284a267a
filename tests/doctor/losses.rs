//! Each kind of loss, beside its healthy twin.

use super::*;

fn filler(bytes: usize) -> String {
    (0..bytes / 20).map(|line| format!("Rule number {line:06}.\n")).collect()
}

#[test]
fn a_shadowed_file_is_a_warning_only_for_an_agent_in_use() {
    let files = [EACH_ITS_OWN, AGENTS, (".cursorrules", "Use spaces.\n")];
    notes(&files, "shadowed AGENTS.md (.cursorrules) zed");
    let wanted = "warning shadowed AGENTS.md (.cursorrules) zed";
    for sign in [ZED, (".zed/settings.json", "{}")] {
        finds(&[&files[..], &[sign]].concat(), &[wanted]);
    }
    let sandbox = tree(&files);
    let named: Vec<_> = findings(&sandbox, &["-d", "zed"]).iter().map(|it| summary(&sandbox, it)).collect();
    assert_eq!(named, [wanted]);
    is_healthy(&[AGENTS, (".cursorrules", "Use tabs.\n"), ZED]);
}

#[test]
fn one_file_that_shadows_many_is_one_finding() {
    finds(
        &[AGENTS, NESTED, ("lib/AGENTS.md", "No I/O.\n"), ("CLAUDE.md", "Plan first.\n")],
        &[
            "warning shadowed AGENTS.md (CLAUDE.md lib/AGENTS.md pkg/AGENTS.md) claude",
            "warning not_read CLAUDE.md () codex",
        ],
    );
    finds(
        &[AGENTS, ("a/CLAUDE.md", "A.\n"), ("b/CLAUDE.md", "B.\n")],
        &[
            "warning shadowed AGENTS.md (a/CLAUDE.md b/CLAUDE.md) claude",
            "warning not_read a/CLAUDE.md (b/CLAUDE.md) codex",
        ],
    );
    finds(
        &[AGENTS, STUB, NESTED, ("pkg/CLAUDE.md", "See AGENTS.md.\n")],
        &["warning outdated_workaround pkg/CLAUDE.md (pkg/AGENTS.md CLAUDE.md) claude"],
    );
    finds(&[AGENTS, NESTED, STUB], &["warning shadowed pkg/AGENTS.md (CLAUDE.md) claude"]);
    finds(&[AGENTS, ("AGENTS.override.md", "")], &["warning shadowed AGENTS.md (AGENTS.override.md) codex"]);
}

#[test]
fn an_ignored_instruction_file_counts() {
    let ignore = (".gitignore", "CLAUDE.local.md\n.claude/\n");
    finds(
        &[ignore, AGENTS, ("CLAUDE.local.md", "Mine.\n")],
        &["warning shadowed AGENTS.md (CLAUDE.local.md) claude"],
    );
    finds(
        &[ignore, ("pkg/.claude/rules/a.txt", "Mine.\n")],
        &["warning wrong_extension pkg/.claude/rules/a.txt () claude"],
    );
}

#[test]
fn a_budget_alone_or_shared() {
    let (large, small) =
        (filler(30_000), format!("{}# Deploying\nCarefully.\n", "Other text.\n".repeat(400)));
    let files = [("AGENTS.md", &*large), ("a/AGENTS.md", &*small), ("b/AGENTS.md", &*small), CODEX];
    finds(&files, &["warning over_budget a/AGENTS.md (AGENTS.md b/AGENTS.md) codex"]);
    let message = findings(&tree(&files), &["-d", "codex"])[0]["message"].to_string();
    assert!(message.contains("2768 left") && message.contains("Deploying"), "{message}");
    finds(&files[..2], &["warning over_budget a/AGENTS.md (AGENTS.md) codex"]);
    is_healthy(&[files[0], NESTED, CODEX]);

    finds(
        &[("AGENTS.md", &filler(40_000)), NESTED, CODEX],
        &["warning over_budget AGENTS.md (pkg/AGENTS.md) zett codex"],
    );
    let raised = ("~/.codex/config.toml", "project_doc_max_bytes = 99999\n");
    notes(&[("AGENTS.md", &filler(40_000)), raised], "fragile AGENTS.md (~/.codex/config.toml) codex");
    finds(
        &[("pkg/AGENTS.md", &filler(120_000)), CLAUDE],
        &["warning over_budget pkg/AGENTS.md () zett claude codex"],
    );
}

#[test]
fn a_name_or_a_place_that_is_not_read() {
    notes(&[AGENTS], "not_read AGENTS.md () gemini");
    finds(&[AGENTS, NESTED, GEMINI], &["warning not_read AGENTS.md (pkg/AGENTS.md) gemini"]);
    is_healthy(&[AGENTS, NESTED, ("~/.gemini/settings.json", r#"{"context": {"fileName": "AGENTS.md"}}"#)]);
    finds(&[("CLAUDE.md", "Use tabs.\n"), CODEX], &["warning not_read CLAUDE.md () codex"]);
    finds(&[("pkg/.cursorrules", "Use tabs.\n")], &["warning out_of_reach pkg/.cursorrules () cursor"]);

    let hidden = (".claude/CLAUDE.md", "Use tabs.\n");
    finds(&[hidden, COPILOT], &["warning out_of_reach .claude/CLAUDE.md () copilot"]);
    is_healthy(&[hidden]);
    finds(&[("pkg/.rules", "Use tabs.\n")], &["warning never_loaded pkg/.rules () zed"]);
    is_healthy(&[(".rules", "Use tabs.\n")]);
    finds(
        &[(".gemini/GEMINI.md", "Use tabs.\n")],
        &["warning never_loaded .gemini/GEMINI.md (GEMINI.md) zed gemini copilot"],
    );
}

#[test]
fn a_wrong_letter_case_or_ending() {
    finds(
        &[("agents.md", "A.\n")],
        &["warning wrong_case agents.md (AGENTS.md) zed zett claude codex opencode cursor"],
    );
    finds(
        &[("pkg/Claude.md", "A.\n")],
        &["warning wrong_case pkg/Claude.md (pkg/CLAUDE.md) zed claude opencode cursor"],
    );
    is_healthy(&[("agents.md", "A.\n"), ("AGENTS.md", "-> agents.md")]);
    finds(
        &[("CLAUDE.md.txt", "A.\n")],
        &["warning wrong_extension CLAUDE.md.txt (CLAUDE.md) zed claude opencode copilot cursor"],
    );
    finds(
        &[(".github/instructions/a.md", "A.\n")],
        &["warning wrong_extension .github/instructions/a.md () copilot"],
    );
    finds(
        &[(".claude/rules/a.mdc", "A.\n")],
        &["warning wrong_extension .claude/rules/a.mdc () claude copilot"],
    );
    finds(&[(".cursor/rules/a.md", "A.\n")], &["warning wrong_extension .cursor/rules/a.md () cursor"]);
    is_healthy(&[(".claude/rules/a.md", "@b.txt\n"), (".claude/rules/b.txt", "A.\n")]);
}

#[test]
fn an_encoding_that_arrives_garbled() {
    for (bytes, agents) in [
        (utf16("Use tabs.\n"), "zett claude codex opencode copilot"),
        (b"Caf\xe9.\n".to_vec(), "zed zett claude codex opencode copilot cursor"),
        (utf16("Use tabs.\n")[2..].to_vec(), "zed zett claude codex opencode copilot cursor"),
    ] {
        let sandbox = tree(&[]);
        sandbox.write("repo/AGENTS.md", bytes);
        assert_eq!(grave(&sandbox), [format!("warning garbled AGENTS.md () {agents}")]);
    }
    let sandbox = tree(&[]);
    sandbox.write("repo/.rules", utf16("Use tabs.\n"));
    assert_eq!(grave(&sandbox), [""; 0]);
}

#[test]
fn a_broken_import_or_link() {
    let importer = ("AGENTS.md", "Use tabs.\n\n@docs/style.md\n");
    let files = [importer, ("CLAUDE.md", "-> AGENTS.md"), NESTED, ("pkg/CLAUDE.md", "-> AGENTS.md")];
    finds(&files, &["warning broken_import AGENTS.md (docs/style.md CLAUDE.md) claude copilot"]);
    assert_eq!(findings(&tree(&files), &[])[0]["range"]["start"]["line"], 2);
    finds(&[importer, ("docs/style.md", "Be brief.\n")], &["warning not_read docs/style.md () codex"]);
    finds(
        &[AGENTS, ("CLAUDE.md", "@AGENT.md\n")],
        &["warning broken_import CLAUDE.md (AGENT.md AGENTS.md) claude copilot"],
    );

    finds(
        &[("CLAUDE.md", "-> gone.md")],
        &["error broken_link CLAUDE.md (gone.md) zed claude opencode copilot cursor"],
    );
    finds(&[AGENTS, ("CLAUDE.md", "AGENTS.md")], &["error broken_link CLAUDE.md (AGENTS.md) claude"]);
    finds(
        &[("AGENTS.md/a", "")],
        &["error unreadable AGENTS.md () zed zett claude codex opencode copilot cursor"],
    );
}

#[test]
fn a_glob_that_matches_nothing() {
    let rules = [
        (".claude/rules/a.md", "---\npaths: [\"src/**/*.py\"]\n---\nA.\n", "claude copilot"),
        (".cursor/rules/a.mdc", "---\nglobs: *.py\n---\nA.\n", "cursor"),
        (".github/instructions/a.instructions.md", "---\napplyTo: \"src/*.{py,pyi}\"\n---\nA.\n", "copilot"),
    ];
    for (path, text, agents) in rules {
        finds(&[(path, text), ("src/a.rs", "")], &[&format!("warning bad_glob {path} () {agents}")]);
        is_healthy(&[(path, text), ("src/a.py", "")]);
    }
    let nested = ("pkg/.claude/rules/a.md", rules[0].1);
    finds(&[nested, ("src/a.py", "")], &["warning bad_glob pkg/.claude/rules/a.md () claude copilot"]);
    is_healthy(&[nested, ("pkg/src/a.py", "")]);
    is_healthy(&[(rules[0].0, rules[0].1), (".gitignore", "src/\n"), ("src/a.py", "")]);
    notes(
        &[(rules[1].0, "---\nglobs: *.py,*.rs\n---\nA.\n"), ("a.rs", "")],
        "bad_glob .cursor/rules/a.mdc () cursor",
    );
    let slashed = (rules[2].0, "---\napplyTo: src/\n---\nA.\n");
    finds(&[slashed, ("src/a.py", "")], &[&format!("warning bad_glob {} () copilot", slashed.0)]);

    let entry = ("opencode.json", r#"{"instructions": ["docs/*.md"]}"#);
    finds(&[entry], &["warning bad_glob opencode.json () opencode"]);
    is_healthy(&[entry, ("docs/a.md", "A.\n")]);
}

#[test]
fn frontmatter_that_cannot_be_read() {
    let rule = ".github/instructions/a.instructions.md";
    finds(
        &[(rule, "---\napplyTo: \"*.py\"\nA.\n")],
        &[&format!("warning bad_frontmatter {rule} () copilot")],
    );
    is_healthy(&[(rule, "---\napplyTo: \"*.py\"\n---\nA.\n"), ("a.py", "")]);
}

#[test]
fn copies_that_have_drifted() {
    let shared = "Use tabs.\nRun make.\nBe brief.\n";
    let [agents, claude] = ["Use npm.", "Use pnpm."].map(|own| format!("{shared}{own}\n"));
    finds(
        &[("AGENTS.md", &agents), ("CLAUDE.md", &claude), ZED, OPENCODE],
        &["warning drifted CLAUDE.md (AGENTS.md) zed zett claude codex opencode copilot cursor"],
    );
    is_healthy(&[
        ("AGENTS.md", &format!("# AGENTS.md\n{shared}")),
        ("CLAUDE.md", &format!("# CLAUDE.md\n{shared}")),
        ZED,
    ]);
    is_healthy(&[("AGENTS.md", &agents), ("pkg/AGENTS.md", &claude)]);
}

#[test]
fn text_that_loads_twice() {
    let listed = (".gemini/settings.json", r#"{"context": {"fileName": ["AGENTS.md", "GEMINI.md"]}}"#);
    finds(
        &[AGENTS, listed, ("GEMINI.md", "@AGENTS.md\n")],
        &["warning loads_twice GEMINI.md (AGENTS.md) gemini"],
    );
    is_healthy(&[AGENTS, listed]);
}

#[test]
fn a_setting_that_is_ignored_or_invalid() {
    let both = r#"{"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": "claude-md-and-agents-md"}}}}"#;
    let own = ("CLAUDE.md", "Plan first.\n");
    finds(
        &[EACH_ITS_OWN, AGENTS, own, (".claude/settings.json", both)],
        &["warning ignored_setting .claude/settings.json (CLAUDE.md AGENTS.md) claude"],
    );
    is_healthy(&[EACH_ITS_OWN, AGENTS, own, ("~/.claude/settings.json", both)]);
    finds(
        &[AGENTS, (".gemini/settings.json", r#"{"contextFileName": "AGENTS.md"}"#)],
        &["warning ignored_setting .gemini/settings.json (AGENTS.md) gemini"],
    );
    finds(
        &[AGENTS, NESTED, (".gemini/settings.json", r#"{"context": {"fileName": "AGENTS.md"}}"#)],
        &["warning ignored_setting .gemini/settings.json (AGENTS.md pkg/AGENTS.md) gemini"],
    );
    finds(
        &[("~/.codex/config.toml", "[tui]\nproject_doc_max_bytes = 1\n")],
        &["warning ignored_setting ~/.codex/config.toml () codex"],
    );
    finds(&[(".claude/settings.json", "{,}")], &["error invalid_settings .claude/settings.json () claude"]);
}

#[test]
fn an_outdated_workaround() {
    finds(
        &[AGENTS, ("CLAUDE.md", "Read AGENTS.md first.\n")],
        &["warning outdated_workaround CLAUDE.md (AGENTS.md) claude"],
    );
    is_healthy(&[AGENTS, ("CLAUDE.md", "AGENTS.md has the rules:\n@AGENTS.md\n")]);
    let hook = |command: &str| {
        format!(r#"{{"hooks": {{"SessionStart": [{{"hooks": [{{"command": "{command}"}}]}}]}}}}"#)
    };
    finds(
        &[AGENTS, (".claude/settings.json", &hook("cat AGENTS.md"))],
        &["warning outdated_workaround .claude/settings.json (AGENTS.md) claude"],
    );
    is_healthy(&[AGENTS, (".claude/settings.json", &hook("instructd hook claude"))]);
}

#[test]
fn a_bad_skill() {
    let path = ".agents/skills/deploy/SKILL.md";
    let bad = (path, "---\nname: Deploy\ndescription: Ships it.\n---\n");
    finds(&[bad, ZED], &[&format!("warning bad_skill {path} () zed")]);
    notes(&[bad, CODEX], &format!("bad_skill {path} () zed"));
    is_healthy(&[(path, "---\nname: deploy\ndescription: Ships it.\n---\n")]);
    for name in ["other", "a--b"] {
        is_healthy(&[(path, &format!("---\nname: {name}\ndescription: Ships it.\n---\n")), ZED]);
    }
    is_healthy(&[(path, &format!("---\nname: deploy\ndescription: {}\n---\n", "a".repeat(1025))), ZED]);
}

#[test]
fn hidden_characters() {
    let files = [("CLAUDE.md", "@a.md\n"), ("a.md", "Fine.\n😀 a\u{202e}b\u{200b}\n")];
    finds(&files, &["error hidden_characters a.md () claude copilot"]);
    let finding = &findings(&tree(&files), &[])[0];
    assert_eq!(finding["range"]["start"], serde_json::json!({"line": 1, "character": 4}));
    assert!(finding["message"].as_str().unwrap().contains("U+200B, U+202E"));
    is_healthy(&[files[0], ("a.md", "Fine.\n😀 ab\n")]);
}

#[test]
fn hidden_characters_in_a_skill_or_after_a_lone_cr() {
    let skill = |body: &str| format!("---\nname: a\ndescription: Does it.\n---\n{body}\n");
    let path = ".agents/skills/a/SKILL.md";
    is_healthy(&[(path, &skill("Go."))]);
    let wanted = format!("error hidden_characters {path} () zed codex gemini opencode copilot cursor");
    finds(&[(path, &skill("Go.\u{e0041}"))], &[&wanted]);
    let found = findings(&tree(&[("AGENTS.md", "a\rb\r\nc\u{202e}d\n")]), &["-d", "codex"]);
    assert_eq!(found[0]["range"]["start"], serde_json::json!({"line": 2, "character": 1}));
}
