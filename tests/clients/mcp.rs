//! `instructd mcp` on bare standard input and output. The official SDK's tests are in `proto/clients/node`.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{PATIENCE, Sandbox, entry, wait_until};

const URI: &str = "instructd://instructions";

struct Mcp {
    child: Child,
    messages: Receiver<Value>,
    /// Notifications that have come, and were not awaited yet.
    updates: usize,
    /// What it answers if it is asked for its roots.
    roots: Vec<PathBuf>,
}

impl Mcp {
    fn spawn(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::spawn_from(sandbox.command(&["mcp"]).args(args))
    }

    fn spawn_from(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, messages)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        Self { child, messages, updates: 0, roots: Vec::new() }
    }

    fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::start_from(sandbox.command(&["mcp"]).args(args))
    }

    fn start_from(command: &mut Command) -> Self {
        Self::start_able_to(command, json!({}))
    }

    fn start_able_to(command: &mut Command, capabilities: Value) -> Self {
        let mut mcp = Self::spawn_from(command);
        let client = json!({"name": "test", "version": "1"});
        mcp.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client}),
        );
        mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(PATIENCE).unwrap();
        if message["method"] == "notifications/resources/updated" {
            assert_eq!(message["params"]["uri"], URI);
            self.updates += 1;
        }
        if message["method"] == "roots/list" {
            let uris = self.roots.iter().map(|it| format!("file://{}", it.display()).replace(' ', "%20"));
            let roots = Vec::from_iter(uris.map(|uri| json!({"uri": uri})));
            self.send(json!({"jsonrpc": "2.0", "id": message["id"], "result": {"roots": roots}}));
            return self.receive();
        }
        message
    }

    fn skills(&mut self) -> Vec<String> {
        let listed: Value = serde_json::from_str(&self.tool("list_skills", json!({})).unwrap()).unwrap();
        listed["skills"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().into()).collect()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == 1).unwrap()
    }

    fn tool(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = &self.request("tools/call", json!({"name": name, "arguments": arguments}))["result"];
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn read(&mut self) -> String {
        self.request("resources/read", json!({"uri": URI}))["result"]["contents"][0]["text"].to_string()
    }

    fn await_update(&mut self) {
        while self.updates == 0 {
            self.receive();
        }
        self.updates -= 1;
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn a_path_brings_its_nested_instructions() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox, &[]);
    assert_eq!(mcp.tool("instructions", json!({})).unwrap(), "No instructions apply here.");

    sandbox.write("repo/AGENTS.md", "Use tabs.").write("repo/api/CLAUDE.md", "Check input.");
    let top = mcp.tool("instructions", json!({})).unwrap();
    assert!(top.contains("Use tabs.") && !top.contains("Check input."), "{top}");
    for path in
        [json!("api"), json!("api/new/file.rs"), json!("x/../api/a.rs"), json!(sandbox.path("repo/api"))]
    {
        let text = mcp.tool("instructions", json!({"path": path})).unwrap();
        assert!(text.contains("Use tabs.") && text.contains("Check input."), "{path}: {text}");
    }
}

#[test]
fn the_user_chooses_the_folder_and_the_dialect() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/api/AGENTS.md", "For Codex.").write("repo/api/CLAUDE.md", "For Claude.");
    sandbox.write("repo/web/AGENTS.md", "For the web.").link("link", "repo");
    let mut mcp = Mcp::start(&sandbox, &["../link/api", "--dialect", "codex"]);
    let text = mcp.read();
    assert!(text.contains("For Codex.") && !text.contains("For Claude."), "{text}");
    assert!(mcp.tool("instructions", json!({"path": "../web"})).unwrap().contains("For the web."));
    assert!(sandbox.run(&["mcp", "missing"]).failure(2).contains("missing"));
}

