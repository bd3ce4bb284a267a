//! A patch in git's format, in git's colours.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use crate::terminal::{BOLD, GOOD, Plain};

pub const RED: Style = AnsiColor::Red.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub fn coloured<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    let mut in_header = true;
    for line in lines {
        in_header = line.starts_with("diff ") || (in_header && !line.starts_with("@@"));
        let style = match line.bytes().next() {
            _ if in_header => BOLD,
            Some(b'@') => CYAN,
            Some(b'+') => GOOD,
            Some(b'-') => RED,
            _ => Style::new(),
        };
        _ = writeln!(text, "{style}{}{style:#}", Plain::lines(line));
    }
    text
}
