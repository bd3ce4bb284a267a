//! Characters that a model reads and a reviewer does not see.

use std::sync::LazyLock;

use regex::Regex;

/// The honest uses come first, so that only what is left over falls into the group `hidden`.
static SCAN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        \x{1F3F4} [\x{E0061}-\x{E007A}\x{E0030}-\x{E0039}]{4,6} \x{E007F}   # the flag of a region
        | [\#*0-9] \x{FE0F} \x{20E3}                                         # a keycap
        | (?<visible> [^\x00-\x7F\x{9B}\p{Default_Ignorable_Code_Point}] )
          [\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}\x{180B}-\x{180F}]?           # its variant
          (?<joiner> [\x{200B}-\x{200D}] )?
        | (?<hidden> [\p{Default_Ignorable_Code_Point}\x{8}\x{1B}\x{9B}--\x{AD}] )";
    Regex::new(pattern).expect("a valid pattern")
});

static RIGHT_TO_LEFT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}\p{Nko}]&&\p{Letter}]").expect("a valid pattern")
});

/// The hidden characters of one line, each with its offset.
pub fn in_line(row: &str) -> impl Iterator<Item = (usize, char)> {
    let is_plain = row.is_ascii() && !row.contains(['\x08', '\x1b']);
    let is_right_to_left = !is_plain && RIGHT_TO_LEFT.is_match(row);
    let matches = (!is_plain).then(|| SCAN.captures_iter(row)).into_iter().flatten();
    matches.filter_map(move |found| {
        // Emoji and several scripts are joined or parted so, but Latin text is not.
        let is_loose = |it: &regex::Match<'_>| {
            let is_latin = |c: char| c < '\u{250}';
            found["visible"].starts_with(is_latin)
                || row[it.end()..].starts_with(|c: char| c.is_ascii_alphanumeric())
        };
        let hidden = found.name("hidden").or_else(|| found.name("joiner").filter(is_loose))?;
        let c = hidden.as_str().chars().next()?;
        // Such text needs marks and isolates, though never an override.
        let sets_direction = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2066}'..='\u{2069}');
        (!(is_right_to_left && sets_direction)).then_some((hidden.start(), c))
    })
}

/// `text` without its hidden characters.
pub fn removed(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for row in text.split_inclusive(['\n', '\r']) {
        let mut from = 0;
        for (at, hidden) in in_line(row) {
            kept += &row[from..at];
            from = at + hidden.len_utf8();
        }
        kept += &row[from..];
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn honest_uses_pass() {
        let scotland = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
        for text in [
            "👨\u{200d}👩\u{200d}👧 👩🏽\u{200d}💻 🏳\u{fe0f}\u{200d}🌈 ⚠\u{fe0f}x 1\u{fe0f}\u{20e3} ©\u{fe0f}",
            scotland,
            "می\u{200c}خواهم \u{200f}שלום \u{2066}cargo\u{2069}",
            "क्\u{200d}ष hy\u{ad}phen no\u{a0}break",
        ] {
            assert_eq!(in_line(text).collect::<Vec<_>>(), [], "{text}");
        }
    }

    #[test]
    fn only_hidden_ones_are_removed() {
        assert_eq!(removed("a\u{200b}\u{e0041}b ⚠\u{fe0f}\r\nc\x1b"), "ab ⚠\u{fe0f}\r\nc");
    }

    #[test]
    fn hidden_ones_are_found() {
        for (text, wanted) in [
            ("a\u{200b}b", '\u{200b}'),
            ("a\u{200d}b", '\u{200d}'),
            ("é\u{200d}é", '\u{200d}'),
            ("😀\u{200b}\u{200c}", '\u{200c}'),
            ("😀\u{fe0f}\u{e0100}", '\u{e0100}'),
            ("שלום \u{202e}abc", '\u{202e}'),
            ("a\u{2066}b", '\u{2066}'),
            ("a\u{e0041}", '\u{e0041}'),
            ("a\u{feff}", '\u{feff}'),
            ("a\x1b[8m", '\x1b'),
            ("a\u{9b}8m", '\u{9b}'),
            ("a\x08b", '\x08'),
        ] {
            assert_eq!(in_line(text).next().map(|(_, c)| c), Some(wanted), "{text:?}");
        }
    }
}
