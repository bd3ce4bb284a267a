//! Each agent's hook, installed and then fed with the events of a recorded session.

use std::fs;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::hook::{NOTHING, feed_to, markers};
use crate::support::{BINARY, Ran, Sandbox, can, with};

/// Each agent, with the file in which its hook is set up.
pub(super) const AGENTS: [(&str, &str); 5] = [
    ("claude", "home/.claude/settings.json"),
    ("codex", "home/.codex/hooks.json"),
    ("gemini", "home/.gemini/settings.json"),
    ("opencode", "home/.config/opencode/plugins/instructd.js"),
    ("copilot", "home/.copilot/hooks/instructd.json"),
];
/// The same for the agents that have no recorded session of this kind.
const FURTHER_AGENTS: [(&str, &str); 7] = [
    ("droid", "home/.factory/hooks.json"),
    ("qwen", "home/.qwen/settings.json"),
    ("kilo", "home/.config/kilo/plugins/instructd.js"),
    ("pi", "home/.pi/agent/extensions/instructd.js"),
    ("cline", "home/.cline/plugins/instructd.js"),
    ("cursor", "home/.cursor/hooks.json"),
    ("vscode", "home/.copilot/hooks/instructd-vscode.json"),
];

pub(super) fn file_of(agent: &str) -> &'static str {
    AGENTS.iter().chain(&FURTHER_AGENTS).find(|(name, _)| *name == agent).unwrap().1
}

#[derive(Deserialize)]
pub(super) struct Step {
    /// The markers that the model got from the hook for this event.
    pub gives: Vec<String>,
    pub env: Map<String, Value>,
    pub event: Value,
}

pub(super) fn recording(sandbox: &Sandbox, agent: &str) -> Vec<Step> {
    let text =
        fs::read_to_string(format!("{}/../../tests/recordings/{agent}.json", env!("CARGO_MANIFEST_DIR")));
    serde_json::from_str(&text.unwrap().replace("{root}", sandbox.root.to_str().unwrap())).unwrap()
}

/// The repository in which the sessions were recorded.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    for (name, text) in [
        ("AGENTS.md", "MARK_agents\n"),
        ("CLAUDE.md", "MARK_claude\n"),
        ("CLAUDE.local.md", "MARK_local\n"),
        (".cursor/rules/always.mdc", "---\nalwaysApply: true\n---\nMARK_always\n"),
        (".cursor/rules/py.mdc", "---\nglobs: *.py\n---\nMARK_scoped\n"),
        (".cursor/rules/ask.mdc", "---\ndescription: MARK_listed\n---\nMARK_body\n"),
        (".cursor/rules/composer.mdc", "---\nalwaysApply: true\n---\nMARK_kept\n"),
        (".instructd.toml", "[only]\n\".cursor/rules/composer.mdc\" = [\"cursor\"]\n"),
        (".windsurfrules", "MARK_windsurf\n\n@.env\n"),
        (".gitignore", ".env\nCLAUDE.local.md\n"),
        (".env", "K=MARK_secret\n"),
        ("a/AGENTS.md", "MARK_nested\n"),
        ("a/x.txt", "x\n"),
        ("b/y.py", "y=1\n"),
    ] {
        sandbox.write(format!("repo/{name}"), text);
    }
    sandbox.link("repo/GEMINI.md", "AGENTS.md");
    sandbox
}

/// The one in which the sessions of Kimi Code and Factory Droid were recorded.
pub(super) fn repository_with_a_link() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    for (name, text) in [
        ("AGENTS.md", "MARK_root\n"),
        (".cursorrules", "MARK_start\n"),
        ("api/AGENTS.md", "MARK_nested\n"),
        ("api/a.sql", "x\n"),
        ("web/AGENTS.md", "MARK_web\n"),
        ("web/c.txt", "x\n"),
        (".cursor/rules/sql.mdc", "---\nglobs: \"*.sql\"\n---\nMARK_scoped\n"),
    ] {
        sandbox.write(format!("repo/{name}"), text);
    }
    sandbox.link("repo/api/CLAUDE.md", "AGENTS.md");
    sandbox
}

