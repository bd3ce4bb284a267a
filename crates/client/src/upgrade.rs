//! Makes way for a newer daemon.

use instructd_proto::wire::server::{ServerInfo, Shutdown};
use instructd_proto::{Method, NoParams, VERSION};
use semver::Version;

use crate::{BlockingClient, Endpoint, Error, Result};

/// `server.info` from any release: an older one lacks the fields that came later.
enum AnyServerInfo {}

impl Method for AnyServerInfo {
    const NAME: &'static str = ServerInfo::NAME;
    type Params = NoParams;
    type Result = serde_json::Value;
}

impl Endpoint {
    /// Stops a daemon that is older than this library, so that the next connection starts a new one.
    /// Returns whether it did.
    pub fn retire_older(&self) -> Result<bool> {
        let mut running = self.clone();
        running.program = None;
        let mut client = match BlockingClient::connect(&running) {
            Err(Error::NotRunning(_)) => return Ok(false),
            connected => connected?,
        };
        let info = client.call::<AnyServerInfo>(&NoParams {})?;
        if info["version"].as_str().and_then(|it| Version::parse(it).ok()) >= Version::parse(VERSION).ok() {
            return Ok(false);
        }
        client.call::<Shutdown>(&NoParams {})?;
        client.wait_for_close();
        Ok(true)
    }
}