#[test]
fn explain_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Use tabs.").write("repo/.cursorrules", "Use spaces.");
    let arguments = json!({"path": "AGENTS.md", "dialects": ["zed"]});
    let text = Mcp::start(&sandbox, &[]).tool("explain", arguments).unwrap();
    let explanation = serde_json::from_str(&text).unwrap();
    assert_eq!(entry(&explanation, "files", "AGENTS.md")["cells"][0]["reason"], "shadowed");
}

#[test]
fn no_path_leads_out_of_the_worktree() {
    let sandbox = Sandbox::new();
    sandbox.write("repo-other/AGENTS.md", "Private.").write("repo-other/sub/a.rs", "");
    sandbox.link("repo/out", "../repo-other/sub").link("repo/file.md", "../repo-other/AGENTS.md");
    sandbox.write("repo/a.rs", "").link("repo-other/back.rs", "../repo/a.rs");
    // Trust lets the worktree's own links lead anywhere, but not a model's arguments.
    sandbox.run(&["trust"]).ok();
    let mut mcp = Mcp::start(&sandbox, &[]);
    let absolute = sandbox.path("repo-other/a.rs");
    let relative = [
        "..",
        "../repo-other",
        "no/../../repo-other/a.rs",
        "out",
        "out/new/a.rs",
        "out/..",
        "no/../out/a.rs",
    ];
    for path in relative.into_iter().chain(["file.md", "../repo-other/back.rs", absolute.to_str().unwrap()]) {
        for tool in ["instructions", "explain"] {
            let refusal = mcp.tool(tool, json!({"path": path})).unwrap_err();
            assert!(refusal.contains("outside the worktree"), "{tool} {path}: {refusal}");
        }
    }
    assert!(mcp.tool("instructions", json!({"path": "a/".repeat(100_000)})).unwrap_err().contains("limit"));
}

#[test]
fn what_is_unknown_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox, &[]);
    let tools = mcp.request("tools/list", json!({}))["result"]["tools"].take();
    assert_eq!(tools.as_array().unwrap().len(), 4);
    for tool in tools.as_array().unwrap() {
        assert_eq!(tool["inputSchema"]["additionalProperties"], false);
        assert!(tool["inputSchema"]["properties"].is_object(), "{tool}");
        for name in ["trusted", "root", "env", "options", "cwd"] {
            let refusal = mcp.tool(tool["name"].as_str().unwrap(), json!({name: true})).unwrap_err();
            assert!(refusal.contains(&format!("unknown field `{name}`")), "{refusal}");
        }
    }
    assert_eq!(mcp.request("tools/call", json!({"name": "other"}))["error"]["code"], -32602);
    for method in ["resources/read", "resources/subscribe"] {
        let reply = mcp.request(method, json!({"uri": "instructd://other"}));
        assert!(reply["error"]["message"].to_string().contains("instructd://other"), "{reply}");
    }
}

