//! Each way to touch a file, as the real agents reported it, and the room that a tool's result leaves.

use serde_json::{Value, json};

use super::hook::{NOTHING, feed_to, markers};
use super::hook_agents::{Step, numbered, play, recording};
use crate::support::{Sandbox, with};

/// Each agent, with its own file for a folder.
const AGENTS: [(&str, &str); 10] = [
    ("claude", "CLAUDE.md"),
    ("codex", "AGENTS.md"),
    ("gemini", "GEMINI.md"),
    ("opencode", "AGENTS.md"),
    ("copilot", "AGENTS.md"),
    ("qwen", "AGENTS.md"),
    ("kilo", "AGENTS.md"),
    ("pi", "AGENTS.md"),
    ("cline", "AGENTS.md"),
    ("droid", "AGENTS.md"),
];

/// The repository in which the touches were recorded, with the hook installed. Each had a folder of its own.
fn recorded(agent: &str) -> (Sandbox, Vec<Step>) {
    let (sandbox, own) = (Sandbox::new(), AGENTS.iter().find(|it| it.0 == agent).unwrap().1);
    sandbox.git(&["init", "-q"]);
    let steps = recording(&sandbox, &format!("{agent}-touches"));
    let rules = if agent == "qwen" { agent } else { "claude" };
    for n in 0..steps.len() {
        for (name, text) in [
            (format!("d{n}/{own}"), format!("MARK_own{n}")),
            (format!("d{n}/.cursorrules"), format!("MARK_other{n}")),
            (format!(".{rules}/rules/r{n}.md"), format!("---\npaths: [\"d{n}/*.sql\"]\n---\nMARK_rule{n}")),
            (format!(".cursor/rules/r{n}.mdc"), format!("---\nglobs: \"d{n}/*.sql\"\n---\nMARK_mdc{n}")),
            (format!("d{n}/a.sql"), "select 1;\n".into()),
            (format!("d{n}/new.sql"), "x\n".into()),
        ] {
            sandbox.write(format!("repo/{name}"), text);
        }
    }
    sandbox.run(&["hook", "install", agent]).ok();
    (sandbox, steps)
}

fn step(like: &Step, fields: Value) -> Step {
    Step { gives: Vec::new(), env: like.env.clone(), event: with(&like.event, fields) }
}

fn command(steps: &[Step], text: &str) -> Step {
    let field = |step: &Step| {
        let is_a_cat = |field: &&str| {
            step.event.pointer(field).and_then(Value::as_str).is_some_and(|it| it.starts_with("cat /"))
        };
        ["/tool_input/command", "/tool_input/commands/0"].into_iter().find(is_a_cat)
    };
    let (like, field) = steps.iter().find_map(|step| Some((step, field(step)?))).unwrap();
    let mut command = step(like, json!({}));
    *command.event.pointer_mut(field).unwrap() = text.into();
    command
}

#[test]
fn each_touch_brings_once_what_the_agent_does_not_load_on_it() {
    for (agent, _) in AGENTS {
        let (sandbox, steps) = recorded(agent);
        for step in &steps {
            assert_eq!(markers(&play(&sandbox, agent, step).concat()), step.gives, "{agent}: {}", step.event);
        }
        for step in &steps {
            assert_eq!(play(&sandbox, agent, step), NOTHING, "{agent}: {}", step.event);
        }
    }
}

#[test]
fn after_a_write_each_text_names_the_file_that_it_applies_to() {
    let (sandbox, steps) = recorded("codex");
    let text = play(&sandbox, "codex", &command(&steps, "cat d0/a.sql > d1/new.sql")).concat();
    let remark = format!("(applies to {}: check", sandbox.path("repo/d1/new.sql").display());
    let texts = Vec::from_iter(text.split("\n## ").filter(|it| it.contains(&remark)).flat_map(markers));
    assert_eq!((markers(&text).len(), texts), (8, markers("MARK_rule1 MARK_mdc1 MARK_own1 MARK_other1")));
}

#[test]
fn an_instruction_file_that_cline_has_read_whole_is_not_sent_and_one_that_it_has_read_in_part_is() {
    let (sandbox, steps) = recorded("cline");
    let read = |files: Value| {
        markers(&play(&sandbox, "cline", &step(&steps[0], json!({"tool_input": {"files": files}}))).concat())
    };
    assert_eq!(
        read(json!([{"path": "d0/AGENTS.md", "end_line": null}, {"path": "d1/AGENTS.md"}])),
        ["other0", "other1"]
    );
    assert_eq!(read(json!([{"path": "d2/AGENTS.md", "start_line": 2}])), ["own2", "other2"]);
}

#[test]
fn a_call_that_touches_no_file_does_not_reach_the_daemon() {
    for (agent, _) in AGENTS {
        let (sandbox, steps) = recorded(agent);
        for text in ["cargo test 2>&1 | tail", "rg -l select d0", "cat gone.sql"] {
            assert_eq!(play(&sandbox, agent, &command(&steps, text)), NOTHING);
        }
        assert!(!sandbox.socket().exists(), "{agent}");
    }
}

#[test]
fn an_agents_own_file_that_had_to_wait_is_not_sent_once_the_agent_has_loaded_it() {
    let (sandbox, steps) = recorded("gemini");
    let full = json!({"tool_response": {"llmContent": "x".repeat(40_000)}});
    assert_eq!(play(&sandbox, "gemini", &step(&command(&steps, "cat d0/a.sql"), full)), NOTHING);
    assert_eq!(markers(&play(&sandbox, "gemini", &steps[0]).concat()), steps[0].gives);
}

#[test]
fn gemini_cli_gets_what_fits_beside_a_result_once_escaped_and_the_rest_later() {
    for (cap, is_a_command) in [(64 * 1024, false), (40_000, true)] {
        let (sandbox, steps) = recorded("gemini");
        let long = numbered("r", 40_000).replace("    ", " <> ");
        sandbox.write("repo/e/.cursorrules", &long).write("repo/e/x", "");
        let read = step(&steps[0], json!({"tool_input": {"file_path": "e/x"}}));
        let touch = if is_a_command { command(&steps, "cat e/x") } else { read };
        let touch = step(&touch, json!({"tool_response": {"llmContent": "é".repeat(10_000)}}));
        let parts = Vec::from_iter((0..7).flat_map(|_| play(&sandbox, "gemini", &touch)));
        let shown = |part: &String| part.replace('<', "&lt;").replace('>', "&gt;").len();
        assert!(
            parts.iter().all(|part| 20_000 + shown(part) + "\n\n<hook_context></hook_context>".len() <= cap)
        );
        assert_eq!(markers(&parts.concat()), markers(&long));
    }
}

#[test]
fn each_request_of_opencode_has_all_of_a_start_that_max_tokens_allows() {
    let (sandbox, long) = (Sandbox::new(), numbered("r", 150_000));
    sandbox.write("repo/.cursorrules", &long).write("repo/.instructd.toml", "max_tokens = 60000");
    let request = json!({"hook_event_name": "Request", "session_id": "s", "cwd": sandbox.path("repo")});
    let printed = feed_to(sandbox.command(&["hook", "opencode"]), &request.to_string()).ok();
    assert_eq!(markers(&printed), markers(&long));
}
