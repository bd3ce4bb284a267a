//! The `instructd` program: arguments and printing. How an answer is made is not known here.
//!
//! A command that needs no memory calls the daemon's own code in this process.
//! Exit 0 is fine, 1 is findings or failure, 2 is wrong usage.

mod args;
mod commands;
mod patch;
mod progress;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use instructd_proto::wire::ErrorKind;

use terminal::{BAD, Plain};

fn main() -> ExitCode {
    let cli = match commands::Cli::try_parse() {
        Ok(cli) => cli,
        // clap quotes an argument as it is, and a shell's `*` can make one of any file's name.
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|it| terminal::is_steering(&it)) => {
            anstream::eprint!("{}", Plain::lines(usage.render()));
            return ExitCode::from(2);
        }
        Err(usage) => commands::help::with_examples(usage).exit(),
    };
    match cli.run() {
        Ok(code) => code,
        Err(error) => {
            anstream::eprintln!("{BAD}error:{BAD:#} {}", Plain::lines(format!("{error:#}")));
            ExitCode::from(if is_wrong_usage(&error) { 2 } else { 1 })
        }
    }
}

fn is_wrong_usage(error: &anyhow::Error) -> bool {
    let refusal = match error.downcast_ref() {
        Some(instructd_client::Error::Call(refusal)) => Some(refusal),
        _ => error.downcast_ref::<instructd_proto::wire::Error>(),
    };
    refusal.is_some_and(|refusal| refusal.kind == ErrorKind::InvalidParams)
}
