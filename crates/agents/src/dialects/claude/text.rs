//! What Claude Code makes of a file's bytes, and where it cuts.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use instructd_loader::syntax::frontmatter::{Document, Fields};
use instructd_loader::syntax::{Problem, line_feeds, markdown, yaml};
use instructd_loader::text::{line_of, utf16_length};
use instructd_loader::{GlobBase, GlobStyle, GlobSyntax, Imported, Loader, Matcher, Punctuation, Reach};
use instructd_proto::wire::{Note, NoteCode, Source};
use instructd_vfs::File;
use regex::{Captures, Regex};

pub(super) const MAX_FILE_BYTES: usize = 4 * 1024 * 1024;
pub(super) const GLOBS: GlobStyle = GlobStyle { syntax: GlobSyntax::Gitignore, base: GlobBase::Folder };

const TEXT_EXTENSIONS: &str = "adoc asciidoc astro bash bat c cc cfg cjs clj cljc cljs cmake cmd conf config cpp \
    cs css csv cts cxx dart diff edn ejs elm env erb erl ex exs f f90 f95 fish for go gql gradle graphql h hbs \
    hpp hrl hs htm html hxx ini jade java js json jsx kt kts latex less lhs lock log lua make makefile md mjs ml \
    mli mts org patch php pl pm properties proto ps1 pug py pyi pyw r rake rb rs rst sass sbt scala scss sh sql \
    svelte swift tex text toml ts tsx txt vue xml yaml yml zsh";

static FRONTMATTER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\A\x{feff}?---\s*\n(.*?)---\s*").expect("a valid pattern"));

/// A file, parsed.
#[derive(Default)]
pub(super) struct Text {
    pub content: String,
    /// The part of `content` between its outer white space.
    pub trimmed: Range<usize>,
    /// As a rule it waits for a read that matches these.
    pub paths: Option<Matcher>,
    pub imports: Vec<Imported>,
    pub notes: Vec<Note>,
    /// Why it cannot be read.
    pub error: Option<String>,
}

impl Text {
    pub fn parse(loader: &mut Loader<'_>, file: &File, reach: &Reach, punctuation: Punctuation) -> Self {
        let (text, garbled) = instructd_loader::text::lossy(&file.bytes);
        let document = split(&text);
        let mut notes = Vec::from_iter(garbled);
        let fields = document.head.map_or_else(|| Ok(Fields::default()), fields).unwrap_or_else(|problem| {
            let message = format!("Claude Code drops its frontmatter unread, with any `paths`: {problem}");
            notes.push(Note::new(NoteCode::InvalidFrontmatter, message).line(problem.line));
            Fields::default()
        });
        let paths = Some(Matcher::new(fields.patterns("paths"), GLOBS)).filter(|globs| !globs.is_unlimited);
        for problem in paths.iter().flat_map(|paths| &paths.problems) {
            notes.push(Note::new(NoteCode::InvalidGlob, problem).line(line_of(&text, "paths")));
        }
        notes.extend(link_as_text(loader, file, &text, reach));
        let content = markdown::strip_comments(document.body).into_owned();
        let is_space = |c: char| c.is_whitespace() || c == '\u{feff}';
        let kept = content.trim_end_matches(is_space);
        let trimmed = kept.len() - kept.trim_start_matches(is_space).len()..kept.len();
        let imports = loader.imports(file, &document, reach, punctuation, markdown::imports);
        Self { content, trimmed, paths, imports, notes, error: None }
    }

    pub fn trimmed(&self) -> &str {
        &self.content[self.trimmed.clone()]
    }
}

pub(super) fn has_text_extension(path: &Path) -> bool {
    path.extension()
        .is_none_or(|found| TEXT_EXTENSIONS.split(' ').any(|known| found.eq_ignore_ascii_case(known)))
}

/// The first `---` ends the frontmatter, wherever it stands.
fn split(text: &str) -> Document<'_> {
    let Some(found) = FRONTMATTER.captures(text) else {
        return Document { head: None, body: text, lines_before_body: 0 };
    };
    let (above, body) = text.split_at(found[0].len());
    Document { head: found.get(1).map(|head| head.as_str()), body, lines_before_body: line_feeds(above) }
}

/// What is not YAML gets a second try, with top-level values quoted and tabs made spaces.
pub(super) fn fields(head: &str) -> Result<Fields, Problem> {
    static TO_MEND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^([a-zA-Z_-]+):[ \t]+(\S[^\r\n]*)$|^\t+").expect("a valid pattern")
    });
    Fields::strict(head).or_else(|problem| {
        let mended = TO_MEND.replace_all(head, |found: &Captures<'_>| match found.get(2) {
            None => "  ".repeat(found[0].len()),
            Some(value) if needs_quotes(value.as_str()) => {
                format!("{}: {}", &found[1], serde_json::Value::from(value.as_str()))
            }
            Some(_) => found[0].to_owned(),
        });
        Fields::strict(&mended).map_err(|_| problem)
    })
}

fn needs_quotes(value: &str) -> bool {
    let between = |open: char, close: char| value.starts_with(open) && value.ends_with(close);
    let is_fine = between('"', '"') || between('\'', '\'') || between('[', ']') && yaml::parse(value).is_ok();
    !is_fine && (value.contains(|c: char| "{}[]*&#!|>%@`".contains(c)) || value.contains(": "))
}

fn link_as_text(loader: &Loader<'_>, file: &File, text: &str, reach: &Reach) -> Option<Note> {
    let target =
        Some(text.trim_end()).filter(|text| text.ends_with(".md") && !text.contains(['\n', ' ', '@']))?;
    let real =
        loader.lookup.real_path(&file.path.with_file_name(target)).filter(|real| reach.allows(real))?;
    let message = "it holds only the path of another file, as a symlink does that git checked out as text";
    Some(Note::new(NoteCode::LinkAsText, message).line(1).related(&real))
}

/// Gives `source` the start of `text`: at most `most` characters, and whole lines if these are more
/// than `least`.
pub(super) fn cut(source: Source, text: &str, (least, most): (usize, usize), cause: &str) -> Source {
    let mut units = 0;
    let beyond = text.find(|c: char| {
        units += c.len_utf16();
        units > most
    });
    let end = beyond.unwrap_or(text.len());
    let line_end =
        text[..text.ceil_char_boundary(end + 1)].rfind('\n').filter(|&at| utf16_length(&text[..at]) > least);
    let (kept, lost) = text.split_at(line_end.unwrap_or(end));
    let note = Note::new(NoteCode::Cut, format!("{cause}; the last {} bytes are lost", lost.len()));
    let source = source.text(format!("{kept}\n\n[cut here; the file has the rest]")).notes([note]);
    Source { cut_bytes: lost.len(), ..source }
}
