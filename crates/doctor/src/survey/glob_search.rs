//! The globs of rules that no file of the worktree matches.
//!
//! One generous set for each folder picks the files worth trying; the agent's own matching decides.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use globset::{Candidate, Glob, GlobBuilder, GlobSetBuilder};
use instructd_agents::names;
use instructd_loader::syntax::braces::{self, Nesting};
use instructd_loader::{GlobStyle, Matcher};

use crate::survey::Survey;

/// After this many hits on globs that are settled, the set is built again without them.
const IDLE_HITS: usize = 2_000;
/// The automaton of a larger set outgrows its cache, and then costs more than a further pass.
const GLOBS_IN_A_SET: usize = 32;

struct Sought<'a> {
    glob: &'a str,
    style: GlobStyle,
    generous: Vec<Glob>,
    matcher: OnceCell<Matcher>,
    is_found: bool,
}

/// For each folder that gives rules, the globs of those that match nothing.
pub fn unmatched<'s>(survey: &'s Survey<'_>) -> BTreeMap<&'s Path, HashSet<(&'s str, GlobStyle)>> {
    let Survey { snapshot, tree, waiting, .. } = survey;
    let unexplored: HashSet<&OsStr> = tree.unexplored.iter().filter_map(|path| path.file_name()).collect();
    let mut by_folder: BTreeMap<&Path, HashSet<(&str, GlobStyle)>> = BTreeMap::new();
    for ((rule, _), (globs, style)) in waiting {
        // A glob into `dist` or a linked folder may match what the walk has not seen.
        let is_decidable = |glob: &&String| {
            let mut folders = glob.split('/').rev().skip(usize::from(glob.contains('.')));
            !glob.starts_with('!') && !folders.any(|name| unexplored.contains(OsStr::new(name)))
        };
        let globs = globs.iter().filter(is_decidable).map(|glob| (glob.as_str(), *style));
        by_folder.entry(names::folder_of(rule)).or_default().extend(globs);
    }
    let sorted = OnceCell::new();
    for (folder, globs) in &mut by_folder {
        let key = |(glob, style): &(&str, GlobStyle)| (folder.to_path_buf(), (*glob).to_owned(), *style);
        let searched = || tree.searched.lock().expect("nothing panics with the lock");
        let new = Vec::from_iter(globs.iter().filter(|it| !searched().contains_key(&key(it))));
        let mut sought: Vec<_> =
            new.into_iter().filter_map(|(glob, style)| Sought::new(glob, *style)).collect();
        let prefix = folder.strip_prefix(&snapshot.root).unwrap_or(folder).join("").into_os_string();
        if prefix.is_empty() || sought.is_empty() {
            sought.chunks_mut(GLOBS_IN_A_SET).for_each(|sought| search(sought, 0, tree.files()));
        } else {
            let files: &Vec<&[u8]> = sorted.get_or_init(|| {
                let mut files: Vec<_> = tree.files().collect();
                files.sort_unstable();
                files
            });
            let below = files[files.partition_point(|file| *file < prefix.as_bytes())..].iter().copied();
            let below = below.take_while(|file| file.starts_with(prefix.as_bytes()));
            sought.chunks_mut(GLOBS_IN_A_SET).for_each(|sought| search(sought, prefix.len(), below.clone()));
        }
        searched().extend(sought.iter().map(|it| (key(&(it.glob, it.style)), it.is_found)));
        globs.retain(|it| searched().get(&key(it)) == Some(&false));
    }
    by_folder
}

impl<'a> Sought<'a> {
    /// None for an invalid glob, which its dialect reports.
    fn new(glob: &'a str, style: GlobStyle) -> Option<Self> {
        let (choices, problems) = braces::expand(&[glob], Nesting::Balanced);
        if !problems.is_empty() || choices.iter().any(|choice| choice.contains(['{', '}'])) {
            return None;
        }
        let cores =
            choices.iter().map(|choice| choice.trim_start_matches("./").trim_matches('/').replace("//", "/"));
        let patterns = cores.flat_map(|core| [format!("**/{core}"), format!("**/{core}/**")]);
        let build = |pattern: String| {
            GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(true).build().ok()
        };
        let generous = patterns.map(build).collect::<Option<_>>()?;
        Some(Self { glob, style, generous, matcher: OnceCell::new(), is_found: false })
    }
}

/// Marks each glob that one of `files` matches. Their first `prefix` bytes name the rules' folder.
fn search<'f>(sought: &mut [Sought<'_>], prefix: usize, mut files: impl Iterator<Item = &'f [u8]>) {
    let path = |bytes: &'f [u8]| Path::new(OsStr::from_bytes(bytes));
    let mut hits = Vec::new();
    loop {
        let (mut set, mut owners) = (GlobSetBuilder::new(), Vec::new());
        for (index, glob) in sought.iter().enumerate().filter(|(_, it)| !it.is_found) {
            for pattern in &glob.generous {
                set.add(pattern.clone());
                owners.push(index);
            }
        }
        // Too large a set decides nothing.
        let Ok(set) = set.build() else { return sought.iter_mut().for_each(|it| it.is_found = true) };
        let (mut left, mut idle) = (sought.iter().filter(|it| !it.is_found).count(), 0);
        while idle < IDLE_HITS + owners.len() {
            let Some(file) = files.next().filter(|_| left > 0) else { return };
            set.matches_candidate_into(&Candidate::new(path(file)), &mut hits);
            for hit in &hits {
                let glob = &mut sought[owners[*hit]];
                let matcher =
                    || glob.matcher.get_or_init(|| Matcher::new(vec![glob.glob.into()], glob.style));
                if glob.is_found {
                    idle += 1;
                } else if matcher().matches(path(file), path(&file[..prefix]), Path::new("")) {
                    glob.is_found = true;
                    left -= 1;
                }
            }
        }
    }
}
