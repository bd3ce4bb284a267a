//! What becomes of the output when its source, its format or its text changes.

use instructd_context::{Expected, Gap, KnownSections};

use super::*;

const TEAM: &str = "claude,codex,cursor";
const COPY: &str = ".claude/rules/sql.md";

fn usual() -> Repo {
    synced(TEAM, &[AGENTS, CLAUDE, SCOPED, SKILL, ("a.sql", "")])
}

#[test]
fn output_follows_its_source_and_goes_with_it() {
    let changed = usual().edited(SCOPED.0, "each index", "each table");
    assert_eq!(changed.grave(), [format!("stale_copy {COPY}")]);
    assert_eq!(changed.sync().times("claude", &["a.sql"], "each table"), 1);

    let mut removed = usual();
    removed.files.remove(&locate(SCOPED.0));
    assert!(removed.grave().contains(&format!("stale_copy {COPY}")));
    assert!(!removed.sync().contents().values().any(|text| text.contains("sql")));
}

#[test]
fn the_doctor_has_no_warning_after_a_sync() {
    let before = team(TEAM, "", &[AGENTS, CLAUDE, SCOPED, SKILL, ("a.sql", "")]);
    assert!(before.finding("shadowed AGENTS.md").fix.unwrap().message.contains("or let `instructd"));
    before.sync().is_quiet();
}

#[test]
fn a_file_that_only_imports_a_copied_one_is_no_loss() {
    synced("zed", &[AGENTS, ("CLAUDE.md", "@AGENTS.md\n"), (".rules", "Be brief.\n")]).is_quiet();
}

#[test]
fn line_ends_and_formatting_are_no_change() {
    let mut repo = synced(TEAM, &[AGENTS, ("CLAUDE.md", "* Plan *first*.\n"), SCOPED, SKILL]);
    for (path, text) in repo.contents().into_iter().filter(|(path, _)| !path.starts_with(".git/")) {
        let formatted =
            text.replace("* Plan *first*", "- Plan _first_").replace("\"**/*.sql\"", "'**/*.sql'");
        repo = repo.with(&[(&path, &formatted.replace('\n', "\r\n"))]);
    }
    assert!(repo.plan().is_done(), "{:?}", repo.would_change());
}

#[test]
fn an_edit_is_neither_overwritten_nor_removed() {
    for (path, old, source) in [(COPY, "Name each", SCOPED.0), ("AGENTS.md", "Plan first", "CLAUDE.md")] {
        let repo = usual().edited(path, old, &format!("Mine.\n\n{old}"));
        for plan in [repo.plan(), repo.removal()] {
            let [edited] = &plan.edited[..] else { panic!("{path}") };
            assert_eq!((show(&edited.path), show(&edited.sources[0])), (path.into(), source.into()));
            assert!(plan.batch.swaps.iter().all(|swap| swap.path != edited.path));
        }
    }
}

#[test]
fn a_copy_that_has_lost_its_mark_counts_as_edited() {
    assert_eq!(usual().with(&[(COPY, "All mine now.\n")]).plan().edited.len(), 1);
}

#[test]
fn an_edit_that_has_reached_its_source_is_adopted() {
    let both = usual().edited(COPY, "each index", "each table").edited(SCOPED.0, "each index", "each table");
    assert_eq!(both.sync().times("claude", &["a.sql"], "each table"), 1);
}

#[test]
fn universal_takes_only_the_sections_that_a_person_added() {
    let times = |repo: &Repo| {
        ["Use tabs", "Plan first", "Name each", "instructd", "Before you", "Mine"]
            .map(|it| repo.times("universal", &["a.sql"], it))
    };
    assert_eq!(times(&usual()), [1, 1, 1, 0, 0, 0]);
    assert_eq!(times(&usual().edited(SCOPED.0, "Name each", "Drop no")), [1, 1, 0, 0, 0, 0]);
    for (path, old) in [(COPY, "each index."), ("AGENTS.md", "Plan first."), ("AGENTS.md", "Use tabs.")] {
        assert_eq!(
            times(&usual().edited(path, old, &format!("{old}\n\n## Mine\n\nNew."))),
            [1, 1, 1, 0, 0, 1],
            "{path}"
        );
    }
}

