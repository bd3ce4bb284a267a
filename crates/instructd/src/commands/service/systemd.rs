//! The steps for systemd's user manager.

use std::path::PathBuf;

use directories::BaseDirs;

use super::{Step, words};

const SOCKET: &str = include_str!("../../../../../systemd/instructd.socket");
const SERVICE: &str = include_str!("../../../../../systemd/instructd.service");
/// Where the shipped unit expects the program.
const USUAL_PROGRAM: &str = "%h/.cargo/bin/instructd";

fn unit(folders: &BaseDirs, kind: &str) -> PathBuf {
    folders.config_dir().join(format!("systemd/user/instructd.{kind}"))
}

pub fn install(folders: &BaseDirs, program: &str) -> Vec<Step> {
    // systemd reads C-style escapes in quotes, and `%` as a specifier.
    let quoted = serde_json::json!(program).to_string().replace('%', "%%");
    vec![
        Step::Write(unit(folders, "socket"), SOCKET.to_owned()),
        Step::Write(unit(folders, "service"), SERVICE.replace(USUAL_PROGRAM, &quoted)),
        Step::Run(words("systemctl --user daemon-reload")),
        Step::StopDaemon,
        Step::Run(words("systemctl --user enable --now instructd.socket")),
    ]
}

pub fn uninstall(folders: &BaseDirs) -> Vec<Step> {
    vec![
        Step::Try(words("systemctl --user disable --now instructd.socket instructd.service")),
        Step::Remove(unit(folders, "socket")),
        Step::Remove(unit(folders, "service")),
        Step::Try(words("systemctl --user daemon-reload")),
    ]
}
