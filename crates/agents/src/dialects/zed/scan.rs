//! Which files Zed's scan of a worktree finds. Its agent knows of no others.

use std::path::Path;

use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::syntax::Problem;
use instructd_loader::syntax::glob::Globs;
use instructd_loader::{Loader, Reach};
use instructd_proto::wire::{Reason, Skipped};
use instructd_zed::layers::{self, Layers};
use instructd_zed::node::{Node, Set};

const EXCLUSIONS: &str = "file_scan_exclusions";
const INCLUSIONS: &str = "file_scan_inclusions";
const SYMLINKS: &str = "scan_symlinks";
const PROJECT_SETTINGS: &str = ".zed/settings.json";
/// In a list of exclusions, this stands for the list that is being replaced.
const INHERITED: &str = "...";

/// The settings of the scan. Zed's default lists name no instruction file, so they are left out.
#[derive(Clone, Default)]
pub struct Scan {
    exclusions: Option<Set<Vec<String>>>,
    inclusions: Vec<String>,
    follows_links: bool,
}

impl Scan {
    pub fn of_user(loader: &mut Loader<'_>) -> Self {
        let mut scan = Self::default();
        if let Some(files) = Layers::of(loader.env) {
            let open = |path: &Path| loader.read_unlisted(path, &Reach::Anywhere);
            let global = layers::read(open, &files.global, |top| scan.merge(top));
            let user = layers::read(open, &files.user, |top| files.each_of_user(top, |it| scan.merge(it)));
            [global, user].into_iter().filter_map(Result::err).for_each(|problem| loader.skip(*problem));
        }
        scan
    }

    /// With the settings of the worktree itself, which count only if it is trusted and the scan finds them.
    pub fn in_worktree(&self, loader: &mut Loader<'_>, root: &Path) -> Self {
        let (mut scan, path) = (self.clone(), root.join(PROJECT_SETTINGS));
        if loader.place.trusted
            && loader.lookup.exists(&path)
            && self.exclusion(Path::new(PROJECT_SETTINGS)).is_none()
            && let Err(problem) =
                layers::read(|it| loader.read_unlisted(it, &loader.reach(root)), &path, |top| scan.merge(top))
        {
            loader.skip(*problem);
        }
        if let Some(Set { value, origin }) = &scan.exclusions
            && let Some(problem) = Globs::across_folders(value).problems.first()
        {
            let entry =
                Skipped::new(&origin.path, Reason::InvalidGlob, format!("nothing is excluded: {problem}"));
            loader.skip(entry.key(EXCLUSIONS).line(origin.line));
        }
        scan
    }

    /// Why the scan does not find the file `name` of `root`, if so.
    pub fn miss(&self, loader: &Loader<'_>, root: &Path, name: &Path) -> Option<Skipped> {
        let path = root.join(name);
        if let Some(Set { origin, .. }) = self.exclusion(name) {
            let entry = Skipped::new(&path, Reason::Excluded, format!("Zed's {EXCLUSIONS} covers it"));
            return Some(entry.by(&origin.path).key(EXCLUSIONS).line(origin.line));
        }
        let folder = name.parent().filter(|folder| !folder.as_os_str().is_empty())?;
        let real_root = loader.lookup.real_path(root)?;
        if !self.follows_links && !loader.lookup.real_path(&root.join(folder))?.starts_with(&real_root) {
            let message = "Zed does not scan a folder that is a link to outside the worktree";
            return Some(Skipped::new(&path, Reason::OutOfReach, message).by(&root.join(folder)));
        }
        let mut ignores = IgnoredFiles::new(loader.lookup, loader.env, &real_root);
        let is_closed = ignores.contains(&real_root.join(folder)) && !self.includes(folder);
        let message = format!("Zed does not scan a folder that git ignores, unless {INCLUSIONS} opens it");
        is_closed.then(|| Skipped::new(&path, Reason::Excluded, message).key(INCLUSIONS))
    }

    fn exclusion(&self, name: &Path) -> Option<&Set<Vec<String>>> {
        self.exclusions.as_ref().filter(|globs| covers(&globs.value, name))
    }

    /// An ignored folder is scanned all the same if an inclusion leads through it.
    fn includes(&self, folder: &Path) -> bool {
        let above = self.inclusions.iter().flat_map(|glob| Path::new(glob).ancestors().skip(1));
        covers(&above.filter_map(Path::to_str).filter(|glob| !glob.is_empty()).collect::<Vec<_>>(), folder)
    }

    fn merge(&mut self, layer: Node<'_>) -> Result<(), Problem> {
        if let Some(mut list) = layer.read(EXCLUSIONS, |node| Ok(node.set(node.texts()?)))? {
            if list.value.iter().any(|glob| glob == INHERITED) {
                list.value.extend(self.exclusions.take().into_iter().flat_map(|before| before.value));
            }
            self.exclusions = Some(list);
        }
        if let Some(list) = layer.read(INCLUSIONS, Node::texts)? {
            self.inclusions = list;
        }
        if let Some(when) = layer.read(SYMLINKS, Node::text)? {
            self.follows_links = when == "always";
        }
        Ok(())
    }
}

/// Whether `globs` name `path` or a folder above it. Zed drops a whole list for one bad glob.
fn covers(globs: &[impl AsRef<str>], path: &Path) -> bool {
    let set = Globs::across_folders(globs);
    let names = |step: &Path| {
        // Each glob is also tried as a plain path, at the end of the one in question.
        let is_its_end = |glob: &str| step.ends_with(glob.trim_start_matches("./"));
        globs.iter().any(|glob| is_its_end(glob.as_ref())) || set.matches(step) || set.matches(&step.join(""))
    };
    set.problems.is_empty() && path.ancestors().filter(|step| !step.as_os_str().is_empty()).any(names)
}
