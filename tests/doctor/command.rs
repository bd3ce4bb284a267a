//! The forms of the doctor's output, its config, and its bounds.

use serde_json::json;

use super::*;

const SHADOWED: Files = &[AGENTS, ("CLAUDE.md", "Plan first.\n")];

#[test]
fn the_method_and_the_command_agree() {
    let sandbox = tree(SHADOWED);
    let daemon = sandbox.daemon();
    let (mut client, cwd) = (daemon.client(), sandbox.path("repo"));
    let all = json!({"cwd": cwd});
    assert_eq!(
        client.call("doctor", &json!({"cwd": cwd, "all": true}))["findings"],
        json!(findings(&sandbox, &[]))
    );
    assert_eq!(client.call("doctor", &json!({"cwd": cwd, "dialects": ["cursor"]}))["findings"], json!([]));
    assert_eq!(client.error("doctor", &json!({"cwd": cwd, "ignore": ["typo"]}))["code"], -32602);
    assert_eq!(client.call("explain", &all), sandbox.run(&["explain", "--json"]).json());
}

#[test]
fn a_code_can_be_turned_off() {
    let sandbox = tree(SHADOWED);
    let shown = sandbox.run(&["doctor"]);
    assert!(shown.code == Some(1) && shown.stdout.contains("warning[shadowed]: "), "{shown:#?}");
    assert!(shown.stdout.lines().all(|line| line.chars().count() <= 80));
    sandbox.run(&["doctor", "--ignore", "shadowed,not_read"]).ok();
    sandbox.run(&["doctor", "--ignore", "typo"]).failure(2);
    sandbox
        .write("home/.config/instructd/config.toml", "[doctor]\nignore = ['shadowed', 'not_read', 'typo']\n");
    assert_eq!(grave(&sandbox), ["error invalid_settings ~/.config/instructd/config.toml () "]);
}

#[test]
fn sarif_has_relative_locations_and_known_rules() {
    let sandbox = tree(&[("a b/CLAUDE.md", "\n@gone.md\n")]);
    let log: Value = serde_json::from_str(&sandbox.run(&["doctor", "--sarif"]).stdout).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!([&log["version"], &result["level"]], ["2.1.0", "warning"]);
    assert!(run["tool"]["driver"]["rules"].as_array().unwrap().iter().any(|it| it["id"] == result["ruleId"]));
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "a%20b/CLAUDE.md", "uriBaseId": "SRCROOT"}, "region": {"startLine": 2, "startColumn": 1, "endColumn": 9}})
    );
}

#[test]
fn each_sarif_rule_has_the_texts_that_code_scanning_requires() {
    let log = tree(&[AGENTS]).run(&["doctor", "--sarif"]).json();
    let rules = log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(!rules.is_empty());
    for (rule, key) in
        rules.iter().flat_map(|it| ["shortDescription", "fullDescription", "help"].map(|key| (it, key)))
    {
        assert!(
            rule[key]["text"].as_str().is_some_and(|text| (1..=1024).contains(&text.len())),
            "{key}: {rule}"
        );
    }
}

#[test]
fn no_outside_text_shows_without_trust() {
    let secret = format!("{}# hunter2\u{202e}\n@hunter2.md\n", "x\n".repeat(20_000));
    let sandbox = tree(&[
        ("~/key.md", &secret),
        ("AGENTS.md", "-> ../home/key.md"),
        ("CLAUDE.md", "@../home/key.md\n"),
        (".claude/settings.json", "-> ../../home/key.md"),
        (".cursor/rules", "-> ../../home"),
        ("pkg/agents.md", "-> ../../home/key.md"),
        CODEX,
    ]);
    for args in [&["doctor", "--fix"][..], &["doctor", "--json"], &["explain", "--json"]] {
        let shown = sandbox.run(args).stdout;
        assert!(
            shown.contains("AGENTS.md") && !shown.contains("hunter2") && !shown.contains("U+202E"),
            "{shown}"
        );
    }
    assert!(sandbox.run(&["doctor", "--trusted"]).stdout.contains("hunter2"));
}

#[test]
fn names_do_not_steer_the_terminal() {
    let sandbox = tree(&[("a\x1b[2J/claude.md", "Plan.\n")]);
    for args in [&["doctor"][..], &["doctor", "-d", "claude", "--fix"], &["explain"]] {
        let shown = sandbox.run(args).stdout;
        assert!(shown.contains("a\\u{1b}[2J/claude.md"), "{shown}");
    }
}

#[test]
fn many_folders_give_one_finding() {
    let sandbox = tree(&[AGENTS, STUB]);
    for number in 0..200 {
        sandbox.write(format!("repo/pkg/{number}/AGENTS.md"), format!("Rule {number}.\n"));
    }
    let found = findings(&sandbox, &["-d", "claude"]);
    let shadowed: Vec<_> = found.iter().filter(|it| it["code"] == "shadowed").collect();
    assert_eq!((shadowed.len(), shadowed[0]["related"].as_array().unwrap().len()), (1, 200));
}

#[test]
fn each_rule_counts_as_a_file() {
    let sandbox = tree(&[STUB, (".claude/rules/a.md", "A.\n"), AGENTS, (".claude/rules/b.md", "B.\n")]);
    assert_eq!(sandbox.run(&["doctor", "--json", "--ignore", "not_read"]).json()["files"], 4);
}

#[test]
fn a_code_is_explained_in_the_words_of_the_manual() {
    let (sandbox, manual) = (tree(&[]), include_str!("../../docs/reference/findings.md"));
    let shown = sandbox.run(&["doctor", "--explain", "shadowed"]).ok();
    let example = ".cursorrules   Zed loads this file,";
    assert!(shown.contains(example) && manual.contains(example) && shown.contains("\nFix: Merge"), "{shown}");
    assert!(!shown.contains("turned_off"), "{shown}");
    sandbox.run(&["doctor", "--explain", "typo"]).failure(2);
}

#[test]
fn a_finding_shows_its_source_line_with_nothing_that_steers_a_terminal() {
    let shown = tree(&[("AGENTS.md", "# Shop\r\n😀 Be\u{200b} brief.\x1b[2J\r\n")]).run(&["doctor"]).stdout;
    let wanted = "2 | 😀 Be\\u{200b} brief.\\u{1b}[2J\n  |      ^^^^^^^^\n";
    assert!(shown.contains(wanted) && shown.contains(" --> AGENTS.md:2:"), "{shown}");
}

#[test]
fn a_line_of_settings_that_git_ignores_is_not_shown() {
    let settings = (".claude/settings.local.json", r#"{"env": {"KEY": "hunter2"}, "claudeMd": "Be brief."}"#);
    let shown = tree(&[settings, (".gitignore", "*.local.json\n")]).run(&["doctor"]).stdout;
    assert!(shown.contains("settings.local.json:1") && !shown.contains("hunter2"), "{shown}");
}
