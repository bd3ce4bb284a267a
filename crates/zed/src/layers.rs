//! Zed's settings files, and the order in which their parts apply.

use std::path::{Path, PathBuf};

use instructd_loader::syntax::Problem;
use instructd_loader::text::{self, Lines};
use instructd_loader::{Environment, jsonc};
use instructd_proto::wire::{Reason, Skipped, limits};
use instructd_vfs::{Fault, File};
use jsonc_parser::{CollectOptions, parse_to_ast};

use super::node::Node;

/// Zed's channel is fixed when it is built, so no file tells which one the user runs.
pub const CHANNEL_VARIABLE: &str = "ZED_RELEASE_CHANNEL";
const CHANNELS: [&str; 4] = ["stable", "preview", "nightly", "dev"];

/// The settings that hold in every project.
pub struct Layers {
    /// `global_settings.json`, which `user` overrides.
    pub global: PathBuf,
    /// `settings.json`.
    pub user: PathBuf,
    channel: String,
}

impl Layers {
    pub fn of(env: &Environment<'_>) -> Option<Self> {
        let folder = config_dir(env)?;
        Some(Self {
            global: folder.join("global_settings.json"),
            user: folder.join("settings.json"),
            channel: env.get(CHANNEL_VARIABLE).unwrap_or(CHANNELS[0]).to_owned(),
        })
    }

    /// Passes `take` the top object of the user's file, and then each block in it that overrides that.
    pub fn each_of_user(
        &self,
        top: Node<'_>,
        mut take: impl FnMut(Node<'_>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        if !CHANNELS.contains(&self.channel.as_str()) {
            let message = format!("{CHANNEL_VARIABLE} must be one of {}", CHANNELS.join(", "));
            return Err(Problem { message, line: None });
        }
        take(top)?;
        for block in [self.channel.as_str(), std::env::consts::OS] {
            top.read(block, &mut take)?;
        }
        Ok(())
    }
}

/// Holds Zed's `settings.json` and the personal `AGENTS.md`.
pub fn config_dir(env: &Environment<'_>) -> Option<PathBuf> {
    let base = if cfg!(target_os = "macos") {
        env.home().map(|home| home.join(".config"))
    } else {
        env.path("FLATPAK_XDG_CONFIG_HOME").or_else(|| env.xdg_config())
    };
    Some(base?.join("zed"))
}

/// Passes `take` the top object of the settings file at `path`, if it has one. `open` reads the file.
pub fn read(
    open: impl FnOnce(&Path) -> Result<File, Fault>,
    path: &Path,
    take: impl FnOnce(Node<'_>) -> Result<(), Problem>,
) -> Result<(), Box<Skipped>> {
    let taken = match open(path) {
        Ok(file) => text::strict(&file.bytes)
            .map_err(|cause| Problem { message: cause.to_string(), line: cause.line })
            .and_then(|text| parse(path, text.trim_start_matches('\u{feff}'), take)),
        Err(Fault::Absent | Fault::Dangling) => Ok(()),
        Err(fault) => Err(Problem { message: fault.to_string(), line: None }),
    };
    taken.map_err(|it| Skipped::new(path, Reason::InvalidSettings, it.message).line(it.line).into())
}

/// Like `read`, for a file whose text is at hand.
pub fn parse(
    path: &Path,
    text: &str,
    take: impl FnOnce(Node<'_>) -> Result<(), Problem>,
) -> Result<(), Problem> {
    if text.len() > limits::SETTINGS_BYTES {
        let message = format!("it is larger than the limit of {} MiB", limits::SETTINGS_BYTES >> 20);
        return Err(Problem { message, line: None });
    }
    let tree = parse_to_ast(text, &CollectOptions::default(), &jsonc::SYNTAX)
        .map_err(|error| Problem { message: error.kind().to_string(), line: Some(error.line_display()) })?;
    tree.value.as_ref().map_or(Ok(()), |value| take(Node::top(value, &path.into(), &Lines::of(text))))
}
