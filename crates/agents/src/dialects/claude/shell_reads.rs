//! The shell commands that Claude Code takes for a read, and on which it loads its own files.
//!
//! The forms are those of `tests/recordings/claude-shell-reads.json`. After any other, the hook sends those files,
//! since twice is better than never.

use crate::hook::shell;

/// These may stand beside a read.
const SILENT: [&str; 3] = ["echo", "printf", "true"];
const SEARCH_FLAGS: [&str; 4] = ["--extended-regexp", "--fixed-strings", "--ignore-case", "--line-number"];
const CONTEXT_FLAGS: [&str; 6] = ["-A", "-B", "-C", "--after-context=", "--before-context=", "--context="];

pub fn is_a_read(command: &str) -> bool {
    // Quotes do not hide these from it.
    if command.contains(['|', '<', '>']) || command.replace("&&", "").contains('&') {
        return false;
    }
    let calls = shell::calls(command);
    calls.iter().all(|call| {
        let words = Vec::from_iter(call.iter().map(String::as_str));
        match &words[..] {
            [program, ..] if SILENT.contains(program) => true,
            ["bat" | "batcat" | "cat" | "nl", file]
            | ["cat", "-n" | "--number", file]
            | ["bat" | "batcat", "-n" | "--number" | "-p" | "--plain", file] => is_a_name(file),
            ["head" | "tail", rest @ ..] => shows_some_lines(rest),
            ["sed", "-n" | "-ne" | "-En" | "--quiet" | "--silent", script, file] => {
                let range = script.strip_suffix('p').unwrap_or_default();
                range.splitn(2, ',').all(is_a_count) && is_a_name(file)
            }
            ["grep" | "egrep" | "fgrep", rest @ ..] => {
                let rest = Vec::from_iter(rest.iter().copied().filter(|word| *word != "--color=never"));
                calls.len() == 1 && searches_one_file(&rest, "EFGHPinwx")
            }
            ["rg", rest @ ..] => calls.len() == 1 && searches_one_file(rest, "FHNPSUinswx"),
            _ => false,
        }
    })
}

fn shows_some_lines(words: &[&str]) -> bool {
    match words {
        [file] => is_a_name(file),
        ["-n" | "--lines", count, file] | [file, "-n", count] => is_a_count(count) && is_a_name(file),
        [flag, file] => {
            let count = ["--lines=", "-n", "-"].iter().find_map(|it| flag.strip_prefix(it));
            count.is_some_and(is_a_count) && is_a_name(file)
        }
        _ => false,
    }
}

fn searches_one_file(words: &[&str], letters: &str) -> bool {
    let (mut words, mut operands) = (words.iter().copied(), Vec::new());
    while let Some(word) = words.next() {
        let context = CONTEXT_FLAGS.iter().find_map(|it| word.strip_prefix(it));
        let is_known = match (context, word.strip_prefix('-')) {
            (Some(""), _) => words.next().is_some_and(is_a_count),
            (Some(count), _) => is_a_count(count),
            (_, Some(flags)) => SEARCH_FLAGS.contains(&word) || flags.chars().all(|it| letters.contains(it)),
            _ => {
                operands.push(word);
                true
            }
        };
        if !is_known {
            return false;
        }
    }
    matches!(operands[..], [_, file] if is_a_name(file))
}

fn is_a_count(word: &str) -> bool {
    !word.starts_with('+') && word.parse::<u32>().is_ok_and(|count| count > 0)
}

fn is_a_name(word: &str) -> bool {
    !word.starts_with('-') && !word.contains(['*', '?', '[', '{', '$'])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    #[test]
    fn it_agrees_with_the_recorded_commands() {
        let recorded = include_str!("../../../../../tests/recordings/claude-shell-reads.json");
        for (command, loads) in serde_json::from_str::<BTreeMap<String, bool>>(recorded).unwrap() {
            assert_eq!(super::is_a_read(&command), loads, "{command}");
        }
    }
}
