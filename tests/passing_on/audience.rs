//! A text reaches only the agents that it is for.

use super::*;

#[test]
fn what_is_no_standing_instruction_goes_to_no_other_agent() {
    for (name, head) in [
        (".clinerules/workflows/release.md", ""),
        (".clinerules/off.md", "---\ndisabled: true\n---\n"),
        (".cline/rules/off.md", "---\nenabled: false\n---\n"),
        (".kilocode/rules-ask/a.md", ""),
        (".kilocoderules-debug", ""),
        (".pi/SYSTEM.md", ""),
        (
            ".github/instructions/review.instructions.md",
            "---\napplyTo: '**'\nexcludeAgent: coding-agent\n---\n",
        ),
        (".github/instructions/ask.instructions.md", "---\ndescription: Cutting a release\n---\n"),
        (".github/copilot-instructions.md", "# Copilot Review Instructions\n\n"),
        ("prompt.md", ""),
    ] {
        let config = (".codex/config.toml", "model_instructions_file = '../prompt.md'\n");
        let files = [("AGENTS.md", "Use tabs.\n"), (name, &format!("{head}Tag main.\n")), config];
        let sandbox = repo("claude,gemini", &files);
        sandbox.write(
            "home/.codex/config.toml",
            format!("[projects.{:?}]\ntrust_level = 'trusted'", sandbox.path("repo")),
        );
        let diff = sandbox.run(&["sync", "--diff"]).ok();
        assert!(!preview(&sandbox, "gemini").contains("Tag main") && !diff.contains("Tag main"), "{name}");
        assert!(!diff.contains(&format!("@./{name}")) && !diff.contains(&format!("@{name}")), "{diff}");
    }
}

#[test]
fn a_rule_with_only_a_description_is_listed() {
    let rule =
        (".github/instructions/ask.instructions.md", "---\ndescription: Cutting a release\n---\nTag main.\n");
    assert!(preview(&repo("codex", &[rule]), "codex").ends_with("ask.instructions.md: Cutting a release\n"));
}

#[test]
fn a_file_that_git_ignores_is_personal_unless_it_is_committed_or_addresses_every_agent() {
    for (ignored, name, head) in [
        ("CLAUDE.md", "CLAUDE.md", ""),
        (".claude/", ".claude/rules/a.md", ""),
        ("mine.mdc", ".cursor/rules/mine.mdc", "---\nalwaysApply: true\n---\n"),
        ("mine.mdc", ".cursor/rules/mine.mdc", "---\ndescription: PRIVATE\n---\n"),
        (".claude/", ".claude/skills/a/SKILL.md", "---\nname: a\ndescription: PRIVATE\n---\n"),
    ] {
        let sandbox = repo("gemini", &[(".gitignore", ignored), (name, &format!("{head}PRIVATE\n"))]);
        assert_eq!(preview(&sandbox, "gemini"), "", "{name}");
        sandbox.git(&["add", "-f", name]);
        assert!(preview(&sandbox, "gemini").contains("PRIVATE"), "{name}");
    }
    assert!(
        preview(&repo("gemini", &[(".gitignore", "AGENTS.md"), ("AGENTS.md", "Ours.")]), "gemini")
            .contains("Ours.")
    );
}

#[test]
fn each_command_says_what_stays_with_one_agent_and_how_to_pass_it_on() {
    let files = [("AGENTS.md", "Use tabs.\n"), ("CLAUDE.md", "@AGENTS.md\n\nUse plan mode.\n")];
    let (sandbox, line) = (synced("claude,codex", &files), r#""CLAUDE.md" = ["claude", "codex"]"#);
    for command in [&["hook", "preview", "codex"][..], &["sync"], &["explain"]] {
        let ran = sandbox.run(command);
        let said = unwrapped(&(ran.stdout + &ran.stderr));
        assert!(said.contains(line) && !said.contains("plan mode"), "{said}");
    }
    assert_eq!(lines(&sandbox, 1), [1, 1, 1]);
    sandbox.write("repo/.instructd.toml", format!("[only]\n{line}\n"));
    assert!(preview(&sandbox, "codex").contains("Use plan mode."));
}

#[test]
fn a_file_with_a_section_for_one_agent_is_copied_without_it_and_never_imported() {
    let text = "Use tabs.\n\n## For Claude\n\nUse plan mode.\n";
    let sandbox = synced("claude,gemini,opencode", &[("AGENTS.md", "Be brief.\n"), ("CLAUDE.md", text)]);
    for agent in ["gemini", "opencode"] {
        let prompt = sandbox.run(&["resolve", "-d", agent, "--json"]).ok();
        assert!(prompt.contains("Use tabs") && !prompt.contains("plan mode"), "{prompt}");
    }
}

#[test]
fn a_fix_says_if_its_import_would_keep_text_from_another_agent() {
    let sandbox = repo("claude,codex", &[("AGENTS.md", "Use tabs.\n"), ("CLAUDE.md", "Plan first.\n")]);
    let said = unwrapped(&sandbox.run(&["doctor"]).stdout);
    assert!(said.contains("keep the text of CLAUDE.md from Codex"), "{said}");
}
