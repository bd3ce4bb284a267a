//! A dialect's name is open on the wire, but the first release's client knows only nine.

use instructd_client::proto::doctor::{Doctor, Explain};
use instructd_client::proto::instructions::{Resolve, ResolveParams, Resolved, SubscribeParams};
use instructd_client::proto::server::ServerInfo;
use instructd_client::proto::{AbsPath, Dialect, NoParams, Reason};
use instructd_client::{Client, Endpoint};
use serde_json::{from_value, json};

use crate::support::{Sandbox, with};

/// Each later agent is in use here and loses a file, and one of them is the default.
fn with_later_agents() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("home/.config/instructd/config.toml", "default_dialect = \"pi\"\n");
    sandbox.write("repo/.instructd.toml", "version = 1\nagents = [\"pi\", \"qwen\", \"claude\"]\n");
    let own = [".pi/SYSTEM.md", ".cline/rules/a.mdc", "QWEN.md", ".kilo/rules/a.txt", "pkg/QWEN.md"];
    for name in own.into_iter().chain(["AGENTS.md", "CLAUDE.md"]) {
        sandbox.write(format!("repo/{name}"), format!("This is {name}.\n"));
    }
    sandbox.write("repo/.vscode/settings.json", r#"{"chat.useAgentsMdFile": false}"#);
    sandbox
}

#[tokio::test]
async fn the_released_types_decode_each_reply_to_a_request_that_names_no_dialect() {
    let sandbox = with_later_agents();
    let _daemon = sandbox.daemon();
    let client = Client::connect(&Endpoint::at(sandbox.socket())).await.unwrap();
    let cwd = AbsPath::assert(sandbox.path("repo"));

    let resolved = client.call::<Resolve>(ResolveParams::new(cwd.clone())).await.unwrap();
    let Resolved::Answer(answer) = resolved else { panic!("no revision was sent") };
    assert_eq!(answer.dialect, Dialect::Zed);
    assert!(answer.skipped.iter().any(|it| it.reason == Reason::IgnoredSetting), "{answer:#?}");
    let mut answers = client.subscribe(SubscribeParams::new(cwd.clone())).await.unwrap();
    assert_eq!(answers.next().await.unwrap().unwrap().dialect, Dialect::Zed);

    let explanation = client.call::<Explain>(from_value(json!({"cwd": cwd})).unwrap()).await.unwrap();
    assert!(explanation.agents.iter().any(|column| column.dialect == Dialect::Claude));
    let diagnosis = client.call::<Doctor>(from_value(json!({"cwd": cwd})).unwrap()).await.unwrap();
    assert!(diagnosis.findings.iter().any(|it| it.dialects.contains(&Dialect::Claude)), "{diagnosis:#?}");

    // This list has always been one of strings.
    let info = client.call::<ServerInfo>(NoParams {}).await.unwrap();
    assert!(info.dialects.contains(&"pi".into()));
}

#[test]
fn the_commands_name_the_later_dialects() {
    let sandbox = with_later_agents();
    assert_eq!(sandbox.run(&["resolve", "--json"]).json()["dialect"], "pi");
    let explanation = sandbox.run(&["explain", "--json"]).json();
    assert!(explanation["agents"].as_array().unwrap().iter().any(|column| column["dialect"] == "qwen"));
}

#[test]
fn an_unknown_dialect_is_refused_with_the_known_ones() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let query = sandbox.query("clod");
    let keyed = with(&query, json!({"key": "one"}));
    let listed = json!({"cwd": sandbox.path("repo"), "dialects": ["claude", "clod"]});
    for (method, params, field) in [
        ("resolve", &query, "dialect"),
        ("render_prompt", &query, "dialect"),
        ("subscribe", &query, "dialect"),
        ("conversation.open", &keyed, "dialect"),
        ("hook.offer", &with(&keyed, json!({"occasion": {}})), "dialect"),
        ("explain", &listed, "dialects"),
        ("doctor", &listed, "dialects"),
    ] {
        let error = client.error(method, params);
        assert_eq!((&error["code"], &error["data"]["field"]), (&json!(-32602), &json!(field)), "{method}");
        let message = error["message"].as_str().unwrap();
        assert!(message.contains("`clod` is no dialect") && message.contains("kilo"), "{method}: {message}");
    }
    assert_eq!(client.info()["subscriptions"], 0);
    client.call("conversation.open", &with(&keyed, json!({"dialect": "pi"})));
}