#[test]
fn with_hooks_as_well_nothing_is_left_to_deliver() {
    let rule = (".windsurf/rules/a.md", "See [this](../../docs/a.md) and @../../docs/a.md.\n");
    let repo = synced(
        "claude,codex,gemini,opencode,copilot",
        &[AGENTS, CLAUDE, SKILL, rule, ("docs/a.md", "Be kind.\n")],
    );
    for agent in ["claude", "codex", "gemini", "opencode", "copilot"] {
        let expected =
            Expected::of(&repo.view(), &host(), &repo.query(agent, ".", &[]), &Default::default()).unwrap();
        assert_eq!(
            (
                Vec::from_iter(
                    expected.gaps(KnownSections::of(&expected.own), |_| true).iter().map(Gap::text)
                ),
                expected.listed
            ),
            (vec![], vec![]),
            "{agent}"
        );
    }
}

#[test]
fn lines_that_a_person_adds_to_a_file_of_ours_stay() {
    let repo = synced("gemini", &[AGENTS]);
    let added = repo.clone().with(&[("GEMINI.md", &(repo.text("GEMINI.md") + "\nMine.\n"))]).sync();
    assert_eq!(added.after(&added.removal()).text("GEMINI.md"), "Mine.\n");
}

#[test]
fn a_lost_lock_is_made_again_from_the_marks() {
    let mut repo = usual();
    repo.files.remove(&locate(".instructd.lock"));
    assert_eq!(repo.would_change(), [".instructd.lock"]);
}

