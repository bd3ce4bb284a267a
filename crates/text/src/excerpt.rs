//! Parts of a document, each with all that it needs to mean the same.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::clean::fence_of;
use crate::document::{Document, Section};
use crate::elements;
use crate::lead_in::is_lead_in;

/// Of a longer heading, lead-in or outer item, a continuation repeats only the two ends.
const REPEATED_BYTES: usize = 400;
/// The most outer items that it repeats.
const REPEATED_ITEMS: usize = 6;

impl Document {
    /// All of it, as it is passed on.
    pub fn as_str(&self) -> &str {
        trimmed(&self.text)
    }

    /// These sections, each under the headings above it, with the text that stands directly under those.
    pub fn excerpt(&self, sections: &[usize]) -> String {
        self.joined(sections.iter().flat_map(|index| self.ancestors(*index)).collect())
    }

    /// For a model that has all before the given block of the first of `sections`: the rest of them.
    pub fn rest(&self, sections: &[usize], block: usize) -> String {
        let Some((first, later)) = sections.split_first() else { return String::new() };
        let section = &self.sections[*first];
        let start = if block == 0 { section.range.start } else { section.start_of(block) };
        let later = later.iter().flat_map(|index| self.ancestors(*index)).filter(|index| index > first);
        let rest = self.context(start) + &self.text[start..section.range.end] + &self.joined(later.collect());
        trimmed(&rest).to_owned()
    }

    /// As much from the offset `from` on as fits into `room`, and where the next part begins, if there is one.
    /// `None` if not even a word fits.
    pub fn part(&self, from: usize, room: usize) -> Option<(String, Option<usize>)> {
        let context = self.context(from);
        let room = room.checked_sub(context.len())?;
        if self.text.trim_end().len() <= from + room {
            return Some((trimmed(&(context + &self.text[from..])).to_owned(), None));
        }
        let longest_fence = self.frames.iter().map(|frame| self.closing(&frame.0).len()).max().unwrap_or(0);
        let end =
            self.best_end(from..self.text.floor_char_boundary(from + room.checked_sub(longest_fence)?))?;
        let closing = self.frame_around(end).map(|(range, _)| self.closing(range)).unwrap_or_default();
        Some((trimmed(&(context + &self.text[from..end])).to_owned() + &closing, Some(end)))
    }

    fn joined(&self, sections: BTreeSet<usize>) -> String {
        let mut text = String::new();
        for index in &sections {
            let is_next = index.checked_sub(1).is_some_and(|before| sections.contains(&before));
            if !text.is_empty() && !is_next && !text.ends_with("\n\n") {
                text.push('\n');
            }
            text += &self.text[self.sections[*index].range.clone()];
            // A tag whose end is left out would take in whatever comes next.
            let next =
                sections.range(index + 1..).next().map_or(usize::MAX, |it| self.sections[*it].range.start);
            let ends = self.ancestors(*index).filter_map(|it| self.sections[it].closed_at);
            for end in ends.filter(|end| (self.sections[*index].range.end..next).contains(end)) {
                text = format!("{}\n\n</{}>\n\n", text.trim_end(), elements::name(&self.text[end + 1..]));
            }
        }
        trimmed(&text).to_owned()
    }

    /// The end of a section if one is in the second half of `room`, else that of a block, a line or a word.
    fn best_end(&self, room: Range<usize>) -> Option<usize> {
        let half = room.start + room.len() / 2;
        let last = |starts: &mut dyn Iterator<Item = usize>| {
            starts.filter(|at| *at > half && *at <= room.end).last()
        };
        let near = self.sections.iter().filter(|it| it.range.end > half && it.range.start <= room.end);
        let after = |letter: char| {
            let from = self.text.ceil_char_boundary(half).min(room.end);
            self.text[from..room.end].rfind(letter).map(|at| from + at + 1)
        };
        // A part that ended with a heading or a lead-in would announce whatever comes next.
        let mut sections = near.clone().filter(|it| !it.blocks.is_empty()).map(|it| it.range.end);
        let mut blocks = near.flat_map(|it| it.blocks.iter().skip(1)).map(|it| it.start);
        let is_complete = |at: &usize| !is_lead_in(&self.text[..*at]);
        last(&mut sections.by_ref().filter(is_complete))
            .or_else(|| last(&mut blocks.by_ref().filter(is_complete)))
            .or_else(|| after('\n'))
            .or_else(|| after(' '))
            .or(Some(room.end).filter(|end| *end > room.start))
    }

