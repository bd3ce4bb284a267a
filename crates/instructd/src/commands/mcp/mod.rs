//! `mcp`: the daemon's answers for a model, on standard input and output.

mod projects;
mod server;
mod stdio;
mod tools;
mod worktree;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use instructd_proto::wire::Dialect;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::args;
use projects::Projects;
use server::Server;
use stdio::Stdio;
use worktree::Worktree;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve instructions and skills over MCP, on standard input and output
    Mcp {
        /// Where the agent runs [default: the current folder]
        dir: Option<PathBuf>,
        /// Whose rules apply
        #[arg(long, short, value_parser = args::dialect_parser(), default_value = "universal")]
        dialect: Dialect,
        /// Give only the instructions that this agent does not load by itself
        #[arg(long = "for", value_name = "AGENT", value_parser = args::dialect_parser(), conflicts_with = "dialect")]
        reader: Option<Dialect>,
    },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let Self::Mcp { dir, dialect, reader } = self;
        let (worktree, prompt) = Worktree::open(dir.as_deref(), dialect, reader)?;
        let projects = Projects::new(worktree, dir.is_some())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(serve(projects, prompt));
        // A read of standard input cannot be cancelled.
        runtime.shutdown_background();
        served.map(|()| ExitCode::SUCCESS)
    }
}

async fn serve(projects: Projects, prompt: Option<String>) -> Result<()> {
    let Stdio { pipes, input, output } = Stdio::open();
    let served = match Server::new(projects, prompt, input).serve(pipes).await {
        Ok(running) => running.waiting().await.map(drop).map_err(Into::into),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    };
    // A host that has gone takes no more output, and that is no fault of ours.
    let _ = output.await;
    served
}