/// The commands that are installed for an event. For the plugin, the one that it runs.
fn installed(sandbox: &Sandbox, agent: &str, event: &Value) -> Vec<Command> {
    let text = sandbox.read(file_of(agent));
    let Ok(settings) = serde_json::from_str::<Value>(&text) else {
        let flag = text.contains("--checkpoints").then_some("--checkpoints");
        return vec![sandbox.command(&Vec::from_iter(["hook", agent].into_iter().chain(flag)))];
    };
    let items = settings.get("hooks").unwrap_or(&settings)[event["hook_event_name"].as_str().unwrap()]
        .as_array()
        .unwrap()
        .iter();
    let subject = event.get("tool_name").or(event.get("trigger"));
    let matches = |matcher: &str| matcher.split('|').any(|name| subject.is_some_and(|it| it == name));
    // VS Code ignores matchers.
    let items = items.filter(|item| agent == "vscode" || item["matcher"].as_str().is_none_or(matches));
    let entries =
        items.flat_map(|item| item["hooks"].as_array().map_or(std::slice::from_ref(item), Vec::as_slice));
    let command = |entry: &Value| {
        let mut shell = sandbox.program("sh");
        shell.args(["-c", entry["command"].as_str().unwrap()]);
        shell
    };
    entries.map(command).collect()
}

/// What each entry adds for the model, taken from where the agent looks for it. The last entry runs first.
pub(super) fn play(sandbox: &Sandbox, agent: &str, step: &Step) -> Vec<String> {
    let texts = installed(sandbox, agent, &step.event).into_iter().rev().filter_map(|mut command| {
        command.envs(step.env.iter().map(|(name, value)| (name, value.as_str().unwrap())));
        let ran = feed_to(command, &step.event.to_string());
        assert_eq!((ran.code, &*ran.stderr), (Some(0), ""), "{agent}: {}", step.event);
        let output: Value = serde_json::from_str(&ran.stdout).ok()?;
        let text = match agent {
            "copilot" => &output["additionalContext"],
            "cursor" => &output["additional_context"],
            "opencode" | "kilo" | "pi" | "cline" => &output["text"],
            _ => {
                assert_eq!(output["hookSpecificOutput"]["hookEventName"], step.event["hook_event_name"]);
                &output["hookSpecificOutput"]["additionalContext"]
            }
        };
        Some(text.as_str().unwrap().to_owned())
    });
    texts.collect()
}

fn replay(agent: &str) {
    let sandbox = repository();
    sandbox.run(&["hook", "install", agent, "--checkpoints"]).ok();
    for step in recording(&sandbox, agent) {
        if step.event["prompt"] == "two" {
            sandbox
                .write("repo/AGENTS.md", "MARK_edited\n")
                .write("repo/a/AGENTS.md", "MARK_nested\n\nMARK_added\n");
        }
        assert_eq!(markers(&play(&sandbox, agent, &step).concat()), step.gives, "{}", step.event);
    }
    let listed = sandbox.run(&["checkpoint", "list", "--json"]).json();
    let labels = listed["checkpoints"].as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap());
    assert_eq!(
        Vec::from_iter(labels.filter(|it| *it != "session start")),
        ["resumed", "compacted", "two", "one"]
    );
}

#[test]
fn claude_codes_session() {
    replay("claude");
}

#[test]
fn codexs_session() {
    replay("codex");
}

#[test]
fn gemini_clis_session() {
    replay("gemini");
}

#[test]
fn opencodes_session() {
    replay("opencode");
}

#[test]
fn copilot_clis_session() {
    replay("copilot");
}

/// It has a subagent, an automatic compaction and a resume.
#[test]
fn qwen_codes_session() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    for (name, text) in [
        ("AGENTS.md", "MARK_root"),
        (".cursorrules", "MARK_start"),
        ("api/AGENTS.md", "MARK_nested"),
        ("api/.cursorrules", "MARK_foreign"),
        ("web/AGENTS.md", "MARK_web"),
        ("web/c.txt", ""),
        (".cursor/rules/sql.mdc", "---\nglobs: \"*.sql\"\n---\nMARK_scoped"),
        (".qwen/rules/sql.md", "---\npaths: [\"**/*.sql\"]\n---\nMARK_qrule"),
    ] {
        sandbox.write(format!("repo/{name}"), text);
    }
    sandbox.run(&["hook", "install", "qwen", "--checkpoints"]).ok();
    for step in recording(&sandbox, "qwen") {
        assert_eq!(markers(&play(&sandbox, "qwen", &step).concat()), step.gives, "{}", step.event);
    }
    assert_eq!(sandbox.run(&["checkpoint", "list"]).ok().matches("Go on").count(), 2);
}

