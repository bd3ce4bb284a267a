//! Stands between rmcp and standard input and output, for two things that rmcp does not do.
//!
//! It answers a line that is not JSON with JSON-RPC's parse error. And it shows when the input has
//! ended, since rmcp then waits for the open requests, and a listener is one.

use std::sync::Arc;

use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use serde_json::{Value, json};
use tokio::io::{self, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout};
use tokio::sync::{Mutex, watch};
use tokio::task::JoinHandle;

const BUFFER_BYTES: usize = 8192;

pub struct Stdio {
    /// For rmcp to read from, and to write to.
    pub pipes: (DuplexStream, DuplexStream),
    /// Closes at the end of standard input.
    pub input: watch::Sender<()>,
    /// Ends once the pipes are dropped and all that was written is out.
    pub output: JoinHandle<io::Result<()>>,
}

impl Stdio {
    pub fn open() -> Self {
        let ((reading, feed), (writing, drain)) = (io::duplex(BUFFER_BYTES), io::duplex(BUFFER_BYTES));
        let (input, input_is_open) = watch::channel(());
        let stdout = Arc::new(Mutex::new(io::stdout()));
        let output = tokio::spawn(pass_output(drain, stdout.clone()));
        tokio::spawn(async move {
            let _ = pass_input(feed, &stdout).await;
            drop(input_is_open);
        });
        Self { pipes: (reading, writing), input, output }
    }
}

async fn pass_input(mut feed: DuplexStream, stdout: &Mutex<Stdout>) -> io::Result<()> {
    let (mut stdin, mut starts_a_line) = (BufReader::new(io::stdin()), true);
    loop {
        let mut piece = Vec::new();
        if (&mut stdin).take(DEFAULT_MAX_LINE_LENGTH as u64).read_until(b'\n', &mut piece).await? == 0 {
            return Ok(());
        }
        // A longer line goes through in pieces, and rmcp refuses it.
        let ends_a_line = piece.ends_with(b"\n");
        match (starts_a_line && ends_a_line).then(|| parse_error(&piece)).flatten() {
            Some(reply) => write_line(stdout, format!("{reply}\n").as_bytes()).await?,
            None => feed.write_all(&piece).await?,
        }
        starts_a_line = ends_a_line;
    }
}

fn parse_error(line: &[u8]) -> Option<Value> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let cause = serde_json::from_slice::<Value>(line).err().filter(|_| !line.is_empty())?;
    let error = json!({"code": -32700, "message": format!("the line is not JSON: {cause}")});
    Some(json!({"jsonrpc": "2.0", "id": instructd_lsp::request_id(line), "error": error}))
}

async fn pass_output(drain: DuplexStream, stdout: Arc<Mutex<Stdout>>) -> io::Result<()> {
    let mut drain = BufReader::new(drain);
    loop {
        let mut line = Vec::new();
        if drain.read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        write_line(&stdout, &line).await?;
    }
}

async fn write_line(stdout: &Mutex<Stdout>, line: &[u8]) -> io::Result<()> {
    let mut stdout = stdout.lock().await;
    stdout.write_all(line).await?;
    stdout.flush().await
}
