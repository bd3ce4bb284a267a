use serde_json::{Value, json};

use super::{corners, insertion, strings};
use crate::support::{Editor, Sandbox};

fn hover(editor: &mut Editor, path: &str, at: (usize, usize)) -> String {
    editor.at("hover", path, at)["contents"]["value"].as_str().unwrap_or_default().replace('\\', "")
}

fn lens(editor: &mut Editor, path: &str) -> String {
    editor.open_saved(path);
    strings(&editor.at("codeLens", path, (0, 0)), "/command/title").concat()
}

fn for_two_agents() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "repo/.instructd.toml",
        "version = 1\nagents = [\"claude\", \"codex\"]\nexclude = [\"fixtures/\"]\n",
    );
    sandbox
}

#[test]
fn the_first_line_says_who_loads_the_file_and_who_does_not() {
    let sandbox = for_two_agents();
    sandbox.write("repo/AGENTS.md", "12345678").write("repo/CLAUDE.md", "Be brief.");
    let mut editor = Editor::start(&sandbox);
    assert_eq!(
        lens(&mut editor, "repo/AGENTS.md"),
        "not loaded: Claude Code · ~5 tokens at the start: Codex"
    );
    editor.edit("repo/AGENTS.md", insertion(0, 8, "\n2345678"));
    let text = hover(&mut editor, "repo/AGENTS.md", (0, 3));
    assert!(text.contains("- **Codex**: ~10 tokens at the start\n"), "{text}");
    assert!(
        text.contains("- **Claude Code**: not loaded. Claude Code skips it when there is a CLAUDE.md"),
        "{text}"
    );
    assert_eq!(editor.at("hover", "repo/AGENTS.md", (1, 3)), Value::Null);
}

#[test]
fn the_lens_tells_when_each_kind_of_file_arrives() {
    let sandbox = for_two_agents();
    let claude_only = |what: &str| format!("{what}: Claude Code · not loaded: Codex");
    let cases = [
        (
            "api/AGENTS.md",
            "1234",
            "~4 tokens on a read in api/: Claude Code · ~4 tokens if started in api/: Codex".into(),
        ),
        ("web/CLAUDE.md", "@../docs/a.md", claude_only("~8 tokens on a read in web/")),
        ("docs/a.md", "1234", claude_only("~4 tokens on a read in web/")),
        (".claude/rules/py.md", "---\npaths: \"*.py\"\n---\n12", claude_only("~11 tokens on a read of *.py")),
        (
            ".claude/skills/a/SKILL.md",
            "---\ndescription: Ab\n---\n",
            claude_only("offered at the start, ~8 tokens when used"),
        ),
        (".codex/config.toml", "", "settings: Codex".into()),
    ];
    for (path, text, _) in &cases {
        sandbox.write(format!("repo/{path}"), text);
    }
    let mut editor = Editor::start(&sandbox);
    for (path, _, wanted) in cases {
        assert_eq!(lens(&mut editor, &format!("repo/{path}")), wanted, "{path}");
    }
}

#[test]
fn nothing_is_shown_on_markdown_that_is_no_instruction_file() {
    let (sandbox, pages) =
        (for_two_agents(), ["repo/README.md", "repo/docs/agents.md", "repo/fixtures/AGENTS.md"]);
    sandbox.write("repo/AGENTS.md", "Run the tests.");
    for page in pages {
        sandbox.write(page, "@../AGENTS.md @AGENTS.md @gone.md \u{200b} @");
    }
    let mut editor = Editor::start(&sandbox);
    for page in pages {
        assert_eq!(lens(&mut editor, page), "", "{page}");
        assert_eq!(editor.at("hover", page, (0, 3)), Value::Null, "{page}");
        assert_eq!(editor.at("documentLink", page, (0, 0)), json!([]), "{page}");
        assert_eq!(editor.at("completion", page, (0, 99)), json!([]), "{page}");
        assert_eq!(editor.diagnostics(page), [Value::Null; 0], "{page}");
    }
}

