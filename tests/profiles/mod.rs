mod attributes;
mod choice;
mod edits;
mod layers;
mod migration;
mod permissions;
mod protected;
mod skills;

use serde_json::{Value, json};

use crate::support::{Sandbox, with};

const SETTINGS: &str = "home/.config/zed/settings.json";

fn set_agent(sandbox: &Sandbox, agent: Value) {
    sandbox.write(SETTINGS, format!("{:#}", json!({"agent": agent})));
}

fn in_repo(sandbox: &Sandbox, params: Value) -> Value {
    with(&json!({"cwd": sandbox.path("repo")}), params)
}

fn skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {}\n---\n\nBody of {name}.\n", json!(description))
}

fn prompt(answer: &Value) -> &str {
    answer["prompt"].as_str().unwrap_or_default()
}
