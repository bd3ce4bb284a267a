//! Advice is tried before it is given.

use std::sync::Arc;

use instructd_vfs::View;

use crate::support::{Repo, host, locate, repo, show};

fn advice(repo: &Repo, finding: &str) -> String {
    repo.finding(finding).fix.unwrap().message
}

/// The repository after `--fix --write`, and the files that changed.
fn repaired(mut repo: Repo) -> (Repo, Vec<String>) {
    let repair = instructd_doctor::repair(Arc::new(repo.files.clone()), &host(), &repo.params, &|_| {});
    let changes = repair.unwrap().changes;
    for change in &changes {
        change.renamed_from.iter().for_each(|from| repo.files.remove(from));
        repo.files.write(&change.path, change.after.clone());
    }
    (repo, changes.iter().map(|change| show(&change.path)).collect())
}

#[test]
fn a_file_that_another_agent_needs_is_not_to_be_deleted() {
    let files = [("AGENTS.md", "Use tabs.\n"), (".github/copilot-instructions.md", "Review with care.\n")];
    let advice = advice(&repo(&files).asking("zed"), "shadowed AGENTS.md");
    assert!(!advice.contains("delete") && !advice.contains("remove"), "{advice}");
    assert!(advice.contains("link"), "{advice}");
}

#[test]
fn no_link_is_advised_where_the_team_forbids_links() {
    let files = [
        ("AGENTS.md", "Use tabs.\n"),
        (".cursorrules", "Be brief.\n"),
        (".instructd.toml", "version = 1\nlinks = false\nagents = ['zed', 'cursor']\n"),
    ];
    let advice = advice(&repo(&files), "shadowed AGENTS.md");
    assert!(!advice.contains("link"), "{advice}");
}

#[test]
fn one_run_reaches_the_end_state() {
    let misnamed = repo(&[("AGENTS.md", "Use tabs.\n"), ("claude.md", "Plan first.\n")]).asking("claude");
    let (once, changed) = repaired(misnamed);
    assert_eq!(changed, ["CLAUDE.md"]);
    once.is_quiet();
    assert_eq!(repaired(once).1, [""; 0]);
}

#[test]
fn a_link_as_text_keeps_its_byte_order_mark_first() {
    let broken = repo(&[("AGENTS.md", "Use tabs.\n"), ("CLAUDE.md", "\u{feff}AGENTS.md")]).asking("claude");
    let (mended, _) = repaired(broken);
    let file = View::of(Arc::new(mended.files.clone())).read(&locate("CLAUDE.md")).unwrap();
    assert_eq!(String::from_utf8_lossy(&file.bytes), "\u{feff}@AGENTS.md");
    mended.is_quiet();
}

#[test]
fn a_link_as_text_is_not_made_a_word_that_imports_nothing() {
    for name in ["指示.md", "C#.md"] {
        let broken = repo(&[(name, "Use tabs.\n"), ("CLAUDE.md", name)]).asking("claude");
        broken.warns("broken_link CLAUDE.md", "make it a symlink again");
        assert_eq!(repaired(broken).1, [""; 0]);
    }
}

#[test]
fn a_fix_whose_rename_would_break_a_link_has_no_edits_at_all() {
    let files = [("AGENTS.md", "Use tabs.\n"), ("claude.md", "Plan first.\n"), ("notes.md", "-> claude.md")];
    let fix = repo(&files).asking("claude").finding("wrong_case claude.md").fix.unwrap();
    assert!(fix.message.contains("add the line") && fix.edits.is_empty(), "{fix:#?}");
}
