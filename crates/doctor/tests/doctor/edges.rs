//! Instructions past the edge of the repository.

use instructd_proto::wire::doctor::Severity;

use crate::support::{Repo, repo};

const AGENTS: (&str, &str) = ("AGENTS.md", "Use tabs.\n");
const SERVICE: (&str, &str) = ("svc/AGENTS.md", "Run make.\n");

/// The linked worktree `w`, within the repository's folder.
fn with_worktree(repo: Repo) -> Repo {
    repo.with(&[
        (".git/worktrees/w/HEAD", "ref: refs/heads/w\n"),
        (".git/worktrees/w/commondir", "../..\n"),
        (".git/worktrees/w/gitdir", "/src/shop/w/.git\n"),
        ("w/.git", "gitdir: /src/shop/.git/worktrees/w\n"),
    ])
}

#[test]
fn a_stray_git_folder_hides_the_root() {
    let healthy = repo(&[AGENTS, SERVICE]).asking("codex");
    for folder in [".", "svc"] {
        healthy.clone().run_in(folder).is_quiet();
        let stray = healthy.clone().with(&[("svc/.git/", "")]).run_in(folder);
        stray.warns("past_the_edge AGENTS.md", "remove /src/shop/svc/.git");
    }
}

#[test]
fn a_file_beside_a_bare_repository_reaches_no_worktree() {
    let files = [(".git/config", "[core]\n\tbare = true\n"), ("w/CLAUDE.md", "Run make.\n")];
    let healthy = with_worktree(repo(&files)).asking("claude").run_in("w");
    healthy.is_quiet();
    healthy.with(&[("CLAUDE.md", "Use tabs.\n")]).warns("past_the_edge CLAUDE.md", "worktree");
}

#[test]
fn a_worktree_within_its_checkout_has_its_own_version() {
    let files = [("CLAUDE.md", "Use tabs.\n"), ("w/CLAUDE.md", "Use spaces.\n")];
    with_worktree(repo(&files)).asking("claude").run_in("w").is_quiet();
}

#[test]
fn a_submodule_warns_only_those_who_work_in_it() {
    let repo = repo(&[AGENTS, SERVICE]).with_git_in("svc").asking("codex");
    assert_eq!(repo.finding("past_the_edge AGENTS.md").severity, Severity::Note);
    repo.run_in("svc").warns("past_the_edge AGENTS.md", "submodule");
}

#[test]
fn a_new_worktree_lacks_an_ignored_file() {
    let healthy = repo(&[("CLAUDE.md", "Use tabs.\n")]).asking("claude");
    healthy.is_quiet();
    healthy.with(&[(".gitignore", "CLAUDE.md\n")]).warns("git_ignored CLAUDE.md", "worktree");
}

#[test]
fn a_personal_file_is_meant_to_be_ignored() {
    let files =
        [("CLAUDE.md", "Use tabs.\n"), ("CLAUDE.local.md", "Mine.\n"), (".gitignore", "*.local.md\n")];
    repo(&files).asking("claude").has_no_finding();
}
