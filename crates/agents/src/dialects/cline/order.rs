//! The order of JavaScript's `localeCompare`, without the megabyte of tables that makes it exact.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// ASCII's signs, in Unicode's default order.
const SIGNS: &str = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Sign(usize),
    OtherSign(char),
    DigitOrLetter(char),
}

/// Sorts by the characters without their accents, and then by the accents. Letter case never decides, since
/// names that differ only in that are one name.
pub fn key(name: &str) -> (Vec<Weight>, Vec<Option<char>>) {
    let (mut weights, mut accents) = (Vec::new(), Vec::new());
    for c in name.to_lowercase().nfd() {
        accents.push(Some(c).filter(|c| is_combining_mark(*c)));
        weights.push(match SIGNS.find(c) {
            _ if is_combining_mark(c) => continue,
            Some(rank) => Weight::Sign(rank),
            None if c.is_alphanumeric() => Weight::DigitOrLetter(c),
            None => Weight::OtherSign(c),
        });
    }
    (weights, accents)
}
