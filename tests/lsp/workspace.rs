use std::fs;

use serde_json::{Value, json};

use crate::support::{Editor, Sandbox};

const BROKEN: &str = "@gone.md\n";

#[test]
fn folders_come_and_go() {
    let sandbox = Sandbox::new();
    for path in ["repo/CLAUDE.md", "repo/api/CLAUDE.md", "plain/CLAUDE.md", "later/CLAUDE.md"] {
        sandbox.write(path, BROKEN);
    }
    let mut editor = Editor::with(&sandbox, &["repo", "repo/api", "plain"], json!({}));
    for path in ["repo/CLAUDE.md", "repo/api/CLAUDE.md", "plain/CLAUDE.md"] {
        editor.open_saved(path);
        editor.at("hover", path, (0, 0));
        editor.await_finding(path, "broken_import");
    }
    assert_eq!(
        editor.diagnostics("repo/CLAUDE.md").iter().filter(|it| it["code"] == "broken_import").count(),
        1
    );

    editor.close("plain/CLAUDE.md");
    let folders = |name: &str| json!([{"uri": editor.uri(name), "name": name}]);
    let event = json!({"added": folders("later"), "removed": folders("plain")});
    editor.notify("workspace/didChangeWorkspaceFolders", json!({"event": event}));
    editor.await_finding("later/CLAUDE.md", "broken_import");
    editor.await_no_finding("plain/CLAUDE.md", "broken_import");
}

#[test]
fn a_file_outside_all_folders_is_examined_where_it_lies() {
    let sandbox = Sandbox::new();
    sandbox.write("other/.git/HEAD", "").write("repo/nested/.git/HEAD", "");
    let paths = [
        "other/api/CLAUDE.md",
        "a [b]/CLAUDE.md",
        "repo/nested/CLAUDE.md",
        "home/.claude/CLAUDE.md",
        "home/CLAUDE.md",
    ];
    for (path, folders) in paths.iter().flat_map(|path| [(path, &["repo"][..]), (path, &[])]) {
        sandbox.write(path, "Fine.");
        let mut editor = Editor::with(&sandbox, folders, json!({}));
        editor.open(path, BROKEN);
        editor.await_finding(path, "broken_import");
        assert!(editor.at("hover", path, (0, 0)).to_string().contains("Claude Code"), "{path}");
        editor.close(path);
        editor.await_no_finding(path, "broken_import");
    }
}

#[test]
fn the_home_folder_is_not_walked() {
    let sandbox = Sandbox::new();
    sandbox
        .write("home/CLAUDE.md", BROKEN)
        .write("home/a/CLAUDE.md", BROKEN)
        .write("home/b/CLAUDE.md", BROKEN);
    let mut editor = Editor::with(&sandbox, &["home"], json!({}));
    editor.open_saved("home/a/CLAUDE.md");
    editor.await_finding("home/CLAUDE.md", "broken_import");
    editor.await_finding("home/a/CLAUDE.md", "broken_import");
    assert_eq!(editor.find("home/b/CLAUDE.md", "broken_import"), None);
}

#[test]
fn files_keep_the_names_by_which_the_editor_knows_them() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Fine.").link("repo/CLAUDE.md", "AGENTS.md").link("door", "repo");
    sandbox.write("repo/api/CLAUDE.md", BROKEN);
    let mut editor = Editor::with(&sandbox, &["door"], json!({}));
    editor.open("door/CLAUDE.md", BROKEN);
    editor.await_finding("door/CLAUDE.md", "broken_import");
    editor.await_finding("door/api/CLAUDE.md", "broken_import");
}

#[test]
fn a_folder_that_goes_is_reported_and_examined_again_when_it_is_back() {
    let sandbox = Sandbox::new();
    sandbox.write("plain/CLAUDE.md", BROKEN);
    let mut editor = Editor::with(&sandbox, &["plain"], json!({}));
    editor.await_finding("plain/CLAUDE.md", "broken_import");
    fs::rename(sandbox.path("plain"), sandbox.path("away")).unwrap();
    editor.await_no_finding("plain/CLAUDE.md", "broken_import");
    assert!(json!(editor.heard).to_string().contains("it does not exist"));
    fs::rename(sandbox.path("away"), sandbox.path("plain")).unwrap();
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    editor.await_finding("plain/CLAUDE.md", "broken_import");
}

