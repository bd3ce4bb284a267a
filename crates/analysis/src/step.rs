//! What a piece of advice does to the files, so that it can be tried before it is given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::names;
use instructd_loader::syntax::{frontmatter, markdown};
use instructd_proto::wire::doctor::Edit;
use instructd_text::{SectionSet, opens_with_a_title};
use instructd_vfs::{Follow, Overlay, View};

use crate::edits;
use crate::worktree::Worktree;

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
            Self::Edit(_) | Self::Remove(_) | Self::Link { .. } => None,
        }
    }

    /// The files that it changes.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let own = match self {
            Self::Edit(edit) => edits::target(edit),
            Self::Move { from: path, .. } | Self::Remove(path) | Self::Link { path, .. } => Some(&**path),
            Self::Copy { .. } | Self::Duplicate { .. } => None,
        };
        own.into_iter().chain(self.destination())
    }
}

/// The files after `steps`.
pub fn lay_over(worktree: &Worktree<'_>, steps: &[Step]) -> Arc<Overlay> {
    let edits = steps.iter().filter_map(|step| if let Step::Edit(edit) = step { Some(edit) } else { None });
    let changes = edits::plan(worktree.files.clone(), edits.collect());
    let mut files = Arc::new(edits::lay_over(worktree.files.clone(), &changes));
    for step in steps {
        let view = View::of(files.clone());
        let own = |path: &Path| view.destination(path, Follow::AllButLast);
        let text = |path: &Path| worktree.text(&view, path).unwrap_or_default();
        let (removed, written, linked) = match step {
            Step::Edit(_) => continue,
            Step::Copy { from, into } => {
                let merged = with_sections_of((into, text(into)), (from, &text(from)));
                (None, Some((view.destination(into, Follow::Dangling), merged)), None)
            }
            Step::Move { from, to } => (Some(own(from)), Some((own(to), text(from))), None),
            Step::Duplicate { from, to } => (None, Some((own(to), text(from))), None),
            Step::Remove(path) => (Some(own(path)), None, None),
            Step::Link { path, to } => (None, None, Some((own(path), to))),
        };
        drop(view);
        let files = Arc::make_mut(&mut files);
        removed.iter().for_each(|path| files.remove(path));
        written.into_iter().for_each(|(path, text)| files.write(&path, text));
        linked.into_iter().for_each(|(path, to)| files.link(&path, to));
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
