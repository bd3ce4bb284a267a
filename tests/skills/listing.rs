use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{names, skill};
use crate::support::{Sandbox, entry, with};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.claude/skills/ship/SKILL.md", skill("ship", "Ships a release."));
    sandbox.write("repo/.claude/skills/team/audit/SKILL.md", skill("audit", "Audits."));
    sandbox.write("repo/.agents/skills/plan/SKILL.md", skill("plan", "Plans."));
    sandbox
}

#[test]
fn each_agent_has_its_skills_and_a_reason_for_each_other() {
    let sandbox = project();
    let list = sandbox.run(&["skill", "list", "-d", "claude", "--json"]).json();
    assert_eq!(names(&list), ["ship"]);
    assert_eq!(entry(&list, "skipped", "audit/SKILL.md")["reason"], "too_deep");
    assert_eq!(entry(&list, "skipped", "plan/SKILL.md")["reason"], "not_read");
    assert_eq!(names(&sandbox.run(&["skill", "-d", "opencode", "--json"]).json()), ["ship", "audit", "plan"]);

    assert_eq!(sandbox.run(&["skill", "read", "plan", "-d", "codex"]).ok(), "Body of plan.\n");
    let message = sandbox.run(&["skill", "read", "plan", "-d", "claude"]).failure(1);
    assert!(message.contains("Claude Code reads no skills in .agents/skills"), "{message}");
}

#[test]
fn a_request_without_a_dialect_hears_only_of_the_folders_that_zed_reads() {
    let (sandbox, trusted) = (project(), json!({"trusted": true}));
    let daemon = sandbox.daemon();
    let list = daemon.client().call("skill.list", &with(&json!({"cwd": sandbox.path("repo")}), trusted));
    assert_eq!((names(&list), &list["skipped"]), (vec!["plan"], &json!([])));
}

#[test]
fn an_unknown_dialect_or_option_is_refused() {
    let sandbox = project();
    let daemon = sandbox.daemon();
    let bad_option = with(&sandbox.query("claude"), json!({"options": {"nope": 1}}));
    for params in [sandbox.query("nope"), bad_option] {
        let error = daemon.client().error("skill.list", &params);
        assert!(error["code"] == -32602 && error["message"].as_str().unwrap().contains("nope"), "{error}");
    }
}

#[test]
fn without_trust_a_link_leads_to_no_skill_outside() {
    let sandbox = Sandbox::new();
    sandbox.write("private/SKILL.md", skill("private", "A secret."));
    for folder in [".claude", ".agents"] {
        sandbox.link(format!("repo/{folder}/skills/folder"), sandbox.path("private"));
        sandbox.link(format!("repo/{folder}/skills/file/SKILL.md"), sandbox.path("private/SKILL.md"));
    }
    for dialect in ["claude", "codex", "gemini", "opencode", "copilot", "cursor", "universal"] {
        let list = |trust: &str| sandbox.run(&["skill", "-d", dialect, trust]).ok();
        assert!(!list("--untrusted").contains("A secret."), "{dialect}");
        assert!(list("--trusted").contains("A secret."), "{dialect}");
    }
}

#[test]
fn watch_follows_a_skill_and_the_setting_that_turns_it_off() {
    let sandbox = project();
    let mut watch = sandbox.command(&["watch", "--json", "--skills", "-d", "claude"]);
    let mut watch = watch.stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut lists = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["skills"].take());
    assert_eq!(names(&lists.next().unwrap()), ["ship"]);
    sandbox.write("repo/.claude/skills/ship/SKILL.md", skill("ship", "Ships faster."));
    assert_eq!(lists.next().unwrap()["skills"][0]["description"], "Ships faster.");
    sandbox.write("repo/.claude/settings.json", r#"{"skillOverrides": {"ship": "off"}}"#);
    assert_eq!(entry(&lists.next().unwrap(), "skipped", "ship/SKILL.md")["key"], "skillOverrides");
    watch.kill().unwrap();
    watch.wait().unwrap();
}
