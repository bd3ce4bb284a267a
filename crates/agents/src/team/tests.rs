use std::sync::Arc;

use instructd_vfs::{Memory, View};

use super::*;

fn team(text: impl Into<Vec<u8>>) -> Team {
    let mut files = Memory::default();
    files.write(Path::new("/repo/.instructd.toml"), text);
    Team::load(&View::of(Arc::new(files)), Path::new("/repo"))
}

fn at(path: &str) -> PathBuf {
    Path::new("/repo").join(path)
}

fn ids(agents: &[&Agent]) -> Vec<&'static str> {
    agents.iter().map(|agent| agent.id).collect()
}

const WHOLE: &str = r#"version = 1
agents = ["claude", "codex"]
exclude = ["assets/", "/fixtures", "*.draft.md", "!keep.draft.md"]
max_tokens = 8000
links = false

[only]
"CLAUDE.md" = ["claude"]
"./app/[id]/AGENTS.md" = ["codex"]
".cursor/rules/" = ["cursor"]
".cursor/rules/both.mdc" = ["cursor", "claude"]
"**/GEMINI.md" = ["gemini"]

[[ignore]]
code = "loads_twice"
path = "CLAUDE.md"
"#;

#[test]
fn every_key_is_read_however_the_file_is_saved() {
    let utf16 = Vec::from_iter(format!("\u{feff}{WHOLE}").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [WHOLE.into(), format!("\u{feff}{}", WHOLE.replace('\n', "\r\n")).into(), utf16] {
        let team = team(bytes);
        assert_eq!(team.faults, []);
        assert_eq!(ids(&team.agents), ["claude", "codex"]);
        assert_eq!((team.max_tokens, team.links), (Some(8000), Some(false)));
    }
}

#[test]
fn exclude_is_read_as_gitignore_is() {
    let team = team(WHOLE);
    for path in ["assets/AGENTS.md", "a/assets/b/AGENTS.md", "fixtures/AGENTS.md", "assets/keep.draft.md"] {
        assert!(team.is_excluded(&at(path), false), "{path}");
    }
    for path in ["AGENTS.md", "assets", "a/fixtures/AGENTS.md", "keep.draft.md", "/other/assets/AGENTS.md"] {
        assert!(!team.is_excluded(&at(path), false), "{path}");
    }
}

#[test]
fn the_nearest_path_in_only_decides() {
    let team = team(WHOLE);
    let only = |path: &str| team.only(&at(path)).map(ids);
    assert_eq!(only("CLAUDE.md"), Some(vec!["claude"]));
    assert_eq!(only("web/CLAUDE.md"), None);
    assert_eq!(only("app/[id]/AGENTS.md"), Some(vec!["codex"]));
    assert_eq!(only(".cursor/rules/a/b.mdc"), Some(vec!["cursor"]));
    assert_eq!(only(".cursor/rules/both.mdc"), Some(vec!["cursor", "claude"]));
    assert_eq!(only("web/GEMINI.md"), Some(vec!["gemini"]));
}

#[test]
fn ignore_names_one_code_in_one_file() {
    let team = team(WHOLE);
    assert!(team.ignores(Code::LoadsTwice, &at("CLAUDE.md")));
    assert!(!team.ignores(Code::LoadsTwice, &at("web/CLAUDE.md")));
    assert!(!team.ignores(Code::Shadowed, &at("CLAUDE.md")));
}

#[test]
fn each_mistake_has_its_line() {
    for (text, line, words) in [
        ("version = 1\nagents = [\n  \"claude\",\n  \"Codex\",\n]", 4, "`Codex` is not a dialect"),
        ("\nagents = []", 2, "at least one agent"),
        ("\nagents = \"claude\"", 2, "expected a sequence"),
        ("\nagent = [\"claude\"]", 2, "unknown field `agent`"),
        ("\ntrusted = true", 2, "unknown field `trusted`"),
        ("\nmax_tokens = 0", 2, "nonzero"),
        ("\nexclude = [\"../other\"]", 2, "leads out of the worktree"),
        ("\nexclude = [\"{a\"]", 2, "glob"),
        ("[only]\n\"/etc/x\" = [\"zed\"]", 2, "not a path from the root"),
        ("[only]\n'a\\b.md' = [\"zed\"]", 2, "not a path from the root"),
        ("[[ignore]]\npath = \"a\"\ncode = \"twice\"", 3, "`twice` is not the code"),
        ("\n[[ignore]]\ncode = \"shadowed\"", 2, "missing field `path`"),
        ("later = 1\nversion = 2", 2, "needs a newer instructd"),
        ("\nlinks = ", 2, "the whole file is ignored"),
    ] {
        let faults = team(text).faults;
        assert_eq!(Vec::from_iter(faults.iter().map(|it| it.line)), [Some(line)], "{text}: {faults:?}");
        assert!(faults[0].message.contains(words), "{text}: {faults:?}");
    }
}

#[test]
fn a_wrong_value_leaves_the_others_in_force() {
    let team = team("agents = [\"claude\", \"later\"]\nexclude = [\"../x\", \"assets/\"]");
    assert_eq!((ids(&team.agents), team.faults.len()), (vec!["claude"], 2));
    assert!(team.is_excluded(&at("assets"), true));
}

#[test]
fn a_link_out_of_the_worktree_is_not_read() {
    let mut files = Memory::default();
    files.write(Path::new("/home/secret.toml"), "SECRET = 1");
    files.link(&at(FILE_NAME), "/home/secret.toml");
    let faults = Team::load(&View::of(Arc::new(files)), Path::new("/repo")).faults;
    assert!(faults[0].message.ends_with("it leads out of the worktree"), "{faults:?}");
}

#[test]
#[allow(clippy::disallowed_methods, reason = "the schema is on the disk")]
fn the_committed_schema_is_the_formats() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../proto/team-file.schema.json");
    let fresh = format!("{:#}\n", schema().as_value());
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(path, &fresh).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == fresh, "stale: run this test with UPDATE_SCHEMA=1");
}

#[test]
fn a_glob_that_is_too_intricate_is_a_mistake_and_the_others_hold() {
    let nested = |depth: usize| format!("*{}{}", "{a,".repeat(depth), "}".repeat(depth));
    for glob in ["*a".repeat(50_000), nested(30_000), nested(250)] {
        let team = team(format!("exclude = ['a/', '{glob}']\n[only]\n'b/*' = ['zed']\n'{glob}' = ['zed']\n"));
        assert_eq!(Vec::from_iter(team.faults.iter().map(|it| it.line)), [Some(1), Some(4)]);
        assert!(team.is_excluded(&at("a/x"), false) && team.only(&at("b/x")).is_some());
    }
}
