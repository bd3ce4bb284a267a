//! The bytes that the project's files share, and what falls outside them.

use std::path::PathBuf;

use instructd_loader::settings_file::Origin;
use instructd_loader::{AsSource, text};
use instructd_proto::wire::{AbsPath, Note, NoteCode, Reason, Scope, Skipped, Source};
use instructd_text::parser::events;
use instructd_vfs::File;
use pulldown_cmark::{Event, Tag};

use super::config::{self, Config};

pub const KEY: &str = "project_doc_max_bytes";
const DEFAULT_BYTES: usize = 32 * 1024;
const HEADINGS_NAMED: usize = 8;

pub struct Budget<'c> {
    total: usize,
    spent: usize,
    origin: Option<&'c Origin>,
    /// The file that has taken the most so far.
    largest: Option<(usize, PathBuf)>,
}

impl<'c> Budget<'c> {
    pub fn new(config: &'c Config) -> Self {
        let set = config.get(|layer| layer.project_doc_max_bytes);
        let total = set.map_or(DEFAULT_BYTES, |(total, _)| total);
        Self { total, spent: 0, origin: set.map(|(_, origin)| origin), largest: None }
    }

    /// As much of `file` as fits, or why nothing does.
    pub fn spend(&mut self, file: &File) -> Result<Source, Box<Skipped>> {
        let room = self.total - self.spent;
        let (whole, garbled) = text::lossy(&file.bytes);
        if whole.trim().is_empty() {
            return Ok(file.source(Scope::Project));
        }
        if room == 0 {
            return Err(Box::new(self.starved(file)));
        }
        let kept = &file.bytes[..room.min(file.bytes.len())];
        let mut source = file.source(Scope::Project).text(String::from_utf8_lossy(kept)).notes(garbled);
        source.cut_bytes = file.bytes.len() - kept.len();
        if source.cut_bytes > 0 {
            let mut note = Note::new(NoteCode::Cut, self.loss(file, room)).line(text::line_at(kept, room));
            note.related = self.largest.as_ref().map(|(_, path)| AbsPath::assert(path));
            source.notes.push(note);
        }
        if source.content.is_some() {
            self.spent += kept.len();
            if self.largest.as_ref().is_none_or(|(bytes, _)| *bytes < kept.len()) {
                self.largest = Some((kept.len(), file.path.clone()));
            }
        }
        let raised = self.origin.filter(|_| self.spent > DEFAULT_BYTES);
        let what = format!(
            "the files so far take {} bytes and leave {}; more than {DEFAULT_BYTES} fit",
            self.spent,
            self.total - self.spent
        );
        Ok(source.notes(raised.and_then(|origin| config::fragile(origin, &what, KEY))))
    }

    fn starved(&self, file: &File) -> Skipped {
        match &self.largest {
            Some((_, largest)) => {
                Skipped::new(&file.path, Reason::OverBudget, self.loss(file, 0)).by(largest).key(KEY)
            }
            None => {
                let entry = Skipped::new(&file.path, Reason::OverBudget, format!("`{KEY}` is 0"));
                self.origin.unwrap_or(&Origin::CLIENT).causes(entry, KEY)
            }
        }
    }

    fn loss(&self, file: &File, room: usize) -> String {
        let (total, size) = (self.total, file.bytes.len());
        let headings = headings_from(&file.bytes, room);
        let mut message = format!(
            "{} of its {size} bytes are lost: Codex's budget of {total} bytes has {room} left for it",
            size - room
        );
        if !headings.is_empty() {
            message +=
                &format!("; headings lost: {}", headings[..HEADINGS_NAMED.min(headings.len())].join(", "));
        }
        if headings.len() > HEADINGS_NAMED {
            message += &format!(" and {} more", headings.len() - HEADINGS_NAMED);
        }
        message
    }
}

/// The headings that do not end before the byte at `cut`, each in quotes.
fn headings_from(bytes: &[u8], cut: usize) -> Vec<String> {
    let cut = String::from_utf8_lossy(&bytes[..cut]).len();
    let text = String::from_utf8_lossy(bytes);
    let headings = events(&text).filter_map(|(event, range)| {
        (matches!(event, Event::Start(Tag::Heading { .. })) && range.end > cut).then_some(range)
    });
    let title =
        |heading: &str| heading.lines().next().unwrap_or_default().trim_matches(['#', ' ']).to_owned();
    headings.map(|range| format!("\"{:.80}\"", title(&text[range]))).collect()
}
