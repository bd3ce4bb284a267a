//! The bridges that are planned so far, and the files that they make.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use instructd_agents::Agent;
use instructd_context::{Impact, Snapshot};
use instructd_loader::marks::{self, Output, parts};
use instructd_loader::path_text;
use instructd_proto::wire::Dialect;
use instructd_text::{BYTES_PER_TOKEN, opens_with_a_title};
use instructd_vfs::atomic::Content;
use serde::Serialize;

use super::baseline::Baseline;
use super::lock::{Items, Kind};
use super::need::{Key, Timing};
use super::{found, hosts, setting};
use crate::{import_line, path_between};

/// About what the marks of a block take.
const MARKS_BYTES: usize = 150;

/// A way by which the text of one file reaches an agent. Both paths are real ones.
#[derive(Clone)]
pub struct Bridge {
    pub file: PathBuf,
    /// The frontmatter, if the whole file is ours.
    pub head: Option<String>,
    pub source: PathBuf,
    pub timing: Timing,
    pub agent: &'static Agent,
    pub form: Form,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Form {
    Import,
    Item {
        key: &'static [&'static str],
        item: String,
    },
    /// The link leads to the source, or to its folder.
    Link(PathBuf),
    Copy(String),
    /// A skill with the frontmatter of the source, which sends the model there.
    Stub,
    Pointer(String),
}

/// What sync puts at one path.
#[derive(Clone)]
pub struct Piece {
    pub bridges: Vec<Bridge>,
    /// For a block, its offset in what people wrote.
    pub place: Option<usize>,
    /// Of the whole file.
    pub content: Content,
    pub kind: Kind,
    pub hash: String,
    pub items: Option<Items>,
}

#[derive(Clone)]
pub struct Draft {
    /// The baseline with all of `pieces`.
    pub files: Snapshot,
    pub pieces: BTreeMap<PathBuf, Piece>,
    pub twice: Vec<Twice>,
}

/// Further bridges, laid over a draft.
pub struct Proposal {
    pub files: Snapshot,
    pub pieces: BTreeMap<PathBuf, Piece>,
}

impl Bridge {
    /// That of the need which it meets.
    pub fn key(&self) -> Key {
        (self.source.clone(), self.timing.clone())
    }
}

impl Draft {
    pub fn on(baseline: &Baseline) -> Self {
        Self { files: baseline.snapshot.clone(), pieces: BTreeMap::new(), twice: Vec::new() }
    }

    /// Bridges that cannot be written into their file are left out.
    pub fn propose(&self, baseline: &Baseline, bridges: &[Bridge]) -> Proposal {
        let mut by_file: BTreeMap<&Path, Vec<Bridge>> = BTreeMap::new();
        for bridge in bridges {
            let earlier = || self.pieces.get(&bridge.file).map(|it| it.bridges.clone()).unwrap_or_default();
            by_file.entry(&bridge.file).or_insert_with(earlier).push(bridge.clone());
        }
        let pieces = by_file
            .into_iter()
            .filter_map(|(file, bridges)| Some((file.to_owned(), Piece::of(baseline, file, bridges)?)));
        let pieces: BTreeMap<PathBuf, Piece> = pieces.collect();
        Proposal {
            files: self.files.with(pieces.iter().map(|(path, piece)| (&**path, Some(&piece.content)))),
            pieces,
        }
    }

    pub fn accept(&mut self, Proposal { files, pieces }: Proposal) {
        self.files = files;
        self.pieces.extend(pieces);
    }
}

impl Piece {
    fn of(baseline: &Baseline, file: &Path, bridges: Vec<Bridge>) -> Option<Self> {
        let mut piece = match (&bridges[..], &bridges[0].head) {
            ([Bridge { form: Form::Link(to), .. }], _) => {
                let target = path_between(file, to);
                Self::new(Kind::Link, found::hash_of_link(&target), Content::Link(target))
            }
            ([Bridge { form: Form::Item { key, .. }, .. }, ..], _) => {
                Self::setting(baseline, file, key, &bridges)?
            }
            ([Bridge { form: Form::Copy(text), source, .. }], Some(head)) => Self::marked(
                file,
                marks::whole_file(head, Some(hosts::name_of(baseline, source)?), &parts::unformatted(text)),
            )?,
            ([Bridge { form: Form::Stub, source, .. }], Some(head)) => Self::marked(
                file,
                marks::whole_file(head, None, &parts::stub(hosts::name_of(baseline, source)?)),
            )?,
            (_, Some(head)) => {
                Self::marked(file, marks::whole_file(head, None, &content(baseline, &bridges, true)?))?
            }
            (_, None) => Self::block(baseline, file, |is_first| content(baseline, &bridges, is_first))?,
        };
        piece.bridges = bridges;
        Some(piece)
    }

