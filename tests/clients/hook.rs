//! `hook claude`, fed with events as Claude Code sends them.

use std::io::Write;
use std::process::{Command, Stdio};

use regex::Regex;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, with};

pub(super) const NOTHING: [&str; 0] = [];

pub(super) fn feed(sandbox: &Sandbox, flags: &[&str], input: &str) -> Ran {
    feed_to(sandbox.command(&[&["hook", "claude"], flags].concat()), input)
}

pub(super) fn feed_to(mut command: Command, input: &str) -> Ran {
    let mut hook =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    hook.wait_with_output().unwrap().into()
}

pub(super) fn event(sandbox: &Sandbox, name: &str, fields: Value) -> String {
    with(&json!({"session_id": "s", "cwd": sandbox.path("repo"), "hook_event_name": name}), fields)
        .to_string()
}

/// What the hook adds for the model.
pub(super) fn context(sandbox: &Sandbox, name: &str, fields: Value) -> String {
    let ran = feed(sandbox, &[], &event(sandbox, name, fields));
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
    if ran.stdout.is_empty() {
        return String::new();
    }
    let output = ran.json()["hookSpecificOutput"].take();
    assert_eq!(output["hookEventName"], name);
    output["additionalContext"].as_str().unwrap().to_owned()
}

pub(super) fn markers(text: &str) -> Vec<String> {
    Regex::new("MARK_([a-z0-9]+)").unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

pub(super) fn start(sandbox: &Sandbox, source: &str) -> Vec<String> {
    markers(&context(sandbox, "SessionStart", json!({"source": source})))
}

pub(super) fn read(sandbox: &Sandbox, path: &str) -> Vec<String> {
    markers(&context(
        sandbox,
        "PostToolUse",
        json!({"tool_name": "Read", "tool_input": {"file_path": sandbox.path(path)}}),
    ))
}

pub(super) fn shadowed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.local.md", "MARK_local").write("repo/AGENTS.md", "MARK_root");
    sandbox
        .write("repo/a/AGENTS.md", "MARK_a")
        .write("repo/my b/AGENTS.md", "MARK_b")
        .write("repo/my b/x.rs", "");
    sandbox
}

#[test]
fn what_claude_code_misses_arrives_once_at_each_kind_of_event() {
    let sandbox = shadowed();
    sandbox.write("repo/c/AGENTS.md", "MARK_c").write("repo/c/x.rs", "").write("repo/d/AGENTS.md", "MARK_d");
    let prompt = |text: &str| markers(&context(&sandbox, "UserPromptSubmit", json!({"prompt": text})));
    assert_eq!(start(&sandbox, "startup"), ["root"]);
    assert_eq!(prompt("mail me@c/x.rs, or @alice"), NOTHING);
    assert_eq!(prompt("see @\"my b/x.rs\" and @c/x.rs#L2-3."), ["b", "c"]);
    assert_eq!([read(&sandbox, "repo/a/x"), read(&sandbox, "repo/a/y")], [vec!["a"], vec![]]);
    assert_eq!(read(&sandbox, "repo/d/AGENTS.md"), NOTHING, "the model has just read it");
    assert_eq!(start(&sandbox, "resume"), NOTHING);
    assert_eq!(start(&sandbox, "compact"), ["root", "d", "a", "c", "b"]);
    assert_eq!(
        markers(&context(
            &sandbox,
            "SubagentStart",
            json!({"agent_id": "1", "agent_type": "general-purpose"})
        )),
        ["root"]
    );
    assert_eq!(start(&sandbox, "clear"), ["root"]);
}

#[test]
fn it_gets_an_edit_and_a_removal_and_carries_on_after_the_daemon_is_killed() {
    let sandbox = shadowed();
    let daemon = sandbox.daemon();
    assert_eq!([start(&sandbox, "startup"), read(&sandbox, "repo/a/x")], [["root"], ["a"]]);
    drop(daemon);
    sandbox.write("repo/AGENTS.md", "MARK_edited");
    std::fs::remove_file(sandbox.path("repo/a/AGENTS.md")).unwrap();
    let text = context(&sandbox, "UserPromptSubmit", json!({"prompt": "go"}));
    assert_eq!(markers(&text), ["edited"]);
    assert!(
        text.contains("a/AGENTS.md no longer apply") && text.contains("replaces its earlier text"),
        "{text}"
    );

    // Claude Code would load AGENTS.md by itself from now on, so that still applies.
    std::fs::remove_file(sandbox.path("repo/CLAUDE.local.md")).unwrap();
    let text = context(&sandbox, "UserPromptSubmit", json!({"prompt": "go"}));
    assert!(text.ends_with("CLAUDE.local.md no longer apply.\n") && !text.contains("AGENTS.md"), "{text}");
}

