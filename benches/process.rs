//! The commands that run on every turn of an agent, as whole processes beside `/bin/true`.

use std::fs::File;

use serde_json::json;

use crate::measure::{compare, race, whole_process};
use crate::tree;

pub fn run() {
    let sandbox = tree::project();
    let _daemon = sandbox.daemon();
    let hook = |session: usize, file: usize| {
        let event = json!({
            "hook_event_name": "PostToolUse",
            "session_id": session.to_string(),
            "cwd": sandbox.path("repo"),
            "tool_name": "Read",
            "tool_input": {"file_path": sandbox.path(format!("{}/{file}.rs", tree::DEEP))},
        });
        sandbox.write("../run/event", event.to_string());
        whole_process(
            sandbox.command(&["hook", "claude"]).stdin(File::open(sandbox.base.join("run/event")).unwrap()),
        )
    };
    let mut reads = 0;
    let [floor, resolve, known, new] = race(
        20,
        20,
        [
            &mut || whole_process(&mut sandbox.program("/bin/true")),
            &mut || whole_process(&mut sandbox.command(&["resolve"])),
            &mut || hook(0, 0),
            &mut || {
                reads += 1;
                hook(1 + reads / 20, reads)
            },
        ],
    );
    compare("instructd resolve", resolve, ("/bin/true", floor), Some(3.0));
    compare("instructd hook claude, a file read before", known, ("/bin/true", floor), Some(3.0));
    compare("instructd hook claude, one of 20 new files", new, ("/bin/true", floor), Some(3.0));
}
