//! Links and paths that name nothing, and all that only looks so.

use crate::support::{Repo, repo};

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
    a_code_block: "```md\n[a guide](docs/guide.md)\n```",
    a_name_with_a_slash: "Send `application/json`, branch from `origin/main`, and use `@types/node`.",
}
