//! `status`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use instructd_client::{BlockingClient, Endpoint, Error};
use instructd_loader::Host;
use instructd_proto::wire::server::{Info, ListWorktrees, ServerInfo, Worktree};
use instructd_proto::wire::{NoParams, VERSION};
use instructd_vfs::{Follow, View};

use crate::terminal::{self, BOLD, Plain, WARN, count};

#[derive(Args)]
pub struct Status {
    /// Print the result of server.info
    #[arg(long)]
    json: bool,
}

impl Status {
    pub fn run(self) -> Result<ExitCode> {
        let mut client = match BlockingClient::connect(&Endpoint::from_env()?) {
            Err(error @ Error::NotRunning(_)) => {
                bail!(
                    "{error}\nA command that needs one starts it; `instructd service install` keeps one at hand."
                )
            }
            connected => connected?,
        };
        let mut info = client.call::<ServerInfo>(&NoParams {})?;
        info.faults.extend(split_folders(&info, &Host::from_process()?));
        if self.json {
            terminal::print_json(&info)?;
        } else {
            print(&info, &client.call::<ListWorktrees>(&Default::default())?.worktrees)?;
        }
        Ok(if info.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Commands work on this shell's folders, and the daemon on those that it was started with.
fn split_folders(info: &Info, host: &Host) -> Vec<String> {
    let folders = [
        ("trust and checkpoints", "XDG_STATE_HOME", &info.state_dir, &host.state_dir),
        ("its config", "XDG_CONFIG_HOME", &info.config_dir, &host.config_dir),
    ];
    let view = View::default();
    let real = |path: &Path| view.destination(path, Follow::Dangling);
    let faults = folders.into_iter().filter_map(|(what, variable, daemons, ours)| {
        let daemons = daemons.as_ref().filter(|it| real(it) != real(ours))?;
        Some(format!(
            "the daemon keeps {what} in {daemons}, but commands in this shell use {}. Give both the same \
             {variable}: run `instructd service install` here, or without the service, end process {}",
            ours.display(),
            info.pid
        ))
    });
    faults.collect()
}

fn print(info: &Info, worktrees: &[Worktree]) -> Result<()> {
    let mut out = terminal::stdout();
    let (version, socket) = (Plain::line(&info.version), Plain::line(&info.socket));
    writeln!(out, "{BOLD}instructd {version}{BOLD:#} runs as process {} on {socket}", info.pid)?;
    let counts = [
        count(info.connections, "connection"),
        count(info.subscriptions, "subscription"),
        count(info.watches, "watched path"),
        count(info.entries, "cached answer"),
    ];
    writeln!(out, "{}", counts.join(", "))?;
    for worktree in worktrees {
        let registered = if worktree.registered { ", registered" } else { "" };
        let subscriptions = count(worktree.subscriptions, "subscription");
        writeln!(out, "  {}  {subscriptions}{registered}", Plain::line(&worktree.root))?;
    }
    if info.version != VERSION {
        writeln!(
            out,
            "{WARN}note:{WARN:#} this program is {VERSION}; to run that, end process {}",
            info.pid
        )?;
    }
    for fault in &info.faults {
        writeln!(out, "{WARN}fault:{WARN:#} {}", Plain::line(fault))?;
    }
    Ok(())
}
