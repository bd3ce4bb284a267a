//! What a piece of advice does to the files, so that it can be tried before it is given.

use std::path::{Path, PathBuf};

use instructd_agents::names;
use instructd_loader::syntax::{frontmatter, markdown};
use instructd_proto::wire::doctor::Edit;
use instructd_text::{SectionSet, opens_with_a_title};
use instructd_vfs::Follow;
use instructd_vfs::atomic::Content;

use super::edits;
use instructd_context::Snapshot;

/// Something that a user can do about a finding.
pub struct Way {
    pub words: String,
    pub steps: Vec<Step>,
    /// Whether `--fix` may go this way.
    pub is_automatic: bool,
}

#[derive(Clone)]
pub enum Step {
    /// What `--fix` can do. These come before the others.
    Edit(Edit),
    /// Adds to a file, which need not exist, the sections of another that it lacks.
    Copy {
        from: PathBuf,
        into: PathBuf,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    /// Copies a file whole.
    Duplicate {
        from: PathBuf,
        to: PathBuf,
    },
    Remove(PathBuf),
    /// Puts a file with this text in the place of `path`.
    Write {
        path: PathBuf,
        text: String,
    },
    /// Puts a symlink in the place of `path`.
    Link {
        path: PathBuf,
        to: PathBuf,
    },
}

impl Way {
    pub fn new(words: impl Into<String>, steps: impl IntoIterator<Item = Step>) -> Self {
        Self { words: words.into(), steps: steps.into_iter().collect(), is_automatic: false }
    }

    pub fn extended(&self, words: String, more: impl Iterator<Item = Step>) -> Self {
        Self {
            words,
            steps: self.steps.iter().cloned().chain(more).collect(),
            is_automatic: self.is_automatic,
        }
    }

    pub fn makes_a_link(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Link { .. }))
    }
}

impl Step {
    pub fn copy(from: &Path, into: &Path) -> Self {
        Self::Copy { from: from.to_owned(), into: into.to_owned() }
    }

    pub fn link(path: &Path, to: &Path) -> Self {
        Self::Link { path: path.to_owned(), to: to.to_owned() }
    }

    /// The file that has the text afterwards.
    pub fn destination(&self) -> Option<&Path> {
        match self {
            Self::Edit(Edit::Rename { to, .. }) => Some(to),
            Self::Copy { into: path, .. }
            | Self::Move { to: path, .. }
            | Self::Duplicate { to: path, .. } => Some(path),
            Self::Edit(_) | Self::Remove(_) | Self::Write { .. } | Self::Link { .. } => None,
        }
    }

    /// The files that it changes.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let own = match self {
            Self::Edit(edit) => edits::target(edit),
            Self::Move { from: path, .. }
            | Self::Remove(path)
            | Self::Write { path, .. }
            | Self::Link { path, .. } => Some(&**path),
            Self::Copy { .. } | Self::Duplicate { .. } => None,
        };
        own.into_iter().chain(self.destination())
    }
}

/// The files after `steps`.
pub fn lay_over(snapshot: &Snapshot, steps: &[Step]) -> Snapshot {
    let edits = steps.iter().filter_map(|step| if let Step::Edit(edit) = step { Some(edit) } else { None });
    let mut files = edits::lay_over(snapshot, &edits::plan(snapshot, edits.collect()));
    for step in steps {
        let view = files.view();
        let own = |path: &Path| view.destination(path, Follow::AllButLast);
        let text = |path: &Path| snapshot.text(&view, path).unwrap_or_default();
        let file = |text: String| Some(Content::File(text.into_bytes()));
        let edits = match step {
            Step::Edit(_) => continue,
            Step::Copy { from, into } => {
                let merged = with_sections_of((into, text(into)), (from, &text(from)));
                vec![(view.destination(into, Follow::Dangling), file(merged))]
            }
            Step::Move { from, to } => vec![(own(from), None), (own(to), file(text(from)))],
            Step::Duplicate { from, to } => vec![(own(to), file(text(from)))],
            Step::Remove(path) => vec![(own(path), None)],
            Step::Write { path, text } => vec![(own(path), file(text.clone()))],
            Step::Link { path, to } => vec![(own(path), Some(Content::Link(to.clone())))],
        };
        files = files.with(edits.iter().map(|(path, content)| (&**path, content.as_ref())));
    }
    files
}

fn with_sections_of((path, text): (&Path, String), other: (&Path, &str)) -> String {
    let [own, more] =
        [(path, &*text), other].map(|(path, text)| names::parse(frontmatter::split_fields(text).body, path));
    let known: SectionSet = own.identities().collect();
    let added = more.excerpt(&more.lacking(|section| known.has(section)));
    let title = if opens_with_a_title(&added) { String::new() } else { format!("# {}", names::SHARED_FILE) };
    let imports = markdown::imports(other.1).into_iter().map(|import| format!("@{}\n", import.target));
    format!("{text}\n\n{title}\n\n{added}\n\n{}", String::from_iter(imports))
}
