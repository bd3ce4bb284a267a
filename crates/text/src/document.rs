//! A text, parsed into sections and their blocks.

use std::ops::Range;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Tag, TagEnd};
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

use crate::canonical::Canonical;
use crate::identity::{BlockIdentity, Identity};
use crate::lead_in::points_ahead;
use crate::parser::{GITHUB, parsed_part, parser, spliced};
use crate::title::{Names, words};
use crate::{clean, elements, links};

#[derive(Default)]
pub struct Document {
    /// As it is passed on.
    pub(crate) text: String,
    pub(crate) sections: Vec<Section>,
    /// Each block of fenced code and each table, with where its first line or its header ends.
    pub(crate) frames: Vec<(Range<usize>, usize)>,
    hash: u64,
}

/// A heading with all that follows, up to the next heading. What stands before the first heading is one too,
/// and a tag around headings counts as a heading above them.
pub struct Section {
    /// The words of its heading.
    pub heading: String,
    /// Where it begins in the text that was parsed, from 1.
    pub line: usize,
    /// The index of the section that it stands under.
    pub parent: Option<usize>,
    pub identity: Identity,
    /// 0 if it has no heading.
    pub(crate) level: usize,
    /// If it opens with a tag that holds headings: the offset of the closing tag.
    pub(crate) closed_at: Option<usize>,
    pub(crate) range: Range<usize>,
    pub(crate) blocks: Vec<Block>,
}

/// A list item, or else a paragraph, a table, a quotation or code that stands in no list.
pub(crate) struct Block {
    /// Of its first line.
    pub start: usize,
    /// How many lists it stands in.
    pub depth: usize,
    pub is_paragraph: bool,
}

impl Section {
    /// Whether its heading is of the top level.
    pub fn is_title(&self) -> bool {
        self.level == 1
    }

    /// False for a title that only names the file or an agent, and has no text of its own.
    pub fn says_something(&self) -> bool {
        self.identity.headings != 0 || !self.blocks.is_empty()
    }
}

impl Document {
    /// `body` has LF for each line end, and no frontmatter. Its links start at the file `path`.
    pub fn parse(body: &str, path: &Path, names: Names<'_>) -> Self {
        let edits = clean::edits(body, true);
        let text = spliced(body, &edits);
        let mut builder = Builder { text: &text, path, names, ..Builder::new() };
        let elements = elements::around_headings(&text);
        for (event, range) in parser(&text, GITHUB).into_offset_iter() {
            if let Some(end) = elements.get(&range.start).filter(|_| builder.open.is_empty()) {
                builder.begin_element(range.start, *end);
            }
            builder.take(event, range);
        }
        let mut document = builder.finish();
        number_lines(&mut document.sections, body, &edits);
        Self { text, ..document }
    }

    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// Those of the sections that say something.
    pub fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.sections.iter().filter(|it| it.says_something()).map(|it| &it.identity)
    }

    /// It changes with each edit that changes a section, or their order. It does not depend on the file's folder.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// The indices of the sections that a model lacks. Each brings its subsections.
    pub fn lacking(&self, mut has: impl FnMut(&Identity) -> bool) -> Vec<usize> {
        let mut lacks: Vec<bool> = Vec::with_capacity(self.sections.len());
        for section in &self.sections {
            let is_brought = section.parent.is_some_and(|parent| lacks[parent]);
            lacks.push(is_brought || section.says_something() && !has(&section.identity));
        }
        (0..lacks.len()).filter(|index| lacks[*index]).collect()
    }

    /// The section with this index, and then each that it stands under.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |at| self.sections[*at].parent)
    }

    /// The index of the section that holds this line.
    pub fn section_at(&self, line: usize) -> Option<usize> {
        self.sections.partition_point(|section| section.line <= line).checked_sub(1)
    }

    /// One section as it is written, without those above and below it.
    pub fn text_of(&self, index: usize) -> &str {
        self.text[self.sections[index].range.clone()].trim_end()
    }

    /// How many lines a section has from this block on, and its heading if that is the first.
    pub fn lines(&self, index: usize, block: usize) -> usize {
        let section = &self.sections[index];
        let has_heading = block == 0 && section.level > 0 && section.identity.headings != 0;
        let body = &self.text[section.start_of(block)..section.range.end];
        usize::from(has_heading) + body.lines().filter(|line| !line.trim().is_empty()).count()
    }

    /// Whether the two share half of their lines. Headings and fences are alike in unrelated texts too.
    pub fn is_near_copy_of(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(Self::distinct_lines);
        let shared = ours.intersection(&theirs).count();
        shared >= 2 && 4 * shared >= ours.len() + theirs.len()
    }

    /// Each section of which `other` has another version and no equal one: its index here, and that version's there.
    pub fn other_versions_in(&self, other: &Self) -> Vec<(usize, usize)> {
        let mut by_headings: HashMap<u64, Vec<usize>> = HashMap::default();
        for (index, section) in other.sections.iter().enumerate() {
            by_headings.entry(section.identity.headings).or_default().push(index);
        }
        let version = |(index, Section { identity, .. }): (usize, &Section)| {
            let (alike, of) =
                (by_headings.get(&identity.headings)?, |at: &usize| &other.sections[*at].identity);
            let version = alike.iter().find(|at| of(at).differs_from(identity))?;
            (!alike.iter().any(|at| of(at).covers(identity))).then_some((index, *version))
        };
        self.sections.iter().enumerate().filter_map(version).collect()
    }

    fn distinct_lines(&self) -> HashSet<&str> {
        let lines = self.text.lines().map(|line| line.trim().trim_start_matches(['-', '*', '+', ' ']));
        let is_markup = |line: &str| line.starts_with('#') || line.starts_with("```");
        lines.filter(|line| !is_markup(line) && line.contains(char::is_alphanumeric)).collect()
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.text.len() + self.sections.iter().map(|it| 128 + 48 * it.blocks.len()).sum::<usize>()
    }
}