/// The agent's hook is installed, and this has all that it adds before the model's first read.
fn at_the_start(sandbox: &Sandbox, agent: &str) -> Vec<String> {
    sandbox.run(&["hook", "install", agent]).ok();
    let steps =
        recording(sandbox, agent).into_iter().take_while(|step| step.event.get("tool_input").is_none());
    steps.flat_map(|step| play(sandbox, agent, &step)).collect()
}

pub(super) fn numbered(name: &str, bytes: usize) -> String {
    (0..bytes / 40).map(|line| format!("{:<38}\n\n", format!("MARK_{name}{line}"))).collect()
}

#[test]
fn a_24_kb_file_is_there_whole_at_the_start() {
    for (agent, _) in AGENTS {
        let (sandbox, text) = (Sandbox::new(), numbered("r", 24_000));
        sandbox.write("repo/.cursorrules", &text);
        let parts = at_the_start(&sandbox, agent);
        assert_eq!(markers(&parts.concat()), markers(&text), "{agent}");
        assert_eq!(parts.len(), if agent == "claude" { 3 } else { 1 });
    }
}

#[test]
fn codex_gets_the_tail_that_its_budget_cuts_off() {
    let (sandbox, text) = (Sandbox::new(), numbered("a", 40_000));
    sandbox.write("repo/AGENTS.md", &text);
    assert_eq!(markers(&at_the_start(&sandbox, "codex").concat()), markers(&text[32_768 / 40 * 40..]));
}

#[test]
fn a_command_of_codex_in_another_repository_brings_nothing_from_there() {
    let sandbox = repository();
    sandbox.write("other/.git/HEAD", "").write("other/CLAUDE.md", "MARK_other").write("other/x.txt", "");
    at_the_start(&sandbox, "codex");
    let mut step = recording(&sandbox, "codex").remove(2);
    step.event["cwd"] = json!(sandbox.path("other"));
    assert_eq!(play(&sandbox, "codex", &step), NOTHING);
}

#[test]
fn claude_codes_hook_gives_and_books_nothing_when_windsurf_runs_it() {
    let sandbox = repository();
    sandbox.run(&["hook", "install", "claude"]).ok();
    let [mut theirs, mut inner] = [(); 2].map(|()| recording(&sandbox, "claude").remove(0));
    theirs.env.remove("AI_AGENT");
    for step in [&mut theirs, &mut inner] {
        step.env.insert("DEVIN_PROJECT_DIR".into(), sandbox.path("repo").display().to_string().into());
    }
    assert_eq!(play(&sandbox, "claude", &theirs), NOTHING);
    assert_eq!(markers(&play(&sandbox, "claude", &inner).concat()), inner.gives);
}

#[test]
fn claude_codes_hook_gives_and_books_nothing_when_copilot_cli_runs_it() {
    let sandbox = repository();
    let step = recording(&sandbox, "copilot").remove(0);
    sandbox.run(&["hook", "install", "claude"]).ok();
    assert_eq!(play(&sandbox, "claude", &step), NOTHING);
    assert_eq!(markers(&at_the_start(&sandbox, "copilot").concat()), step.gives);

    // Claude Code itself, started in Copilot's shell.
    let mut inner = recording(&sandbox, "claude").remove(0);
    inner.env.extend(step.env);
    assert_eq!(markers(&play(&sandbox, "claude", &inner).concat()), inner.gives);
}

#[test]
fn text_that_another_hook_of_copilot_cli_would_displace_waits_for_a_read() {
    let sandbox = repository();
    let other = json!([{"type": "command", "bash": "./mine"}]);
    let hooks = json!({"version": 1, "hooks": {"userPromptSubmitted": other, "postToolUse": other}});
    sandbox.write("repo/.github/hooks/mine.json", hooks.to_string());
    at_the_start(&sandbox, "copilot");
    sandbox.write("repo/.cursorrules", numbered("r", 8_000));
    let steps = recording(&sandbox, "copilot");
    assert_eq!(play(&sandbox, "copilot", &steps[1]), NOTHING);
    let parts = [(); 2].map(|()| play(&sandbox, "copilot", &steps[2]).concat());
    assert!(
        parts.iter().all(|part| part.len() <= 5_000) && markers(&parts.concat()).len() == 200,
        "{parts:?}"
    );
}

