//! Our own `config.toml`.

use std::path::PathBuf;

use instructd_proto::wire::{Dialect, Reason, Skipped};
use serde::Deserialize;

use crate::syntax::{Problem, parse_toml};
use crate::view::{Fault, View};
use crate::{Host, text};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: u32,
    pub default_dialect: Dialect,
    pub doctor: Doctor,
    pub checkpoints: Checkpoints,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Doctor {
    /// Codes that are not reported.
    pub ignore: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Checkpoints {
    /// How many are kept for each worktree.
    pub keep: usize,
    pub days: u32,
}

impl Default for Config {
    fn default() -> Self {
        let (doctor, checkpoints) = Default::default();
        Self { version: FORMAT, default_dialect: Dialect::Zed, doctor, checkpoints }
    }
}

impl Default for Checkpoints {
    fn default() -> Self {
        Self { keep: 100, days: 30 }
    }
}

impl Config {
    pub fn path(host: &Host) -> PathBuf {
        host.config_dir.join("config.toml")
    }

    /// The config, or the defaults and what is wrong with it.
    pub fn load(view: &View, host: &Host) -> (Self, Option<Skipped>) {
        let path = Self::path(host);
        let parsed = match view.read(&path) {
            Ok(file) => Self::parse(&file.bytes),
            Err(Fault::Absent) => Ok(Self::default()),
            Err(fault) => Err(Problem { message: fault.to_string(), line: None }),
        };
        match parsed {
            Ok(config) => (config, None),
            Err(Problem { message, line }) => {
                let message = format!("the defaults apply until this is mended: {message}");
                (Self::default(), Some(Skipped::new(&path, Reason::InvalidSettings, message).line(line)))
            }
        }
    }

    fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let source = text::by_mark(bytes).map_err(|it| Problem { message: it.to_string(), line: it.line })?;
        let config: Self = parse_toml(&source)?;
        if config.version > FORMAT {
            let message = format!("version {} needs a newer instructd", config.version);
            return Err(Problem { message, line: None });
        }
        Ok(config)
    }
}