impl Section {
    /// Where the block with this index begins. Past the last one, this is the section's end.
    pub(crate) fn start_of(&self, block: usize) -> usize {
        self.blocks.get(block).map_or(self.range.end, |block| block.start)
    }
}

/// Whether `text` begins with a heading of the top level, so that nothing before it can hold it.
pub fn opens_with_a_title(text: &str) -> bool {
    let first = parser(text, GITHUB).next();
    matches!(first, Some(Event::Start(Tag::Heading { level: HeadingLevel::H1, .. })))
}

fn number_lines(sections: &mut [Section], body: &str, edits: &[clean::Edit]) {
    let (mut edits, mut shift, mut done) = (edits.iter().peekable(), 0, 0);
    let (mut line, mut counted) = (1, 0);
    for section in sections {
        let start = |shift: isize| section.range.start.saturating_add_signed(shift);
        while let Some((range, new)) = edits.next_if(|(range, new)| range.start + new.len() <= start(shift)) {
            if range.start >= done {
                (shift, done) = (shift + range.len() as isize - new.len() as isize, range.end);
            }
        }
        let start = start(shift).clamp(counted, body.len());
        line += body.as_bytes()[counted..start].iter().filter(|byte| **byte == b'\n').count();
        (section.line, counted) = (line, start);
    }
}

struct Builder<'a> {
    text: &'a str,
    path: &'a Path,
    names: Names<'a>,
    document: Document,
    form: Canonical,
    /// The tags that are open.
    open: Vec<TagEnd>,
    /// How many of those, from the outside, are lists and items.
    in_lists: usize,
    /// Whether the first section announces the others.
    is_announced: bool,
    is_after_a_list: bool,
    is_in_heading: bool,
    is_in_block: bool,
    blocks: Vec<BlockIdentity>,
    targets: Vec<[u64; 2]>,
}

