//! Parses each text once, for those who ask about the same files many times.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use instructd_agents::names;
use instructd_loader::marks::{self, Output, Syntax};
use instructd_loader::parsed::Parsed;
use instructd_loader::syntax::frontmatter;
use instructd_loader::text;
use instructd_proto::limits;
use instructd_text::{Document, Identity};
use xxhash_rust::xxh3::xxh3_128;

use crate::globs::RuleScope;
use crate::sent::SentText;

#[derive(Default)]
pub struct Documents {
    /// What the dialects parse.
    pub(crate) parsed: Arc<Parsed>,
    bodies: ByText<Arc<Document>>,
    files: ByText<Option<Arc<FileText>>>,
    scopes: ByText<Option<Arc<RuleScope>>>,
    sent: ByText<Arc<SentText>>,
}

/// A file, parted into what people wrote and what sync has copied into it.
pub struct FileText {
    pub own: Arc<Document>,
    /// How many lines stand above the first of `own`.
    pub lines_above: usize,
    /// Each with the path of its original from the root, unless a person has edited the output.
    pub copies: Vec<(Option<String>, Arc<Document>)>,
    /// The hash of `own` and of the frontmatter.
    pub hash: u64,
}

impl FileText {
    /// Those that people wrote, and those of the copies.
    pub fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.own.identities().chain(self.copies.iter().flat_map(|(_, copy)| copy.identities()))
    }
}

impl Documents {
    /// `body` is a text of the file at the real path `real`, without frontmatter.
    pub fn of_body(&self, real: &Path, body: &str) -> Arc<Document> {
        let body = body.trim();
        self.bodies.get(real, body.as_bytes(), || Arc::new(names::parse(body, real)))
    }

    /// `None` if it cannot be decoded.
    pub fn of_file(&self, real: &Path, bytes: &[u8]) -> Option<Arc<FileText>> {
        self.files.get(real, bytes, || Some(Arc::new(self.parted(real, &text::with_line_feeds(bytes).ok()?))))
    }

    /// The files for which the rule at `path` in the worktree `root` waits.
    pub fn scope_of(&self, root: &Path, path: &Path, bytes: &[u8]) -> Option<Arc<RuleScope>> {
        self.scopes
            .get(path, bytes, || RuleScope::of_rule(root, path, &text::by_mark(bytes).ok()?).map(Arc::new))
    }

    /// Many answers have the same text, and each is kept once.
    pub(crate) fn sent(&self, text: &str) -> Arc<SentText> {
        self.sent.get(Path::new(""), text.as_bytes(), || Arc::new(SentText::of(text)))
    }

    fn parted(&self, real: &Path, text: &str) -> FileText {
        let output = Output::find(text, Syntax::Markdown);
        let blanked = output.as_ref().map(Output::blanked);
        let document = frontmatter::split_fields(blanked.as_deref().unwrap_or(text));
        let own = self.of_body(real, document.body);
        let is_intact = output.as_ref().is_some_and(Output::is_intact);
        let parts = output.iter().flat_map(Output::parts).take(limits::IMPORTS);
        let copies =
            parts.map(|it| (it.original.filter(|_| is_intact).map(Into::into), self.of_body(real, &it.text)));
        let blank = &document.body[..document.body.len() - document.body.trim_start().len()];
        FileText {
            hash: marks::hash_with_head(own.hash(), document.head.unwrap_or_default()),
            lines_above: document.lines_before_body + blank.matches('\n').count(),
            copies: copies.collect(),
            own,
        }
    }
}

/// Values by a path and a text. Those who ask at once share one computation.
struct ByText<T>(Mutex<HashMap<Key, Arc<OnceLock<T>>>>);

#[derive(PartialEq, Eq, Hash)]
struct Key(OsString, u128);

impl<T> Default for ByText<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> ByText<T> {
    fn get(&self, path: &Path, bytes: &[u8], make: impl FnOnce() -> T) -> T {
        let key = Key(path.into(), xxh3_128(bytes));
        let cell = self.0.lock().expect("nothing panics with the lock").entry(key).or_default().clone();
        cell.get_or_init(make).clone()
    }
}
