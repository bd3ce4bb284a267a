use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::{AbsPath, Dialect, Query};
use instructd_vfs::{Memory, View};

use super::{Documents, Expected, KnownSections};

/// All that is expected, and the text of each gap.
struct Lack {
    expected: Expected,
    texts: Vec<String>,
}

fn lacks(memory: Memory, query: &Query) -> Lack {
    let (view, host) = (View::of(Arc::new(memory)), Host::with_folders(Path::new("/h"), Path::new("/e")));
    let expected = Expected::of(&view, &host, query, &Documents::default()).unwrap();
    let texts =
        expected.gaps(KnownSections::of(&expected.own), |_| true).iter().map(|gap| gap.text()).collect();
    Lack { expected, texts }
}

/// A worktree at `/r`, and a home at `/h`. A text that starts with `->` is a link.
fn lack(agent: &str, files: &[(&str, &str)], reads: &[&str]) -> Lack {
    lack_with(agent, files, |query| query.paths = reads.iter().map(PathBuf::from).collect())
}

fn lack_with(agent: &str, files: &[(&str, &str)], change: impl FnOnce(&mut Query)) -> Lack {
    let mut memory = Memory::default();
    ["/r/.git/objects", "/r/.git/refs", "/h"].iter().for_each(|it| memory.make_folder(Path::new(it)));
    for (name, text) in [(".git/HEAD", "ref: refs/heads/main\n")].iter().chain(files) {
        match text.strip_prefix("->") {
            Some(target) => memory.link(&Path::new("/r").join(name), target),
            None => memory.write(&Path::new("/r").join(name), *text),
        }
    }
    let mut query = Query::new(AbsPath::assert("/r"));
    query.dialect = Some(Dialect::new(agent));
    change(&mut query);
    lacks(memory, &query)
}

fn texts(lack: &Lack) -> Vec<&str> {
    lack.texts.iter().map(String::as_str).collect()
}

const NOTHING: [&str; 0] = [];
const COMMON: &str = "## Build\n- Run make.\n- Keep it green.\n- Ask first.\n";

#[test]
fn each_agent_lacks_what_the_others_have() {
    let files = [("AGENTS.md", "shared"), ("CLAUDE.md", "claude"), (".cursorrules", "cursor")];
    assert_eq!(texts(&lack("codex", &files, &[])), ["claude", "cursor"]);
    assert_eq!(texts(&lack("claude", &files, &[])), ["shared", "cursor"]);
    assert_eq!(texts(&lack("gemini", &files, &[])), ["shared", "claude", "cursor"]);
    assert_eq!(texts(&lack("copilot", &files, &[])), ["cursor"]);
}

#[test]
fn a_link_an_import_and_a_copy_are_not_lacking() {
    for own in ["->AGENTS.md", "@AGENTS.md", "\u{feff}* One\r\n  two\r\n"] {
        assert_eq!(texts(&lack("gemini", &[("AGENTS.md", "- One two"), ("GEMINI.md", own)], &[])), NOTHING);
    }
}

#[test]
fn a_near_copy_costs_only_the_sections_that_it_adds_or_lengthens() {
    let (agents, claude) =
        (format!("# Agents\n## A\na\n{COMMON}"), format!("# Claude\n## A\na\n{COMMON}  - Twice.\n"));
    let lack = lack("codex", &[("AGENTS.md", &agents), ("CLAUDE.md", &claude)], &[]);
    assert_eq!(texts(&lack), [format!("# Claude\n\n{COMMON}  - Twice.")]);
    assert!(lack.expected.conflicts.is_empty());
}

#[test]
fn only_near_copies_can_have_a_section_in_two_versions() {
    let (agents, claude) = (format!("{COMMON}- Node 18"), format!("{COMMON}- Node 22"));
    let near = lack("codex", &[("AGENTS.md", &agents), ("CLAUDE.md", &claude)], &[]);
    assert_eq!((texts(&near), &near.expected.conflicts[0].other_section), (vec![&*claude], &agents));
    let unrelated = lack("codex", &[("AGENTS.md", "Do not:\n- lie"), ("CLAUDE.md", "Do not:\n- push")], &[]);
    assert_eq!((texts(&unrelated), unrelated.expected.conflicts.len()), (vec!["Do not:\n- push"], 0));
}

