//! Sync loses no text, and does not say that all is well when it is not.

use std::collections::BTreeMap;
use std::fs;

use super::*;

const RULE: &str = ".cursor/rules/css.mdc";
const COPY: &str = ".claude/rules/css.md";

fn with_a_copy(text: &str) -> Sandbox {
    synced("claude,cursor", &[(RULE, &format!("---\nglobs: *.css\n---\n{text}")), ("docs/my guide.md", "")])
}

#[test]
fn what_cannot_be_read_is_not_gone() {
    let skill = (".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\nTag it.\n");
    let settings = ("opencode.json", r#"{"instructions": ["docs/a.md"]}"#);
    for name in ["CLAUDE.md", skill.0, settings.0] {
        let sandbox = synced(
            "codex",
            &[("AGENTS.md", "Mine.\n"), ("CLAUDE.md", "Plan.\n"), skill, settings, ("docs/a.md", "A.\n")],
        );
        let before = [sandbox.read("repo/AGENTS.md"), sandbox.read("repo/.instructd.lock")];
        sandbox.write(format!("repo/{name}"), b"caf\xe9 \x93");
        let ran = sandbox.run(&["sync", "--write"]);
        assert!(ran.code != Some(0) && ran.stderr.contains(name), "{ran:?}");
        assert_eq!([sandbox.read("repo/AGENTS.md"), sandbox.read("repo/.instructd.lock")], before);
    }
}

#[test]
fn a_block_pushes_no_text_past_a_cut_and_excuses_none() {
    let long = |bytes: usize| "Some words to keep in mind, always.\n\n".repeat(bytes / 37);
    for (root, nested) in [
        ("Mine.\n".to_owned(), long(38_000)),
        (long(32_750), "Nested.\n".to_owned()),
        (long(40_000), String::new()),
    ] {
        let sandbox =
            repo("codex", &[("AGENTS.md", &root), ("a/AGENTS.md", &nested), ("CLAUDE.md", "Plan.\n")]);
        let before = sandbox.run(&["doctor"]).code;
        let said = sandbox.run(&["sync", "--write"]).ok();
        assert!(sandbox.read("repo/AGENTS.md") == root && said.contains("Codex still lacks"), "{said}");
        assert_eq!(sandbox.run(&["doctor"]).code, before);
    }
}

#[test]
fn a_file_that_two_folders_import_reaches_both() {
    let import = "Follow the policy.\n\n@../POLICY.md\n";
    let sandbox = synced(
        "cursor",
        &[("a/GEMINI.md", import), ("b/GEMINI.md", import), ("POLICY.md", "Sign commits.\n")],
    );
    for (read, times) in [("a/x", 1), ("b/x", 1), ("x", 0)] {
        let answer = sandbox.run(&["resolve", "-d", "cursor", "--path", read, "--json"]).ok();
        assert_eq!(answer.matches("Sign commits").count(), times, "{read}");
    }
}

#[test]
fn the_plan_says_when_a_copy_is_the_last_of_its_text_and_an_unmarked_one_is_the_users() {
    let sandbox = with_a_copy("Use tokens.\n");
    fs::remove_dir_all(sandbox.path("repo/.cursor")).unwrap();
    let said = unwrapped(&sandbox.run(&["sync"]).ok());
    assert!(said.contains("no other file has that text. To keep it"), "{said}");
    let copy = sandbox.read(format!("repo/{COPY}"));
    let kept = String::from_iter(copy.split_inclusive('\n').filter(|line| !line.contains("instructd sync")));
    sandbox.write(format!("repo/{COPY}"), &kept);
    for command in ["--write", "--remove"] {
        sandbox.run(&["sync", command]).ok();
        assert_eq!(sandbox.read(format!("repo/{COPY}")), kept);
    }
}

#[test]
fn formatters_are_told_to_leave_code_alone_and_may_still_respell_it() {
    let sandbox = with_a_copy("```css\na { color: #FFF; top: .5px }\n```\n");
    assert!(sandbox.read(format!("repo/{COPY}")).contains("<!-- prettier-ignore-start -->\n\n```css"));
    replace(&sandbox, COPY, "{ color: #FFF; top: .5px }", "{\n  color: #fff;\n  top: 0.5px;\n}");
    ["--check", "--write", "--remove"].iter().for_each(|command| _ = sandbox.run(&["sync", command]).ok());
    assert!(!sandbox.path("repo").join(COPY).exists());
}

#[test]
fn links_of_each_form_still_work_in_a_copy() {
    let rule = "---\nalwaysApply: true\n---\nSee [the site][g], [it] and [this](../../docs/my%20guide.md).\n\n\
        [g]: https://example.test/g\n[it]: <../../docs/my guide.md>\n";
    let own = "See [ours][g].\n\n[g]: https://example.test/ours\n";
    let text =
        synced("codex", &[("AGENTS.md", own), (RULE, rule), ("docs/my guide.md", "")]).read("repo/AGENTS.md");
    assert!(
        text.contains(
            "[the site](https://example.test/g), [it](docs/my%20guide.md) and [this](docs/my%20guide.md)."
        ),
        "{text}"
    );
}

#[test]
fn a_comment_in_any_form_that_is_added_to_a_copy_is_an_edit() {
    for note in ["[//]: # (note)", "<!-- note -->"] {
        let sandbox = with_a_copy("Use tokens.\n");
        replace(&sandbox, COPY, "Use tokens.\n", &format!("Use tokens.\n\n{note}\n"));
        replace(&sandbox, RULE, "tokens", "variables");
        sandbox.run(&["sync", "--write"]).failure(1);
        assert!(sandbox.read(format!("repo/{COPY}")).contains(note));
    }
}

#[test]
fn output_of_version_1_is_brought_up_to_date_and_taken_out_without_a_trace() {
    let files: BTreeMap<String, String> = serde_json::from_str(include_str!("version_1.json")).unwrap();
    for commands in [&["--remove"][..], &["--write", "--check", "--remove"]] {
        let sandbox = repo("claude", &Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text))));
        for command in commands {
            assert_eq!(
                *command == "--check",
                sandbox.read("repo/AGENTS.md").contains("(v2 ") && *command != "--remove"
            );
            sandbox.run(&["sync", command]).ok();
        }
        assert_eq!(sandbox.read("repo/AGENTS.md"), "## Never\n\n- lie\n");
        assert_eq!(
            sandbox.git(&["ls-files", "-o"]),
            ".cursor/rules/sql.mdc\n.instructd.toml\n.windsurfrules\nAGENTS.md\n"
        );
    }
}
