//! What zett's cases cannot show: its exact cut.

use crate::support::{Sandbox, entry, texts};

#[test]
fn zett_says_how_much_it_cuts_and_what_it_does_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "ééé\r\nééé").write("repo/CLAUDE.md", "other");
    let answer = sandbox.run(&["resolve", "-d", "zett", "-o", "max_chars=5", "--json"]).json();
    assert_eq!(texts(&answer), ["ééé\né\n\n[cut at 5 characters]"]);
    assert_eq!(answer["sources"][0]["cut_bytes"], 4);
    assert_eq!(entry(&answer, "skipped", "CLAUDE.md")["reason"], "not_read");
}
