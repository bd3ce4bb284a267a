//! `completions` and `man`: the command line, described for other programs.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Cli;

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator panics if its output closes early.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "instructd", &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}

#[derive(Args)]
pub struct Man {
    /// Such as ~/.local/share/man/man1
    dir: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<()> {
        let written = std::fs::create_dir_all(&self.dir)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &self.dir));
        written.with_context(|| self.dir.display().to_string())
    }
}
