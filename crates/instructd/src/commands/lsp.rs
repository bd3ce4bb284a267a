//! `lsp`: the language server.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use instructd_lsp::Settings;
use instructd_proto::wire::Dialect;
use instructd_vfs::Disk;

use crate::args;

#[derive(clap::Args)]
pub struct Lsp {
    /// Only these agents; may be repeated [default: those of .instructd.toml, else all]
    #[arg(long = "dialect", short, value_name = "DIALECT", value_delimiter = ',', value_parser = args::dialect_parser())]
    dialects: Option<Vec<Dialect>>,
    /// Some editors pass this by themselves.
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self) -> Result<ExitCode> {
        let is_clean = instructd_lsp::serve(Settings {
            disk: Arc::new(Disk),
            host: instructd_daemon::host_with_history()?.into(),
            env: args::whole_env(),
            dialects: self.dialects,
            program: std::env::current_exe()?,
        })?;
        // LSP asks for 1 if the editor left without a shutdown.
        Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
