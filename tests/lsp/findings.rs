use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::{corners, insertion};
use crate::support::{Editor, Sandbox};

fn has(diagnostics: &[Value], code: &str) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic["code"] == code)
}

/// More folders than a keystroke is tried on.
fn monorepo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Root.\n").write("repo/.codex/config.toml", "");
    for number in 0..20 {
        sandbox.write(format!("repo/p{number}/AGENTS.md"), format!("Package {number}.\n"));
    }
    sandbox
}

#[test]
fn a_finding_comes_and_goes_with_unsaved_text() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.md", "Be brief.\n").write("repo/docs/style.md", "Tabs.");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("repo/CLAUDE.md");
    editor.edit("repo/CLAUDE.md", insertion(1, 0, "See @docs/sty.md now\n"));
    let finding = editor.find("repo/CLAUDE.md", "broken_import").unwrap();
    assert_eq!((corners(&finding["range"]), &finding["severity"]), ([1, 4, 1, 16], &json!(2)));
    assert!(finding["message"].as_str().unwrap().contains("\nFix: correct the path"));
    assert!(!has(&editor.edit("repo/CLAUDE.md", insertion(1, 13, "le")), "broken_import"));

    assert!(has(&editor.edit("repo/CLAUDE.md", json!({"text": "@gone.md"})), "broken_import"));
    editor.close("repo/CLAUDE.md");
    editor.await_no_finding("repo/CLAUDE.md", "broken_import");
    assert_eq!(sandbox.read("repo/CLAUDE.md"), "Be brief.\n");
}

#[test]
fn an_edit_changes_the_findings_of_another_file() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.md", "Be brief.\n").write("repo/AGENTS.md", "Run the tests.\n");
    let mut editor = Editor::start(&sandbox);
    editor.await_finding("repo/AGENTS.md", "shadowed");
    editor.open_saved("repo/CLAUDE.md");
    editor.edit("repo/CLAUDE.md", insertion(0, 0, "@AGENTS.md\n"));
    editor.await_no_finding("repo/AGENTS.md", "shadowed");
}

#[test]
fn a_file_that_was_never_saved_counts_while_it_is_open() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Run the tests.\n");
    let mut editor = Editor::start(&sandbox);
    editor.open("repo/.claude/CLAUDE.md", "Be brief.");
    editor.await_finding("repo/AGENTS.md", "shadowed");
    editor.close("repo/.claude/CLAUDE.md");
    editor.await_no_finding("repo/AGENTS.md", "shadowed");
}

