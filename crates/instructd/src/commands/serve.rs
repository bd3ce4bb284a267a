//! `serve`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use instructd_client::Endpoint;
use instructd_daemon::Options;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Args)]
pub struct Serve {
    /// Where to listen [default: $INSTRUCTD_SOCKET, else instructd/instructd.sock in $XDG_RUNTIME_DIR]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Exit after this long without a connection
    #[arg(long, value_name = "SECONDS")]
    exit_when_idle: Option<u64>,
    /// How much goes to standard error: off, error, warn, info, debug or trace
    #[arg(long, env = "INSTRUCTD_LOG", value_name = "LEVEL", default_value = "info")]
    log: LevelFilter,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        // Every client starts its daemon with this flag.
        if self.exit_when_idle.is_some() {
            close_inherited_descriptors();
        }
        // Only our own lines: libraries log whole messages, and with them instruction text.
        let ours = Targets::new().with_target("instructd", self.log);
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        tracing_subscriber::registry().with(lines).with(ours).init();

        let endpoint = self.socket.map_or_else(Endpoint::from_env, |socket| Ok(Endpoint::at(socket)))?;
        let socket = std::path::absolute(endpoint.socket())?.try_into()?;
        let options = Options { socket, exit_when_idle: self.exit_when_idle.map(Duration::from_secs) };
        Ok(instructd_daemon::serve(instructd_daemon::host_with_history()?, &options)?)
    }
}

/// A daemon outlives its starter, and must not keep the starter's locks and pipes open.
#[allow(unsafe_code, reason = "closing a descriptor by its number has no safe form")]
fn close_inherited_descriptors() {
    const FIRST_AFTER_STDIO: i32 = 3;
    let is_for_us = |pid: String| pid.is_empty() || pid == std::process::id().to_string();
    let is_activated =
        std::env::var_os("LISTEN_FDS").is_some() && std::env::var("LISTEN_PID").map_or(true, is_for_us);
    // SAFETY: the program has opened nothing yet and has one thread, so nothing in it owns one of these.
    // A service manager passes its socket as the first.
    unsafe { close_fds::close_open_fds(FIRST_AFTER_STDIO + i32::from(is_activated), &[]) };
}