impl Builder<'_> {
    fn new() -> Self {
        let (names, document, form, open, in_lists, blocks, targets) = Default::default();
        let (text, path, [is_after_a_list, is_in_heading, is_in_block]) = ("", Path::new(""), [false; 3]);
        Self {
            text,
            path,
            names,
            document,
            form,
            open,
            in_lists,
            is_announced: false,
            is_after_a_list,
            is_in_heading,
            is_in_block,
            blocks,
            targets,
        }
    }

    fn take(&mut self, mut event: Event<'_>, range: Range<usize>) {
        let is_outermost = self.open.len() == self.in_lists;
        let is_after_a_list = std::mem::take(&mut self.is_after_a_list);
        match &event {
            Event::Start(Tag::Heading { level, .. }) if self.open.is_empty() => {
                self.begin_section(self.line_start(range.start), *level as usize);
                self.is_in_heading = true;
            }
            Event::Start(Tag::List(_)) | Event::End(_) => {}
            Event::Start(Tag::Item) if is_outermost => {
                self.begin_block(range.start, self.in_lists.div_ceil(2), false)
            }
            _ if self.open.is_empty() || is_after_a_list => {
                let is_paragraph =
                    self.open.is_empty() && matches!(event, Event::Start(Tag::Paragraph | Tag::HtmlBlock));
                self.begin_block(range.start, self.in_lists / 2, is_paragraph);
                self.form.tag(b'd', &self.in_lists.to_string());
            }
            _ => {}
        }
        match &mut event {
            Event::Text(words) | Event::Code(words) if self.is_in_heading => self.section().heading += words,
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) if !self.is_in_heading => {
                if let Some((file, fragment)) = links::resolve(dest_url, self.path) {
                    let resolved =
                        xxh3_64_with_seed(file.as_os_str().as_encoded_bytes(), xxh3_64(fragment.as_bytes()));
                    self.targets.push([xxh3_64(dest_url.as_bytes()), resolved]);
                    *dest_url = "./".into();
                }
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => self.frame(&range, 1),
            Event::Start(Tag::Table(_)) => self.frame(&range, 2),
            _ => {}
        }
        self.form.add(&event, &self.text[range]);
        match event {
            Event::Start(tag) => {
                self.in_lists += usize::from(is_outermost && matches!(tag, Tag::List(_) | Tag::Item));
                self.open.push(tag.to_end());
            }
            Event::End(tag) => {
                self.open.pop();
                self.in_lists = self.in_lists.min(self.open.len());
                self.is_after_a_list = is_outermost && matches!(tag, TagEnd::List(_));
                if self.is_in_heading && self.open.is_empty() {
                    self.end_heading();
                }
            }
            _ => {}
        }
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].trim_end_matches([' ', '\t']).len()
    }

    fn section(&mut self) -> &mut Section {
        self.document.sections.last_mut().expect("each block and heading is in a section")
    }

    fn frame(&mut self, range: &Range<usize>, lines: usize) {
        let head: usize = self.text[range.clone()].split_inclusive('\n').take(lines).map(str::len).sum();
        self.document.frames.push((self.line_start(range.start)..range.end, range.start + head));
    }

    fn begin_block(&mut self, at: usize, depth: usize, is_paragraph: bool) {
        if self.document.sections.is_empty() {
            self.begin_section(self.line_start(at), 0);
        }
        let start = self.line_start(at);
        self.end_block(start);
        self.section().blocks.push(Block { start, depth, is_paragraph });
        self.is_in_block = true;
    }

    fn end_block(&mut self, end: usize) {
        if std::mem::take(&mut self.is_in_block) {
            let bytes = end - self.section().blocks.last().map_or(end, |block| block.start);
            self.blocks.push(BlockIdentity(
                self.form.finish(),
                std::mem::take(&mut self.targets).into(),
                bytes,
            ));
        }
    }

    fn begin_section(&mut self, start: usize, level: usize) {
        self.end_section(start);
        let sections = &self.document.sections;
        if let [only] = &sections[..] {
            self.is_announced = points_ahead(&self.text[only.range.clone()]);
        }
        let holds = |above: &Section| match above.level {
            _ if above.closed_at.is_some() => true,
            // Text before the first heading holds the sections after it only if it announces them.
            0 => self.is_announced,
            _ => level == 0 || above.level < level,
        };
        let last = sections.len().checked_sub(1);
        let above = Vec::from_iter(last.into_iter().flat_map(|last| self.document.ancestors(last)));
        let closed = above.iter().rposition(|at| sections[*at].closed_at.is_some_and(|end| end < start));
        let parent = above[closed.map_or(0, |at| at + 1)..].iter().copied().find(|at| holds(&sections[*at]));
        let headings = parent.map_or(0, |parent| sections[parent].identity.headings);
        let identity = Identity { headings, blocks: [].into() };
        let (heading, line, blocks) = Default::default();
        self.document.sections.push(Section {
            heading,
            line,
            parent,
            identity,
            level,
            closed_at: None,
            range: start..start,
            blocks,
        });
    }

    fn begin_element(&mut self, start: usize, closed_at: usize) {
        self.begin_section(self.line_start(start), 0);
        let tag = self.text[start..].trim_start().split_inclusive('>').next().unwrap_or_default();
        let (tag, section) = (words(tag), self.section());
        section.identity.headings = xxh3_64_with_seed(tag.as_bytes(), section.identity.headings);
        (section.heading, section.closed_at) = (tag.trim().to_owned(), Some(closed_at));
    }

    fn end_heading(&mut self) {
        self.is_in_heading = false;
        let (hash, names) = (self.form.finish(), self.names);
        let own = self.path.file_name().unwrap_or_default().to_string_lossy();
        let section = self.section();
        let rest = (section.level == 1).then(|| names.rest_of(&section.heading, &own)).flatten();
        if rest.as_ref().is_none_or(|rest| !rest.is_empty()) {
            let hash = rest.map_or(hash, |rest| xxh3_64(rest.as_bytes()));
            section.identity.headings = xxh3_64_with_seed(&hash.to_le_bytes(), section.identity.headings);
        }
    }

    fn end_section(&mut self, end: usize) {
        self.end_block(end);
        if let Some(section) = self.document.sections.last_mut() {
            (section.range.end, section.identity.blocks) = (end, self.blocks.drain(..).collect());
        }
    }

    fn finish(mut self) -> Document {
        let parsed = parsed_part(self.text).len();
        if parsed < self.text.len() {
            self.begin_block(parsed, 0, false);
            self.form.tag(b'$', &self.text[parsed..]);
        }
        self.end_section(self.text.len());
        let mut hasher = Xxh3::new();
        for Identity { headings, blocks } in self.document.identities() {
            let blocks =
                blocks.iter().flat_map(|it| [it.0].into_iter().chain(it.1.iter().map(|link| link[0])));
            [0, *headings].into_iter().chain(blocks).for_each(|hash| hasher.update(&hash.to_le_bytes()));
        }
        Document { hash: hasher.digest(), ..self.document }
    }
}
