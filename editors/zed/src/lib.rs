//! Starts `instructd lsp` in Zed.

use zed_extension_api::settings::LspSettings;
use zed_extension_api::{Command, Extension, LanguageServerId, Result, Worktree, register_extension};

const MISSING: &str = "instructd is not on the PATH. Install it with `cargo install --locked --path \
    crates/instructd` in a clone of instructd, or set `lsp.instructd.binary.path`.";

struct Instructd;

impl Extension for Instructd {
    fn new() -> Self {
        Self
    }

    fn language_server_command(&mut self, id: &LanguageServerId, worktree: &Worktree) -> Result<Command> {
        let binary = LspSettings::for_worktree(id.as_ref(), worktree)?.binary;
        let (path, arguments) = binary.map(|binary| (binary.path, binary.arguments)).unwrap_or_default();
        Ok(Command {
            command: path.or_else(|| worktree.which("instructd")).ok_or(MISSING)?,
            args: arguments.unwrap_or_else(|| vec!["lsp".into()]),
            // Variables such as `CODEX_HOME` change what an agent loads.
            env: worktree.shell_env(),
        })
    }
}

register_extension!(Instructd);
