//! A private Watchman, as a baseline.

use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, wait_until};

pub struct Watchman {
    pub child: Child,
    pub client: Client,
}

impl Watchman {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.program("watchman");
        command.args(["--foreground", "--no-save-state"]).stdout(Stdio::null()).stderr(Stdio::null());
        for file in ["sockname", "logfile", "pidfile", "statefile"] {
            command.arg(format!("--{file}={}", sandbox.base.join("run").join(file).display()));
        }
        let (child, socket) = (command.spawn().unwrap(), sandbox.base.join("run/sockname"));
        wait_until("watchman listens", || UnixStream::connect(&socket).is_ok());
        Self { child, client: Client::connect(&socket) }
    }

    /// Subscribes to `AGENTS.md` in `repo`, and waits for the first result.
    pub fn subscribe(&mut self, sandbox: &Sandbox) {
        let (root, query) =
            (sandbox.path("repo"), json!({"expression": ["name", "AGENTS.md"], "fields": ["size"]}));
        self.ask(&json!(["watch", root]));
        self.ask(&json!(["subscribe", root, "instructions", query]));
        self.push(root.join("AGENTS.md").metadata().unwrap().len());
    }

    /// Waits until it reports that the file has this size.
    pub fn push(&mut self, size: u64) {
        while self.client.receive()["files"][0] != size {}
    }

    fn ask(&mut self, command: &Value) {
        self.client.send(format!("{command}\n"));
        assert_eq!(self.client.receive().get("error"), None);
    }
}

impl Drop for Watchman {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