#[test]
fn a_bad_message_costs_only_itself() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    assert_eq!(editor.try_call("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.try_call("textDocument/hover", json!({"textDocument": 1}))["error"]["code"], -32602);
    editor.notify("textDocument/didOpen", json!([]));
    editor.notify("$/cancelRequest", json!({"id": 999}));
    let untitled = json!({"uri": "untitled:AGENTS.md", "languageId": "markdown", "version": 1, "text": ""});
    editor.notify("textDocument/didOpen", json!({"textDocument": untitled}));
    assert_eq!(editor.call("textDocument/codeLens", json!({"textDocument": untitled})), json!([]));

    editor.open("repo/CLAUDE.md", "😀");
    let range = json!({"start": {"line": 9, "character": 9}, "end": {"line": 0, "character": 1}});
    editor.edit("repo/CLAUDE.md", json!({"range": range, "text": " @gone.md"}));
    editor.await_finding("repo/CLAUDE.md", "broken_import");
}

#[test]
fn the_exit_code_tells_whether_there_was_a_shutdown() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    assert_eq!(editor.call("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.try_call("textDocument/hover", json!({}))["error"]["code"], -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.exit_code(), Some(0));

    let endings: [fn(&mut Editor); 2] =
        [|it| it.notify("exit", Value::Null), |it| drop(it.child.stdin.take())];
    for ending in endings {
        let mut editor = Editor::start(&sandbox);
        ending(&mut editor);
        assert_eq!(editor.exit_code(), Some(1));
    }
    assert!(!sandbox.socket().exists());
}

fn framed(parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [format!("Content-Length: {}\r\n\r\n", body.len()).into_bytes(), body].concat()
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_goes_on() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    let request =
        |text: &[u8]| framed(&[br#"{"jsonrpc":"2.0","method":"x","params":[""#, text, br#""],"id":77}"#]);
    for (bytes, id, code) in [
        (framed(&[b"{"]), Value::Null, -32700),
        (framed(&[b""]), Value::Null, -32700),
        (request(br"\ud83d"), json!(77), -32700),
        (request(b"\xff"), json!(77), -32700),
        (framed(&[b"[]"]), Value::Null, -32600),
        (framed(&[br#"{"id":1.5,"method":"shutdown"}"#]), json!(1.5), -32600),
        (b"Content-Length: many\r\n\r\n{}".into(), Value::Null, -32700),
        (b"Content-Length: 3\r\n\r\n{\"a\":1}".into(), Value::Null, -32700),
        (b"\xff\r\n\r\n".into(), Value::Null, -32700),
    ] {
        let (response, sent) = (editor.response_to(&bytes), bytes.escape_ascii());
        assert_eq!((response.get("id"), &response["error"]["code"]), (Some(&id), &json!(code)), "{sent}");
        assert_eq!(editor.try_call("unknown", json!({}))["error"]["code"], -32601, "{sent}");
    }
}

#[test]
fn an_edit_that_is_not_unicode_still_counts_and_keeps_its_columns() {
    for bad in [&br"\ud83d"[..], br"\udc00", b"\xff"] {
        let sandbox = Sandbox::new();
        let mut editor = Editor::start(sandbox.write("repo/CLAUDE.md", "Fine."));
        editor.open_saved("repo/CLAUDE.md");
        let document = json!({"uri": editor.uri("repo/CLAUDE.md"), "version": 9});
        let params = json!({"textDocument": document, "contentChanges": [{"text": "BAD PAIR @./gone.md"}]});
        let edit = json!({"method": "textDocument/didChange", "params": params}).to_string();
        let edit = edit.replace("PAIR", r"\ud83d\ude00\\ud83d");
        let (before, after) = edit.split_once("BAD").unwrap();
        let response = editor.response_to(&framed(&[before.as_bytes(), bad, after.as_bytes()]));
        assert_eq!(response["error"]["code"], -32700);
        let finding = editor.await_finding("repo/CLAUDE.md", "broken_import");
        assert_eq!(finding["range"]["start"]["character"], 11);
    }
}
