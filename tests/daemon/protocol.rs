//! Framings, batches, notifications, errors and the schema.

use std::collections::BTreeSet;
use std::io::{BufRead, Read};
use std::net::Shutdown;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, texts, with};

const LIST: &str = r#"{"jsonrpc":"2.0","id":7,"method":"worktree.list"}"#;

fn frame(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

fn receive_frame(client: &mut Client) -> Value {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        assert!(client.stream.read_line(&mut header).unwrap() > 0);
    }
    let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
    client.stream.read_exact(&mut body).unwrap();
    serde_json::from_slice(&body).unwrap()
}

#[test]
fn header_frames_get_header_frames_however_the_bytes_arrive() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Größe");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let body = format!(
        "{:#}",
        json!({"jsonrpc": "2.0", "id": "é", "method": "subscribe", "params": sandbox.query("zed")})
    );
    let request = format!("content-type: application/vscode-jsonrpc; charset=utf-8\r\n{}", frame(&body));
    request.bytes().for_each(|byte| client.send([byte]));
    assert_eq!(receive_frame(&mut client)["id"], "é");
    assert_eq!(texts(&receive_frame(&mut client)["params"]["result"]), ["Größe"]);

    client.send(format!("Content-Length: many\r\n\r\n{LIST}{}", frame(LIST)));
    assert_eq!(receive_frame(&mut client)["error"]["code"], -32700);
    assert_eq!(receive_frame(&mut client)["id"], 7);
}

#[test]
fn a_batch_answers_its_calls_in_one_array_before_any_push() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let batch = json!([
        {"jsonrpc": "2.0", "id": 1, "method": "subscribe", "params": sandbox.query("zed")},
        {"jsonrpc": "2.0", "method": "server.info"},
        {"jsonrpc": "2.0", "id": 2, "method": "nope"},
        5,
        {"jsonrpc": "2.0", "id": 3, "method": "resolve", "params": sandbox.query("zett")},
    ]);
    client.send(format!("{batch}\n"));
    let replies = client.receive();
    let summary: Vec<_> =
        replies.as_array().unwrap().iter().map(|it| json!([it["id"], it["error"]["code"]])).collect();
    assert_eq!(json!(summary), json!([[1, null], [2, -32601], [null, -32600], [3, null]]));
    assert_eq!(client.push(&replies[0]["result"])["dialect"], "zed");
}

#[test]
fn notifications_get_no_reply_even_when_they_fail() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    client.send(r#"{"jsonrpc":"2.0","method":"nope"}"#.to_owned() + "\r\n\n");
    client.send(r#"[{"jsonrpc":"2.0","method":"resolve"}]"#.to_owned() + "\n" + LIST);
    client.stream.get_ref().shutdown(Shutdown::Write).unwrap();
    let mut all = String::new();
    client.stream.read_to_string(&mut all).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&all).unwrap()["id"], 7);
}

#[test]
fn every_kind_of_id_comes_back() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    for id in [json!(0), json!(-4), json!(1.5), json!("a\"b"), json!(null)] {
        client.send(format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": "trust.list"})));
        assert_eq!(client.receive(), json!({"jsonrpc": "2.0", "id": id, "result": {"folders": []}}));
    }
}

