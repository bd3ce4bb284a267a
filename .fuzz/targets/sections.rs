//! Any text parses, has all of its own sections, and comes in parts that fit their room.
#![no_main]

use std::path::Path;

use instructd_text::{Document, Names, SectionSet};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let document = Document::parse(&text.replace('\r', ""), Path::new("/r/a.md"), Names::default());
    let has = SectionSet::from_iter(document.identities());
    assert!(document.lacking(|section| has.has(section)).is_empty());
    for (index, section) in document.sections().iter().enumerate() {
        (0..=section.identity.blocks())
            .for_each(|block| _ = (document.rest(&[index], block), document.lines(index, block)));
    }
    let mut from = 0;
    while let Some((part, next)) = document.part(from, 60) {
        assert!(part.len() <= 60 && next.is_none_or(|next| next > from), "{part:?}");
        let Some(next) = next else { break };
        from = next;
    }
});
