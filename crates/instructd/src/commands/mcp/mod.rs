//! `mcp`: the daemon's answers for a model, on standard input and output.

mod server;
mod tools;
mod worktree;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use instructd_proto::wire::Dialect;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io;
use tokio::sync::watch;

use crate::args;
use server::Server;
use worktree::Worktree;

const BUFFER_BYTES: usize = 8192;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve the instructions and skills of a worktree over MCP, on standard input and output
    Mcp {
        /// Where the agent runs [default: the current folder]
        dir: Option<PathBuf>,
        /// Whose rules apply
        #[arg(long, short, value_parser = args::dialect_parser(), default_value = "universal")]
        dialect: Dialect,
    },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let Self::Mcp { dir, dialect } = self;
        let (worktree, prompt) = Worktree::open(args::folder(dir.as_deref())?, dialect)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(serve(worktree, prompt));
        // A read of standard input cannot be cancelled.
        runtime.shutdown_background();
        served.map(|()| ExitCode::SUCCESS)
    }
}

async fn serve(worktree: Worktree, prompt: Option<String>) -> Result<()> {
    // At the end of its input, rmcp waits for the open requests, and a listener is one.
    // So the input passes through here, where its end can be seen.
    let (input_state, input_is_open) = watch::channel(());
    let (input, mut feed) = io::duplex(BUFFER_BYTES);
    tokio::spawn(async move {
        let _ = io::copy(&mut io::stdin(), &mut feed).await;
        drop(input_is_open);
    });
    match Server::new(worktree, prompt, input_state).serve((input, io::stdout())).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        running => drop(running?.waiting().await?),
    }
    Ok(())
}