    /// The file with a block. `content` is told whether nothing stands above it. `None` if the block would stand
    /// in something that is left open, or could not be taken out again without a trace.
    pub fn block(
        baseline: &Baseline,
        file: &Path,
        content: impl FnOnce(bool) -> Option<String>,
    ) -> Option<Self> {
        let (text, syntax) = (written_by_people(baseline, file).unwrap_or_default(), found::syntax_of(file));
        // Other lines below the block would stand under its last heading.
        let is_apart = |at: &usize| {
            let below = text.get(*at..).filter(|below| below.starts_with(['\r', '\n']));
            below.is_some_and(|it| {
                syntax == marks::Syntax::Hash || it.trim().is_empty() || opens_with_a_title(it)
            })
        };
        let place =
            baseline.found.get(file).and_then(|found| found.place).filter(|at| *at > 0).filter(is_apart);
        let place = place.unwrap_or_else(|| marks::end_of(&text));
        if syntax == marks::Syntax::Markdown && hosts::unclosed_line(&text[..place]).is_some() {
            return None;
        }
        let marked = marks::insert(&text, place, &content(text[..place].trim().is_empty())?, syntax);
        let (rest, place) = Output::find(&marked, syntax)?.take_out();
        Some(Self { place: Some(place), ..(rest == text).then(|| Self::marked(file, marked))?? })
    }

    fn marked(file: &Path, text: String) -> Option<Self> {
        let output = Output::find(&text, found::syntax_of(file)).filter(Output::is_intact)?;
        let (kind, hash) =
            (if output.is_whole_file { Kind::File } else { Kind::Block }, output.hash.to_owned());
        Some(Self::new(kind, hash, Content::File(text.into_bytes())))
    }

    fn setting(baseline: &Baseline, file: &Path, key: &[&str], bridges: &[Bridge]) -> Option<Self> {
        let mut items = Vec::new();
        for bridge in bridges {
            let Form::Item { item, key: its_key } = &bridge.form else { return None };
            (*its_key == key).then_some(())?;
            if !items.contains(item) {
                items.push(item.clone());
            }
        }
        let text = written_by_people(baseline, file).unwrap_or_else(|| setting::BLANK.to_owned());
        let (text, added) = setting::add(&text, key, items)?;
        let piece = Self::new(Kind::Setting, found::hash_of_items(&added), Content::File(text.into_bytes()));
        Some(Self { items: Some(added), ..piece })
    }

    fn new(kind: Kind, hash: String, content: Content) -> Self {
        Self { bridges: Vec::new(), place: None, content, kind, hash, items: None }
    }
}

/// With its byte-order mark and its line ends.
fn written_by_people(baseline: &Baseline, file: &Path) -> Option<String> {
    String::from_utf8(baseline.snapshot.view().read(file).ok()?.bytes.to_vec()).ok()
}

/// `is_first` says that nothing stands above it in its file.
fn content(baseline: &Baseline, bridges: &[Bridge], is_first: bool) -> Option<String> {
    let (mut imports, mut copies, mut pointers) = (Vec::new(), Vec::new(), Vec::<&str>::new());
    for Bridge { file, source, form, .. } in bridges {
        let name = hosts::name_of(baseline, source)?;
        match form {
            Form::Import => {
                imports.push(parts::import(name, &import_line(file, source), is_first && imports.is_empty()))
            }
            Form::Copy(text) => copies.push(parts::copy(name, text)),
            Form::Pointer(line) => pointers.push(line),
            Form::Item { .. } | Form::Link(_) | Form::Stub => return None,
        }
    }
    let mut seen = foldhash::HashSet::default();
    pointers.retain(|line| seen.insert(*line));
    let mut all = [imports, copies].concat();
    all.extend((!pointers.is_empty()).then(|| parts::pointers(&pointers, is_first && all.is_empty())));
    Some(all.join("\n\n"))
}

/// The most that these pointers add to a file.
pub fn size_of_pointers(bridges: &[Bridge]) -> usize {
    let lines =
        bridges.iter().filter_map(|it| if let Form::Pointer(line) = &it.form { Some(line) } else { None });
    let lines: foldhash::HashSet<&String> = lines.collect();
    lines.iter().map(|line| line.len() + 2).sum::<usize>() + parts::pointers(&[], false).len() + MARKS_BYTES
}

/// Text that an agent gets a second time, since it shares a file that another needs.
#[derive(Clone, Serialize)]
pub struct Twice {
    pub dialect: Dialect,
    pub tokens: usize,
    #[serde(serialize_with = "path_text::each_lossy")]
    pub files: BTreeSet<PathBuf>,
    #[serde(serialize_with = "path_text::each_lossy")]
    pub sources: BTreeSet<PathBuf>,
}

impl Twice {
    /// For a change that adds no copy, but makes an agent take those that are there for new text.
    pub(super) fn by_copies_in(effects: &[Impact], pieces: &BTreeMap<PathBuf, Piece>) -> Vec<Self> {
        let bridges = pieces.values().flat_map(|piece| &piece.bridges);
        let copies = Vec::from_iter(bridges.filter(|bridge| matches!(bridge.form, Form::Copy(_))).cloned());
        let repeats =
            effects.iter().map(|it| (it.asked.agent, it.repeated_bytes())).filter(|(_, bytes)| *bytes > 0);
        repeats.map(|(agent, bytes)| Self::new(agent, bytes, &copies)).collect()
    }

    pub(super) fn new(agent: &Agent, bytes: usize, bridges: &[Bridge]) -> Self {
        let (files, sources) = bridges.iter().map(|it| (it.file.clone(), it.source.clone())).unzip();
        Self { dialect: agent.dialect(), tokens: bytes.div_ceil(BYTES_PER_TOKEN), files, sources }
    }
}
