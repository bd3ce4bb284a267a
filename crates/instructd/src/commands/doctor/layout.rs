//! What the table of an explanation and its reasons have in common.

use anstyle::Style;
use instructd_proto::wire::Reason;
use instructd_proto::wire::doctor::{Cell, Row, Verdict};

use crate::terminal::{BAD, DIM, GOOD, Paths, WARN};

/// Of files that share a fate, this many are named, unless all are asked for.
const FILES_NAMED: usize = 6;

pub type Word = (&'static str, Style);

pub struct Layout<'a> {
    pub paths: &'a Paths<'a>,
    pub width: usize,
    /// Every agent and every file, however many.
    pub shows_all: bool,
}

/// The rows that have the same key, in the order of the first of each.
pub fn grouped<K: Clone + Eq + std::hash::Hash>(
    rows: &[Row],
    key: impl Fn(&Row) -> K,
) -> Vec<(K, Vec<&Row>)> {
    let mut groups: indexmap::IndexMap<K, Vec<&Row>> = indexmap::IndexMap::new();
    rows.iter().for_each(|row| groups.entry(key(row)).or_default().push(row));
    groups.into_iter().collect()
}

impl Layout<'_> {
    /// The rows to name, and the rest.
    pub fn named<'r, T>(&self, rows: &'r [T]) -> (&'r [T], &'r [T]) {
        rows.split_at(if self.shows_all || rows.len() <= FILES_NAMED { rows.len() } else { FILES_NAMED - 1 })
    }
}

pub fn word(cell: &Cell) -> Word {
    match (cell.verdict, cell.reason.unwrap_or(Reason::Unknown)) {
        (Verdict::Loaded, _) => ("loaded", GOOD),
        (Verdict::Cut, _) => ("cut", WARN),
        (Verdict::OnRead, _) => ("on read", GOOD),
        (Verdict::OnRequest, _) => ("on call", GOOD),
        (Verdict::Empty, _) => ("empty", DIM),
        (Verdict::Error, _) | (_, Reason::NotAFile | Reason::Unreadable) => ("error", BAD),
        (_, Reason::NotRead) => ("-", DIM),
        (_, Reason::Duplicate) => ("copy", DIM),
        (_, Reason::NoMatch) => ("no match", DIM),
        (_, Reason::Shadowed) => ("shadowed", WARN),
        (_, Reason::Excluded | Reason::Disabled | Reason::Unsupported) => ("off", WARN),
        (_, Reason::NeedsApproval | Reason::Untrusted) => ("blocked", WARN),
        (_, Reason::OverBudget | Reason::TooLarge | Reason::TooBroad) => ("no room", WARN),
        (_, Reason::OutOfReach | Reason::TooDeep) => ("too far", WARN),
        (_, Reason::WrongExtension) => ("ending", WARN),
        (_, Reason::IgnoredSetting) => ("ignored", WARN),
        (_, Reason::BrokenLink | Reason::BrokenImport) => ("broken", BAD),
        (
            _,
            Reason::InvalidSettings | Reason::InvalidFrontmatter | Reason::InvalidGlob | Reason::InvalidSkill,
        ) => ("invalid", BAD),
        _ => ("skipped", WARN),
    }
}
