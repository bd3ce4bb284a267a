//! The rule that no setting lifts: `rm` of `/`, the home folder, `.` or `..`, or of all in one of them.

use super::collapse;
use instructd_shell::Script;

/// Words that a command can follow: programs that run their arguments, and the shell's keywords.
const RUNNERS: [&str; 28] = [
    "!", "{", "bash", "busybox", "command", "dash", "do", "doas", "elif", "else", "env", "eval", "exec",
    "if", "ionice", "nice", "nohup", "setsid", "sh", "stdbuf", "sudo", "then", "time", "timeout", "until",
    "while", "xargs", "zsh",
];

/// The first command that breaks the rule.
pub fn find<'a>(script: &'a Script, inputs: &'a [String]) -> Option<&'a str> {
    let commands = || script.commands.iter().map(String::as_str);
    // Where there is no parse, every operator is taken to end a command.
    let mut guessed = script.unread.iter().flat_map(|text| text.split([';', '&', '|', '(', ')', '`', '\n']));
    (script.calls.iter().map(String::as_str).find(|call| runs_removal(call)))
        .or_else(|| guessed.find(|part| runs_removal(&part.replace(['\'', '"', '\\'], ""))))
        .or_else(|| commands().chain(inputs.iter().map(String::as_str)).find(|text| ends_in_removal(text)))
}

/// Whether the command is `rm`, or runs it, with a vital folder among its operands.
fn runs_removal(command: &str) -> bool {
    let is = |word: &str, program: &str| {
        word.rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(program))
    };
    let mut words = command.split_whitespace().skip_while(|word| word.contains('='));
    let is_removal = words.next().is_some_and(|first| {
        is(first, "rm")
            || (RUNNERS.iter().any(|runner| is(first, runner)) && words.any(|word| is(word, "rm")))
    });
    is_removal && words.any(is_vital)
}

/// Zed also denies any text that ends in the word `rm` and one vital folder, such as `git rm -r .`.
fn ends_in_removal(text: &str) -> bool {
    let mut words = text.split_whitespace().rev();
    if !words.find(|word| !word.starts_with('-')).is_some_and(|word| word != "*" && is_vital(word)) {
        return false;
    }
    let is_rm = |word: &str| {
        let last = word.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
        last.is_some_and(|last| last.eq_ignore_ascii_case("rm"))
    };
    words.find(|word| is_rm(word) || !word.starts_with('-')).is_some_and(is_rm)
}

fn is_vital(operand: &str) -> bool {
    let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| {
        let (start, rest) = operand.split_at_checked(home.len())?;
        (start.eq_ignore_ascii_case(home) && (rest.is_empty() || rest.starts_with(['/', '*'])))
            .then_some(rest)
    });
    // The home folder stands in for the root, so `..` cannot climb out of the rule.
    let path = collapse(&in_home.map_or_else(|| operand.to_owned(), |rest| format!("/{rest}")));
    matches!(path.trim_end_matches('*'), "" | "/" | "." | ".." | "../")
}
