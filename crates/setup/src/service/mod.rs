//! The steps that make the daemon a service of the user's manager, and those that undo it.

mod launchd;
mod standing;
mod systemd;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use directories::BaseDirs;
use instructd_client::{BlockingClient, Endpoint};
use instructd_proto::wire::NoParams;
use instructd_proto::wire::server::Shutdown;
use instructd_vfs::atomic;

use crate::program;
pub(crate) use standing::{Standing, files, has_a_manager, standing};

/// launchd gives a job 20 s to end before it kills it.
const BUSY_TIME: Duration = Duration::from_secs(25);
const BUSY_PAUSE: Duration = Duration::from_millis(250);

pub enum Step {
    Write(PathBuf, String),
    Remove(PathBuf),
    /// A daemon that a command started holds the socket that the service needs.
    StopDaemon,
    Run(Vec<String>),
    /// A command that is tried again for a while if it exits with `busy_code`.
    RunWhenFree {
        words: Vec<String>,
        busy_code: i32,
    },
    /// A command that fails if there is nothing to undo.
    Try(Vec<String>),
    /// The same, but its failure counts if the service still runs.
    StopService(Vec<String>),
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(String::from).collect()
}

fn folders() -> Result<BaseDirs> {
    BaseDirs::new().context("no home folder: set HOME")
}

pub fn steps_to_install() -> Result<Vec<Step>> {
    let steps = if cfg!(target_os = "macos") { launchd::install } else { systemd::install };
    steps(&folders()?, &program::lasting_path()?)
}

pub fn steps_to_uninstall() -> Result<Vec<Step>> {
    let steps = if cfg!(target_os = "macos") { launchd::uninstall } else { systemd::uninstall };
    Ok(steps(&folders()?))
}

impl Step {
    /// `relay` gets what a command has written to its standard error.
    pub fn take(self, relay: fn(&str)) -> Result<()> {
        match self {
            Self::Write(path, text) => {
                atomic::update(&path, |_| Ok(Some(text.clone().into_bytes())))?;
            }
            Self::Remove(path) => match std::fs::remove_file(&path) {
                Err(error) if error.kind() != ErrorKind::NotFound => bail!("{}: {error}", path.display()),
                _ => {}
            },
            Self::StopDaemon => {
                if let Ok(mut client) = BlockingClient::connect(&Endpoint::from_env()?) {
                    client.call::<Shutdown>(&NoParams {})?;
                    client.wait_for_close();
                }
            }
            Self::Try(words) => {
                let _ = command(&words).output();
            }
            Self::StopService(words) => {
                if let Ok(output) = command(&words).output()
                    && !output.status.success()
                    && standing::is_started()
                {
                    relay(&String::from_utf8_lossy(&output.stderr));
                    bail!("`{}` failed ({}), and the service still runs", words.join(" "), output.status);
                }
            }
            Self::Run(words) => run(&words, None, relay)?,
            Self::RunWhenFree { words, busy_code } => run(&words, Some(busy_code), relay)?,
        }
        Ok(())
    }
}

fn run(words: &[String], busy_code: Option<i32>, relay: fn(&str)) -> Result<()> {
    let began = Instant::now();
    let cause = loop {
        let output = match command(words).stdin(Stdio::inherit()).stdout(Stdio::inherit()).output() {
            Ok(output) => output,
            Err(error) => break error.to_string(),
        };
        if busy_code.is_some() && output.status.code() == busy_code && began.elapsed() < BUSY_TIME {
            std::thread::sleep(BUSY_PAUSE);
            continue;
        }
        relay(&String::from_utf8_lossy(&output.stderr));
        if output.status.success() {
            return Ok(());
        }
        break output.status.to_string();
    };
    bail!(
        "`{}` failed: {cause}\nWithout a service, commands start the daemon themselves; \
         `instructd service uninstall` removes what was written.",
        words.join(" ")
    )
}

fn command(words: &[String]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}
