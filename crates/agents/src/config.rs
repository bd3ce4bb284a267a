//! Our own `config.toml`.

use std::path::PathBuf;

use instructd_loader::syntax::{Problem, parse_toml};
use instructd_loader::{Host, text};
use instructd_proto::wire::{Reason, Skipped};
use instructd_vfs::{Fault, View};
use serde::{Deserialize, Deserializer};

use crate::agent::Agent;
use crate::by_name;
use crate::dialects::zed;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(deserialize_with = "dialect")]
    pub default_dialect: &'static Agent,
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

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Default for Config {
    fn default() -> Self {
        let (doctor, checkpoints) = Default::default();
        Self { _version: FORMAT, default_dialect: &zed::AGENT, doctor, checkpoints }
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
                let message = format!("the defaults apply until you correct this: {message}");
                (Self::default(), Some(Skipped::new(&path, Reason::InvalidSettings, message).line(line)))
            }
        }
    }

    fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let source = text::by_mark(bytes).map_err(|it| Problem { message: it.to_string(), line: it.line })?;
        // A later version may have keys and dialects that this one does not know.
        if let Ok(Versioned { version }) = parse_toml(&source)
            && version > FORMAT
        {
            return Err(Problem {
                message: format!("version {version} needs a newer instructd"),
                line: None,
            });
        }
        parse_toml(&source)
    }
}

fn dialect<'de, D: Deserializer<'de>>(input: D) -> Result<&'static Agent, D::Error> {
    by_name::find("default_dialect", &String::deserialize(input)?).map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::Config;

    #[test]
    fn a_later_version_is_named_as_the_cause_whatever_else_it_holds() {
        for rest in ["", "new_key = 1", "default_dialect = 'later'"] {
            let problem = Config::parse(format!("version = 2\n{rest}").as_bytes()).unwrap_err();
            assert_eq!(problem.message, "version 2 needs a newer instructd");
        }
        assert_eq!(Config::parse(b"version = 1\nnew_key = 1").unwrap_err().line, Some(2));
    }
}
