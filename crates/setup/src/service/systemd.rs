//! The steps for systemd's user manager.

use std::path::PathBuf;

use anyhow::{Context, Result};
use directories::BaseDirs;

use super::{Step, words};

const SOCKET: &str = include_str!("../../../../systemd/instructd.socket");
const SERVICE: &str = include_str!("../../../../systemd/instructd.service");
/// Where the shipped unit expects the program.
const USUAL_START: &str = "ExecStart=%h/.cargo/bin/instructd";

fn unit(folders: &BaseDirs, kind: &str) -> PathBuf {
    folders.config_dir().join(format!("systemd/user/instructd.{kind}"))
}

/// systemd reads C-style escapes in quotes, and `%` as a specifier.
fn quoted(word: &str) -> String {
    serde_json::json!(word).to_string().replace('%', "%%")
}

/// A service does not see the shell's variables, and would use other folders than the commands do.
fn environment(folders: &BaseDirs) -> Result<String> {
    let variables =
        [("XDG_CONFIG_HOME", Some(folders.config_dir())), ("XDG_STATE_HOME", folders.state_dir())];
    let mut lines = String::new();
    for (name, folder) in variables {
        let Some(folder) = folder else { continue };
        let folder = folder.to_str().with_context(|| format!("{name} is not UTF-8, as a unit must be"))?;
        lines += &format!("Environment={}\n", quoted(&format!("{name}={folder}")));
    }
    Ok(lines)
}

pub fn install(folders: &BaseDirs, program: &str) -> Result<Vec<Step>> {
    let start = format!("{}ExecStart={}", environment(folders)?, quoted(program));
    Ok(vec![
        Step::Write(unit(folders, "socket"), SOCKET.to_owned()),
        Step::Write(unit(folders, "service"), SERVICE.replace(USUAL_START, &start)),
        Step::Run(words("systemctl --user daemon-reload")),
        Step::StopDaemon,
        Step::Run(words("systemctl --user enable --now instructd.socket")),
    ])
}

/// Succeeds if there is a manager for this user. A container mostly has none.
pub fn manager_probe() -> Vec<String> {
    words("systemctl --user show-environment")
}

pub fn service_probe() -> Vec<String> {
    words("systemctl --user is-active instructd.socket")
}

pub fn uninstall(folders: &BaseDirs) -> Vec<Step> {
    vec![
        Step::StopService(words("systemctl --user disable --now instructd.socket instructd.service")),
        Step::Remove(unit(folders, "socket")),
        Step::Remove(unit(folders, "service")),
        Step::Try(words("systemctl --user daemon-reload")),
    ]
}
