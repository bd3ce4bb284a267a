//! `--help`.

use crate::support::Sandbox;

#[test]
fn the_first_page_begins_with_the_everyday_commands_and_gives_the_rare_ones_a_line() {
    let sandbox = Sandbox::new();
    let page = sandbox.run(&["--help"]).ok();
    let first_words = page.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    assert_eq!(Vec::from_iter(first_words.take(3)), ["tidy", "connect", "sync"], "{page}");
    assert!(page.contains("\n  Checkpoints  checkpoint, diff, rewind\n"), "{page}");
    assert!(page.lines().all(|line| line.chars().count() <= 80), "{page}");
    assert_eq!([sandbox.run(&["-h"]).ok(), sandbox.run(&["help"]).ok()], [&*page; 2]);
}

/// The man pages name every command.
#[test]
fn each_command_has_an_example_in_its_help_and_on_its_man_page() {
    let sandbox = Sandbox::new();
    sandbox.run(&["man", "pages"]).ok();
    for entry in sandbox.path("repo/pages").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let page = std::fs::read_to_string(&path).unwrap();
        assert!(page.contains(".SH EXAMPLES\n.TP\n\\fBinstructd"), "{page}");
        let name = path.file_stem().unwrap().to_str().unwrap();
        let words = Vec::from_iter(name.splitn(3, '-'));
        if words.len() > 1 {
            let help = sandbox.run(&[&words[1..], &["--help"]].concat()).ok();
            let examples = help.split_once("Examples:\n").unwrap_or_default().1;
            assert!(examples.contains(&format!("\n  {}", words.join(" "))), "{help}");
        }
    }
}

#[test]
fn a_family_without_its_subcommand_is_wrong_usage_and_shows_examples() {
    assert!(Sandbox::new().run(&["hook"]).failure(2).contains("\n  instructd hook install\n"));
}
