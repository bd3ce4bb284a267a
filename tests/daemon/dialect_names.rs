//! Which dialects a request gets when it names none, or an unknown one.

use serde_json::{Value, json};

use crate::support::{Sandbox, with};

#[test]
fn doctor_and_explain_ask_every_agent_as_the_commands_do() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Use tabs.\n").write("repo/.qwen/QWEN.md", "Run the tests.\n");
    let daemon = sandbox.daemon();
    let (mut client, params) = (daemon.client(), json!({"cwd": sandbox.path("repo")}));

    let findings = client.call("doctor", &params)["findings"].take();
    let is_for_qwen = |finding: &Value| finding["dialects"].as_array().unwrap().contains(&json!("qwen"));
    assert!(findings.as_array().unwrap().iter().any(is_for_qwen), "{findings:#}");
    let printed: Value = serde_json::from_str(&sandbox.run(&["doctor", "--json"]).stdout).unwrap();
    assert_eq!(findings, printed["findings"]);

    let explanation = client.call("explain", &params);
    let asked = Vec::from_iter(explanation["agents"].as_array().unwrap().iter().map(|it| &it["dialect"]));
    let expected = instructd_agents::all().filter(|it| !it.needs_a_sign).map(|it| it.id);
    assert_eq!(json!(asked), json!(Vec::from_iter(expected)));
    assert_eq!(explanation, sandbox.run(&["explain", "--json"]).json());
}

#[test]
fn any_dialect_can_be_the_default() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let (mut client, query) = (daemon.client(), json!({"cwd": sandbox.path("repo")}));
    for agent in instructd_agents::all() {
        sandbox.write("home/.config/instructd/config.toml", format!("default_dialect = '{}'\n", agent.id));
        assert_eq!(client.call("resolve", &query)["dialect"], agent.id);
        assert_eq!(sandbox.run(&["resolve", "--json"]).json()["dialect"], agent.id);
    }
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
        assert!(
            message.contains("`clod` is not a dialect") && message.contains("kilo"),
            "{method}: {message}"
        );
    }
    assert_eq!(client.info()["subscriptions"], 0);
    client.call("conversation.open", &with(&keyed, json!({"dialect": "pi"})));
}