    /// What a text that begins at this offset stands under: headings, lead-ins, outer items, a fence or a header.
    fn context(&self, at: usize) -> String {
        let Some(index) = self.sections.partition_point(|it| it.range.start <= at).checked_sub(1) else {
            return String::new();
        };
        let mut pieces = Vec::new();
        for section in Vec::from_iter(self.ancestors(index)).into_iter().rev().map(|it| &self.sections[it]) {
            let tag = section.closed_at.and_then(|_| self.text[section.range.clone()].find('\n'));
            pieces.push(
                section.range.start..tag.map_or(section.start_of(0), |it| section.range.start + it).min(at),
            );
            let own = section.blocks.partition_point(|block| block.start <= at).checked_sub(1);
            match own.filter(|_| at < section.range.end) {
                Some(own) => pieces.extend(self.above_block(section, own, at)),
                None => pieces.extend(
                    section
                        .blocks
                        .last()
                        .map(|it| it.start..section.range.end)
                        .filter(|it| it.end <= at && is_lead_in(&self.text[it.clone()])),
                ),
            }
        }
        let mut pieces = Vec::from_iter(pieces.into_iter().map(|range| trimmed(&self.text[range])));
        pieces.dedup();
        let context: String =
            pieces.into_iter().filter(|it| !it.is_empty()).map(|piece| shortened(piece) + "\n\n").collect();
        context + self.frame_around(at).map_or("", |(range, head)| &self.text[range.start..*head])
    }

    /// The lead-in of the block with the index `own` or of its list, its outer items, and its own lead-in line.
    fn above_block(&self, section: &Section, own: usize, at: usize) -> Vec<Range<usize>> {
        let (blocks, whole) =
            (&section.blocks, |index: usize| section.start_of(index)..section.start_of(index + 1));
        let (mut pieces, mut depth) = (Vec::new(), blocks[own].depth);
        let first_line = self.text[blocks[own].start..at].split_inclusive('\n').next().unwrap_or_default();
        if self.frame_around(at).is_none_or(|it| it.0.start != blocks[own].start)
            && (depth > 0 || is_lead_in(first_line))
        {
            pieces.push(blocks[own].start..blocks[own].start + first_line.len());
        }
        for (index, block) in blocks[..own].iter().enumerate().rev() {
            if block.depth == 0 {
                let is_for_a_list = blocks[own].depth > 0;
                let leads_in = !blocks[own].is_paragraph || is_lead_in(&self.text[whole(index)]);
                pieces.extend(
                    (block.is_paragraph && leads_in && (is_for_a_list || index + 1 == own))
                        .then(|| whole(index)),
                );
                break;
            }
            if block.depth < depth && pieces.len() < REPEATED_ITEMS {
                pieces.push(whole(index));
                depth = block.depth;
            }
        }
        pieces.reverse();
        pieces
    }

    /// The code or the table that this offset would cut in two.
    fn frame_around(&self, at: usize) -> Option<&(Range<usize>, usize)> {
        self.frames
            .iter()
            .find(|(range, head)| *head <= at && at < range.end && head - range.start <= 4 * REPEATED_BYTES)
    }

    fn closing(&self, frame: &Range<usize>) -> String {
        let code = &self.text[frame.clone()];
        match fence_of(code) {
            fence if fence.len() < 3 => String::new(),
            fence => format!("\n{}{fence}", &code[..code.len() - code.trim_start().len()]),
        }
    }
}

/// Without blank lines around it. The first line keeps its indentation, which can make it code.
fn trimmed(text: &str) -> &str {
    let blank = &text[..text.len() - text.trim_start().len()];
    text[blank.rfind('\n').map_or(0, |at| at + 1)..].trim_end()
}

/// A long text keeps its start and its end.
pub(crate) fn shortened(text: &str) -> String {
    if text.len() <= REPEATED_BYTES {
        return text.to_owned();
    }
    let (start, end) = (
        text.floor_char_boundary(REPEATED_BYTES / 2),
        text.ceil_char_boundary(text.len() - REPEATED_BYTES / 2),
    );
    format!("{} […] {}", &text[..start], &text[end..])
}
