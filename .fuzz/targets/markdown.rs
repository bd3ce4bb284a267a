//! An import stands on the line that it names, and stripping comments adds no text.
#![no_main]

use instructd_loader::syntax::{line_feeds, markdown};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for import in markdown::imports(text) {
        let line = text.split('\n').nth(import.line - 1).expect("a line of the text");
        assert!(line.contains('@') && !import.target.is_empty(), "{import:?}");
    }
    let mut letters = text.chars().filter(|c| !c.is_whitespace());
    let stripped = markdown::strip_comments(text);
    let mut kept = stripped.chars().filter(|c| !c.is_whitespace());
    assert!(kept.all(|c| letters.any(|letter| letter == c)), "stripping added text");
    assert!(text.contains('\r') || line_feeds(&stripped) <= line_feeds(text));
});
