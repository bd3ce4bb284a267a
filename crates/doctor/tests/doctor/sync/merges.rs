//! What becomes of a merge conflict in the output.

use super::*;

/// With a conflict around each line in which two texts of the same length differ.
fn merged(ours: &str, theirs: &str, base: &str) -> String {
    let line = |(a, b)| match a == b {
        true => format!("{a}\n"),
        false => format!("<<<<<<< HEAD\n{a}\n{base}=======\n{b}\n>>>>>>> theirs\n"),
    };
    ours.lines().zip(theirs.lines()).map(line).collect()
}

/// Two branches have changed the sources and run sync. The sources are settled as on ours.
fn after_a_merge(base: &str) -> [Repo; 2] {
    let ours = synced("claude,codex,cursor", &[AGENTS, CLAUDE, SCOPED]);
    let theirs = ours.edited(CLAUDE.0, "first", "last").edited(SCOPED.0, "index", "table").sync();
    let mut repo = ours.clone();
    for path in ours.outputs().iter().map(String::as_str).chain([".instructd.lock"]) {
        repo = repo.with(&[(path, &merged(&ours.text(path), &theirs.text(path), base))]);
    }
    [repo, ours]
}

#[test]
fn a_conflict_in_our_own_output_is_mended() {
    for base in ["", "||||||| base\nold\n"] {
        let [repo, ours] = after_a_merge(base);
        assert!(repo.grave().contains(&"stale_copy .instructd.lock".into()));
        assert_eq!(repo.sync().contents(), ours.contents());
        assert_eq!(repo.after(&repo.removal()).text("AGENTS.md"), AGENTS.1);
    }
}

#[test]
fn a_conflict_in_what_people_wrote_is_left_to_them() {
    let [repo, _] = after_a_merge("");
    for (path, text) in [AGENTS, CLAUDE] {
        let plan = repo.edited(path, text, &merged(text, "Other.\n", "")).plan();
        assert!(!plan.writes() && plan.edited[0].has_merge_conflict, "{path}");
    }
}

#[test]
fn a_copy_that_quotes_a_conflict_is_current() {
    let quoted = format!("```\n{}```\n", merged("a", "b", ""));
    assert_eq!(synced("codex", &[AGENTS, ("CLAUDE.md", &quoted)]).times("codex", &[], "<<<<<<<"), 1);
}
