//! Reads a shell command without running it: its simple commands, its redirections, and what it may hide.
//!
//! No input makes it hang or panic. What it cannot read is a [`Flaw`] of the [`Script`].
//!
//! This crate never knows of files or agents, nor what a command is allowed to do.

mod bounds;
mod script;
mod word;

use instructd_proto::limits;

pub use script::{Flaw, Script};

/// The words of each simple command in `command`, without their quotes. None if it does not parse.
pub fn calls(command: &str) -> Vec<Vec<String>> {
    if command.len() > limits::PERMISSION_BYTES {
        Vec::new()
    } else {
        Script::read(&[command.to_owned()]).words
    }
}

/// The [`calls`] of each of `commands`.
pub fn calls_in_each(commands: &[&str]) -> Vec<Vec<Vec<String>>> {
    let bounded = commands.iter().map(|it| if it.len() > limits::PERMISSION_BYTES { "" } else { it });
    Script::read_each(&Vec::from_iter(bounded)).into_iter().map(|script| script.words).collect()
}
