//! Splitting loses no text, line ends change no field, and any glob compiles or is a problem.
#![no_main]

use std::path::Path;

use instructd_loader::syntax::braces::{self, Nesting};
use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::syntax::glob::Globs;
use instructd_loader::syntax::line_feeds;
use instructd_proto::limits::GLOB_PATTERNS;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let document = frontmatter::split(text);
    let above = text.strip_suffix(document.body).expect("the body ends the file");
    assert_eq!(document.lines_before_body, line_feeds(above));
    assert!(document.head.map_or(matches!(above, "" | "\u{feff}"), |head| above.contains(head)));

    let head = format!("{}\n", document.head.unwrap_or(text).replace('\r', ""));
    let (fields, problem) = Fields::loose(&head);
    let line = problem.and_then(|problem| problem.line);
    assert!(line.is_none_or(|line| (2..=1 + line_feeds(&head)).contains(&line)), "line {line:?}");
    let globs = fields.patterns("globs");
    assert_eq!(Fields::loose(&head.replace('\n', "\r\n")).0.patterns("globs"), globs, "with CRLF");

    for nesting in [Nesting::Balanced, Nesting::Flat] {
        assert!(braces::expand(&globs, nesting).0.len() <= GLOB_PATTERNS + globs.len());
    }
    let with_a_good_one = [&globs[..], &["a.py".to_owned()]].concat();
    for list in [Globs::paths(&with_a_good_one), Globs::gitignore(&with_a_good_one)] {
        let is_cut = list.problems.iter().any(|problem| problem.message.contains("limit"));
        assert!(is_cut || list.matches(Path::new("a.py")), "one glob took the others with it");
    }
});