#[test]
fn a_lock_of_version_1_is_still_read() {
    let lock = "version = 1\nagents = ['opencode']\n\n[[output]]\npath = 'opencode.json'\nkind = 'setting'\nhash = '0'\n\
        created = true\nsources = ['CLAUDE.md']\n\n[output.setting]\nkey = ['instructions']\nitems = ['CLAUDE.md']\nnew_keys = 1\n";
    let repo = repo(&[
        AGENTS,
        CLAUDE,
        (".instructd.lock", lock),
        ("opencode.json", r#"{"instructions": ["CLAUDE.md"]}"#),
    ]);
    assert!(!repo.after(&repo.removal()).contents().contains_key("opencode.json"));
    let later = repo.edited(".instructd.lock", "version = 1", "version = 3").try_plan("").err().unwrap();
    assert!(later.message.contains("version 3"), "{later}");
}

#[test]
fn a_quoted_block_is_a_persons_text() {
    let block = synced("gemini", &[AGENTS]).text("GEMINI.md");
    let quoted = String::from_iter(block.lines().map(|line| format!("> {line}\n")));
    assert_eq!(synced("claude", &[("CLAUDE.md", &quoted)]).text("CLAUDE.md"), quoted);
}

#[test]
fn a_block_right_below_a_line_of_html_is_still_ours() {
    let repo = synced("codex", &[AGENTS, CLAUDE]).edited("AGENTS.md", "tabs.\n\n", "tabs.\n\n</details>\n");
    assert_eq!(repo.after(&repo.removal()).text("AGENTS.md"), "Use tabs.\n\n</details>\n");
}

#[test]
fn a_block_moves_below_a_line_that_is_added_unless_that_has_a_title() {
    let repo = synced("gemini", &[AGENTS, ("GEMINI.md", "Mine.\n")]);
    let appended = |text: &str| repo.clone().with(&[("GEMINI.md", &(repo.text("GEMINI.md") + text))]);
    assert!(appended("Mine too.\n").sync().text("GEMINI.md").starts_with("Mine.\nMine too.\n\n<!--"));
    assert_eq!(appended("\n# More\n\nMine too.\n").would_change(), [""; 0]);
}

#[test]
fn a_block_that_has_lost_its_first_mark_is_not_taken_for_a_persons() {
    let repo = synced("codex", &[AGENTS, CLAUDE]);
    for (old, new) in [("<!-- instructd sync wrote", "<!--"), ("Use tabs.\n", "```\n")] {
        let error = repo.edited("AGENTS.md", old, new).try_plan("").err().expect(new);
        assert!(error.message.contains("AGENTS.md: the first mark"), "{error}");
    }
    assert_eq!(repo.with(&[AGENTS]).would_change(), ["AGENTS.md"]);
}

#[test]
fn a_block_whose_lines_end_in_cr_alone_is_refused_for_that() {
    let mut repo = synced("codex", &[("AGENTS.md", "Use tabs.\n"), CLAUDE]);
    let text = repo.text("AGENTS.md").replace('\n', "\r");
    repo = repo.with(&[("AGENTS.md", &text)]);
    let error = repo.try_plan("").err().unwrap();
    assert!(error.message.contains("its lines now end in CR alone"), "{error}");
}

#[test]
fn a_copy_that_was_moved_into_a_subfolder_still_follows_its_source() {
    let mut repo = usual().with(&[(".claude/rules/db/sql.md", &usual().text(COPY))]);
    repo.files.remove(&locate(COPY));
    let repo = repo.edited(SCOPED.0, "each index", "each table").sync();
    assert_eq!(["each index", "each table"].map(|it| repo.times("claude", &["a.sql"], it)), [0, 1]);
}

#[test]
fn a_copy_that_was_brought_from_another_repository_is_not_removed() {
    let error = team(TEAM, "", &[(COPY, &usual().text(COPY))]).try_plan("").err().unwrap();
    assert!(error.message.contains(SCOPED.0) && error.message.contains("To keep"), "{error}");
}

#[test]
fn output_moves_with_its_folder() {
    let repo = synced("cursor", &[("api/CLAUDE.md", "Plan first.\n")]);
    let mut moved = repo.clone();
    moved.files.remove(&locate("api"));
    for (path, text) in repo.contents().iter().filter(|(path, _)| path.starts_with("api/")) {
        moved = moved.with(&[(&path.replace("api/", "web/"), text)]);
    }
    assert!(!moved.sync().contents().values().any(|text| text.contains("api/")));
}

#[test]
fn a_link_that_git_has_checked_out_as_a_file_is_still_ours() {
    let repo = team("claude,codex", "links = true", &[AGENTS, SKILL]).sync();
    let mut clone = repo.clone();
    for (path, text) in repo.contents().iter().filter(|(_, text)| text.starts_with("-> ")) {
        clone.files.remove(&locate(path));
        clone = clone.with(&[(path, &text[3..])]);
    }
    assert_ne!(clone.contents(), repo.contents());
    assert_eq!(clone.would_change(), [""; 0]);
}

const CODE: (&str, &str) =
    (SCOPED.0, "---\nglobs: *.sql\n---\nRun `rm /tmp/a`.\n\n```py\nif a:\n    b()\nc()\n```\n");
const RESPACED: [(&str, &str); 2] = [("\nc()", "\n    c()"), ("/tmp", "/ tmp")];

#[test]
fn a_copy_follows_the_spacing_of_its_code() {
    for (old, new) in RESPACED {
        assert!(synced(TEAM, &[CODE]).edited(CODE.0, old, new).sync().text(COPY).contains(new), "{new}");
    }
}

#[test]
fn other_spacing_in_code_is_an_edit() {
    for (old, new) in RESPACED {
        assert_eq!(synced(TEAM, &[CODE]).edited(COPY, old, new).removal().edited.len(), 1, "{new}");
    }
}

#[test]
fn a_lock_that_cannot_be_read_names_its_cause_and_its_cure() {
    for (new, words) in [
        ("<<<<<<< HEAD\nversion = 2\n=======\n>>>>>>> theirs", "merge conflict. Take either side"),
        ("version = 2\ncolour = 1", "line 3: unknown field `colour`"),
        ("version = 3", "needs a newer instructd"),
    ] {
        let error = usual().edited(".instructd.lock", "version = 2", new).try_plan("").err().unwrap();
        assert!(error.message.contains(words), "{error}");
    }
}
