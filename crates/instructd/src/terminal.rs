//! Output for people: colour only on a terminal, and nobody's text as control characters.

use std::ffi::OsStr;
use std::fmt::{self, Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use bytesize::ByteSize;
use serde::Serialize;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();

static HAS_READER_LEFT: AtomicBool = AtomicBool::new(false);

/// Takes all that is written even after its reader has left, as `head` does. So a command still finishes its work,
/// and its exit code still holds.
struct Patient<W>(W);

impl<W: Write> Write for Patient<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush())
    }
}

/// Standard output, which drops styles unless it is a terminal.
pub fn stdout() -> impl Write {
    Patient(anstream::stdout().lock())
}

/// A pipe that its reader has closed is no fault.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            HAS_READER_LEFT.store(true, Ordering::Relaxed);
            Ok(())
        }
        other => other,
    }
}

/// For a command that would otherwise print for ever.
pub fn has_reader_left() -> bool {
    HAS_READER_LEFT.load(Ordering::Relaxed)
}

/// Shows text from outside with its control and bidirectional characters spelled out.
pub struct Plain<T> {
    text: T,
    keeps_lines: bool,
}

impl<T: Display> Plain<T> {
    /// For a name or a message: one line.
    pub fn line(text: T) -> Self {
        Self { text, keeps_lines: false }
    }

    /// For a file's text: line ends and tabs stay.
    pub fn lines(text: T) -> Self {
        Self { text, keeps_lines: true }
    }
}

fn steers_a_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn is_steering(text: &OsStr) -> bool {
    text.to_string_lossy().contains(steers_a_terminal)
}

impl<T: Display> Display for Plain<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.text.to_string();
        let mut shown = String::with_capacity(text.len());
        for (at, c) in text.char_indices() {
            let is_layout = self.keeps_lines && (matches!(c, '\n' | '\t') || text[at..].starts_with("\r\n"));
            if steers_a_terminal(c) && !is_layout {
                write!(shown, "{}", c.escape_default())?;
            } else {
                shown.push(c);
            }
        }
        f.pad(&shown)
    }
}

pub fn width() -> usize {
    terminal_size::terminal_size_of(io::stdout()).map_or(80, |(width, _)| usize::from(width.0).max(40))
}

/// `text` in lines of at most `width`, or 100 for legibility. A long path stays whole.
pub fn paragraph(text: &str, first: &str, rest: &str, width: usize) -> String {
    let options = textwrap::Options::new(width.min(100)).initial_indent(first).subsequent_indent(rest);
    textwrap::fill(text, options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation))
        + "\n"
}

pub fn print(text: &str) -> anyhow::Result<()> {
    Ok(stdout().write_all(text.as_bytes())?)
}

/// For a command that changes things: its work goes on, even if nothing can be printed.
pub fn tell(text: impl Display) {
    let _ = write!(stdout(), "{text}");
}

pub fn warn(message: impl Display) {
    anstream::eprintln!("{WARN}warning:{WARN:#} {message}");
}

/// Passes on what another program has written to its standard error.
pub fn relay(text: &str) {
    anstream::eprint!("{}", Plain::lines(text));
}

/// Prints a file's text: exactly for a program, and harmless for a terminal.
pub fn print_text(text: &str) -> io::Result<()> {
    let mut out = Patient(io::stdout().lock());
    if out.0.is_terminal() { write!(out, "{}", Plain::lines(text)) } else { out.write_all(text.as_bytes()) }
}

/// Prints a result as JSON: indented on a terminal, else on one line.
pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    let mut out = Patient(io::stdout().lock());
    let json = if out.0.is_terminal() {
        serde_json::to_string_pretty(value)?
    } else {
        serde_json::to_string(value)?
    };
    // JSON escapes only the lowest control characters by itself.
    let mut shown = String::with_capacity(json.len() + 1);
    for c in json.chars().chain(['\n']) {
        if c > '~' && steers_a_terminal(c) {
            write!(shown, "\\u{:04x}", u32::from(c))?;
        } else {
            shown.push(c);
        }
    }
    Ok(out.write_all(shown.as_bytes())?)
}

pub fn size(bytes: usize) -> String {
    ByteSize::b(bytes as u64).display().iec().to_string()
}

/// Only nothing is 0%, and only the whole is 100%.
pub fn percent(part: usize, whole: usize) -> String {
    match part {
        _ if whole == 0 => "-".to_owned(),
        0 => "0%".to_owned(),
        _ => format!("{}%", (100 * part / whole).max(1)),
    }
}

/// "a", "a and b", "a, b and c".
pub fn series(items: &[impl std::borrow::Borrow<str>]) -> String {
    match items.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} and {}", first.join(", "), last.borrow()),
        _ => items.concat(),
    }
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Shortens paths: relative inside the worktree, with `~` inside the home folder.
pub struct Paths<'a> {
    pub root: &'a Path,
    pub home: &'a Path,
}

impl Paths<'_> {
    pub fn show(&self, path: &Path) -> String {
        let short: PathBuf = match (path.strip_prefix(self.root), path.strip_prefix(self.home)) {
            (Ok(inside), _) if inside != Path::new("") => inside.into(),
            (_, Ok(inside)) => Path::new("~").join(inside).components().collect(),
            _ => path.into(),
        };
        Plain::line(short.display()).to_string()
    }
}
