//! The manifests of a worktree, each read when it is first needed.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use instructd_context::Snapshot;
use instructd_proto::limits;
use instructd_vfs::View;
use path_clean::PathClean;

use super::call::Runner;
use super::manifest::Manifest;

/// How many files one manifest may take in.
const INCLUDES: usize = 64;

pub struct Manifests<'s> {
    snapshot: &'s Snapshot,
    view: View,
    by_path: HashMap<PathBuf, Rc<Manifest>>,
    all: HashMap<Runner, Vec<PathBuf>>,
}

impl<'s> Manifests<'s> {
    pub fn of(snapshot: &'s Snapshot) -> Self {
        Self { snapshot, view: snapshot.view(), by_path: HashMap::default(), all: HashMap::default() }
    }

    pub fn in_folder(&mut self, runner: Runner, folder: &Path) -> Option<(PathBuf, Rc<Manifest>)> {
        let path =
            runner.manifests().iter().map(|name| folder.join(name)).find(|it| self.view.is_file(it))?;
        Some((path.clone(), self.at(runner, &path)))
    }

    /// Whether any manifest of the worktree passes `test`, or some are out of sight.
    pub fn any_may(&mut self, runner: Runner, test: impl Fn(&Manifest) -> bool) -> bool {
        let snapshot = self.snapshot;
        let is_one = |file: &&[u8]| {
            let name = file.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
            runner.manifests().iter().any(|known| known.as_bytes() == name)
        };
        let find =
            || snapshot.tree().files().filter(is_one).map(|it| snapshot.root.join(OsStr::from_bytes(it)));
        let paths = self.all.entry(runner).or_insert_with(|| find().collect()).clone();
        let left_out = snapshot.tracked.left_out();
        paths.len() > limits::MANIFESTS
            || paths.iter().any(|path| test(&self.at(runner, path)))
            || !left_out.files.is_empty()
            || !left_out.folders.is_empty()
    }

    /// With all that it includes.
    fn at(&mut self, runner: Runner, path: &Path) -> Rc<Manifest> {
        let snapshot = self.snapshot;
        let read = || {
            let (mut whole, mut files, mut done) = (Manifest::default(), vec![path.to_owned()], 0);
            while let Some(file) = files.get(done).filter(|_| done < INCLUDES).cloned() {
                done += 1;
                // A view has a budget, which all manifests together may pass.
                let text = snapshot.text(&snapshot.view(), &file);
                let part = Manifest::parse(runner, text.as_deref().unwrap_or_default());
                whole.is_open |= part.is_open || text.is_none();
                whole.tasks.extend(part.tasks);
                whole.patterns.extend(part.patterns);
                whole.programs.extend(part.programs);
                // Make counts from where it runs, and just from the file.
                let from = if runner == Runner::Make { path } else { &file };
                files.extend(part.includes.iter().map(|name| from.with_file_name(name).clean()));
            }
            whole.is_open |= done < files.len();
            Rc::new(whole)
        };
        self.by_path.entry(path.to_owned()).or_insert_with(read).clone()
    }
}
