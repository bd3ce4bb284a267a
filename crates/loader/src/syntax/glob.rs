//! Lists of globs, matched as `.gitignore` lines or against a whole path.

use std::path::Path;
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use instructd_proto::limits::GLOB_LIST_BYTES;

use super::braces::{self, Nesting};
use super::{Problem, excerpt};

/// A list of globs. A bad one is a problem, and leaves the others working.
///
/// Compiling costs far more than parsing, so it waits for the first path: most queries have none.
#[derive(Debug)]
pub struct Globs {
    matcher: Matcher,
    pub problems: Vec<Problem>,
}

#[derive(Debug)]
enum Matcher {
    Gitignore(GitignoreBuilder, OnceLock<Option<Gitignore>>),
    Paths(GlobSetBuilder, OnceLock<Option<GlobSet>>),
}

impl Globs {
    /// As lines of a `.gitignore`, in either letter case: a bare name matches at any depth, a folder
    /// with all below it, and `!` takes back. Braces are plain characters.
    pub fn gitignore(lines: &[impl AsRef<str>]) -> Self {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        let mut problems =
            Vec::from_iter(builder.case_insensitive(true).err().map(|e| Problem::new(e.to_string())));
        add_each(lines, &mut problems, |line| match builder.add_line(None, line) {
            Ok(_) => Ok(()),
            Err(ignore::Error::Glob { err, .. }) => Err(err),
            Err(error) => Err(error.to_string()),
        });
        Self { matcher: Matcher::Gitignore(builder, OnceLock::new()), problems }
    }

    /// Against the whole path, as in a shell: `*` stays within a name, `**` crosses folders and
    /// braces expand. A leading dot is not special.
    pub fn paths(patterns: &[impl AsRef<str>]) -> Self {
        Self::whole_paths(patterns, |glob| glob.literal_separator(true).build())
    }

    /// As [`Globs::paths`], in either letter case.
    pub fn paths_in_any_case(patterns: &[impl AsRef<str>]) -> Self {
        Self::whole_paths(patterns, |glob| glob.literal_separator(true).case_insensitive(true).build())
    }

    /// As [`Globs::paths`], but `*` crosses folders too.
    pub fn across_folders(patterns: &[impl AsRef<str>]) -> Self {
        Self::whole_paths(patterns, |glob| glob.build())
    }

    fn whole_paths(
        patterns: &[impl AsRef<str>],
        build: fn(&mut GlobBuilder<'_>) -> Result<Glob, globset::Error>,
    ) -> Self {
        let (patterns, mut problems) = braces::expand(patterns, Nesting::Balanced);
        let mut builder = GlobSetBuilder::new();
        add_each(&patterns, &mut problems, |pattern| {
            let glob = build(&mut GlobBuilder::new(pattern));
            builder.add(glob.map_err(|error| error.kind().to_string())?);
            Ok(())
        });
        Self { matcher: Matcher::Paths(builder, OnceLock::new()), problems }
    }

    /// Whether the file at `path` matches. For `.gitignore` lines the path must be relative.
    pub fn matches(&self, path: &Path) -> bool {
        match &self.matcher {
            Matcher::Paths(builder, set) => {
                set.get_or_init(|| builder.build().ok()).as_ref().is_some_and(|set| set.is_match(path))
            }
            // As in git, no `!` takes back a file whose folder matches.
            Matcher::Gitignore(builder, lines) => {
                lines.get_or_init(|| builder.build().ok()).as_ref().is_some_and(|lines| {
                    let mut steps = path.ancestors().filter(|step| step.file_name().is_some());
                    steps.any(|step| lines.matched(step, step != path).is_ignore())
                })
            }
        }
    }
}

fn add_each(
    patterns: &[impl AsRef<str>],
    problems: &mut Vec<Problem>,
    mut add: impl FnMut(&str) -> Result<(), String>,
) {
    let mut length = 0;
    for pattern in patterns.iter().map(AsRef::as_ref) {
        length += pattern.len();
        if length > GLOB_LIST_BYTES {
            let from = excerpt(pattern);
            problems.push(Problem::new(format!(
                "the globs from `{from}` on pass the limit of {GLOB_LIST_BYTES} bytes"
            )));
            return;
        }
        if let Err(cause) = add(&escape_braces(pattern)) {
            problems.push(Problem::new(format!("`{}` is not a valid glob: {cause}", excerpt(pattern))));
        }
    }
}

/// The glob library would expand the braces that are left, with no limit on their depth.
fn escape_braces(pattern: &str) -> String {
    let mut escaped = String::with_capacity(pattern.len());
    let mut after_backslash = false;
    for c in pattern.chars() {
        if matches!(c, '{' | '}') && !after_backslash {
            escaped.push('\\');
        }
        escaped.push(c);
        after_backslash = c == '\\' && !after_backslash;
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matching<'a>(globs: &Globs, paths: &[&'a str]) -> Vec<&'a str> {
        paths.iter().copied().filter(|path| globs.matches(Path::new(path))).collect()
    }

    #[test]
    fn gitignore_lines() {
        let globs = Globs::gitignore(&["*.ts", "!b.ts", "docs", "/top.py", "./lib/*", "{x,y}"]);
        let paths = ["a/A.TS", "b.ts", "docs/b.ts", "a/docs/c", "top.py", "a/top.py", "lib/a", "x", "{x,y}"];
        assert_eq!(matching(&globs, &paths), ["a/A.TS", "docs/b.ts", "a/docs/c", "top.py", "{x,y}"]);
    }

    #[test]
    fn whole_paths() {
        let globs = Globs::paths(&["*.py", "**/*.{c,h}", "src/**"]);
        let paths = ["a.py", "a/a.py", "A.PY", "a.c", "/x/.y/a.h", "src/a/b", "a/src/b"];
        assert_eq!(matching(&globs, &paths), ["a.py", "a.c", "/x/.y/a.h", "src/a/b"]);
        assert!(Globs::paths_in_any_case(&["*.py"]).matches(Path::new("A.PY")));
    }

    #[test]
    fn a_bad_glob_leaves_the_others_working() {
        for globs in [Globs::paths(&["[a", "*.py"]), Globs::gitignore(&["[a", "*.py"])] {
            assert!(globs.problems[0].message.starts_with("`[a` is not a valid glob"));
            assert!(globs.matches(Path::new("a.py")));
        }
    }

    #[test]
    fn a_list_at_the_limit_still_compiles() {
        let mut patterns = vec!["a*".repeat(32); GLOB_LIST_BYTES / 64];
        patterns.push("beyond".into());
        let globs = Globs::gitignore(&patterns);
        assert!(globs.matches(Path::new(&"a".repeat(32))));
        assert!(globs.problems[0].message.contains("`beyond`"));
    }
}
