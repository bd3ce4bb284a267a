//! The same worktree as a teammate or CI has it.

use std::path::Path;
use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::{AbsPath, Env, Query, Result};
use instructd_vfs::{FileSystem, Overlay, View};

use super::{Choice, Snapshot, scan};
use crate::globs::any_file_in;
use crate::worktree::clean_clone::{CleanClone, with_new_git_folder};
use crate::worktree::git_index::Tracked;
use crate::worktree::inventory;

/// What `git clone` gives. Shares and plans are about this, so that they are the same on every machine.
#[derive(Clone)]
pub struct InAClone {
    pub files: Arc<CleanClone>,
    /// See [`Snapshot::for_anyone`].
    pub snapshot: Snapshot,
}

impl Snapshot {
    /// Of the checkout at the real path `root`: this one, or another among its files.
    pub fn clean_clone(&self, root: &Path) -> CleanClone {
        let (files, env) = (self.files.clone(), self.env());
        let tracked =
            if root == self.root { self.tracked.clone() } else { Tracked::of(files.clone(), &env, root) };
        CleanClone::of(files, &env, root, tracked)
    }

    /// The same worktree as a clean clone has it, for a user with no settings and no variables.
    pub fn as_cloned(&self, trusted: Option<bool>) -> Result<Self> {
        let files = Arc::new(self.clean_clone(&self.root));
        let cwd = if View::of(files.clone()).is_folder(&self.cwd) { &self.cwd } else { &self.root };
        let query = Query::at(AbsPath::assert(cwd), self.query.root.clone(), Env::new(), trusted);
        let choice = Choice::clone(&self.choice);
        let clone =
            Self::sharing(self.threads.clone(), self.documents.clone(), files, &self.host, query, choice)?;
        Ok(Self { tracked: self.tracked.clone(), ..clone })
    }

    /// The same worktree with `files`, for a user who has no files of their own and lets each agent work here.
    pub fn for_anyone(&self, files: Arc<dyn FileSystem>) -> Result<Self> {
        let anyone = Host::with_folders(Path::new("/nonexistent/home"), Path::new("/nonexistent/etc"));
        let root = AbsPath::assert(&self.root);
        let options = instructd_agents::all()
            .filter_map(|agent| Some((agent.dialect(), (agent.once_trusted)(&root).as_object()?.clone())));
        let choice = Choice { options: options.collect(), ..Choice::default() };
        let query = Query::at(root.clone(), Some(root), Env::new(), Some(true));
        Self::sharing(self.threads.clone(), self.documents.clone(), files, &anyone, query, choice)
    }

    /// It is made once, so that all who ask about the clone share its answers.
    pub fn in_a_clone(&self) -> Result<&InAClone> {
        // A thread that waits for this work may take up another job that needs it, so no lock is held meanwhile.
        if let Some(known) = self.in_a_clone.get() {
            return Ok(known);
        }
        let files = Arc::new(self.clean_clone(&self.root).like_a_real_clone());
        let mut tree = scan::scan_for(self, &files);
        files.note(std::mem::take(&mut tree.unreadable));
        tree.marked.retain(|folder, _| {
            !inventory::is_vendored(&self.root, &any_file_in(folder)) && files.admits(folder, true)
        });
        let mut as_new = Overlay::over(files.clone());
        with_new_git_folder(&mut as_new, &self.root);
        let snapshot = self.for_anyone(Arc::new(as_new))?.laid_out(tree);
        Ok(self.in_a_clone.get_or_init(|| InAClone { files, snapshot }))
    }
}
