//! The output of `instructd sync` is no second source, but the lines that a person has added to it are.

use std::path::Path;

use foldhash::HashSet;
use instructd_loader::marks::{self, Output, Syntax};
use instructd_loader::{Loader, text};
use instructd_proto::limits;

/// `text` with a blank line for each of ours, so that the others keep their numbers. `None` if all of it is ours.
pub fn without_output(loader: &Loader<'_>, text: String, root: &Path) -> Option<String> {
    let Some(output) = Output::find(&text, Syntax::Markdown) else { return Some(text) };
    let (range, is_intact) = (output.range(), output.is_intact());
    let originals = output.originals().filter(|_| !is_intact).take(limits::IMPORTS);
    let originals =
        originals.filter_map(|name| loader.read_unlisted(&root.join(name), &loader.reach(root)).ok());
    let originals = Vec::from_iter(originals.filter_map(|file| text::with_line_feeds(&file.bytes).ok()));
    let copied: HashSet<&str> = originals.iter().flat_map(|text| text.lines()).map(str::trim).collect();
    let is_ours = |line: &str| is_intact || copied.contains(line.trim()) || marks::is_our_wording(line);
    let lines = text[range.clone()].split('\n').map(|line| if is_ours(line) { "" } else { line });
    let rest = [&text[..range.start], &Vec::from_iter(lines).join("\n"), &text[range.end..]].concat();
    (!instructd_loader::syntax::frontmatter::split(&rest).body.trim().is_empty()).then_some(rest)
}