#[test]
fn settings_are_judged_as_they_are_typed() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.gemini/settings.json", "{}").write("repo/AGENTS.md", "Run the tests.\n");
    let mut editor = Editor::start(&sandbox);
    editor.await_finding("repo/AGENTS.md", "not_read");
    editor.open_saved("repo/.gemini/settings.json");
    assert!(has(&editor.edit("repo/.gemini/settings.json", json!({"text": "{"})), "invalid_settings"));
    editor.edit("repo/.gemini/settings.json", json!({"text": r#"{"context": {"fileName": "AGENTS.md"}}"#}));
    editor.until("Gemini CLI reads it", |it| {
        !json!(it.diagnostics("repo/AGENTS.md")).to_string().contains("Gemini")
    });
}

#[test]
fn changes_on_disk_are_noticed_without_a_word_from_the_editor() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.md", "@docs/style.md\n");
    let mut editor = Editor::start(&sandbox);
    editor.await_finding("repo/CLAUDE.md", "broken_import");
    sandbox.write("repo/docs/style.md", "Tabs.");
    editor.await_no_finding("repo/CLAUDE.md", "broken_import");
    sandbox.write("repo/docs/style.md", "Ta\u{200b}bs.");
    editor.await_finding("repo/docs/style.md", "hidden_characters");
    sandbox.write("repo/new/deep/CLAUDE.md", "@gone.md");
    editor.await_finding("repo/new/deep/CLAUDE.md", "broken_import");
    fs::remove_dir_all(sandbox.path("repo/new")).unwrap();
    editor.await_no_finding("repo/new/deep/CLAUDE.md", "broken_import");
    sandbox.write("home/.claude/CLAUDE.md", "@gone.md");
    editor.await_finding("home/.claude/CLAUDE.md", "broken_import");
}

#[test]
fn ranges_count_as_the_editor_asks_with_crlf_and_a_byte_order_mark() {
    // The encoding, what stands before the text on disk and in the editor, and the hidden character's columns.
    for (encoding, saved_mark, shown_mark, start, end) in [
        ("utf-16", "", "", 4, 5),
        ("utf-8", "", "", 7, 10),
        ("utf-16", "\u{feff}", "", 4, 5),
        ("utf-16", "\u{feff}", "\u{feff}", 5, 6),
        ("utf-8", "\u{feff}", "\u{feff}", 10, 13),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("repo/AGENTS.md", format!("{saved_mark}é😀 x\r\né😀 x\r\n"));
        sandbox.write("repo/api/AGENTS.md", format!("{saved_mark}é😀 \u{202e}x\r\n"));
        let mut editor =
            Editor::with(&sandbox, &["repo"], json!({"general": {"positionEncodings": [encoding]}}));
        assert_eq!(editor.greeting["capabilities"]["positionEncoding"], encoding);
        let mut hidden_after = |change: Value| {
            editor.open("repo/AGENTS.md", &format!("{shown_mark}é😀 x\r\né😀 x\r\n"));
            editor.edit("repo/AGENTS.md", change);
            corners(&editor.find("repo/AGENTS.md", "hidden_characters").unwrap()["range"])
        };
        assert_eq!(hidden_after(insertion(0, start as usize, "\u{202e}")), [0, start, 0, end], "{encoding}");
        let (start, end) = if encoding == "utf-8" { (7, 10) } else { (4, 5) };
        assert_eq!(hidden_after(insertion(1, start as usize, "\u{202e}")), [1, start, 1, end], "{encoding}");
        let closed = editor.await_finding("repo/api/AGENTS.md", "hidden_characters");
        assert_eq!(corners(&closed["range"]), [0, start, 0, end], "{encoding}");
    }
}

#[test]
fn a_byte_order_mark_that_the_editor_hides_still_counts() {
    let (sandbox, path) = (Sandbox::new(), "repo/.agents/skills/ship/SKILL.md");
    let skill = "---\nname: ship\ndescription: Ships it.\n---\n";
    sandbox.write(path, format!("\u{feff}{skill}"));
    let mut editor = Editor::start(&sandbox);
    editor.open(path, skill);
    assert!(has(&editor.edit(path, insertion(4, 0, "Run it.")), "bad_skill"));
    sandbox.write(path, skill);
    editor.await_no_finding(path, "bad_skill");
}

#[test]
fn the_part_past_a_cut_is_marked_from_its_first_character() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Short.");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("repo/AGENTS.md");
    // 327 lines of 100 bytes, and 34 characters of two bytes, fill the 32 KiB.
    let text = format!("{}\r\n", "é".repeat(49)).repeat(330);
    let diagnostics = editor.edit("repo/AGENTS.md", json!({"text": text}));
    let mark = diagnostics.iter().find(|it| it["code"] == "cut" && it["tags"] == json!([1])).unwrap();
    assert_eq!(corners(&mark["range"]), [327, 34, 330, 0]);
    assert!(mark["message"].as_str().unwrap().starts_with("Codex cuts the file here"));
}

