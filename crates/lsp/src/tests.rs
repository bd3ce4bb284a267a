//! What the real program cannot be made to do: panic, stall, and show how it would run `sync`.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};
use instructd_loader::Host;
use instructd_vfs::{Entry, Fault, FileSystem, Kind, Memory, Stamp};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request};
use serde_json::{Value, json};

use crate::{Settings, server};

/// It panics when the folder `trap` is listed, and lists nothing until the gate's sender has gone.
struct Treacherous {
    files: Memory,
    gate: Receiver<()>,
}

impl FileSystem for Treacherous {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        self.files.probe(path)
    }

    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        self.files.read(path, room)
    }

    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
        assert!(!path.ends_with("trap"), "a panic that the test wants");
        let _ = self.gate.recv();
        self.files.list(path)
    }

    fn is_local(&self, _: &Path) -> bool {
        true
    }
}

struct Editor(Connection);

impl Editor {
    fn start(gate: Receiver<()>) -> Self {
        let mut files = Memory::default();
        files.write(Path::new("/repo/.gitignore"), "trap");
        files.make_folder(Path::new("/repo/trap"));
        files.write(Path::new("/repo/AGENTS.md"), "@trap/");
        let host = Host::with_folders(Path::new("/home"), Path::new("/etc")).into();
        let (env, dialects, program) = (Default::default(), None, "echo".into());
        let settings = Settings { disk: Arc::new(Treacherous { files, gate }), host, env, dialects, program };
        let (ours, theirs) = Connection::memory();
        std::thread::spawn(|| server::run(theirs, settings));

        let editor = Self(ours);
        editor.ask(0, "initialize", json!({"rootUri": "file:///repo"}));
        editor.reply(0).unwrap();
        let document = json!({"uri": "file:///repo/AGENTS.md", "languageId": "markdown", "version": 1, "text": "@trap/"});
        editor.tell("textDocument/didOpen", json!({"textDocument": document}));
        editor
    }

    fn tell(&self, method: &str, params: Value) {
        self.0.sender.send(Notification::new(method.into(), params).into()).unwrap();
    }

    fn ask(&self, id: i32, method: &str, params: Value) {
        self.0.sender.send(Request::new(id.into(), method.into(), params).into()).unwrap();
    }

    fn ask_at_the_end(&self, id: i32, method: &str) {
        let position = json!({"line": 0, "character": 6});
        self.ask(
            id,
            method,
            json!({"textDocument": {"uri": "file:///repo/AGENTS.md"}, "position": position}),
        );
    }

    /// The next response must be this one.
    fn reply(&self, id: i32) -> Result<Value, i32> {
        loop {
            if let Message::Response(response) =
                self.0.receiver.recv_timeout(Duration::from_secs(30)).unwrap()
            {
                assert_eq!(response.id, id.into());
                return response.response_result.map_err(|error| error.code);
            }
        }
    }
}

#[test]
fn a_panic_costs_one_request() {
    let editor = Editor::start(bounded(0).1);
    // More of them than there are threads for requests.
    for id in 1..=6 {
        editor.ask_at_the_end(id, "textDocument/completion");
        assert_eq!(editor.reply(id), Err(ErrorCode::InternalError as i32));
    }
    editor.ask_at_the_end(7, "textDocument/hover");
    assert!(editor.reply(7).unwrap()["contents"]["value"].as_str().unwrap().contains("Who loads this file"));
}

#[test]
fn a_request_is_cancelled_while_the_disk_stalls_and_is_answered_once() {
    let (closed, gate) = bounded(0);
    let editor = Editor::start(gate);
    editor.ask_at_the_end(1, "textDocument/hover");
    editor.ask(2, "instructd/explain", json!({"uri": "file:///repo"}));
    for id in [1, 2] {
        editor.tell("$/cancelRequest", json!({"id": id}));
        assert_eq!(editor.reply(id), Err(ErrorCode::RequestCanceled as i32));
    }
    drop(closed);
    editor.ask_at_the_end(3, "textDocument/hover");
    assert!(editor.reply(3).is_ok());
}

#[test]
fn a_shutdown_does_not_wait_for_a_stalled_disk() {
    let (_closed, gate) = bounded(0);
    let editor = Editor::start(gate);
    editor.ask_at_the_end(1, "textDocument/hover");
    editor.ask(2, "shutdown", Value::Null);
    assert_eq!(editor.reply(1), Err(ErrorCode::RequestCanceled as i32));
    assert_eq!(editor.reply(2), Ok(Value::Null));
}

#[test]
fn sync_is_run_for_the_folder_of_the_workspace() {
    let editor = Editor::start(bounded(0).1);
    let params = json!({"command": "instructd.sync", "arguments": ["file:///repo/AGENTS.md"]});
    editor.ask(1, "workspace/executeCommand", params);
    assert_eq!(editor.reply(1), Ok(json!("sync --write /repo\n")));
}
