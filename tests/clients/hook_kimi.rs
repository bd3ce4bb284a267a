//! Kimi Code's hook, which stands in a TOML file and follows no tool.

use serde_json::Value;

use super::hook::{feed_to, markers};
use super::hook_agents::{recording, repository_with_a_link};
use crate::support::Sandbox;

const CONFIG: &str = "home/.kimi-code/config.toml";

#[test]
fn a_recorded_session() {
    let sandbox = repository_with_a_link();
    for step in recording(&sandbox, "kimi") {
        if step.event["source"] == "resume" {
            sandbox.write("repo/.cursorrules", "MARK_edited\n");
        }
        let printed = feed_to(sandbox.command(&["hook", "kimi"]), &step.event.to_string()).ok();
        let output: Value = serde_json::from_str(&printed).unwrap_or_default();
        let text = output["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
        assert_eq!(markers(text), step.gives, "{}", step.event);
    }
}

#[test]
fn its_config_keeps_its_comments_and_other_hooks() {
    for before in [
        "\u{feff}# Mine\r\ntheme = 'dark' # At night\r\n\r\n[[hooks]]\r\nevent = \"Stop\"\r\ncommand = \"say\"\r\n\r\n[loop]\r\n# steps = 3\r\n",
        "hooks = [\n  # Mine\n  { event = \"Stop\", command = \"say\" },\n]\n",
        "# Nothing yet\n",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(CONFIG, before).run(&["hook", "install", "kimi"]).ok();
        sandbox.run(&["hook", "install", "kimi", "--checkpoints"]).ok();
        let installed = sandbox.read(CONFIG);
        assert!(installed.starts_with(before.trim_end_matches("\n]\n")), "{installed}");
        assert_eq!(
            [installed.matches(" hook kimi").count(), installed.matches("--checkpoints").count()],
            [3, 3]
        );
        assert!(sandbox.run(&["hook", "install", "kimi"]).ok().contains("already"));
        assert!(sandbox.run(&["hook", "status"]).ok().contains("config.toml, with checkpoints"));
        sandbox.run(&["hook", "uninstall", "kimi"]).ok();
        assert_eq!(sandbox.read(CONFIG), before);
    }
}

#[test]
fn a_removal_keeps_what_was_added_since() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "a = 1\n# b = 2\n").run(&["hook", "install", "kimi"]).ok();
    sandbox.write(CONFIG, sandbox.read(CONFIG) + "\n# Later\n[loop]\nsteps = 3\n");
    sandbox.run(&["hook", "uninstall", "kimi"]).ok();
    assert_eq!(sandbox.read(CONFIG), "a = 1\n# b = 2\n\n# Later\n[loop]\nsteps = 3\n");
}

#[test]
fn a_config_that_cannot_take_it_is_left_alone() {
    for (text, cause) in [("a = 1\nb = \n", "line 2"), ("[hooks]\n", "`hooks` is not a list")] {
        let sandbox = Sandbox::new();
        assert!(sandbox.write(CONFIG, text).run(&["hook", "install", "kimi"]).failure(1).contains(cause));
        assert_eq!(sandbox.read(CONFIG), text);
    }
}