#[test]
fn a_model_gets_the_skills_that_are_meant_for_it() {
    let sandbox = Sandbox::new();
    let skill =
        |name: &str, more: &str| format!("---\nname: {name}\ndescription: On {name}.\n{more}---\nDo {name}.");
    sandbox.write("repo/.agents/skills/review/SKILL.md", skill("review", ""));
    sandbox.write("repo/.agents/skills/review/list.md", "The list.").write("private.md", "Private.");
    sandbox.write("repo/.agents/skills/deploy/SKILL.md", skill("deploy", "disable-model-invocation: true\n"));
    sandbox.link("repo/.agents/skills/review/link.md", sandbox.path("private.md"));
    let mut mcp = Mcp::start(&sandbox, &[]);
    assert!(mcp.tool("list_skills", json!({})).unwrap().starts_with(r#"{"skills":[]"#));
    mcp.tool("read_skill", json!({"name": "review"})).unwrap_err();

    sandbox.run(&["trust"]).ok();
    let listed = json!({"skills": [{"name": "review", "description": "On review."}]});
    assert_eq!(mcp.tool("list_skills", json!({})).unwrap(), listed.to_string());
    assert_eq!(mcp.tool("read_skill", json!({"name": "review"})).unwrap(), "Do review.");
    assert_eq!(mcp.tool("read_skill", json!({"name": "review", "path": "list.md"})).unwrap(), "The list.");
    assert!(mcp.tool("read_skill", json!({"name": "deploy"})).unwrap_err().contains("only the user"));
    for path in [json!("../../../../private.md"), json!(sandbox.path("private.md")), json!("link.md")] {
        mcp.tool("read_skill", json!({"name": "review", "path": path})).unwrap_err();
    }
}

#[test]
fn a_subscriber_hears_of_edits_and_outlasts_the_daemon() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "One.");
    let mut daemon = sandbox.daemon();
    let mut mcp = Mcp::start(&sandbox, &[]);
    assert!(mcp.read().contains("One."));
    mcp.request("resources/subscribe", json!({"uri": URI}));
    sandbox.write("repo/AGENTS.md", "Two.");
    mcp.await_update();
    assert!(mcp.read().contains("Two."));

    daemon.signal(Signal::KILL);
    daemon.wait();
    let subscriptions = || serde_json::from_str::<Value>(&sandbox.run(&["status", "--json"]).stdout);
    wait_until("it has subscribed again", || subscriptions().is_ok_and(|info| info["subscriptions"] == 1));
    sandbox.write("repo/AGENTS.md", "Three.");
    mcp.await_update();
    assert!(mcp.read().contains("Three."));

    mcp.request("resources/unsubscribe", json!({"uri": URI}));
    wait_until("it has unsubscribed", || subscriptions().unwrap()["subscriptions"] == 0);
    assert_eq!(mcp.updates, 0);
}

#[test]
fn it_ends_with_its_input() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["mcp"]).ok(), "");
    let mut mcp = Mcp::start(&sandbox, &[]);
    mcp.request("resources/subscribe", json!({"uri": URI}));
    mcp.read();
    drop(mcp.child.stdin.take());
    wait_until("it ends", || mcp.child.try_wait().unwrap().is_some());
    assert!(mcp.child.wait().unwrap().success());
}

#[test]
fn the_end_of_its_input_ends_a_listener_in_good_order() {
    let sandbox = Sandbox::new();
    // One that `mcp` started could come up after the sandbox is gone, and outlive the test.
    let _daemon = sandbox.daemon();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"_meta": meta, "notifications": {"resourceSubscriptions": [URI]}});
    let mut mcp = Mcp::spawn(&sandbox, &[]);
    mcp.send(json!({"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": params}));
    assert_eq!(mcp.receive()["method"], "notifications/subscriptions/acknowledged");
    drop(mcp.child.stdin.take());
    // One that is merely given up on gets no result.
    let last = mcp.receive();
    assert!(last["id"] == 1 && last["result"].is_object(), "{last}");
    assert!(mcp.child.wait().unwrap().success());
}

#[test]
fn initialize_tells_the_model_of_each_tool() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::spawn(&sandbox, &[]);
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let told = mcp.request("initialize", hello)["result"]["instructions"].to_string();
    mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    for tool in mcp.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap() {
        assert!(told.contains(&format!("`{}`", tool["name"].as_str().unwrap())), "{told}");
    }
}

#[test]
fn a_line_that_is_not_json_gets_a_parse_error_and_the_session_goes_on() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox, &[]);
    for line in [&b"\nhello\n"[..], b"{\"id\": 7\n", b"\"\xff\"\n"] {
        mcp.child.stdin.as_mut().unwrap().write_all(line).unwrap();
        mcp.send(json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}));
        let reply = mcp.receive();
        assert_eq!((reply.get("id"), &reply["error"]["code"]), (Some(&Value::Null), &json!(-32700)));
        assert_eq!(mcp.receive()["result"], json!({}));
    }
}

