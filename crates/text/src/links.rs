//! Links from one file to another.

use std::ops::Range;
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use pulldown_cmark::{Event, LinkType, Tag};

use crate::parser::{GITHUB, parser, spliced};

/// What would end the path in a link's target.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'(').add(b')').add(b'%').add(b'#').add(b'?');

/// The file that `target` names in the file `source`, and its `#fragment`. `None` unless it is a relative path.
pub fn resolve<'t>(target: &'t str, source: &Path) -> Option<(PathBuf, &'t str)> {
    let (path, fragment) = target.split_at(target.find(['#', '?']).unwrap_or(target.len()));
    let has_scheme = path.split('/').next().is_some_and(|first| first.contains(':'));
    let is_relative = !path.is_empty() && !path.starts_with('/') && !has_scheme;
    let path = is_relative.then(|| percent_decode_str(path).decode_utf8_lossy())?;
    Some((source.with_file_name("").join(&*path).clean(), fragment))
}

/// `text` of the file `source`, with links that work in another folder. `way_to` gives the path from there to a
/// file, or `None` to leave that link as it is.
pub fn moved(text: &str, source: &Path, way_to: impl Fn(&Path) -> Option<PathBuf>) -> String {
    let edit = |(event, range): (Event<'_>, Range<usize>)| {
        let Event::Start(
            Tag::Link { link_type: LinkType::Inline, dest_url, title, .. }
            | Tag::Image { link_type: LinkType::Inline, dest_url, title, .. },
        ) = event
        else {
            return None;
        };
        let (file, fragment) = resolve(&dest_url, source)?;
        let way = way_to(&file)?;
        let way = utf8_percent_encode(Some(way.to_str()?).filter(|it| !it.is_empty()).unwrap_or("."), UNSAFE);
        let slash = if dest_url[..dest_url.len() - fragment.len()].ends_with('/') { "/" } else { "" };
        let start = range.start + text[range.clone()].rfind("](")? + 1;
        Some((start..range.end, inline(&format!("{way}{slash}{fragment}"), &title)))
    };
    let mut edits = Vec::from_iter(parser(text, GITHUB).into_offset_iter().filter_map(edit));
    edits.sort_by_key(|(range, _)| range.start);
    spliced(text, &edits)
}

/// The part of an inline link that stands in parentheses.
pub(crate) fn inline(target: &str, title: &str) -> String {
    let target = match target.contains([' ', '(', ')', '<', '>', '\\', '|']) {
        true => format!("<{}>", escaped(target, "<>\\|")),
        false => target.to_owned(),
    };
    match title {
        "" => format!("({target})"),
        _ => format!("({target} \"{}\")", escaped(title, "\"\\|")),
    }
}

fn escaped(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}
