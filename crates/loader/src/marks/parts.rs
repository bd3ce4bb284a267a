//! What stands between the marks: imports, copies and pointers. Each opens with a heading of the top level, so
//! that it stands under no heading of another text.

use instructd_text::{Strictness, opens_with_a_title};

use super::between;
use crate::syntax::markdown;

const SOURCE: [&str; 2] = ["<!-- From ", ": -->"];
const UNFORMATTED: [&str; 2] = ["<!-- prettier-ignore-start -->", "<!-- prettier-ignore-end -->"];
const POINTERS_TITLE: &str = "# More instructions";
const ABOVE_POINTERS: &str = "More instructions are in the files below. Each path starts at the repository's \
    root. Skip a file if you were given all of its text already.";
/// How a pointer starts, if it is for some time and if it is for some task.
pub const POINTERS: [&str; 2] = ["- Before you ", "- If your task calls for it, read "];
/// How the sentence starts that says where a text is imported, and the one that stands for a skill's text.
const IMPORTED: &str = "This text is meant as it stands in its importer, ";
const STUB: &str = "The text of this skill is in ";

#[derive(Debug, PartialEq, Eq)]
pub struct Part<'a> {
    /// The file of which it is a copy, from the root. Without one, a person has added it.
    pub original: Option<&'a str>,
    /// Without our own wording.
    pub text: String,
}

/// `line` imports the file `name`. `is_first` says that nothing stands above it.
pub fn import(name: &str, line: &str, is_first: bool) -> String {
    if is_first { line.to_owned() } else { format!("{}\n\n{line}", title(name)) }
}

/// A copy of the file `name` among other texts.
pub fn copy(name: &str, text: &str) -> String {
    let title = if opens_with_a_title(text) { String::new() } else { title(name) + "\n\n" };
    format!("{}\n\n{title}{}", source_line(name), unformatted(text))
}

/// Says under which words the file `importer` imports a text. `None` if there are none.
pub fn imported_under(importer: &str, frame: &[String]) -> Option<String> {
    let words = Vec::from_iter(frame.iter().map(|words| markdown::as_code(words))).join(", then ");
    (!frame.is_empty())
        .then(|| format!("{IMPORTED}{}, under the words {words}.", markdown::as_code(importer)))
}

/// All that the stub of the skill `name` has below its frontmatter.
pub fn stub(name: &str) -> String {
    format!(
        "{STUB}`{name}`, from the repository's root. Read that file now and follow it, with any arguments that \
         you were given. Its relative paths start in its own folder."
    )
}

/// `text`, with a request to formatters to leave it alone if they could change its code.
pub fn unformatted(text: &str) -> String {
    if Strictness::matters_in(text) { UNFORMATTED.join(&format!("\n\n{text}\n\n")) } else { text.to_owned() }
}

pub fn pointers(lines: &[&str], is_first: bool) -> String {
    let title = if is_first { String::new() } else { format!("{POINTERS_TITLE}\n\n") };
    format!("{title}{ABOVE_POINTERS}\n\n{}", lines.join("\n"))
}

pub(super) fn source_line(name: &str) -> String {
    SOURCE.join(name)
}

fn title(name: &str) -> String {
    let is_plain = !name.contains(['*', '[', '&', '#', '~', '@']) && !name.contains("__");
    format!("# {}", if is_plain { name.to_owned() } else { markdown::as_code(name) })
}

/// `original` is the file of which all of `content` is a copy.
pub(super) fn split<'a>(original: Option<&'a str>, content: &'a str) -> Vec<Part<'a>> {
    let mut parts = vec![Part { original, text: String::new() }];
    let mut lines = content.lines().map(|line| line.trim_end_matches('\r'));
    while let Some(line) = lines.next() {
        let next = || lines.clone().find(|it| !it.trim().is_empty()).unwrap_or_default();
        let source = between(line.trim_end(), SOURCE);
        if source.is_some() || line == ABOVE_POINTERS || line == POINTERS_TITLE && next() == ABOVE_POINTERS {
            parts.push(Part { original: source, text: String::new() });
            continue;
        }
        let part = parts.last_mut().expect("there is a first part");
        let is_ours = match part.original {
            Some(name) => {
                (line.starts_with(IMPORTED) || line.starts_with("# ") && line == title(name))
                    && part.text.trim().is_empty()
            }
            None if line.starts_with(STUB) => true,
            None => {
                let is_pointer = POINTERS.iter().any(|it| line.starts_with(it)) && line.contains(", read ");
                is_pointer || line.starts_with('@') || line.starts_with("# ") && next().starts_with('@')
            }
        };
        if !is_ours && !UNFORMATTED.contains(&line) && !line.starts_with("<!-- instructd sync") {
            part.text.extend([line, "\n"]);
        }
    }
    parts.retain(|part| part.original.is_some() || !part.text.trim().is_empty());
    parts
}
