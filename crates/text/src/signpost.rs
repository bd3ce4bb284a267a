//! A section that only sends its reader to another file.

use crate::document::Document;
use crate::title::words;

/// With one of these, a sentence that names a file sends its reader there.
const SENDS: &str = "read,load,follow,consult,are in,is in,live in,lives in,moved to,found in,kept in";
/// These do so only at its start. Further on, they begin an aside: "Use tabs (see the guide)".
const OPENINGS: [&str; 5] = [" see ", " please see ", " refer ", " please refer ", " open "];
/// With one of these, a sentence beside it is still about that file.
const REFERS_BACK: &str = "read it,reading it,follow it,load it,that file,this step,source of truth";
const LONGEST_BYTES: usize = 1_000;

impl Document {
    /// Whether it has text, and each section with text [is a signpost](Self::is_a_signpost).
    pub fn is_only_a_signpost(&self, is_the_file: impl Fn(&str) -> bool) -> bool {
        let mut said = (0..self.sections.len()).filter(|at| !self.sections[*at].blocks.is_empty()).peekable();
        said.peek().is_some() && said.all(|index| self.is_a_signpost(index, &is_the_file))
    }

    /// Whether the section says nothing but to read a file for whose name or link `is_the_file` holds.
    pub fn is_a_signpost(&self, index: usize, is_the_file: impl Fn(&str) -> bool) -> bool {
        let section = &self.sections[index];
        let body = &self.text[section.start_of(0)..section.range.end];
        if body.len() > LONGEST_BYTES
            || self.sections.get(index + 1).is_some_and(|it| it.parent == Some(index))
        {
            return false;
        }
        let blocks =
            (0..section.blocks.len()).map(|at| &self.text[section.start_of(at)..section.start_of(at + 1)]);
        let blocks = Vec::from_iter(blocks.map(|it| it.replace(['\n', '*'], " ").replace("! ", ". ")));
        let mut sends = false;
        for sentence in
            blocks.iter().flat_map(|it| it.split(". ")).filter(|it| it.contains(char::is_alphabetic))
        {
            let said = words(sentence);
            let has = |list: &str| list.split(',').any(|phrase| said.contains(&format!(" {phrase} ")));
            let pieces = sentence.split(|c: char| c.is_whitespace() || "[]()`\"',;:#".contains(c));
            let pieces =
                pieces.map(|it| it.trim_end_matches('.')).filter(|it| it.contains(char::is_alphabetic));
            let (names, others): (Vec<_>, Vec<_>) = pieces.partition(|it| is_the_file(it));
            let opens = OPENINGS.iter().any(|it| said.starts_with(it));
            if !names.is_empty() && (others.is_empty() || opens || has(SENDS)) {
                sends = true;
            } else if !said.starts_with(" it ") && !has(REFERS_BACK) {
                return false;
            }
        }
        sends
    }
}
