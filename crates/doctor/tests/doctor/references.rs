//! Links and paths that name nothing, and all that only looks so.

use std::sync::Arc;

use instructd_proto::wire::doctor::Severity;

use crate::support::{Repo, host, repo};

fn saying(text: &str) -> Repo {
    let files = [
        ("AGENTS.md", text),
        (".gitignore", "out/\n.env\n"),
        ("docs/dev/handbook.md", ""),
        ("docs/my notes.md", ""),
        ("src/api/routes.rs", ""),
    ];
    repo(&files).asking("codex")
}

#[test]
fn a_link_to_nothing_is_dead() {
    saying("Read [the guide](docs/guide.md).\n").warns("dead_reference AGENTS.md", "docs/guide.md");
}

#[test]
fn a_moved_file_is_found_by_its_name() {
    saying("Read [this](docs/handbook.md).\n").warns("dead_reference AGENTS.md", "docs/dev/handbook.md");
    saying("Routes are in `src/routes.rs`.\n").warns("dead_reference AGENTS.md", "src/api/routes.rs");
}

#[test]
fn the_range_is_that_of_the_reference() {
    let finding = saying("# Shop\r\n\r\nSee `src/routes.rs`.\r\n").finding("dead_reference AGENTS.md");
    assert_eq!(finding.range.unwrap().start.line, 2);
}

#[test]
fn each_of_several_references_has_its_own_range() {
    let findings = saying("🙂 [a](a/b.md), [c](a/c.md)\n\nSee [d\nd](a/d.md) [e](a/e.md)\n").findings();
    let ranges = findings.iter().map(|it| it.range.unwrap());
    let ranges = ranges.map(|it| [it.start.line, it.start.character, it.end.line, it.end.character]);
    assert_eq!(Vec::from_iter(ranges), [[0, 3, 0, 14], [0, 16, 0, 27], [2, 4, 3, 10], [3, 11, 3, 22]]);
}

#[test]
fn a_path_needs_no_backticks() {
    for text in [
        "- docs/old_dev/handbook.md: how to add a tool",
        "Read **docs/handbook.md**.",
        "(see guides/handbook.md)",
    ] {
        saying(text).warns("dead_reference AGENTS.md", "docs/dev/handbook.md");
    }
}

#[test]
fn a_slip_in_a_name_gets_the_nearest_match() {
    for text in ["See src/api/route.rs.", "See `src/api/routes.ts`."] {
        saying(text).warns("dead_reference AGENTS.md", "the nearest match is src/api/routes.rs");
    }
}

#[test]
fn a_path_may_begin_with_a_dot() {
    saying("Start with ./docs/guide.md today.").warns("dead_reference AGENTS.md", "./docs/guide.md");
}

#[test]
fn a_path_that_counts_from_outside_gets_the_file_that_it_ends_in() {
    let repo = saying("See [it](shop/src/api/routes.rs).").with(&[("lib/routes.rs", "")]);
    repo.warns("dead_reference AGENTS.md", "point it to src/api/routes.rs, if");
}

#[test]
fn an_agents_folder_is_named_as_a_convention() {
    let repo = saying("It reads `.claude/skills/` and `.claude/settings.json`.");
    repo.with(&[(".claude/notes.txt", "")]).has_no_finding();
}

#[test]
fn a_file_is_not_what_its_own_link_means() {
    saying("See [it](src/AGENTS.md).").warns("dead_reference AGENTS.md", "correct the path");
}

#[test]
fn a_folder_that_may_only_be_empty_is_a_note() {
    let specs = saying("Specs are in `docs/specs/`.");
    assert_eq!(specs.finding("dead_reference AGENTS.md").severity, Severity::Note);
    specs.with(&[("src/specs/a.md", "")]).warns("dead_reference AGENTS.md", "docs/specs/");
}

#[test]
fn a_file_that_has_become_a_folder_gets_that_folder() {
    let repo = saying("See `src/api.rs`.").with(&[("tests/api.rs", "")]);
    repo.warns("dead_reference AGENTS.md", "the nearest match is src/api");
}

/// The text of the one file that `--fix` changes.
fn fixed(repo: &Repo) -> Option<String> {
    let repair = instructd_doctor::repair(Arc::new(repo.files.clone()), &host(), &repo.params, &|_| {});
    repair.unwrap().changes.pop().map(|change| String::from_utf8(change.after).unwrap())
}

#[test]
fn fix_corrects_each_reference_to_a_file_whose_new_place_is_certain() {
    let text =
        "[docs/handbook.md](docs/handbook.md#a), docs/handbook.md.\r\n\r\nSee `./src/routes.rs:3`.\r\n";
    let wanted = text.replace("docs/", "docs/dev/").replace("src/", "src/api/");
    assert_eq!(fixed(&saying(text)), Some(wanted));
}

#[test]
fn fix_counts_from_the_folder_that_the_author_did() {
    for (old, new) in [
        ("`src/routes.rs`", "`src/api/routes.rs`"),
        ("[a](../docs/handbook.md)", "[a](../docs/dev/handbook.md)"),
    ] {
        assert_eq!(fixed(&saying("Hello.").with(&[("src/AGENTS.md", old)])).as_deref(), Some(new));
    }
}

#[test]
fn fix_leaves_a_guess_alone() {
    for text in [
        "See `lib/routes.rs`.",
        "See `src/api/route.rs`.",
        "See `src/web/index.ts`.",
        "See `src/db/routes.rs`.",
    ] {
        let repo = saying(text).with(&[("src/api/index.ts", ""), ("src/db/a.rs", "")]);
        repo.warns("dead_reference AGENTS.md", "if that is the file");
        assert_eq!(fixed(&repo), None, "{text}");
    }
}

macro_rules! no_alarm {
    ($($name:ident: $text:literal,)*) => {$(
        #[test]
        fn $name() {
            saying($text).has_no_finding();
        }
    )*};
}

no_alarm! {
    a_file_that_exists: "See [it](docs/dev/handbook.md#setup), `src/api/routes.rs:12` and `src/api/`.",
    an_escaped_space: "See [the notes](docs/my%20notes.md).",
    a_url: "See [the site](https://example.com/a.md), [us](mailto:a@example.com) and [below](#tests).",
    a_glob: "Tests are in `src/**/*.test.rs` and `src/{a,b}/mod.rs`.",
    a_placeholder: "Add `src/<name>/mod.rs`, or `src/$NAME.rs`.",
    an_example: "Name it after the feature, for example `src/api/orders.rs`.",
    a_file_to_be_made: "Create `src/api/orders.rs` first.",
    a_generated_path: "The report is `out/report.html`, and the keys are in [this file](.env).",
    a_repository_beside_this_one: "The handbook is `../shop-docs/content/handbook.md`.",
    a_log: "Read `.debug/logs.ndjson` and `src/server.log`.",
    a_tools_state: "Read `.devtools/settings.json`.",
    a_former_file: "The former `src/api/tools.rs` has been split.",
    a_path_from_above_the_repository: "Routes are in `shop/src/api/routes.rs`.",
    a_code_block: "```md\n[a guide](docs/guide.md)\n```",
    words_with_a_slash: "Use src and/or docs, Node.js/Next.js, CI/CD, read/write and routes.ts/routes.rs.",
    a_bare_glob_or_url: "Tests are in src/**/a.rs, src/*_test/a.rs and https://a.test/src/a.rs.",
    a_name_with_a_slash: "Send `application/json`, branch from `origin/main`, and use `@types/node`.",
}
