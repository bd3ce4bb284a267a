//! What the cases of zed and zett cannot show: exact texts, and files that must not be read.

use std::fs;

use rustix::fs::{CWD, FileType, Mode, mknodat};
use serde_json::json;

use crate::support::{Sandbox, entry, texts};

#[test]
fn a_huge_file_a_pipe_and_a_device_are_reported_without_being_read() {
    let sandbox = Sandbox::new();
    mknodat(CWD, sandbox.path("repo/.rules"), FileType::Fifo, Mode::RWXU, 0).unwrap();
    sandbox.link("repo/.cursorrules", "/dev/zero").link("repo/.windsurfrules", ".windsurfrules");
    fs::File::create(sandbox.path("repo/AGENTS.md")).unwrap().set_len((16 << 20) + 1).unwrap();
    sandbox.link("home/.config/zed/AGENTS.md", sandbox.path("repo/.rules"));
    let answer = sandbox.run(&["resolve", "--trusted", "--json"]).json();
    let reasons =
        [".rules", ".cursorrules", ".windsurfrules"].map(|name| &entry(&answer, "skipped", name)["reason"]);
    assert_eq!(reasons, ["not_a_file", "not_a_file", "broken_link"]);
    assert_eq!(entry(&answer, "sources", "repo/AGENTS.md")["error"], "it is larger than the limit of 16 MiB");
    assert_eq!(entry(&answer, "sources", "zed/AGENTS.md")["state"], "error");
}

#[test]
fn zed_takes_a_project_file_as_users_save_it() {
    let sandbox = Sandbox::new();
    let utf16: Vec<u8> = "\u{feff}é\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [b"\xef\xbb\xbf \xc3\xa9\r\nb\r\n".to_vec(), utf16] {
        sandbox.write("repo/AGENTS.md", bytes);
        assert_eq!(texts(&sandbox.run(&["resolve", "--json"]).json()), ["é\nb"]);
    }
    sandbox.write("repo/AGENTS.md", b"a\ncaf\xe9");
    let answer = sandbox.run(&["resolve", "--json"]).json();
    assert_eq!(answer["sources"][1]["error"], "it is not valid UTF-8 at line 2: save it as UTF-8");
}

#[test]
fn zett_says_how_much_it_cuts_and_what_it_does_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "ééé\r\nééé").write("repo/CLAUDE.md", "other");
    let answer = sandbox.run(&["resolve", "-d", "zett", "-o", "max_chars=5", "--json"]).json();
    assert_eq!(texts(&answer), ["ééé\né\n\n[cut at 5 characters]"]);
    assert_eq!(answer["sources"][0]["cut_bytes"], 4);
    assert_eq!(entry(&answer, "skipped", "CLAUDE.md")["reason"], "not_read");
}

#[test]
fn without_trust_no_link_leaves_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("home/copilot-instructions.md", "secret").write("repo/.git/config", "secret");
    sandbox.link("repo/.github", "../home").link("lib/.rules", "../repo/.git/config");
    sandbox
        .link("repo/app/AGENTS.md", "../.git/config")
        .link("repo/vendor", "../home")
        .write("home/AGENTS.md", "secret");
    let worktrees = format!("worktrees={}", json!([sandbox.path("lib"), sandbox.path("repo/vendor")]));
    for args in [["-o", &worktrees, "."], ["-d", "zett", "app"]] {
        let answer = sandbox.run(&[&["resolve", "--json"], &args[..]].concat()).json();
        assert_eq!(texts(&answer), [""; 0]);
        assert_eq!(answer["skipped"][0]["reason"], "untrusted");
    }
}