#[test]
fn our_own_hook_displaces_nothing_in_copilot_cli_whatever_the_program_is_called() {
    let sandbox = repository();
    let command = format!("{} hook copilot", sandbox.link("rules", BINARY).path("rules").display());
    let ours = json!([{"type": "command", "command": command}]);
    at_the_start(&sandbox, "copilot");
    sandbox.write(AGENTS[4].1, json!({"version": 1, "hooks": {"UserPromptSubmit": ours}}).to_string());
    sandbox.write("repo/.cursorrules", "MARK_new");
    assert_eq!(markers(&play(&sandbox, "copilot", &recording(&sandbox, "copilot")[1]).concat()), ["new"]);
}

#[test]
fn what_a_subagent_of_gemini_cli_gets_is_not_booked_to_its_caller() {
    let sandbox = repository();
    at_the_start(&sandbox, "gemini");
    let steps = recording(&sandbox, "gemini");
    let call = |name: &str| {
        let event = with(&steps[3].event, json!({"hook_event_name": name, "tool_name": "invoke_agent"}));
        assert_eq!(play(&sandbox, "gemini", &Step { event, gives: Vec::new(), env: Map::new() }), NOTHING);
    };
    let read = |step: usize| markers(&play(&sandbox, "gemini", &steps[step]).concat());
    call("BeforeTool");
    assert_eq!(read(3), ["claude", "windsurf", "always", "scoped", "listed"]);
    call("AfterTool");
    assert_eq!(read(3), ["scoped"]);

    // A subagent that is cancelled reports no end.
    call("BeforeTool");
    assert_eq!([read(1), read(3)], [NOTHING; 2]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_flag_that_turns_the_agents_instructions_off_holds_for_its_hook() {
    let sandbox = repository();
    for (agent, flags, is_off) in [
        ("copilot", "--no-custom-instructions", true),
        ("claude", "--setting-sources user", true),
        ("claude", "--setting-sources=local,user", true),
        ("claude", "--setting-sources user,project", false),
    ] {
        let mut parent = sandbox.program("sh");
        parent.args(["-c", r#""$0" hook "$1"; true"#, BINARY, agent]).args(flags.split(' '));
        let event = with(&recording(&sandbox, agent)[0].event, json!({"session_id": flags}));
        let ran = feed_to(parent, &event.to_string());
        assert_eq!((ran.stdout.is_empty(), &*ran.stderr), (is_off, ""), "{flags}");
    }
}

#[test]
fn a_fork_of_a_codex_session_has_what_that_had_and_a_fresh_subagent_has_nothing() {
    let sandbox = repository();
    at_the_start(&sandbox, "codex");
    let start = |fields: Value, payload: Value| {
        let mut step = recording(&sandbox, "codex").remove(0);
        sandbox.write(
            "home/transcript",
            format!("{}\n{{}}\n", json!({"type": "session_meta", "payload": payload})),
        );
        step.event = with(&step.event, fields);
        play(&sandbox, "codex", &step).len()
    };
    let forked = json!({"forked_from_id": recording(&sandbox, "codex")[0].event["session_id"]});
    let subagent = |id: &str| json!({"hook_event_name": "SubagentStart", "agent_id": id, "source": null});
    assert_eq!(start(json!({"session_id": "new", "source": "fork"}), forked.clone()), 0);
    assert_eq!([start(subagent("forked"), forked), start(subagent("fresh"), json!({}))], [0, 1]);
}

#[test]
fn a_broken_event_never_fails_an_agent() {
    let sandbox = repository();
    for (agent, _) in AGENTS {
        let read =
            recording(&sandbox, agent).into_iter().find(|it| it.event.get("tool_input").is_some()).unwrap();
        let broken =
            [json!({"cwd": "relative"}), json!({"session_id": null}), json!({"hook_event_name": "Other"})];
        for input in
            broken.map(|it| with(&read.event, it).to_string()).iter().map(String::as_str).chain(["", "{"])
        {
            assert_eq!(feed_to(sandbox.command(&["hook", agent]), input).ok(), "", "{agent}: {input}");
        }
    }
}

#[test]
fn opencodes_plugin_passes_the_text_on_and_outlives_a_missing_program() {
    if !can("run node", Command::new("node").arg("--version").output().is_ok()) {
        return;
    }
    let sandbox = repository();
    sandbox.run(&["hook", "install", "opencode"]).ok();
    let driver = r#"
        const hooks = await Instructd({ directory: process.cwd() });
        const [request, read, shell] = [{ system: [] }, { output: "" }, { output: "" }];
        await hooks["experimental.chat.system.transform"]({ sessionID: "s" }, request);
        await hooks["tool.execute.after"]({ tool: "read", sessionID: "s", args: { filePath: "b/y.py" } }, read);
        await hooks["tool.execute.after"]({ tool: "bash", sessionID: "s", args: { command: "cat a/x.txt" } }, shell);
        console.log(request.system.join() + read.output + shell.output);"#;
    let plugin = sandbox.read(AGENTS[3].1) + driver;
    let run = |plugin: &str| {
        sandbox.write("plugin.mjs", plugin);
        markers(&Ran::from(sandbox.program("node").arg("../plugin.mjs").output().unwrap()).ok())
    };
    assert_eq!(run(&plugin), ["claude", "windsurf", "always", "listed", "scoped", "nested"]);
    assert_eq!(run(&plugin.replace("instructd\",", "gone\",")), NOTHING);
}

#[test]
fn preview_shows_what_would_come_and_status_what_has_come() {
    let sandbox = repository();
    let preview = sandbox.run(&["hook", "preview", "codex", "a", "b/y.py"]);
    assert!(preview.stderr.contains("CLAUDE.local.md: it is another agent's local file"), "{preview:?}");
    assert_eq!(markers(&preview.ok()), ["claude", "windsurf", "always", "scoped", "nested", "listed"]);

    sandbox.run(&["hook", "install", "gemini"]).ok();
    let status = || sandbox.run(&["hook", "status"]).ok();
    assert!(status().contains("Gemini CLI: installed in ~/.gemini/settings.json, has not fired yet\n"));
    at_the_start(&sandbox, "gemini");
    let shown = status();
    assert!(shown.contains("Codex: not installed\n") && shown.contains(" 11 B  CLAUDE.md\n"), "{shown}");
    let elsewhere = sandbox.run(&["hook", "status", "--json", "../home"]).json()["agents"][2].take();
    assert!(elsewhere["fired_at"].is_u64() && elsewhere["delivered"] == json!([]), "{elsewhere}");
}

#[test]
fn preview_reports_a_conflict() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "- a\n- b\n- Node 18").write("repo/CLAUDE.md", "- a\n- b\n- Node 22");
    let ran = sandbox.run(&["hook", "preview", "codex"]);
    assert!(ran.stdout.ends_with("- a\n- b\n- Node 22\n") && ran.stderr.starts_with("conflict: "), "{ran:?}");
}

#[test]
fn off_stops_text_and_checkpoints_in_one_worktree_until_on() {
    let sandbox = repository();
    sandbox.run(&["hook", "install", "codex", "--checkpoints"]).ok();
    sandbox.write("repo/inner/.git/HEAD", "").write("repo/inner/CLAUDE.md", "MARK_inner");
    sandbox.run(&["hook", "off", "a"]).ok();
    let mut prompt = recording(&sandbox, "codex").remove(1);
    assert_eq!(play(&sandbox, "codex", &prompt), NOTHING);
    assert_eq!(sandbox.run(&["checkpoint", "list", "--json"]).json()["checkpoints"], json!([]));
    assert!(sandbox.run(&["hook", "status"]).ok().starts_with("The hooks are off here."));
    assert_eq!(sandbox.run(&["hook", "status", "--json", "inner"]).json()["is_off"], false);

    sandbox.run(&["hook", "on"]).ok();
    prompt.event["prompt"] = json!("again");
    assert_eq!(
        markers(&play(&sandbox, "codex", &prompt).concat()),
        ["claude", "windsurf", "always", "listed"]
    );
}
