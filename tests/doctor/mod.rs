mod causes;
mod command;
mod cost;
mod explain;
mod fixes;
mod healthy;
mod like_the_loader;
mod losses;
mod rot;
mod since;
mod skills;

use serde_json::Value;

use crate::support::Sandbox;

type Files<'a> = &'a [(&'a str, &'a str)];

/// A path is in the repository, or with `~/` in the home folder. A text of `-> TARGET` makes a symlink.
fn tree(files: Files) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.git/HEAD", "ref: refs/heads/main\n");
    sandbox.write("repo/.git/objects/.keep", "").write("repo/.git/refs/.keep", "");
    for (path, text) in files {
        let path = path.strip_prefix("~/").map_or_else(|| format!("repo/{path}"), |it| format!("home/{it}"));
        match text.strip_prefix("-> ") {
            Some(target) => sandbox.link(path, target),
            None => sandbox.write(path, text),
        };
    }
    sandbox
}

/// For every agent, whether or not it is in use.
#[track_caller]
fn findings(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    let ran = sandbox.run(&[&["doctor", "--json", "--all"], args].concat());
    let result: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:#?}"));
    let findings = result["findings"].as_array().unwrap().clone();
    assert_eq!(ran.code, Some(findings.iter().any(|it| it["severity"] != "note").into()));
    findings
}

/// A summary names only these, so that a new dialect changes no case.
const SUMMARISED: [&str; 9] =
    ["zed", "zett", "claude", "codex", "gemini", "opencode", "copilot", "cursor", "universal"];

/// `severity code path (related…) dialects`.
fn summary(sandbox: &Sandbox, finding: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let items = |name: &str| finding[name].as_array().unwrap().iter().map(text);
    let related = Vec::from_iter(items("related")).join(" ");
    let dialects = Vec::from_iter(items("dialects").filter(|it| SUMMARISED.contains(&it.as_str())));
    let [severity, code, path] = ["severity", "code", "path"].map(|name| text(&finding[name]));
    format!("{severity} {code} {path} ({related}) {}", dialects.join(" "))
        .replace(&format!("{}/", sandbox.path("repo").display()), "")
        .replace(sandbox.path("home").to_str().unwrap(), "~")
}

/// The warnings and errors.
#[track_caller]
fn grave(sandbox: &Sandbox) -> Vec<String> {
    let findings = findings(sandbox, &[]);
    findings.iter().filter(|it| it["severity"] != "note").map(|it| summary(sandbox, it)).collect()
}

#[track_caller]
fn finds(files: Files, wanted: &[&str]) {
    assert_eq!(grave(&tree(files)), wanted);
}

#[track_caller]
fn is_healthy(files: Files) {
    finds(files, &[]);
}

/// This note, and nothing graver.
#[track_caller]
fn notes(files: Files, wanted: &str) {
    let sandbox = tree(files);
    let all: Vec<_> = findings(&sandbox, &[]).iter().map(|it| summary(&sandbox, it)).collect();
    assert!(
        all.iter().all(|it| it.starts_with("note ")) && all.contains(&format!("note {wanted}")),
        "{all:#?}"
    );
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// A team that is content if each agent reads only its own files.
const EACH_ITS_OWN: (&str, &str) =
    (".instructd.toml", "version = 1\n[[ignore]]\ncode = 'not_read'\npath = '**'\n");
const AGENTS: (&str, &str) = ("AGENTS.md", "Use tabs.\n");
const NESTED: (&str, &str) = ("pkg/AGENTS.md", "Run make.\n");
const STUB: (&str, &str) = ("CLAUDE.md", "@AGENTS.md\n");
const ZED: (&str, &str) = ("~/.config/zed/settings.json", "{}");
const CLAUDE: (&str, &str) = ("~/.claude/settings.json", "{}");
const CODEX: (&str, &str) = ("~/.codex/config.toml", "");
const GEMINI: (&str, &str) = ("~/.gemini/settings.json", "{}");
const OPENCODE: (&str, &str) = ("~/.config/opencode/opencode.json", "{}");
const COPILOT: (&str, &str) = ("~/.copilot/config.json", "{}");
const CURSOR: (&str, &str) = ("~/.cursor/mcp.json", "{}");
