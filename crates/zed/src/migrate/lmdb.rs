//! Reads the named databases of an LMDB file, as version 0.9 writes it on a 64-bit, little-endian machine.
//!
//! The file is a B+tree of pages. The bindings of LMDB map the file and trust it, so a damaged one ends the process.

use std::collections::{BTreeMap, HashSet};

const MAGIC: usize = 0xBEEF_C0DE;
const VERSION: usize = 1;
const PAGE_HEADER: usize = 16;
const NODE_HEADER: usize = 8;

/// A number's offset and its size.
type Field = (usize, usize);

// Of a page.
const PAGE_KIND: Field = (10, 2);
const END_OF_OFFSETS: Field = (12, 2);
const BRANCH: usize = 1;
const LEAF: usize = 2;
// Of the first two pages, which commits write in turn.
const META_MAGIC: Field = (16, 4);
const META_VERSION: Field = (20, 4);
const PAGE_BYTES: Field = (40, 4);
const MAIN_ROOT: Field = (128, 8);
const LAST_PAGE: Field = (136, 8);
const TRANSACTION: Field = (144, 8);
// Of a node.
const CHILD_PAGE: Field = (0, 6);
const VALUE_BYTES: Field = (0, 4);
const NODE_FLAGS: Field = (4, 2);
const KEY_BYTES: Field = (6, 2);
const HAS_OWN_PAGES: usize = 1;
// Of a database's record, which is a value of the main one.
const ROOT: Field = (40, 8);
const NO_PAGE: usize = usize::MAX;

pub type Entries<'f> = BTreeMap<&'f [u8], &'f [u8]>;

struct Lmdb<'f> {
    bytes: &'f [u8],
    page_bytes: usize,
}

/// The entries of the database `name`, as of the last commit. The error says what is wrong with the file.
pub fn database<'f>(bytes: &'f [u8], name: &str) -> Result<Entries<'f>, String> {
    let (file, root) = Lmdb::open(bytes).ok_or("it is cut short, or is no LMDB database")?;
    let damaged = "it is damaged";
    let names = file.entries(root).ok_or(damaged)?;
    let record = names.get(name.as_bytes()).ok_or(format!("it has no database {name}"))?;
    Ok(number(record, ROOT).and_then(|root| file.entries(root)).ok_or(damaged)?)
}

impl<'f> Lmdb<'f> {
    /// With the root page of the main database.
    fn open(bytes: &'f [u8]) -> Option<(Self, usize)> {
        let file = Self { bytes, page_bytes: number(bytes, PAGE_BYTES)? };
        let commit = |page| {
            let meta = file.starting_at(page)?;
            let is_known = number(meta, META_MAGIC)? == MAGIC && number(meta, META_VERSION)? == VERSION;
            is_known.then_some((
                number(meta, TRANSACTION)?,
                number(meta, LAST_PAGE)?,
                number(meta, MAIN_ROOT)?,
            ))
        };
        let (_, last, root) = commit(0)?.max(commit(1)?);
        (file.starting_at(last)?.len() >= file.page_bytes).then_some((file, root))
    }

    fn starting_at(&self, page: usize) -> Option<&'f [u8]> {
        self.bytes.get(page.checked_mul(self.page_bytes)?..)
    }

    fn entries(&self, root: usize) -> Option<Entries<'f>> {
        let (mut entries, mut seen) = (Entries::new(), HashSet::new());
        let mut pending = Vec::from_iter((root != NO_PAGE).then_some(root));
        while let Some(at) = pending.pop() {
            let page = self.starting_at(at)?.get(..self.page_bytes).filter(|_| seen.insert(at))?;
            for offset in page.get(PAGE_HEADER..number(page, END_OF_OFFSETS)?)?.chunks(2) {
                let node = page.get(number(offset, (0, 2))?..)?;
                match number(page, PAGE_KIND)? & (BRANCH | LEAF) {
                    BRANCH => pending.push(number(node, CHILD_PAGE)?),
                    LEAF => entries.extend([self.entry(node)?]),
                    _ => return None,
                }
            }
        }
        Some(entries)
    }

    fn entry(&self, node: &'f [u8]) -> Option<(&'f [u8], &'f [u8])> {
        let (key, mut value) = node.get(NODE_HEADER..)?.split_at_checked(number(node, KEY_BYTES)?)?;
        if number(node, NODE_FLAGS)? & HAS_OWN_PAGES != 0 {
            value = self.starting_at(number(value, (0, 8))?)?.get(PAGE_HEADER..)?;
        }
        Some((key, value.get(..number(node, VALUE_BYTES)?)?))
    }
}

fn number(bytes: &[u8], (offset, size): Field) -> Option<usize> {
    let digits = bytes.get(offset..offset + size)?.iter().rev();
    Some(digits.fold(0, |number, byte| number << 8 | usize::from(*byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Written by `generate.py` beside it.
    const EDITED: &[u8] = include_bytes!("../../../../tests/profiles/library/edited.mdb");

    #[test]
    fn a_tree_of_several_pages_is_read_as_of_the_last_commit() {
        let entries = database(EDITED, "numbers").unwrap();
        let wanted = (0..60).filter(|it| it % 3 != 0).map(|it| format!("{it:02}"));
        let wanted =
            Vec::from_iter(wanted.map(|key| (key.repeat(if key == "07" { 4_000 } else { 80 }), key)));
        assert_eq!(entries, wanted.iter().map(|(value, key)| (key.as_bytes(), value.as_bytes())).collect());
        assert_eq!(database(EDITED, "empty"), Ok(Entries::new()));
        assert_eq!(database(EDITED, "other"), Err("it has no database other".into()));
    }

    #[test]
    fn a_damaged_header_or_node_is_an_error_and_no_panic() {
        let mut bytes = EDITED.to_vec();
        let is_refused = |at: &usize| {
            bytes[*at] ^= 0xff;
            let is_refused = database(&bytes, "numbers").is_err();
            bytes[*at] ^= 0xff;
            is_refused
        };
        assert!((0..EDITED.len()).filter(|at| at % 4_096 < 160).filter(is_refused).count() > 50);
    }
}
