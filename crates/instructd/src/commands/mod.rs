//! The command line: one module for each family of commands.

mod completions;
mod connect;
mod doctor;
pub mod help;
mod history;
mod hook;
mod lsp;
mod mcp;
mod overview;
mod profile;
mod report;
mod resolve;
mod serve;
mod service;
mod status;
mod sync;
mod tidy;
mod trust;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Gets your instructions (AGENTS.md, CLAUDE.md, rules) to every coding agent
#[derive(Parser)]
#[command(name = "instructd", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Show what an agent loads here, and why it skips the rest
    Resolve(resolve::Resolve),
    /// Print the instructions as one prompt
    Render(resolve::Render),
    /// Show the instructions again whenever they change
    Watch(watch::Watch),
    #[command(flatten)]
    Doctor(doctor::Command),
    /// Move your instructions to where all agents read them
    Tidy(tidy::Tidy),
    /// Write files that pass on the rest, for your team to commit
    Sync(sync::Sync),
    /// Set up the agents on this machine to get what they would miss
    Connect(connect::Connect),
    /// Let a worktree's links and imports lead outside it
    Trust(trust::Trust),
    #[command(flatten)]
    Profile(profile::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Hook(hook::Command),
    #[command(flatten)]
    Mcp(mcp::Command),
    /// Run the language server for an editor, on standard input and output
    Lsp(lsp::Lsp),
    /// Run the daemon
    Serve(serve::Serve),
    /// Show whether the daemon runs, and what it watches
    Status(status::Status),
    /// Run the daemon as a user service
    #[command(subcommand)]
    Service(service::Service),
    /// Print a completion script for a shell
    Completions(completions::Completions),
    /// Write the man pages into a folder
    Man(completions::Man),
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        let Some(command) = self.command else { return overview::run().map(|()| ExitCode::SUCCESS) };
        let done = match command {
            Command::Doctor(command) => return command.run(),
            Command::Tidy(command) => return command.run(),
            Command::Sync(command) => return command.run(),
            Command::Connect(command) => return command.run(),
            Command::Profile(command) => return command.run(),
            Command::History(command) => return command.run(),
            Command::Hook(command) => return command.run(),
            Command::Mcp(command) => return command.run(),
            Command::Lsp(command) => return command.run(),
            Command::Status(command) => return command.run(),
            Command::Resolve(command) => command.run(),
            Command::Render(command) => command.run(),
            Command::Watch(command) => command.run(),
            Command::Trust(command) => command.run(),
            Command::Serve(command) => command.run(),
            Command::Service(command) => command.run(),
            Command::Completions(command) => command.run(),
            Command::Man(command) => command.run(),
        };
        done.map(|()| ExitCode::SUCCESS)
    }
}