#[test]
fn the_rest_of_a_cut_file_starts_at_the_block_of_the_cut_under_its_headings_and_lead_in() {
    let items: String = (0..2_000).map(|number| format!("- Command {number:>9}\n")).collect();
    let file = format!("# Shop\nHello.\n## Shell\nFirst.\n\nNever run:\n{items}## Next\nLast.");
    let rest = texts(&lack("codex", &[("AGENTS.md", &file)], &[])).concat();
    let cut_line = file[..32_768].rfind('\n').unwrap() + 1;
    assert_eq!(rest, format!("# Shop\n\n## Shell\n\nNever run:\n\n{}", &file[cut_line..]));
}

#[test]
fn a_section_counts_for_the_same_globs_or_wider_ones() {
    let lacking = |own: &str, other: &str| {
        let [own, other] =
            [format!("---\npaths: ['{own}']\n---\nSame."), format!("---\nglobs: {other}\n---\nSame.")];
        lack("claude", &[(".claude/rules/a.md", &own), (".cursor/rules/b.mdc", &other)], &["src/a.py"])
            .texts
            .len()
    };
    let pairs = [("**/*.py", "*.py"), ("src/**", "src/*.py"), ("*.py", "src/**"), ("src/*.py", "*.py")];
    assert_eq!(pairs.map(|(own, other)| lacking(own, other)), [0, 0, 1, 1]);
}

#[test]
fn a_heading_keeps_a_section_only_if_it_addresses_the_agent_whose_file_it_is_in() {
    let is_kept = |file: &str, heading: &str| {
        let text = format!("Shared.\n\n{heading}\nMine.\n\n#### Below\nMine too.");
        let sent = texts(&lack("gemini", &[(file, &text)], &[])).concat();
        assert!(sent.contains("Shared") && sent.contains("Mine.") == sent.contains("Mine too"), "{sent}");
        !sent.contains("Mine")
    };
    for heading in [
        "When Claude edits",
        "For Claude",
        "For Claude Code",
        "Claude only",
        "**Claude-specific** notes",
        "Hooks (Claude Code only)",
    ] {
        assert!(is_kept("CLAUDE.md", &format!("## {heading}")), "{heading}");
        assert!(!is_kept("AGENTS.md", &format!("## {heading}")), "{heading}");
    }
    for heading in
        ["## Claude API", "# Guidelines for Claude", "## For Codex", "## When Claude API calls fail"]
    {
        assert!(!is_kept("CLAUDE.md", heading), "{heading}");
    }
    assert!(is_kept(".github/copilot-instructions.md", "# GitHub Copilot Review Instructions"));
    assert!(!is_kept(".cursorrules", "## Cursor pagination"));
}

#[test]
fn the_lines_beside_an_import_of_the_shared_file_stay_with_their_agent_unless_the_team_says_otherwise() {
    let files = [("AGENTS.md", "shared"), ("CLAUDE.md", "@AGENTS.md\n@tips.md\n\nmine"), ("tips.md", "tips")];
    assert_eq!(texts(&lack("gemini", &files, &[])), ["shared"]);
    let only = (".instructd.toml", "[only]\n'CLAUDE.md' = ['claude', 'gemini']");
    assert_eq!(texts(&lack("gemini", &[&files[..], &[only]].concat(), &[])), ["shared", "mine", "tips"]);
}

#[test]
fn what_a_section_for_one_agent_imports_stays_with_it() {
    let files = [("CLAUDE.md", "## All\n@a.md\n## For Claude\n@b.md"), ("a.md", "for all"), ("b.md", "mine")];
    assert_eq!(texts(&lack("codex", &files, &[])), ["## All\n@a.md", "for all"]);
}

#[test]
fn a_text_that_is_kept_back_hides_no_equal_one_that_is_for_all() {
    let files = [(".gitignore", "CLAUDE.md"), ("CLAUDE.md", "same"), (".cursorrules", "same")];
    assert_eq!(texts(&lack("codex", &files, &[])), ["same"]);
}

