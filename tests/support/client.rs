use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::{Value, json};

use super::PATIENCE;

/// One connection that speaks a JSON text a line.
pub struct Client {
    pub stream: BufReader<UnixStream>,
    pushes: VecDeque<Value>,
}

impl Client {
    pub fn connect(socket: &Path) -> Self {
        let stream = UnixStream::connect(socket).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { stream: BufReader::new(stream), pushes: VecDeque::new() }
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.stream.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.stream.read_line(&mut line).expect("a message in time");
        serde_json::from_str(&line).expect("an open connection")
    }

    /// The result, or the error object.
    #[track_caller]
    pub fn try_call(&mut self, method: &str, params: &Value) -> Result<Value, Value> {
        self.send(format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})));
        loop {
            let mut message = self.receive();
            match message.get("id") {
                None => self.pushes.push_back(message),
                Some(_) if message.get("error").is_some() => return Err(message["error"].take()),
                Some(_) => return Ok(message["result"].take()),
            }
        }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: &Value) -> Value {
        self.try_call(method, params).unwrap()
    }

    #[track_caller]
    pub fn error(&mut self, method: &str, params: &Value) -> Value {
        self.try_call(method, params).unwrap_err()
    }

    pub fn info(&mut self) -> Value {
        self.call("server.info", &json!({}))
    }

    /// The next answer pushed to this subscription. Pushes to others are dropped.
    #[track_caller]
    pub fn push(&mut self, subscription: &Value) -> Value {
        loop {
            let mut message = match self.pushes.pop_front() {
                Some(message) => message,
                None => self.receive(),
            };
            assert_eq!(message["method"], "changed");
            if message["params"]["subscription"] == *subscription {
                return message["params"]["result"].take();
            }
        }
    }

    /// The first pushed answer that is `wanted`.
    #[track_caller]
    pub fn push_where(&mut self, subscription: &Value, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let answer = self.push(subscription);
            if wanted(&answer) {
                return answer;
            }
        }
    }

    /// The id, and the first answer.
    #[track_caller]
    pub fn subscribe(&mut self, params: &Value) -> (Value, Value) {
        let id = self.call("subscribe", params);
        let first = self.push(&id);
        (id, first)
    }
}
