//! What Zed's cases cannot show: exact texts, and files that must not be read.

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
fn in_the_prompt_a_file_belongs_to_the_nearest_worktree() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/lib/AGENTS.md", "inner").write("other/.rules", "other");
    let template =
        "{{#each worktrees}}{{root_name}}:{{rules_file.path_in_worktree}}:{{rules_file.text}} {{/each}}";
    sandbox.write("home/.config/instructd/templates/zed.hbs", template);
    let worktrees = format!("worktrees={}", json!([sandbox.path("other"), sandbox.path("repo/lib")]));
    assert_eq!(
        sandbox.run(&["render", "-o", &worktrees]).ok(),
        "repo:: other:.rules:other lib:AGENTS.md:inner "
    );
}
