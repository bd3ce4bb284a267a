//! The words that govern an import. A list of commands says the opposite once it has lost its "Never do these".

use crate::document::{Document, Section};
use crate::excerpt::shortened;
use crate::lead_in::points_ahead;
use crate::unclosed;

impl Document {
    /// The headings, lead-ins and outer items above the import that is `written` in this line of the parsed text, and
    /// then its own sentence. Each is one line that imports nothing.
    pub fn frame_of_import(&self, line: usize, written: &str) -> Vec<String> {
        let Some(index) = self.section_at(line) else { return Vec::new() };
        let range = self.sections[index].range.clone();
        // An opening import is no longer in the text, and has nothing but titles above it.
        let at = self.text[range.clone()].find(written);
        let mut frame = Vec::new();
        for section in self.ancestors(index).map(|it| &self.sections[it]) {
            let own = match at {
                _ if section.range != range => Some(section.blocks.len()),
                Some(at) => section.blocks.iter().rposition(|block| block.start <= range.start + at),
                None => None,
            };
            frame.extend(own.into_iter().flat_map(|own| self.words_up_from(section, own)));
            let above = section.parent.map_or(0, |parent| self.sections[parent].identity.headings);
            frame.extend((section.identity.headings != above).then(|| one_line(&section.heading)));
        }
        frame.retain(|words| !words.is_empty());
        frame.reverse();
        frame
    }

    /// The block with the index `own`, if there is one, then its outer items, its lead-in, and the tags around it.
    fn words_up_from(&self, section: &Section, own: usize) -> Vec<String> {
        let words = |index| one_line(&self.text[section.start_of(index)..section.start_of(index + 1)]);
        let mut depth = section.blocks.get(own).map_or(0, |block| block.depth);
        let (is_in_a_list, mut found) = (depth > 0, vec![words(own)]);
        for (index, block) in section.blocks[..own].iter().enumerate().rev() {
            if block.depth > 0 && is_in_a_list {
                found.extend((block.depth < depth).then(|| words(index)));
                depth = depth.min(block.depth);
            } else if let Some(words) = Some(words(index)).filter(|words| !words.is_empty()) {
                let leads_in = is_in_a_list || points_ahead(&words);
                found.extend((block.is_paragraph && leads_in).then_some(words));
                break;
            }
        }
        let tags = unclosed::tags(&self.text[section.start_of(0)..section.start_of(own)]);
        // A tag around headings is the heading of a section of its own.
        let tags = tags.iter().skip(usize::from(section.closed_at.is_some())).rev();
        found.extend(tags.map(|(_, name)| format!("<{name}>")));
        found
    }
}

/// Without the lines that only import, and with each other import as a plain name.
fn one_line(text: &str) -> String {
    let says_something = |word: &str| !word.starts_with('@') && word.contains(char::is_alphabetic);
    let lines = text.lines().filter(|line| line.replace("\\ ", "_").split_whitespace().any(says_something));
    let words = lines.flat_map(str::split_whitespace).map(|word| word.replace('@', ""));
    shortened(&Vec::from_iter(words).join(" "))
}