#[test]
fn in_a_large_worktree_a_keystroke_keeps_the_findings_of_other_folders() {
    let sandbox = monorepo();
    sandbox.write("repo/p3/AGENTS.md", "Hid\u{200b}den.").write("repo/p9/CLAUDE.md", "@../docs/style.md");
    sandbox.write("repo/docs/style.md", "Tabs.");
    let mut editor = Editor::start(&sandbox);
    for path in ["repo/p7/AGENTS.md", "repo/docs/style.md"] {
        editor.open_saved(path);
        editor.at("hover", path, (0, 0));
        assert!(has(&editor.edit(path, insertion(0, 2, "\u{200b}")), "hidden_characters"), "{path}");
        assert!(editor.find("repo/p3/AGENTS.md", "hidden_characters").is_some());
        assert!(!has(&editor.edit(path, json!({"text": "Clean."})), "hidden_characters"), "{path}");
    }
}

#[test]
fn once_typing_pauses_the_findings_are_those_of_the_doctor() {
    let sandbox = monorepo();
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("repo/AGENTS.md");
    editor.at("hover", "repo/AGENTS.md", (0, 0));
    // It fits by itself, and leaves no room for the folders below.
    let text = "1234567\n".repeat(4_095);
    editor.edit("repo/AGENTS.md", json!({"text": text}));

    let saved = monorepo();
    saved.write("repo/AGENTS.md", text);
    let diagnosis: Value = serde_json::from_str(&saved.run(&["doctor", "--json"]).stdout).unwrap();
    let place = |finding: &Value| {
        let path = finding["path"].as_str().unwrap().strip_prefix(saved.root.to_str().unwrap()).unwrap();
        (editor.uri(&path[1..]), finding["code"].to_string())
    };
    let wanted: BTreeSet<_> = diagnosis["findings"].as_array().unwrap().iter().map(place).collect();
    assert!(wanted.iter().any(|(_, code)| code.contains("over_budget")), "{wanted:?}");
    editor.until("it agrees with the doctor", |editor| {
        let shown = editor.published.iter().flat_map(|(uri, params)| {
            params["diagnostics"].as_array().unwrap().iter().map(|it| (uri.clone(), it["code"].to_string()))
        });
        BTreeSet::from_iter(shown) == wanted
    });
}

#[test]
fn a_finding_that_moves_keeps_its_advice_and_a_skill_keeps_its_finding() {
    let (sandbox, skill) = (Sandbox::new(), "repo/.claude/skills/ship/SKILL.md");
    sandbox.write("repo/CLAUDE.md", "@gone.md\n").write(skill, "---\nname: [\n---\n");
    sandbox.place("home/.config/opencode/x");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("repo/CLAUDE.md");
    let before = editor.await_finding("repo/CLAUDE.md", "broken_import");
    editor.await_finding(skill, "bad_skill");
    editor.edit("repo/CLAUDE.md", insertion(0, 0, "First.\n"));
    let after = editor.find("repo/CLAUDE.md", "broken_import").unwrap();
    assert_eq!((corners(&after["range"]), &after["message"]), ([1, 0, 1, 8], &before["message"]));
    assert!(editor.find(skill, "bad_skill").is_some());
}

#[test]
fn a_subagents_missing_skill_shows_in_the_editor_and_in_sarif() {
    let (sandbox, path) = (Sandbox::new(), "repo/.claude/agents/tester.md");
    sandbox.write(path, "---\nname: tester\ndescription: Tests.\nskills: [run-tests]\n---\nTest.\n");
    let mut editor = Editor::start(&sandbox);
    assert_eq!(editor.await_finding(path, "missing_skill")["range"]["start"]["line"], 3);
    let log: serde_json::Value = serde_json::from_str(&sandbox.run(&["doctor", "--sarif"]).stdout).unwrap();
    assert_eq!(log["runs"][0]["results"][0]["ruleId"], "missing_skill");
    assert!(sandbox.run(&["explain"]).ok().contains("preload run-tests."));

    sandbox.write("repo/.claude/skills/run-tests/SKILL.md", "---\ndescription: Runs them.\n---\nRun.\n");
    editor.await_no_finding(path, "missing_skill");
}
