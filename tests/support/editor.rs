//! An editor that speaks LSP to the real `instructd lsp`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{PATIENCE, Sandbox, wait_until};

/// Paths count from the sandbox's root. Dropping it kills the server.
pub struct Editor {
    pub child: Child,
    pub greeting: Value,
    /// The latest params of `publishDiagnostics`, by URI.
    pub published: BTreeMap<String, Value>,
    /// The server's other notifications and requests.
    pub heard: Vec<Value>,
    root: PathBuf,
    messages: Receiver<Value>,
    /// For ids and for versions.
    counter: i64,
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        output.read_line(&mut head).ok().filter(|bytes| *bytes > 0)?;
    }
    let length = head.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap();
    serde_json::from_reader(output.take(length)).ok()
}

impl Editor {
    /// With `repo` as its workspace, and able to make and rename files.
    pub fn start(sandbox: &Sandbox) -> Self {
        let edits = json!({"documentChanges": true, "resourceOperations": ["create", "rename"]});
        let capabilities =
            json!({"workspace": {"workspaceEdit": edits}, "window": {"showDocument": {"support": true}}});
        Self::with(sandbox, &["repo"], capabilities)
    }

    pub fn with(sandbox: &Sandbox, folders: &[&str], capabilities: Value) -> Self {
        let mut command = sandbox.command(&["lsp"]);
        let mut child = command
            .env("TMPDIR", &sandbox.base)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        let (greeting, published, heard, counter) = Default::default();
        let mut editor =
            Self { child, greeting, published, heard, root: sandbox.root.clone(), messages, counter };
        let folders =
            Vec::from_iter(folders.iter().map(|name| json!({"uri": editor.uri(name), "name": name})));
        editor.greeting =
            editor.call("initialize", json!({"capabilities": capabilities, "workspaceFolders": folders}));
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, path: &str) -> String {
        format!("file://{}", self.root.join(path).display()).replace(' ', "%20")
    }

    pub fn send(&mut self, body: &str) {
        let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.child.stdin.as_ref().unwrap().write_all(message.as_bytes()).unwrap();
    }

    /// Sends these very bytes, and returns the next response.
    #[track_caller]
    pub fn response_to(&mut self, bytes: &[u8]) -> Value {
        self.child.stdin.as_ref().unwrap().write_all(bytes).unwrap();
        std::iter::repeat_with(|| self.listen("a response")).flatten().next().unwrap()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// The whole response.
    #[track_caller]
    pub fn try_call(&mut self, method: &str, params: Value) -> Value {
        let id = self.count();
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
        loop {
            if let Some(response) = self.listen(method) {
                assert_eq!(response["id"], id);
                return response;
            }
        }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let response = self.try_call(method, params);
        response.get("result").cloned().unwrap_or_else(|| panic!("{method}: {response}"))
    }

    /// Calls `textDocument/METHOD` at a line and a column.
    #[track_caller]
    pub fn at(&mut self, method: &str, path: &str, (line, character): (usize, usize)) -> Value {
        let position = json!({"line": line, "character": character});
        let range = json!({"start": position, "end": position});
        let document = json!({"uri": self.uri(path)});
        let params = json!({"textDocument": document, "position": position, "range": range, "context": {"diagnostics": [], "triggerKind": 1}});
        self.call(&format!("textDocument/{method}"), params)
    }

    pub fn open(&mut self, path: &str, text: &str) {
        let document =
            json!({"uri": self.uri(path), "languageId": "markdown", "version": self.count(), "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn open_saved(&mut self, path: &str) {
        self.open(path, &std::fs::read_to_string(self.root.join(path)).unwrap());
    }

    pub fn close(&mut self, path: &str) {
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(path)}}));
    }

    /// Makes one change, and returns the first diagnostics that the server sends for the new version.
    #[track_caller]
    pub fn edit(&mut self, path: &str, change: Value) -> Vec<Value> {
        let (uri, version) = (self.uri(path), self.count());
        let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]});
        self.notify("textDocument/didChange", params);
        self.until("the edit is judged", |editor| {
            editor.published.get(&uri).is_some_and(|it| it["version"] == version)
        });
        self.diagnostics(path)
    }

    pub fn diagnostics(&self, path: &str) -> Vec<Value> {
        self.published
            .get(&self.uri(path))
            .map(|it| it["diagnostics"].as_array().unwrap().clone())
            .unwrap_or_default()
    }

    pub fn find(&self, path: &str, code: &str) -> Option<Value> {
        self.diagnostics(path).into_iter().find(|diagnostic| diagnostic["code"] == code)
    }

    #[track_caller]
    pub fn await_finding(&mut self, path: &str, code: &str) -> Value {
        self.until(&format!("{path} has {code}"), |editor| editor.find(path, code).is_some());
        self.find(path, code).unwrap()
    }

    #[track_caller]
    pub fn await_no_finding(&mut self, path: &str, code: &str) {
        self.until(&format!("{path} has no {code}"), |editor| editor.find(path, code).is_none());
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        while !holds(self) {
            self.listen(what);
        }
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("the server ends", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }

    /// Takes one message, and returns it if it is a response.
    #[track_caller]
    fn listen(&mut self, what: &str) -> Option<Value> {
        let Ok(message) = self.messages.recv_timeout(PATIENCE) else {
            panic!("still waiting for: {what}\n{:#}\n{:?}", json!(self.published), self.heard)
        };
        match message["method"].as_str() {
            None => return Some(message),
            Some("textDocument/publishDiagnostics") => {
                self.published
                    .insert(message["params"]["uri"].as_str().unwrap().into(), message["params"].clone());
            }
            Some(_) => self.heard.push(message),
        }
        None
    }

    fn count(&mut self) -> i64 {
        self.counter += 1;
        self.counter
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