#[test]
fn imports_are_links_with_a_definition() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "repo/CLAUDE.md",
        "---\na: 1\n---\r\n😀 See @docs/a\\ b.md.\r\n\r\n`@c.md` @gone.md @../secret.md\r\n",
    );
    sandbox.write("repo/docs/a b.md", "A").write("repo/c.md", "C").write("secret.md", "S");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("repo/CLAUDE.md");
    let (links, target) =
        (editor.at("documentLink", "repo/CLAUDE.md", (0, 0)), editor.uri("repo/docs/a b.md"));
    assert_eq!((strings(&links, "/target"), corners(&links[0]["range"])), (vec![&*target], [3, 8, 3, 20]));
    assert_eq!(editor.at("definition", "repo/CLAUDE.md", (3, 7))["uri"], target);
    assert_eq!(editor.at("definition", "repo/CLAUDE.md", (3, 4)), Value::Null);
}

#[test]
fn an_import_is_completed_within_the_worktree() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.md", "@\nSee @docs/a\n@../\nme@docs/\n").write("repo/docs/a b.md", "");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved("repo/CLAUDE.md");
    assert_eq!(strings(&editor.at("completion", "repo/CLAUDE.md", (0, 1)), "/label"), ["docs/"]);
    let edit = &editor.at("completion", "repo/CLAUDE.md", (1, 11))[0]["textEdit"];
    assert_eq!((corners(&edit["range"]), &edit["newText"]), ([1, 10, 1, 11], &json!("a\\ b.md")));
    assert_eq!(editor.at("completion", "repo/CLAUDE.md", (2, 4)), json!([]));
    assert_eq!(editor.at("completion", "repo/CLAUDE.md", (3, 8)), json!([]));
}

#[test]
fn a_glob_shows_what_it_matches() {
    let (sandbox, rule) = (for_two_agents(), "repo/.claude/rules/py.md");
    sandbox.write(rule, "---\npaths:\n  - \"*.py\"\n  - \"lib/*.py\"\n---\nType *.py files.");
    sandbox.write("repo/src/a.py", "").write("repo/b.py", "").write("repo/c.rs", "");
    let mut editor = Editor::start(&sandbox);
    editor.open_saved(rule);
    assert_eq!(
        hover(&mut editor, rule, (2, 6)),
        "`*.py` matches **2 files** for Claude Code\n\n- `b.py`\n- `src/a.py`\n\n"
    );
    assert!(hover(&mut editor, rule, (3, 10)).starts_with("`lib/*.py` matches **no file**"));
    assert_eq!(hover(&mut editor, rule, (5, 6)), "");
}

#[test]
fn the_table_of_explain_follows_unsaved_text() {
    let sandbox = for_two_agents();
    sandbox.write("repo/AGENTS.md", "1234");
    let mut editor = Editor::with(&sandbox, &["repo"], json!({"experimental": {"instructdChanged": true}}));
    editor.open("repo/AGENTS.md", "123456789");
    editor.until("it tells of a change", |it| {
        it.heard.iter().any(|note| note["method"] == "instructd/changed")
    });
    let table = editor.call("instructd/explain", json!({"uri": editor.uri("repo/src/main.rs")}));
    assert_eq!(table["agents"][1], json!({"dialect": "codex", "agent": "Codex", "bytes": 9, "tokens": 5}));
}

#[test]
fn the_table_of_explain_has_a_column_for_each_real_agent() {
    let sandbox = crate::support::Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Use tabs.");
    let mut editor = Editor::with(&sandbox, &["repo"], json!({}));
    let table = editor.call("instructd/explain", json!({"uri": editor.uri("repo/AGENTS.md")}));
    let real_agents = instructd_agents::all().filter(|agent| agent.is_real() && !agent.needs_a_sign).count();
    for columns in [&table["agents"], &table["files"][0]["cells"]] {
        assert_eq!(columns.as_array().unwrap().len(), real_agents);
    }
}