#[test]
fn an_event_that_never_ends_holds_the_agent_only_until_the_deadline() {
    let sandbox = shadowed();
    let mut hook =
        sandbox.command(&["hook", "claude"]).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _open = hook.stdin.take();
    let ran = Ran::from(hook.wait_with_output().unwrap());
    assert!(ran.code == Some(0) && ran.stderr.contains("no answer within"), "{ran:?}");
}

#[test]
fn it_adds_nothing_that_claude_code_has_or_that_was_left_out_on_purpose() {
    let mode =
        |mode: &str| json!({"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": mode}}}});
    let claude = ("repo/CLAUDE.md", "MARK_claude");
    type Files<'a> = &'a [(&'a str, &'a str)];
    let cases: [(Files, Value, &[&str]); 12] = [
        (&[], json!({}), &["cursor"]),
        (&[claude], json!({}), &["root", "cursor"]),
        (&[("repo/CLAUDE.md", "@AGENTS.md")], json!({}), &["cursor"]),
        (&[("repo/.claude/CLAUDE.md", "<!-- note -->\r\nMARK_root\r\n\r\nmore")], json!({}), &["cursor"]),
        (&[claude], mode("claude-md-and-agents-md"), &["cursor"]),
        (&[claude], mode("claude-md"), &["cursor"]),
        (&[claude], mode("managed-only"), &[]),
        (&[claude], json!({"enabledPlugins": {"agents-md@builtin": false}}), &["cursor"]),
        (&[claude], json!({"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}}), &[]),
        (&[claude], json!({"claudeMdExcludes": ["**/AGENTS.md", "**/.cursorrules"]}), &[]),
        (
            &[("repo/CLAUDE.md", "x @i.md"), ("repo/i.md", "MARK_i")],
            json!({"claudeMdExcludes": ["**/CLAUDE.md"]}),
            &["cursor"],
        ),
        (&[("repo/CLAUDE.md", "@AGENTS.md @../o.md"), ("o.md", "MARK_o")], json!({}), &["cursor"]),
    ];
    for (files, settings, wanted) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("repo/AGENTS.md", "<!-- note -->\nMARK_root").write("repo/.cursorrules", "MARK_cursor");
        sandbox.write("home/.claude/settings.json", settings.to_string()).run(&["trust"]).ok();
        files.iter().for_each(|(path, text)| _ = sandbox.write(path, text));
        assert_eq!(start(&sandbox, "startup"), wanted, "{files:?} {settings}");
    }
}

#[test]
fn started_in_a_subfolder_it_brings_the_agents_md_that_a_stub_loses() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.md", "@AGENTS.md @notes.md").write("repo/AGENTS.md", "MARK_root");
    sandbox.write("repo/notes.md", "MARK_unapproved").write("repo/app/x", "");
    assert_eq!(
        markers(&context(&sandbox, "SessionStart", json!({"cwd": sandbox.path("repo/app")}))),
        ["root"]
    );
}

#[test]
fn it_heeds_the_agents_version_and_the_folder_that_it_started_in() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "MARK_root").write("repo/a/AGENTS.md", "MARK_a");
    for (agent, wanted) in
        [("claude-code_2-1-328_harness", &[][..]), ("claude-code_2-1-200_harness", &["root"])]
    {
        let mut command = sandbox.command(&["hook", "claude"]);
        command.env("AI_AGENT", agent).env("CLAUDE_PROJECT_DIR", sandbox.path("repo"));
        let input = event(&sandbox, "SessionStart", json!({"cwd": sandbox.path("repo/a")}));
        assert_eq!(markers(&feed_to(command, &input).ok()), wanted);
    }
}

#[test]
fn a_forked_subagent_has_what_its_parent_had() {
    let sandbox = shadowed();
    assert_eq!([start(&sandbox, "startup"), read(&sandbox, "repo/a/x")], [["root"], ["a"]]);
    let fork = json!({"agent_id": "1", "agent_type": "fork"});
    assert_eq!(context(&sandbox, "SubagentStart", fork.clone()), "");
    for (path, wanted) in [("a/x", &[][..]), ("my b/x.rs", &["b"])] {
        let fields = with(&fork, json!({"tool_name": "Read", "tool_input": {"file_path": path}}));
        assert_eq!(markers(&context(&sandbox, "PostToolUse", fields)), wanted);
    }
}

#[test]
fn a_file_that_was_shown_in_part_is_sent_and_one_that_breaks_is_not_withdrawn() {
    let sandbox = shadowed();
    sandbox.write("repo/c/AGENTS.md", "x\n".repeat(2_500) + "MARK_c");
    assert_eq!(
        markers(&context(&sandbox, "UserPromptSubmit", json!({"prompt": "@a/AGENTS.md#L1"}))),
        ["root", "a"]
    );
    assert_eq!(read(&sandbox, "repo/c/AGENTS.md"), ["c"]);
    sandbox.write("repo/a/AGENTS.md", b"caf\xe9");
    assert_eq!(context(&sandbox, "UserPromptSubmit", json!({})), "");
}

