//! Whether the user's personal instructions and skills go to all their agents.

use std::path::PathBuf;

use anyhow::{Context, Result};
use instructd_agents::personal::Sharing;
use instructd_loader::Host;
use instructd_vfs::View;

use super::{Direction, Need};

pub struct Wish {
    host: Host,
    /// `None` takes it back.
    wanted: Option<Sharing>,
}

impl Wish {
    pub fn new(host: &Host, wanted: Option<Sharing>) -> Self {
        Self { host: host.clone(), wanted }
    }

    pub(super) fn direction(&self) -> Direction {
        if self.wanted.is_some() { Direction::In } else { Direction::Out }
    }

    pub(super) fn path(&self) -> PathBuf {
        Sharing::path(&self.host)
    }

    pub(super) fn need(&self) -> Result<Need> {
        let is_met = match self.wanted {
            Some(_) => Sharing::stored(&View::default(), &self.host)? == self.wanted,
            None => !self.path().exists(),
        };
        Ok(if is_met { Need::None } else { Need::Change(Vec::new()) })
    }

    pub(super) fn change(&self) -> Result<()> {
        match &self.wanted {
            Some(sharing) => Ok(sharing.store(&self.host)?),
            None => std::fs::remove_file(self.path()).with_context(|| self.path().display().to_string()),
        }
    }
}
