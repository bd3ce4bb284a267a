//! The commands that run on every turn of an agent, as whole processes beside `/bin/true`.

use std::fs::File;

use serde_json::json;

use crate::measure::{compare, race, whole_process};
use crate::tree;

/// The files that one conversation reads.
const READS: usize = 20;

pub fn run() {
    let sandbox = tree::project();
    (0..READS).for_each(|folder| _ = sandbox.place(format!("{}/{folder}/main.rs", tree::DEEP)));
    let _daemon = sandbox.daemon();
    let hook = |session: &str, file: &str| {
        let event = json!({
            "hook_event_name": "PostToolUse",
            "session_id": session,
            "cwd": sandbox.path("repo"),
            "tool_name": "Read",
            "tool_input": {"file_path": sandbox.path(format!("{}/{file}", tree::DEEP))},
        });
        sandbox.write("../run/event", event.to_string());
        whole_process(
            sandbox.command(&["hook", "claude"]).stdin(File::open(sandbox.base.join("run/event")).unwrap()),
        )
    };
    let [mut files, mut folders] = [0.., 0..].map(|reads| reads.map(|read| (read / READS, read % READS)));
    let [floor, resolve, known, new_file, new_folder] = race(
        20,
        READS,
        [
            &mut || whole_process(&mut sandbox.program("/bin/true")),
            &mut || whole_process(&mut sandbox.command(&["resolve"])),
            &mut || hook("known", "main.rs"),
            &mut || {
                let (session, file) = files.next().unwrap();
                hook(&format!("files {session}"), &format!("{file}.rs"))
            },
            &mut || {
                let (session, folder) = folders.next().unwrap();
                hook(&format!("folders {session}"), &format!("{folder}/main.rs"))
            },
        ],
    );
    for (name, ours) in [
        ("instructd resolve", resolve),
        ("instructd hook claude, a file read before", known),
        ("instructd hook claude, a new file", new_file),
        ("instructd hook claude, a new folder", new_folder),
    ] {
        compare(name, ours, ("/bin/true", floor), None);
    }
}
