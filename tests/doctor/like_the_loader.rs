//! The doctor judges a file as the dialect that loads it does.

use super::*;
use crate::support::texts;

#[test]
fn a_glob_is_reported_exactly_if_no_read_brings_its_rule_in() {
    for (glob, matches) in [("*.py", false), ("**/*.py", true), ("src/*.py", true)] {
        let rule = format!("---\npaths: [\"{glob}\"]\n---\nType it.\n");
        let sandbox = tree(&[(".clinerules/py.md", &rule), ("src/a.py", "")]);
        let answer = sandbox.run(&["resolve", "-d", "universal", "--path", "src/a.py", "--json"]).json();
        assert_eq!(texts(&answer).contains(&"Type it."), matches, "{glob}");
        let found = findings(&sandbox, &["-d", "universal"]);
        assert_eq!(found.iter().any(|it| it["code"] == "bad_glob"), !matches, "{glob}: {found:#?}");
    }
}

#[test]
fn an_import_before_a_full_stop_is_broken_only_in_the_versions_that_keep_the_stop() {
    let sandbox = tree(&[("CLAUDE.md", "Follow @docs/style.md.\n"), ("docs/style.md", "Use tabs.\n")]);
    for newest in [&["-d", "claude"][..], &["-d", "claude", "-o", "claude.version=2.1.358"]] {
        assert_eq!(findings(&sandbox, newest), Vec::<Value>::new());
    }
    let found = findings(&sandbox, &["-d", "claude", "-o", "claude.version=2.1.328"]);
    let [finding] = &found[..] else { panic!("{found:#?}") };
    assert_eq!(finding["code"], "broken_import");
    assert!(finding["message"].as_str().unwrap().contains("before version 2.1.358"), "{finding:#}");
}
