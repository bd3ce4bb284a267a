//! The files that a scoped rule is for, in globs that mean the same to every agent.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::names;
use instructd_loader::rule::{Rule, When};
use instructd_loader::syntax::braces::{self, Nesting};
use instructd_loader::syntax::frontmatter;
use instructd_loader::syntax::glob::Globs;
use instructd_loader::{parsed, path_text};
use serde::{Deserialize, Serialize};

/// What a witness has in the place of a wildcard.
const FILLER: &str = "w";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleScope {
    #[serde(with = "path_text::exact")]
    root: PathBuf,
    /// Each is matched against the whole path from the root. None has braces.
    pub globs: Vec<String>,
    /// The globs that take files away again, as written. Few agents have such.
    pub exceptions: Vec<String>,
    /// A file whose read brings the rule in. It need not exist.
    #[serde(with = "path_text::exact")]
    pub witness: PathBuf,
    pub is_for_all_files: bool,
}

impl RuleScope {
    /// `None` unless the rule at `path` waits for a file that could exist.
    pub fn of_rule(root: &Path, path: &Path, text: &str) -> Option<Self> {
        let rule = Rule::of(names::of(path)?.spec.format?, &frontmatter::split(text));
        let folder = names::folder_of(path);
        let matches = |file: &Path| file.starts_with(folder) && rule.globs.matches(file, folder, root);
        let (exceptions, written): (Vec<_>, Vec<_>) =
            rule.globs.written.iter().partition(|it| it.starts_with('!'));

        // Agents differ in what a glob means, so its own matcher is asked which readings hold.
        let (prefix, mut globs) = (prefix(folder.strip_prefix(root).ok()?)?, Vec::new());
        let written = braces::expand(&written, Nesting::Balanced).0;
        for reading in written.iter().flat_map(|glob| readings(glob, &prefix)) {
            let file = witness(&reading);
            if matches(&root.join(&file)) && !Globs::paths(&globs).matches(&file) {
                globs.push(reading);
            }
        }
        // Agents that share the rule agree on its narrowest reading, and a copy would give them that twice.
        let narrowest = written.iter().flat_map(|glob| readings(glob, &prefix).into_iter().rev());
        let scope = Self {
            witness: narrowest.map(|reading| root.join(witness(&reading))).find(|file| matches(file))?,
            is_for_all_files: matches(&any_file_in(root)) && matches(&root.join("a/b.c")),
            exceptions: exceptions.iter().map(|glob| glob[1..].to_owned()).collect(),
            root: root.to_owned(),
            globs,
        };
        (rule.when == When::OnRead).then_some(scope)
    }

    /// For a rule of which only this is known: that it applies to the file `witness`.
    pub(crate) fn like(root: &Path, witness: PathBuf) -> Self {
        Self {
            root: root.to_owned(),
            globs: Vec::new(),
            exceptions: Vec::new(),
            witness,
            is_for_all_files: false,
        }
    }

    /// A file in `folder` whose read brings the rule in.
    pub(crate) fn witness_in(&self, folder: &Path) -> Option<PathBuf> {
        let way = folder.as_os_str().as_bytes().strip_prefix(self.root.as_os_str().as_bytes())?;
        let way = way.strip_prefix(b"/").unwrap_or(way);
        // Most rules are for other folders, which shows in the letters before their first wildcard.
        let may_lead_there = |glob: &&String| {
            glob.bytes().take_while(|it| !b"*?[\\".contains(it)).zip(way).all(|(ours, its)| ours == *its)
        };
        let in_folder = |glob: &String| {
            let steps = glob.split('/').take(way.split(|it| *it == b'/').count());
            let on_the_way: usize = steps.take_while(|step| *step != "**").map(|step| step.len() + 1).sum();
            Some(folder.join(witness(glob.get(on_the_way..)?)))
        };
        let mut globs = self.globs.iter().filter(may_lead_there).peekable();
        if (self.globs.is_empty() || globs.peek().is_some()) && self.witness.starts_with(folder) {
            return Some(self.witness.clone());
        }
        globs.filter_map(in_folder).find(|file| self.matches_each([file.clone()].into_iter()))
    }

    pub(crate) fn lies_in(&self, folder: &Path) -> bool {
        self.witnesses().all(|file| file.starts_with(folder))
    }

    pub(crate) fn takes_all_of(&self, folder: &Path) -> bool {
        self.takes_each([any_file_in(folder), folder.join("a/b.c")].into_iter())
    }

    pub(crate) fn takes_in(&self, other: &Self) -> bool {
        self == other || self.takes_each(other.witnesses())
    }

    fn takes_each(&self, files: impl Iterator<Item = PathBuf>) -> bool {
        self.exceptions.is_empty() && self.matches_each(files)
    }

    fn matches_each(&self, mut files: impl Iterator<Item = PathBuf>) -> bool {
        let globs = parsed::once("scope", &self.globs, || Arc::new(Globs::paths(&self.globs)));
        files.all(|it| it.strip_prefix(&self.root).is_ok_and(|it| globs.matches(it)))
    }

    /// A file for each glob. It has a filler for each wildcard, so only a glob that is as wide matches it.
    fn witnesses(&self) -> impl Iterator<Item = PathBuf> {
        self.globs.iter().map(|glob| self.root.join(witness(glob))).chain([self.witness.clone()])
    }
}

/// A file whose read brings in what `folder` gives, and no rule that waits for an ending.
pub fn any_file_in(folder: &Path) -> PathBuf {
    folder.join("_")
}

/// The glob for all files below a folder, which is given from the root.
pub fn all_below(folder: &Path) -> Option<String> {
    Some(prefix(folder)? + "**")
}

fn prefix(folder: &Path) -> Option<String> {
    Some(globset::escape(folder.join("").to_str()?))
}

/// What `glob` may mean in a rule of the folder `prefix`, the widest first.
fn readings(glob: &str, prefix: &str) -> Vec<String> {
    let bare = glob.trim_start_matches("./").trim_start_matches('/');
    let bare = bare.strip_prefix("**.").map_or_else(|| bare.to_owned(), |ending| format!("**/*.{ending}"));
    let last = bare.rsplit('/').next().unwrap_or_default();
    let ends = match last {
        "" => vec![format!("{bare}**")],
        _ if last.trim_start_matches('.').contains(['.', '*']) => vec![bare.clone()],
        _ => vec![format!("{bare}/**"), bare.clone()],
    };
    let start = if bare.starts_with(prefix) { "" } else { prefix };
    let deep = ends.iter().filter(|end| !end.starts_with("**")).map(|end| format!("{start}**/{end}"));
    deep.chain(ends.iter().map(|end| format!("{start}{end}"))).collect()
}

/// A path that `glob` matches.
fn witness(glob: &str) -> PathBuf {
    let (mut path, mut letters) = (String::new(), glob.chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '*' if letters.next_if_eq(&'*').is_some() => path.extend([FILLER, "/", FILLER]),
            '*' | '?' => path += FILLER,
            '[' => {
                let first = letters.next().unwrap_or('[');
                letters.find(|letter| *letter == ']');
                path.push(if matches!(first, '!' | '^') { '~' } else { first });
            }
            '\\' => path.extend(letters.next()),
            _ => path.push(letter),
        }
    }
    path.into()
}