#[test]
fn another_agents_variables_are_not_stored() {
    let sandbox = shadowed();
    let mut command = sandbox.command(&["hook", "claude"]);
    command.env("OPENCODE_CONFIG_CONTENT", "SECRET");
    feed_to(command, &event(&sandbox, "SessionStart", json!({}))).ok();
    let mut files = std::fs::read_dir(sandbox.base.join("state/instructd/sessions")).unwrap();
    assert!(!sandbox.read(files.next().unwrap().unwrap().path()).contains("SECRET"));
}

#[test]
fn it_never_fails_or_holds_the_turn() {
    let sandbox = shadowed();
    let gone = event(&sandbox, "SessionStart", json!({"cwd": sandbox.path("gone")}));
    let daemon = sandbox.daemon();
    for input in ["", "{", "[]", &gone, &event(&sandbox, "Stop", json!({}))] {
        assert_eq!(feed(&sandbox, &[], input).ok(), "");
    }
    assert_eq!(start(&sandbox, "startup"), ["root"]);
    daemon.signal(Signal::STOP);
    let late = json!({"tool_name": "Read", "tool_input": {"file_path": sandbox.path("repo/a/x")}});
    assert_eq!(feed(&sandbox, &[], &event(&sandbox, "PostToolUse", late)).ok(), "");
    daemon.signal(Signal::CONT);
    assert_eq!([read(&sandbox, "repo/a/y"), read(&sandbox, "repo/a/z")], [vec!["a"], vec![]]);
}

/// What a subagent of this type gets at its start, on a read in `a`, and after its compaction.
fn subagent_gets(sandbox: &Sandbox, kind: &str) -> [Vec<String>; 3] {
    let agent = json!({"agent_id": kind, "agent_type": kind});
    [
        ("SubagentStart", json!({})),
        ("PostToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": "a/x"}})),
        ("SessionStart", json!({"source": "compact"})),
    ]
    .map(|(name, fields)| markers(&context(sandbox, name, with(&agent, fields))))
}

#[test]
fn explore_and_plan_get_only_the_folders_that_they_read_in() {
    let sandbox = shadowed();
    for kind in ["Explore", "Plan"] {
        assert_eq!(subagent_gets(&sandbox, kind), [vec![], vec!["a"], vec!["a"]]);
    }
}

#[test]
fn a_subagents_definition_decides_whether_it_starts_without_instructions() {
    let sandbox = shadowed();
    sandbox.write("home/.claude/agents/team/a.md", "---\nname: lean\nomitClaudeMd: true\n---\n");
    sandbox.write("repo/.claude/agents/b.md", "---\nname: Explore\n---\n");
    assert_eq!(subagent_gets(&sandbox, "lean")[0], NOTHING);
    assert_eq!(subagent_gets(&sandbox, "Explore")[0], ["root"]);
}

#[test]
fn links_in_a_circle_among_the_definitions_do_not_stall_a_subagents_start() {
    let sandbox = shadowed();
    sandbox.write("repo/.claude/agents/team/a.md", "---\nname: Explore\n---\n");
    for number in 0..200 {
        sandbox.link(format!("repo/.claude/agents/{number}"), ".");
    }
    assert_eq!(subagent_gets(&sandbox, "Explore")[0], ["root"]);
}

#[test]
fn a_subagents_compaction_is_its_own() {
    let sandbox = shadowed();
    assert_eq!([start(&sandbox, "startup"), read(&sandbox, "repo/my b/x.rs")], [["root"], ["b"]]);
    assert_eq!(subagent_gets(&sandbox, "general-purpose"), [vec!["root"], vec!["a"], vec!["root", "a"]]);
    assert_eq!(read(&sandbox, "repo/my b/x.rs"), NOTHING);
}

#[test]
fn status_counts_a_list_of_skills_and_a_notice_as_delivered() {
    let (sandbox, skill) = (Sandbox::new(), ".agents/skills/ship/SKILL.md");
    let status = || sandbox.run(&["hook", "status"]).ok();
    sandbox.write("repo/CLAUDE.md", "Be brief.");
    start(&sandbox, "startup");
    assert!(status().contains("delivered nothing"));

    std::fs::remove_file(sandbox.path("repo/CLAUDE.md")).unwrap();
    assert!(context(&sandbox, "UserPromptSubmit", json!({"prompt": "go"})).contains("CLAUDE.md"));
    assert!(status().contains("last sent a notice here"), "{}", status());

    sandbox.write(format!("repo/{skill}"), "---\nname: ship\ndescription: MARK_ship\n---\nShip it.");
    assert_eq!(start(&sandbox, "clear"), ["ship"]);
    assert!(status().contains(&format!("listed  {skill}\n")), "{}", status());
}
