use std::fs;

use crate::support::Sandbox;

/// Written by `library/generate.py`.
const DATA: &[u8] = include_bytes!("library/data.mdb");
const LIBRARY: &str = "home/.local/share/zed/prompts/prompts-library-db.0.mdb";
const AGENTS: &str = "home/.config/zed/AGENTS.md";
const WRITE: [&str; 3] = ["migrate", "zed-rules", "--write"];

fn with_library(data: &[u8]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(format!("{LIBRARY}/data.mdb"), data);
    sandbox
}

#[test]
fn rules_move_only_on_request_and_only_once() {
    let sandbox = with_library(DATA);
    sandbox.write(AGENTS, "  Mine.\r\n");
    sandbox.write("home/.agents/skills/deploy/SKILL.md", super::skill("deploy", "taken"));
    assert!(sandbox.run(&["migrate", "zed-rules"]).ok().ends_with("--write migrates 11 rules\n"));
    assert_eq!(sandbox.read(AGENTS), "  Mine.\r\n");
    assert_eq!(fs::read_dir(sandbox.path("home/.agents/skills")).unwrap().count(), 1);

    for last_line in ["migrated 11 rules\n", "nothing to do\n"] {
        assert!(sandbox.run(&WRITE).ok().ends_with(last_line));
        let expected = "  Mine.\n\n## Commit message\n\nUse the imperative.\n\n## Untitled rule\n\nAlways, without a title.\n\n## Language\n\nAnswer in German.\n\n## Tone\n\nBe brief.\nBe kind.\n";
        assert_eq!(sandbox.read(AGENTS), expected.replace('\n', "\r\n"));
        let list = sandbox.run(&["skill", "--json"]).json();
        let skills = list["skills"].as_array().unwrap();
        assert_eq!(
            (skills.len(), skills.iter().filter(|it| it["disable_model_invocation"] == true).count()),
            (8, 7)
        );
    }
    for (name, body) in [
        ("deploy", "Body of deploy."),
        ("deploy-2", "Deploy, first."),
        ("deploy-3", "Deploy, second."),
        ("q-and-a-review", "Review the diff."),
        ("untitled-rule", "On request, without a title."),
        ("untitled-rule-2", "丁寧に。"),
        (&"x".repeat(64), "Long, first."),
        (&format!("{}-2", "x".repeat(62)), &"Long, second. ".repeat(400)),
    ] {
        assert_eq!(sandbox.run(&["skill", "read", name]).ok().trim(), body.trim());
    }
    assert_eq!(fs::read_dir(sandbox.path(LIBRARY)).unwrap().count(), 1);
    assert_eq!(fs::read(sandbox.path(LIBRARY).join("data.mdb")).unwrap(), DATA);
}

#[test]
fn what_cannot_be_read_stops_the_migration() {
    let sandbox = with_library(DATA);
    assert!(sandbox.write(AGENTS, b"a\n\xff").run(&WRITE).failure(1).contains("line 2"));
    assert_eq!(fs::read(sandbox.path(AGENTS)).unwrap(), b"a\n\xff");
    assert!(!sandbox.path("home/.agents").exists());

    for data in [&b""[..], &[7; 20_000], &DATA[..DATA.len() - 4096]] {
        assert!(with_library(data).run(&WRITE).failure(1).contains("cannot be read"));
    }
    assert!(Sandbox::new().run(&WRITE).failure(1).contains("no library"));
}
