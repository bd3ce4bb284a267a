//! `--help`, with the commands grouped by job, and with examples. It is built only when someone asks for it.

mod examples;

use anstyle::Style;
use clap::error::ErrorKind;
use clap::{Command, CommandFactory};
use instructd_setup::hook::Hooked;

use super::Cli;
use crate::terminal::{self, BOLD, DIM, paragraph};
use examples::{EXAMPLES, MAIN_JOBS, OTHER_JOBS};

const EXAMPLES_SHOWN: usize = 3;
const HEADING: Style = BOLD.underline();

pub struct Example {
    pub line: String,
    pub purpose: &'static str,
}

/// If `usage` is a page of help, the same page in full.
pub fn with_examples(usage: clap::Error) -> clap::Error {
    match usage.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            program().try_get_matches().err().unwrap_or(usage)
        }
        _ => usage,
    }
}

/// `name` is a command's whole name, such as `instructd hook install`.
pub fn examples_of(name: &str) -> Vec<Example> {
    if name.strip_prefix("instructd hook ").and_then(Hooked::called).is_some() {
        let purpose = "Try the hook on an event that you have saved";
        return vec![Example { line: format!("{name} < event.json"), purpose }];
    }
    let is_its =
        |line: &str| line.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    let own = EXAMPLES.iter().filter(|(line, _)| is_its(line)).take(EXAMPLES_SHOWN);
    own.map(|&(line, purpose)| Example { line: line.to_owned(), purpose }).collect()
}

fn program() -> Command {
    let mut program = Cli::command();
    program.build();
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n\
         Start with no command. That shows what each agent gets in this repository.\n\n\
         {}{HEADING}Options:{HEADING:#}\n{{options}}\n\n\
         `instructd help COMMAND` shows the options and examples of a command.",
        jobs(&program)
    );
    program.help_template(template).mut_subcommands(|command| add_examples(command, "instructd"))
}

fn jobs(program: &Command) -> String {
    let about = |name| program.find_subcommand(name).and_then(Command::get_about).unwrap_or_default();
    let mut text = String::new();
    for job in MAIN_JOBS {
        text += &list(job.title, job.commands.iter().map(|name| (*name, about(name).to_string())));
    }
    text + &list("More commands", OTHER_JOBS.iter().map(|job| (job.title, job.commands.join(", "))))
}

fn list<'n>(title: &str, rows: impl Iterator<Item = (&'n str, String)> + Clone) -> String {
    let column = rows.clone().map(|(name, _)| name.len()).max().unwrap_or(0);
    let indent = " ".repeat(column + 4);
    let row = |(name, words): (&str, String)| {
        paragraph(&words, &format!("  {BOLD}{name:column$}{BOLD:#}  "), &indent, terminal::width())
    };
    format!("{HEADING}{title}:{HEADING:#}\n{}\n", String::from_iter(rows.map(row)))
}

fn add_examples(command: Command, parent: &str) -> Command {
    let name = format!("{parent} {}", command.get_name());
    let examples = examples_of(&name);
    if examples.is_empty() {
        return command;
    }
    let examples = examples.iter().map(|it| format!("  {DIM}# {}{DIM:#}\n  {}\n", it.purpose, it.line));
    let text = format!("{HEADING}Examples:{HEADING:#}\n{}", Vec::from_iter(examples).join("\n"));
    command.after_help(text).mut_subcommands(|command| add_examples(command, &name))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn each_example_parses() {
        let of_hooks = Hooked::all().flat_map(|it| examples_of(&format!("instructd hook {}", it.agent.id)));
        for line in EXAMPLES.iter().map(|(line, _)| (*line).to_owned()).chain(of_hooks.map(|it| it.line)) {
            let words =
                shlex::split(&line).unwrap().into_iter().take_while(|word| word != ">" && word != "<");
            if let Err(error) = Cli::try_parse_from(words) {
                panic!("{line}: {error}");
            }
        }
    }

    #[test]
    fn each_command_is_in_one_job() {
        let program = Cli::command();
        let mut commands = Vec::from_iter(program.get_subcommands().map(Command::get_name));
        let mut grouped =
            Vec::from_iter(MAIN_JOBS.iter().chain(OTHER_JOBS).flat_map(|job| job.commands).copied());
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }
}
