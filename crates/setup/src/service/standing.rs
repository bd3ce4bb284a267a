//! Whether the service can run here, and whether it is installed. Nothing is changed.

use std::path::PathBuf;

use anyhow::{Context, Result};
use instructd_vfs::atomic;

use super::{Step, command, launchd, steps_to_install, systemd};

/// How the lines begin that hold paths of this machine.
const PATH_LINES: [&str; 3] = ["ExecStart=", "Environment=\"XDG_", "<string>/"];

pub enum Standing {
    Absent,
    /// It is there in part, names other paths, or is not started.
    Outdated,
    Current,
    /// This file is not as we write it.
    Foreign(PathBuf),
}

pub fn has_a_manager() -> bool {
    succeeds(&if cfg!(target_os = "macos") { launchd::manager_probe() } else { systemd::manager_probe() })
}

pub fn is_started() -> bool {
    succeeds(&if cfg!(target_os = "macos") { launchd::service_probe() } else { systemd::service_probe() })
}

fn succeeds(words: &[String]) -> bool {
    command(words).output().is_ok_and(|output| output.status.success())
}

/// Each file of the service, with the text that it should have.
pub fn files() -> Result<Vec<(PathBuf, String)>> {
    let file = |step| if let Step::Write(path, text) = step { Some((path, text)) } else { None };
    Ok(steps_to_install()?.into_iter().filter_map(file).collect())
}

pub fn standing() -> Result<Standing> {
    let (mut has_any, mut has_all) = (false, true);
    for (path, wanted) in files()? {
        let bytes = atomic::read(&path).with_context(|| path.display().to_string())?;
        let text = bytes.as_deref().map(String::from_utf8_lossy);
        if text.as_ref().is_some_and(|text| without_paths(text).ne(without_paths(&wanted))) {
            return Ok(Standing::Foreign(path));
        }
        has_any |= text.is_some();
        has_all &= text.is_some_and(|text| text == wanted);
    }
    Ok(match has_any {
        false => Standing::Absent,
        true if has_all && is_started() => Standing::Current,
        true => Standing::Outdated,
    })
}

fn without_paths(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !PATH_LINES.iter().any(|start| line.trim_start().starts_with(start)))
}
