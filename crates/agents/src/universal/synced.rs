//! The output of `instructd sync` is no second source, but a section of it that a person has changed is.

use std::path::Path;

use instructd_loader::marks::parts::Part;
use instructd_loader::marks::{Output, Syntax};
use instructd_loader::syntax::frontmatter;
use instructd_loader::{Loader, text};
use instructd_proto::limits;
use instructd_text::{SectionSet, opens_with_a_title};

use crate::names;

/// `text` of the file `real`, with a blank line for each of ours. `None` if all of it is ours.
pub fn without_output(loader: &Loader<'_>, text: String, real: &Path, root: &Path) -> Option<String> {
    let Some(output) = Output::find(&text, Syntax::Markdown) else { return Some(text) };
    let has_text = |text: &str| !frontmatter::split(text).body.trim().is_empty();
    let mut rest = output.blanked();
    let parts = if output.is_intact() { Vec::new() } else { output.parts() };
    for Part { original, text } in parts.into_iter().take(limits::IMPORTS) {
        let read = |name| loader.read_unlisted(&root.join(name), &loader.reach(root)).ok();
        let original = original.and_then(read).and_then(|file| {
            Some(names::parse(
                frontmatter::split_fields(&text::with_line_feeds(&file.bytes).ok()?).body,
                &file.real,
            ))
        });
        let (copied, part) = (
            SectionSet::from_iter(original.iter().flat_map(|it| it.identities())),
            names::parse(&text, real),
        );
        let added = part.excerpt(&part.lacking(|section| copied.has(section)));
        if !added.is_empty() && has_text(&rest) && !opens_with_a_title(&added) {
            rest += &format!("\n# {}\n", real.file_name().unwrap_or_default().display());
        }
        rest.extend(["\n", &added, "\n"]);
    }
    has_text(&rest).then_some(rest)
}