#[test]
fn what_is_left_out_for_lack_of_trust_comes_with_that_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.agents/skills/review/SKILL.md", "---\nname: review\ndescription: d\n---\nDo it.");
    sandbox.write("private.md", "Private.").link("repo/AGENTS.md", "../private.md");
    let mut mcp = Mcp::start(&sandbox, &[]);
    for tool in ["list_skills", "instructions"] {
        let text = mcp.tool(tool, json!({})).unwrap();
        assert!(text.contains("`instructd trust`") && !text.contains("Private."), "{tool}: {text}");
    }
}

#[test]
fn an_ignored_file_that_a_cloned_rule_leads_to_is_left_out_with_the_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.gitignore", ".env\n").write("repo/.env", "KEY=hunter2");
    sandbox.write("repo/.windsurfrules", "Use tabs.\n@.env").link("repo/.cursorrules", ".env");
    let mut mcp = Mcp::start(&sandbox, &[]);
    let text = mcp.tool("instructions", json!({})).unwrap();
    assert!(text.contains("Use tabs.") && text.contains("`instructd trust`"), "{text}");
    for text in [text, mcp.read()] {
        assert!(!text.contains("hunter2"), "{text}");
    }
}

#[test]
fn for_an_agent_it_gives_only_what_that_does_not_load() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(sandbox.write("repo/AGENTS.md", "Use tabs."), &["--for", "zed"]);
    assert_eq!(mcp.tool("instructions", json!({})).unwrap(), "No further instructions apply here.");
    sandbox.write("repo/CLAUDE.md", "Be brief.").write("repo/web/AGENTS.md", "Use hooks.");
    for path in ["web", "web/new.ts", "web"] {
        let text = mcp.tool("instructions", json!({"path": path})).unwrap();
        assert!(
            text.contains("Be brief.") && text.contains("Use hooks.") && !text.contains("tabs"),
            "{text}"
        );
    }
}

#[test]
fn for_an_agent_it_gives_the_skills_of_every_agent_but_those_kept_for_others() {
    let sandbox = Sandbox::new();
    for (folder, name) in [("repo/.claude", "ship"), ("repo/.claude", "plan"), ("home/.claude", "mine")] {
        let text = format!("---\nname: {name}\ndescription: On {name}.\n---\nDo {name}.");
        sandbox.write(format!("{folder}/skills/{name}/SKILL.md"), text);
    }
    sandbox.write("repo/.instructd.toml", "version = 1\n[only]\n'.claude/skills/plan/**' = ['claude']\n");
    let mut mcp = Mcp::start(&sandbox, &["--for", "pi"]);
    let listed: Value = serde_json::from_str(&mcp.tool("list_skills", json!({})).unwrap()).unwrap();
    assert_eq!(listed["skills"], json!([{"name": "ship", "description": "On ship."}]));
    assert!(!listed.to_string().contains("skills/mine"), "{listed}");
    assert_eq!(mcp.tool("read_skill", json!({"name": "ship"})).unwrap(), "Do ship.");
    mcp.tool("read_skill", json!({"name": "plan"})).unwrap_err();
}

#[test]
fn started_in_no_project_it_answers_for_the_repository_of_the_path() {
    let sandbox = Sandbox::new();
    sandbox.write("home/key", "SECRET").write("home/AGENTS.md", "Mine.").place("home/shop/.git/x");
    sandbox.write("home/shop/CLAUDE.md", "Use tabs.\n\n@../key\n");
    for folder in ["home", "/"] {
        let mut mcp = Mcp::start_from(sandbox.command(&["mcp"]).current_dir(sandbox.path(folder)));
        for path in ["home/shop", "home/shop/new/file.rs"] {
            let text = mcp.tool("instructions", json!({"path": sandbox.path(path)})).unwrap();
            assert!(text.contains("Use tabs.") && !text.contains("SECRET"), "{text}");
        }
        for tool in ["instructions", "explain"] {
            assert!(mcp.tool(tool, json!({})).unwrap_err().contains("give `path`"));
            let outside = mcp.tool(tool, json!({"path": sandbox.path("home/key")}));
            assert!(outside.unwrap_err().contains("not in a git repository"));
        }
    }
}