#[test]
fn a_malformed_message_gets_its_error_and_the_connection_lives_on() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let deep = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"resolve","params":{{"options":{{"a":{}{}}}}}}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    let cases: [(&[u8], _, _); 9] = [
        (b"{oops", -32700, "parse_error"),
        (b"\"\xff\"", -32700, "parse_error"),
        (b"[]", -32600, "invalid_request"),
        (br#"{"id":1,"method":"resolve"}"#, -32600, "invalid_request"),
        (br#"{"jsonrpc":"2.0","id":1,"method":4}"#, -32600, "invalid_request"),
        (br#"{"jsonrpc":"2.0","id":{},"method":"resolve"}"#, -32600, "invalid_request"),
        (br#"{"jsonrpc":"2.0","id":1,"method":"resolv"}"#, -32601, "method_not_found"),
        (br#"{"jsonrpc":"2.0","id":1,"method":"resolve","params":["/"]}"#, -32602, "invalid_params"),
        (deep.as_bytes(), -32602, "invalid_params"),
    ];
    for (message, code, kind) in cases {
        client.send([message, b"\n"].concat());
        let error = client.receive()["error"].take();
        assert_eq!((&error["code"], &error["data"]["kind"]), (&json!(code), &json!(kind)), "{error}");
    }
}

#[test]
fn a_bad_param_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    assert_eq!(client.error("resolve", &json!({}))["data"]["field"], "cwd");
    for (change, field) in [
        (json!({"cwd": "repo"}), "cwd"),
        (json!({"cwd": sandbox.path("gone")}), "cwd"),
        (json!({"cwd": sandbox.path("file")}), "cwd"),
        (json!({"cwd": "/a\0b"}), "cwd"),
        (json!({"root": sandbox.path("gone")}), "root"),
        (json!({"dialekt": "zed"}), "dialekt"),
        (json!({"dialect": "emacs"}), "dialect"),
        (json!({"paths": ["a", 1]}), "paths[1]"),
        (json!({"paths": vec!["a"; 10_001]}), "paths"),
        (json!({"env": {"HOME": 1}}), "env.HOME"),
        (json!({"options": {"max_char": 1}}), "options.max_char"),
        (json!({"options": {"max_chars": 0}}), "options.max_chars"),
        (json!({"options": {"file_name": " "}}), "options.file_name"),
    ] {
        for method in ["resolve", "render_prompt", "subscribe"] {
            let error = client.error(method, &with(&sandbox.query("zett"), change.clone()));
            assert_eq!((&error["code"], &error["data"]["field"]), (&json!(-32602), &json!(field)), "{error}");
            assert!(error["message"].as_str().unwrap().starts_with(field), "{error}");
        }
    }
}

#[test]
fn null_is_the_same_as_leaving_a_field_out() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let nulls =
        json!({"root": null, "paths": null, "mentions": null, "options": null, "env": null, "trusted": null});
    let [plain, nulled] =
        [json!({}), nulls].map(|more| daemon.client().call("resolve", &with(&sandbox.query("zed"), more)));
    assert_eq!(plain, nulled);
}

#[test]
fn a_request_past_the_limit_is_refused_in_both_framings() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let padded = |length: usize| LIST.to_owned() + &" ".repeat(length - LIST.len());
    let (fits, too_large) = (padded(4 << 20), padded((4 << 20) + 1));

    let mut client = daemon.client();
    client.send(format!("{too_large}\n{fits}\n"));
    assert_eq!(client.receive()["error"]["data"]["kind"], "too_large");
    assert_eq!(client.receive()["id"], 7);

    let mut client = daemon.client();
    client.send(frame(&too_large) + &frame(&fits));
    assert_eq!(receive_frame(&mut client)["error"]["data"]["kind"], "too_large");
    assert_eq!(receive_frame(&mut client)["id"], 7);
}

#[test]
fn a_revision_is_current_only_while_the_answer_is_equal_even_across_a_restart() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "one");
    let revision = sandbox.daemon().client().call("resolve", &sandbox.query("zed"))["revision"].take();
    let daemon = sandbox.daemon();
    let (mut client, query) =
        (daemon.client(), with(&sandbox.query("zed"), json!({"if_revision": revision})));
    assert_eq!(client.call("resolve", &query), json!({"revision": revision, "unchanged": true}));

    let brief = client.call("resolve", &with(&query, json!({"content": false})));
    assert_eq!((texts(&brief).len(), &brief["sources"][1]["bytes"]), (0, &json!(3)));
    sandbox.write("repo/AGENTS.md", "two");
    assert_eq!(texts(&client.call("resolve", &query)), ["two"]);
}

#[test]
fn required_params_come_first_as_openrpc_demands() {
    let sandbox = Sandbox::new();
    let document = sandbox.daemon().client().call("rpc.discover", &json!({}));
    for method in document["methods"].as_array().unwrap() {
        let params = method["params"].as_array().unwrap();
        assert!(params.is_sorted_by_key(|param| param["required"] != true), "{}", method["name"]);
    }
}

#[test]
fn the_committed_schema_is_the_daemons_and_names_every_method() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let document = client.call("rpc.discover", &json!({}));
    let described: BTreeSet<_> =
        document["methods"].as_array().unwrap().iter().map(|it| it["name"].as_str()).collect();
    assert_eq!(json!(described), client.info()["methods"]);

    let (path, fresh) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../../proto/openrpc.json"), format!("{document:#}\n"));
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(path, &fresh).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == fresh, "stale: run this test with UPDATE_SCHEMA=1");
}
