use std::fs;

use serde_json::{Value, json};

use super::{corners, insertion, strings};
use crate::support::{Editor, Sandbox};

fn action(editor: &mut Editor, path: &str, kind: &str) -> Value {
    let actions = editor.at("codeAction", path, (0, 0));
    let found = actions.as_array().unwrap().iter().find(|action| action["kind"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} in {actions:#}")).clone()
}

fn run(editor: &mut Editor, action: &Value) -> Value {
    editor.try_call("workspace/executeCommand", action["command"].clone())
}

#[test]
fn a_quick_fix_edits_the_unsaved_text_of_the_file_that_is_at_fault() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.md", "\u{feff}Old.\r\n").write("repo/AGENTS.md", "Run the tests.\n");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("repo/AGENTS.md");
    editor.open("repo/CLAUDE.md", "Old.\r\n");
    editor.edit("repo/CLAUDE.md", insertion(1, 0, "New 😀"));

    let fix = action(&mut editor, "repo/AGENTS.md", "quickfix");
    assert_eq!(fix["diagnostics"][0], editor.await_finding("repo/AGENTS.md", "shadowed"));
    let change = &fix["edit"]["documentChanges"][0];
    let (uri, edit) = (editor.uri("repo/CLAUDE.md"), &change["edits"][0]);
    assert_eq!(change["textDocument"], json!({"uri": uri, "version": editor.published[&uri]["version"]}));
    assert_eq!((corners(&edit["range"]), &edit["newText"]), ([1, 6, 1, 6], &json!("\r\n\r\n@AGENTS.md\r\n")));
    editor.edit("repo/CLAUDE.md", json!({"range": edit["range"], "text": edit["newText"]}));
    editor.await_no_finding("repo/AGENTS.md", "shadowed");
}

#[test]
fn rot_is_marked_and_a_quick_fix_corrects_the_path() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "docs/tools.md\n\nRun `make lint`.\n");
    sandbox.write("repo/docs/dev/tools.md", "").write("repo/Makefile", "test:\n");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("repo/AGENTS.md");
    editor.await_finding("repo/AGENTS.md", "dead_command");
    let fix = action(&mut editor, "repo/AGENTS.md", "quickfix");
    assert_eq!(fix["edit"]["documentChanges"][0]["edits"][0]["newText"], "dev/");
    sandbox.write("repo/Makefile", "test lint:\n");
    editor.await_no_finding("repo/AGENTS.md", "dead_command");
}

#[test]
fn a_quick_fix_makes_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Run the tests.\n").write("repo/.gemini/settings.json", "{}");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("repo/AGENTS.md");
    let steps = &action(&mut editor, "repo/AGENTS.md", "quickfix")["edit"]["documentChanges"];
    assert_eq!(steps[0], json!({"kind": "create", "uri": editor.uri("repo/GEMINI.md")}));
    assert_eq!(steps[1]["edits"][0]["newText"], "@AGENTS.md\n");
}

#[test]
fn a_rename_is_the_editors_or_else_ours() {
    let (sandbox, old, new) = (Sandbox::new(), "repo/.cursor/rules/a.md", "repo/.cursor/rules/a.mdc");
    sandbox.write(old, "---\nalwaysApply: true\n---\nBe brief.\n");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved(old);
    let wanted = json!([{"kind": "rename", "oldUri": editor.uri(old), "newUri": editor.uri(new)}]);
    assert_eq!(action(&mut editor, old, "quickfix")["edit"]["documentChanges"], wanted);

    let mut editor = Editor::with(&sandbox, &["repo"], json!({}));
    editor.open_saved(old);
    let fix = action(&mut editor, old, "quickfix");
    assert_eq!(run(&mut editor, &fix)["error"], Value::Null);
    assert!(sandbox.path(new).exists() && !sandbox.path(old).exists());
    editor.await_no_finding(old, "wrong_extension");
    assert!(run(&mut editor, &fix)["error"]["message"].as_str().unwrap().contains("no longer applies"));
}

#[test]
fn an_encoding_is_changed_on_disk_but_not_under_unsaved_text() {
    let (sandbox, path) = (Sandbox::new(), "repo/CLAUDE.md");
    sandbox.write(path, Vec::from_iter("\u{feff}Be brief.".encode_utf16().flat_map(u16::to_le_bytes)));
    let mut editor = Editor::start(&sandbox);
    editor.open(path, "Be very brief.");
    let fix = action(&mut editor, path, "quickfix");
    assert!(run(&mut editor, &fix)["error"]["message"].as_str().unwrap().ends_with("CLAUDE.md first"));
    editor.edit(path, json!({"text": "Be brief."}));
    assert_eq!(run(&mut editor, &fix)["error"], Value::Null);
    assert_eq!(sandbox.read(path), "Be brief.");
    editor.await_no_finding(path, "garbled");
}

#[test]
fn any_other_file_shows_the_instructions_that_apply_to_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/CLAUDE.md", "Saved.")
        .write("repo/.claude/rules/py.md", "---\npaths: \"*.py\"\n---\nType it.");
    let mut editor = Editor::start(&sandbox);
    editor.open("repo/CLAUDE.md", "Unsaved.");
    editor.open("repo/src/a.py", "");
    let titles = editor.at("codeAction", "repo/src/a.py", (0, 0));
    assert_eq!(strings(&titles, "/title"), ["Show the instructions that Claude Code gets for this file"]);
    run(&mut editor, &titles[0]);

    let shown = editor.heard.iter().find(|it| it["method"] == "window/showDocument").unwrap();
    let page = shown["params"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap().to_owned();
    let text = fs::read_to_string(&page).unwrap();
    assert!(text.contains("`CLAUDE.md`, about 2 tokens\n\nUnsaved.") && text.contains("Type it."), "{text}");
    editor.call("shutdown", Value::Null);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.exit_code(), Some(0));
    assert!(!fs::exists(page).unwrap());
}

#[test]
fn sync_is_refused_while_instructions_are_unsaved() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Saved.");
    let mut editor = Editor::start(&sandbox);
    editor.open("repo/AGENTS.md", "Unsaved.");
    let sync = action(&mut editor, "repo/AGENTS.md", "source");
    assert_eq!(sync["command"]["command"], "instructd.sync");
    assert!(run(&mut editor, &sync)["error"]["message"].as_str().unwrap().ends_with("AGENTS.md first"));
}

#[test]
fn a_file_with_mixed_line_ends_counts_as_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "One.\r\nTwo.\nThree.\r\n");
    let mut editor = Editor::start(&sandbox);
    editor.open("repo/AGENTS.md", "One.\r\nTwo.\r\nThree.\r\n");
    let sync = action(&mut editor, "repo/AGENTS.md", "source");
    assert_eq!(run(&mut editor, &sync)["error"], Value::Null);
}
