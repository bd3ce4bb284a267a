//! A worktree's settings cannot find out whether a path outside it exists.

use std::fs;

use serde_json::json;

use crate::support::Sandbox;

/// Each dialect, with a file in which `PATH` stands for the path that it asks about.
fn probes() -> Vec<(&'static str, &'static str, String)> {
    let context = [
        json!({"context": {"includeDirectories": ["PATH"], "loadFromIncludeDirectories": true}}),
        json!({"context": {"fileName": "PATH"}}),
        json!({"context": {"memoryBoundaryMarkers": ["PATH"]}}),
    ];
    let editor = [
        json!({"chat.instructionsFilesLocations": {"PATH": true}}),
        json!({"chat.instructionsFilesLocations": {"PATH": false}}),
        json!({"chat.instructionsFilesLocations": {"PATH/*": true}}),
        json!({"chat.agentSkillsLocations": {"PATH": true}}),
    ];
    let config = [json!({"instructions": ["PATH", "PATH/*.md"]}), json!({"skills": {"paths": ["PATH"]}})];
    let mut probes = vec![
        ("codex", ".codex/config.toml", "model_instructions_file = 'PATH'".to_owned()),
        ("codex", ".codex/config.toml", "project_doc_fallback_filenames = ['PATH']".to_owned()),
        ("gemini", ".gemini/.env", "GEMINI_SYSTEM_MD=PATH".to_owned()),
        (
            "claude",
            ".claude/settings.json",
            json!({"permissions": {"additionalDirectories": ["PATH"]}}).to_string(),
        ),
    ];
    for (dialect, file, settings) in [
        ("qwen", ".qwen/settings.json", &context[..]),
        ("gemini", ".gemini/settings.json", &context),
        ("vscode", ".vscode/settings.json", &editor),
        ("opencode", "opencode.json", &config),
        ("kilo", "kilo.json", &config),
    ] {
        probes.extend(settings.iter().map(|it| (dialect, file, it.to_string())));
    }
    for (dialect, file) in
        [("claude", "CLAUDE.md"), ("gemini", "GEMINI.md"), ("qwen", "QWEN.md"), ("copilot", "AGENTS.md")]
    {
        probes.push((dialect, file, "@PATH\n".to_owned()));
    }
    probes
}

#[test]
fn an_answer_is_the_same_whether_a_path_outside_exists_or_not() {
    let mut revealed = Vec::new();
    for (dialect, file, text) in probes() {
        let sandbox = Sandbox::new();
        let outside = sandbox.place("outside/x.instructions.md");
        // Codex reads a project's config only if its own trusts the project.
        let trust = format!("[projects.{:?}]\ntrust_level = 'trusted'", sandbox.path("repo"));
        sandbox.write("home/.codex/config.toml", trust);
        sandbox.link("repo/door", "../outside");
        for path in [outside.to_str().unwrap(), "../outside/x.instructions.md", "door/x.instructions.md"] {
            sandbox.write(format!("repo/{file}"), text.replace("PATH", path));
            let command = if text.contains("kills") { &["skill", "list"][..] } else { &["resolve"] };
            let ask = || sandbox.run(&[command, &["-d", dialect, "--json"]].concat()).json();
            let without = ask();
            fs::write(&outside, "Private.\n").unwrap();
            let as_a_file = ask();
            fs::remove_file(&outside).unwrap();
            fs::create_dir(&outside).unwrap();
            let as_a_folder = ask();
            fs::remove_dir(&outside).unwrap();
            if without != as_a_file || without != as_a_folder {
                revealed.push(format!("{dialect}: {}", text.replace("PATH", path)));
            }
        }
    }
    assert!(revealed.is_empty(), "{revealed:#?}");
}
