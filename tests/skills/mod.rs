//! The skills of any agent. Zed's own rules are in `profiles/skills.rs`, and each agent's in `cases/`.

mod listing;
mod reload;

use serde_json::Value;

fn skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nBody of {name}.\n")
}

fn names(list: &Value) -> Vec<&str> {
    list["skills"].as_array().unwrap().iter().map(|skill| skill["name"].as_str().unwrap()).collect()
}