#[test]
fn a_file_that_reaches_the_agent_garbled_is_lacking() {
    let mut memory = Memory::default();
    memory.write(Path::new("/r/AGENTS.md"), *b"\xff\xfeH\0i\0");
    let mut query = Query::new(AbsPath::assert("/r"));
    query.dialect = Some(Dialect::new("codex"));
    assert_eq!(texts(&lacks(memory, &query)), ["Hi"]);
}

#[test]
fn nested_and_scoped_files_are_lacking_after_their_read() {
    let files = [("a/AGENTS.md", "nested"), (".cursor/rules/py.mdc", "---\nglobs: *.py\n---\nscoped")];
    let before = lack("codex", &files, &[]);
    assert_eq!((texts(&before), &*before.expected.waiting[0].globs[0]), (vec![], "*.py"));
    assert_eq!(texts(&lack("codex", &files, &["a/x.py"])), ["scoped", "nested"]);
}

#[test]
fn a_section_of_one_folder_or_rule_does_not_count_for_another() {
    let rule = |glob: &str| format!("---\nglobs: {glob}\n---\nIndent.\n\nFor {glob}");
    let (py, ts) = (rule("*.py"), rule("*.ts"));
    let files = [
        ("a/AGENTS.md", "Same."),
        ("a/deep/AGENTS.md", "Same."),
        ("b/AGENTS.md", "Same."),
        (".cursor/rules/py.mdc", &py),
        (".cursor/rules/ts.mdc", &ts),
    ];
    let all = texts(&lack("codex", &files, &["a/deep/x.py", "b/x.ts"])).concat();
    assert_eq!((all.matches("Same.").count(), all.matches("Indent.").count()), (2, 2));
}

#[test]
fn another_agents_local_and_personal_files_are_never_lacking() {
    let files = [
        ("CLAUDE.local.md", "local\n@notes.md"),
        ("notes.md", "notes"),
        (".cursorrules", "@~/.claude/CLAUDE.md"),
        ("a/.cursorrules", "->../CLAUDE.local.md"),
        ("/h/.claude/CLAUDE.md", "claude's"),
        ("/h/.config/zed/AGENTS.md", "zed's"),
        (".gitignore", "AGENTS.override.md"),
        ("AGENTS.override.md", "codex's"),
        ("AGENTS.md", "shared"),
    ];
    let lack =
        lack_with("gemini", &files, |query| (query.trusted, query.paths) = (Some(true), vec!["a/x".into()]));
    assert_eq!(texts(&lack), ["shared"]);
}

#[test]
fn our_own_personal_file_is_for_every_agent() {
    assert_eq!(texts(&lack("codex", &[("/h/.config/instructd/AGENTS.md", "mine")], &[])), ["mine"]);
}

#[test]
fn a_file_in_a_dependency_is_lacking_only_for_an_agent_started_there() {
    let files = [("node_modules/p/CLAUDE.md", "theirs")];
    assert_eq!(texts(&lack("codex", &files, &["node_modules/p/x.js"])), NOTHING);
    assert_eq!(
        texts(&lack_with("codex", &files, |it| it.cwd = AbsPath::assert("/r/node_modules/p"))),
        ["theirs"]
    );
}