fn add_skill(sandbox: &Sandbox, folder: &str, name: &str) {
    let text = format!("---\nname: {name}\ndescription: On {name}.\n---\nDo {name} in {folder}.");
    sandbox.write(format!("{folder}/.claude/skills/{name}/SKILL.md"), text);
}

#[test]
fn started_in_no_project_it_answers_for_the_roots_of_its_host() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/GEMINI.md", "Use tabs.").write("my notes/GEMINI.md", "Be brief.");
    for (folder, name) in [("repo", "ship"), ("my notes", "ship"), ("my notes", "plan"), ("home", "mine")] {
        add_skill(&sandbox, folder, name);
    }
    let mut command = sandbox.command(&["mcp", "--for", "pi"]);
    let mut mcp = Mcp::start_able_to(command.current_dir(sandbox.path("home")), json!({"roots": {}}));
    mcp.roots = ["home", "gone", "repo", "my notes"].map(|it| sandbox.path(it)).into();
    assert_eq!(mcp.skills(), ["ship", "plan"]);
    assert_eq!(mcp.tool("read_skill", json!({"name": "ship"})).unwrap(), "Do ship in repo.");
    assert_eq!(mcp.tool("read_skill", json!({"name": "plan"})).unwrap(), "Do plan in my notes.");
    assert!(mcp.read().contains("Use tabs."));
    let elsewhere = mcp.tool("instructions", json!({"path": sandbox.path("my notes/new.md")})).unwrap();
    assert!(elsewhere.contains("Be brief."), "{elsewhere}");
    assert_eq!(mcp.tool("read_skill", json!({"name": "ship"})).unwrap(), "Do ship in my notes.");

    mcp.roots = vec![sandbox.path("repo")];
    mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}));
    wait_until("the other root is forgotten", || mcp.skills() == ["ship"]);
    assert!(mcp.tool("instructions", json!({})).unwrap().contains("Use tabs."));
}

#[test]
fn each_skill_that_an_answer_names_can_be_read() {
    let sandbox = Sandbox::new();
    for (folder, name) in [("repo", "ship"), ("repo/web", "style"), ("home", "mine")] {
        add_skill(&sandbox, folder, name);
    }
    for folder in ["home", "/", "repo"] {
        let mut mcp =
            Mcp::start_from(sandbox.command(&["mcp", "--for", "pi"]).current_dir(sandbox.path(folder)));
        assert!(!mcp.skills().contains(&"mine".into()), "it is Claude Code's personal skill");
        let text = mcp.tool("instructions", json!({"path": sandbox.path("repo/web/a.ts")})).unwrap();
        assert!(text.contains("On ship.") && text.contains("On style."), "{text}");
        assert_eq!(mcp.skills().len(), 2);
        assert_eq!(mcp.tool("read_skill", json!({"name": "ship"})).unwrap(), "Do ship in repo.");
        for name in [json!("style"), json!(sandbox.path("repo/web/.claude/skills/style/SKILL.md"))] {
            assert_eq!(mcp.tool("read_skill", json!({"name": name})).unwrap(), "Do style in repo/web.");
        }
    }
}

#[test]
fn a_request_that_is_not_unicode_gets_its_error_under_its_own_id() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox, &[]);
    for bad in [&br"\ud83d"[..], b"\xff"] {
        let line = [br#"{"jsonrpc":"2.0","method":"ping","params":{"a":""#, bad, b"\"},\"id\":7}\n"].concat();
        mcp.child.stdin.as_mut().unwrap().write_all(&line).unwrap();
        let reply = mcp.receive();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&json!(7), &json!(-32700)));
        assert_eq!(mcp.request("ping", json!({}))["result"], json!({}));
    }
}
