//! Moves sections from one text into another, as people wrote them, and so that each keeps its headings.

use std::ops::Range;

use foldhash::HashSet;

use crate::document::Document;
use crate::identity::{Identity, SectionSet};
use crate::lead_in::points_ahead;

pub type Parse<'p> = &'p dyn Fn(&str) -> Document;

/// A text with LF for each line end, and no frontmatter.
pub struct Written {
    pub text: String,
    pub document: Document,
    /// In `text`, one for each section.
    ranges: Vec<Range<usize>>,
}

impl Written {
    pub fn new(text: String, parse: Parse<'_>) -> Self {
        let document = parse(&text);
        let lines = Vec::from_iter([0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)));
        let starts = Vec::from_iter(
            document.sections().iter().map(|it| lines[it.line.clamp(1, lines.len()) - 1]).chain([text.len()]),
        );
        Self { ranges: starts.windows(2).map(|pair| pair[0]..pair[1]).collect(), text, document }
    }

    pub fn section(&self, index: usize) -> &str {
        self.text[self.ranges[index].clone()].trim_end()
    }

    /// For each section, whether `other` has it.
    pub fn found_in(&self, other: &Self) -> Vec<bool> {
        let known: SectionSet = other.document.identities().collect();
        self.document.sections().iter().map(|it| !it.says_something() || known.has(&it.identity)).collect()
    }

    /// The sections that `keeps` picks, each under its headings, after all that stands above the first section.
    pub fn only(&self, keeps: &[bool]) -> String {
        let kept = (0..keeps.len()).filter(|index| keeps[*index]);
        let above: HashSet<usize> = kept.flat_map(|index| self.document.ancestors(index)).collect();
        let mut text =
            self.text[..self.ranges.first().map_or(self.text.len(), |first| first.start)].to_owned();
        for index in (0..keeps.len()).filter(|index| above.contains(index)) {
            let is_whole = keeps[index] || points_ahead(self.document.text_of(index));
            text += &if is_whole {
                self.text[self.ranges[index].clone()].to_owned()
            } else {
                format!("{}\n\n", self.heading(index))
            };
        }
        text
    }

    /// With `section` in the place of the one at `index`.
    pub fn replacing(&self, index: usize, section: &str) -> String {
        let start = self.ranges[index].start;
        [&self.text[..start], section, &self.text[start + self.section(index).len()..]].concat()
    }

    /// The places at which the two say different things: an index here, and one in `other`. Unrelated texts may
    /// share a heading, so that counts only in near copies, or where two lines differ in a number alone.
    pub fn differences_from(&self, other: &Self) -> Vec<(usize, usize)> {
        let mut pairs = self.document.other_versions_in(&other.document);
        if !self.document.is_near_copy_of(&other.document) {
            pairs.retain(|(ours, theirs)| {
                differ_in_a_number(self.document.text_of(*ours), other.document.text_of(*theirs))
            });
        }
        pairs
    }

    /// With the sections of `source` that `takes` picks. Those that fit under none of its headings come at the end,
    /// below `title` if they have none. `None` if a section would change its meaning.
    pub fn with_sections_of(
        mut self,
        source: &Self,
        takes: &[bool],
        title: &str,
        parse: Parse<'_>,
    ) -> Option<Self> {
        let sections = source.document.sections();
        let mut rest = Vec::from_iter((0..takes.len()).filter(|index| takes[*index]));
        while let Some(&first) = rest.first() {
            let longer = self
                .extended_by(source, first)
                .filter_map(|text| self.checked(text, &[&sections[first].identity], parse))
                .next();
            if let Some(longer) = longer {
                (self, rest) = (longer, rest.split_off(1));
                continue;
            }
            // A run of sections that stand side by side, with those under them, moves in one piece.
            let mut run = vec![first];
            for next in &rest[1..] {
                let parent = sections[*next].parent;
                let is_beside =
                    parent == sections[first].parent && self.extended_by(source, *next).next().is_none();
                if !is_beside && !parent.is_some_and(|it| run.contains(&it)) {
                    break;
                }
                run.push(*next);
            }
            let wanted = Vec::from_iter(run.iter().map(|index| &sections[*index].identity));
            let placed = self
                .placings(source, &run, title)
                .into_iter()
                .find_map(|text| self.checked(text, &wanted, parse));
            (self, rest) = (placed?, rest.split_off(run.len()));
        }
        Some(self)
    }

    /// This text, where a section that begins the one of `source` at `index` is given the rest of that.
    fn extended_by<'s>(&'s self, source: &'s Self, index: usize) -> impl Iterator<Item = String> + 's {
        let (longer, own) = (&source.document.sections()[index], self.document.sections());
        let has_parts = |at: usize| own.get(at + 1).is_some_and(|next| next.parent == Some(at));
        let begins_it = move |at: &usize| {
            longer.identity.covers(&own[*at].identity)
                && own[*at].says_something()
                && !(has_parts(*at) && points_ahead(source.document.text_of(index)))
        };
        (0..own.len()).filter(begins_it).map(move |at| {
            let had = own[at].blocks.len();
            let gap = if had > 0
                && longer.blocks.get(had).is_some_and(|block| block.depth > 0)
                && own[at].blocks[had - 1].depth > 0
            {
                "\n"
            } else {
                "\n\n"
            };
            self.replacing(
                at,
                &[
                    self.section(at),
                    gap,
                    source.document.text[longer.start_of(had)..longer.range.end].trim_end(),
                ]
                .concat(),
            )
        })
    }

    /// The ways to add the sections `run` of `source`, the one with the fewest repeated headings first.
    fn placings(&self, source: &Self, run: &[usize], title: &str) -> Vec<String> {
        let (theirs, own) = (source.document.sections(), self.document.sections());
        let added = Vec::from_iter(run.iter().map(|index| source.section(*index))).join("\n\n");
        let insert = |at: usize, text: &str| {
            let parts = [self.text[..at].trim_end(), text, self.text[at..].trim_end()];
            Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join("\n\n") + "\n"
        };
        let parent = theirs[run[0]].parent.map(|at| &theirs[at].identity);
        let under = (0..own.len())
            .filter(|at| parent.is_some_and(|parent| own[*at].level > 0 && own[*at].identity.covers(parent)));
        let ends = under
            .map(|at| (at + 1..own.len()).find(|next| !self.document.ancestors(*next).any(|it| it == at)));
        let mut ways = Vec::from_iter(
            ends.map(|next| insert(next.map_or(self.text.len(), |it| self.ranges[it].start), &added)),
        );
        let above = Vec::from_iter(
            source.document.ancestors(run[0]).skip(1).filter(|at| theirs[*at].says_something()),
        );
        let whole =
            Vec::from_iter(above.iter().rev().map(|at| source.section(*at)).chain([&*added])).join("\n\n");
        // A title that only names its old file gives way to ours.
        let untitled = theirs[run[0]].level == 1 && theirs[run[0]].identity.headings == 0;
        let retitled = untitled.then(|| whole.replacen(source.heading(run[0]), title, 1));
        ways.extend(
            retitled
                .into_iter()
                .chain([whole.clone(), format!("{title}\n\n{whole}")])
                .map(|text| insert(self.text.len(), &text)),
        );
        ways
    }

    /// `text`, if it has all of this one's sections, and `wanted`.
    fn checked(&self, text: String, wanted: &[&Identity], parse: Parse<'_>) -> Option<Self> {
        let merged = Self::new(text, parse);
        let known: SectionSet = merged.document.identities().collect();
        self.document
            .identities()
            .chain(wanted.iter().copied())
            .all(|section| known.has(section))
            .then_some(merged)
    }

    fn heading(&self, index: usize) -> &str {
        let (section, text) = (&self.document.sections()[index], self.section(index));
        let lines = self.document.text[section.range.start..section.start_of(0)].trim_end().lines().count();
        text.match_indices('\n').nth(lines.saturating_sub(1)).map_or(text, |(end, _)| &text[..end])
    }
}

fn differ_in_a_number(first: &str, second: &str) -> bool {
    let own_lines = |text: &str, other: &str| -> HashSet<String> {
        let known: HashSet<&str> = other.lines().map(str::trim).collect();
        let own = text.lines().map(str::trim).filter(|line| !known.contains(line));
        // The number of a list's item says nothing.
        let words = own.map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()));
        let numbered = words.filter(|line| line.contains(|c: char| c.is_ascii_digit()));
        numbered.map(|line| line.replace(|c: char| c.is_ascii_digit() || c == '.', "")).collect()
    };
    !own_lines(first, second).is_disjoint(&own_lines(second, first))
}