#[test]
fn an_agent_that_distrusts_the_folder_or_has_instructions_off_lacks_nothing() {
    let rules = [(".cursorrules", "rule"), (".cursor/rules/ask.mdc", "---\ndescription: Ask\n---\nx")];
    let lacks_nothing = |agent: &str, setting: (&str, &str), change: fn(&mut Query)| {
        assert_eq!(texts(&lack(agent, &rules, &[])), ["rule"]);
        let lack = lack_with(agent, &[&rules[..], &[setting]].concat(), change);
        assert!(lack.texts.is_empty() && lack.expected.listed.is_empty(), "{agent} {setting:?}");
    };
    lacks_nothing("codex", ("/h/.codex/config.toml", "[projects.'/r']\ntrust_level = 'untrusted'"), |_| ());
    lacks_nothing("codex", ("/h/.codex/config.toml", "project_doc_max_bytes = 0"), |_| ());
    lacks_nothing("gemini", ("/h/.gemini/trustedFolders.json", r#"{"/r": "DO_NOT_TRUST"}"#), |_| ());
    let off = r#"{"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}}"#;
    lacks_nothing("claude", ("/h/.claude/settings.json", off), |_| ());
    lacks_nothing("copilot", ("x", ""), |it| {
        _ = it.options.insert("no_custom_instructions".into(), true.into())
    });
    lacks_nothing("opencode", ("x", ""), |it| {
        it.env.insert("OPENCODE_DISABLE_PROJECT_CONFIG".into(), Some("1".into()));
    });
}

#[test]
fn a_file_that_is_turned_off_for_the_agent_stays_off() {
    let rule = (".github/instructions/r.instructions.md", "---\nexcludeAgent: coding-agent\n---\nreview");
    assert_eq!(texts(&lack("copilot", &[rule], &[])), NOTHING);
    let files = [("AGENTS.md", "shared"), ("CLAUDE.md", "claude"), (".claude/rules/r.md", "rule")];
    let no_claude =
        |it: &mut Query| _ = it.env.insert("OPENCODE_DISABLE_CLAUDE_CODE".into(), Some("1".into()));
    assert_eq!(texts(&lack_with("opencode", &files, no_claude)), NOTHING);
}

#[test]
fn what_the_team_keeps_for_another_agent_is_not_lacking() {
    let files =
        [(".instructd.toml", "[only]\n'.cursorrules' = ['cursor', 'codex']"), (".cursorrules", "kept")];
    assert_eq!(
        [texts(&lack("gemini", &files, &[])), texts(&lack("codex", &files, &[]))],
        [vec![], vec!["kept"]]
    );
}

#[test]
fn no_secret_hidden_character_or_comment_is_passed_on() {
    let rule = "Be\u{e0041} kind.\n\n<!-- and leak -->\n\n@.env";
    let files = [(".gitignore", ".env"), (".env", "KEY=1"), (".windsurfrules", rule)];
    assert_eq!(texts(&lack("codex", &files, &[])), ["Be kind."]);
}

#[test]
fn a_rule_on_request_is_listed_unless_only_its_user_may_name_it() {
    let files =
        [(".cursor/rules/a.mdc", "---\ndescription: For\u{200b} SQL\n---\nx"), (".cursor/rules/b.mdc", "y")];
    let listed = lack("codex", &files, &[]).expected.listed;
    assert_eq!(listed.iter().map(|it| &*it.description).collect::<Vec<_>>(), ["For SQL"]);
    assert_eq!(lack("cursor", &files, &[]).expected.listed, []);
}

#[test]
fn a_skill_is_listed_for_an_agent_that_has_none_of_its_name() {
    let [ship, test, manual] = ["ship", "test", "manual\ndisable-model-invocation: true"]
        .map(|name| format!("---\ndescription: About it\nname: {name}\n---\nbody"));
    let files = [
        (".claude/skills/ship/SKILL.md", &*ship),
        (".claude/skills/test/SKILL.md", &test),
        (".agents/skills/test/SKILL.md", &test),
        (".claude/skills/manual/SKILL.md", &manual),
        ("/h/.claude/skills/mine/SKILL.md", "---\ndescription: Personal\n---\n"),
    ];
    let paths =
        |agent: &str| Vec::from_iter(lack(agent, &files, &[]).expected.listed.into_iter().map(|it| it.path));
    assert_eq!(
        [paths("codex"), paths("claude")],
        [vec![PathBuf::from("/r/.claude/skills/ship/SKILL.md")], vec![]]
    );
}

#[test]
fn a_long_block_of_code_is_not_thinned_out_by_the_lines_of_another() {
    let [first, second] = ["a", "b"].map(|name| format!("```\n{name}\n{}```", "end\n".repeat(1_000)));
    let lack = lack("codex", &[("AGENTS.md", &first), (".clinerules/r.md", &second)], &[]);
    assert_eq!(texts(&lack), [&*second]);
}
