//! Decides which files bring a rule in, for the dialects and the doctor alike.

use std::path::Path;
use std::sync::Arc;

use instructd_proto::limits::NEGATED_GLOBS;

use crate::syntax::braces::{self, Nesting};
use crate::syntax::glob::Globs;

/// How an agent reads the globs of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobStyle {
    pub syntax: GlobSyntax,
    pub base: GlobBase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GlobSyntax {
    /// As lines of a `.gitignore`, with braces expanded. `*.py` matches `src/a.py`.
    Gitignore,
    /// Against the whole path, as in a shell. `*.py` does not match `src/a.py`.
    Shell,
    /// As in a shell, after any `./`. Each glob is tried alone, so `!x` takes nothing from its neighbours
    /// and matches nearly every file. `**.py` matches at any depth.
    ShellEach,
    /// Each alone likewise, on the path and on the bare file name.
    ShellOrName,
    /// As in a shell, but a bare name matches at any depth, and `src/` all below it.
    Lenient,
    /// As in a shell, in either letter case, and at any depth unless it starts with a slash.
    AnyDepth,
}

/// The folder that a glob starts at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GlobBase {
    /// The one that gives the rule.
    Folder,
    Root,
    Either,
    /// The top of the file system, so the folders above the root can match too.
    FileSystem,
}

#[derive(Clone)]
pub struct Matcher {
    pub style: GlobStyle,
    pub written: Vec<String>,
    /// What is wrong with single globs. The others still work.
    pub problems: Vec<String>,
    /// Whether the globs leave no file out, or there are none.
    pub is_unlimited: bool,
    globs: Arc<Globs>,
    negated: Arc<[Globs]>,
}

impl Matcher {
    pub fn new(written: Vec<String>, style: GlobStyle) -> Self {
        crate::parsed::once("globs", (&written, style), || Self::compile(written.clone(), style))
    }

    fn compile(written: Vec<String>, style: GlobStyle) -> Self {
        let (mut problems, mut negated, mut is_unlimited) = (Vec::new(), Vec::new(), written.is_empty());
        let globs = match style.syntax {
            GlobSyntax::Gitignore => {
                let (expanded, unexpanded) = braces::expand(&written, Nesting::Flat);
                let lines = expanded.iter().map(|line| line.strip_suffix("/**").unwrap_or(line));
                let lines: Vec<String> = lines.filter(|line| !line.is_empty()).map(in_git_spelling).collect();
                is_unlimited = lines.iter().all(|line| line == "**");
                let mut globs = Globs::gitignore(&lines);
                globs.problems.extend(unexpanded.into_iter().filter(|_| !is_unlimited));
                globs
            }
            GlobSyntax::Shell => Globs::paths(&written),
            GlobSyntax::ShellEach | GlobSyntax::ShellOrName => {
                let relative = written.iter().map(|glob| glob.trim_start_matches("./"));
                let (with_mark, plain): (Vec<&str>, Vec<&str>) = relative.partition(|it| it.starts_with('!'));
                problems.extend(plain.iter().filter_map(|glob| stray_slash(glob)));
                let excludes_nothing =
                    |glob| format!("`{glob:.80}` excludes nothing: it matches nearly every file");
                problems.extend(with_mark.iter().map(excludes_nothing));
                negated.extend(with_mark.iter().take(NEGATED_GLOBS).map(|glob| Globs::paths(&[&glob[1..]])));
                let crosses = |glob: &&str| style.syntax == GlobSyntax::ShellEach && glob.starts_with("**.");
                let deep = plain.iter().copied().filter(crosses).map(|glob| format!("**/{}", &glob[1..]));
                Globs::paths(&Vec::from_iter(plain.iter().map(ToString::to_string).chain(deep)))
            }
            GlobSyntax::AnyDepth => {
                is_unlimited |= written.iter().any(|glob| matches!(&**glob, "*" | "**" | "**/*"));
                let anchored =
                    |glob: &String| glob.strip_prefix('/').map_or_else(|| format!("**/{glob}"), String::from);
                Globs::paths_in_any_case(&Vec::from_iter(written.iter().map(anchored)))
            }
            GlobSyntax::Lenient => Globs::paths(&Vec::from_iter(written.iter().map(|glob| widened(glob)))),
        };
        problems.extend(globs.problems.iter().map(ToString::to_string));
        Self { style, written, problems, is_unlimited, globs: globs.into(), negated: negated.into() }
    }

    /// Whether a read of `file` brings in a rule that `folder` gives. All three are spelled alike.
    pub fn matches(&self, file: &Path, folder: &Path, root: &Path) -> bool {
        let bases: &[&Path] = match self.style.base {
            GlobBase::Folder => &[folder],
            GlobBase::Root => &[root],
            GlobBase::Either => &[folder, root],
            GlobBase::FileSystem => &[Path::new(if file.has_root() { "/" } else { "" })],
        };
        let name = file.file_name().filter(|_| self.style.syntax == GlobSyntax::ShellOrName).map(Path::new);
        let mut paths = bases.iter().filter_map(|base| file.strip_prefix(base).ok()).chain(name);
        paths.any(|path| self.globs.matches(path) || self.negated.iter().any(|glob| !glob.matches(path)))
    }
}

/// Unlike git, the agents take `a/**/` to match `a` itself, and have no negated classes.
fn in_git_spelling(line: &str) -> String {
    let line = line.strip_suffix("/**/").map_or_else(|| line.to_owned(), |folder| format!("/{folder}/"));
    line.replace("//", "/").replace("[!", "[\0!").replace("[^", "[\0^")
}

fn stray_slash(glob: &str) -> Option<String> {
    (glob.starts_with('/') || glob.ends_with('/') && glob != "**/")
        .then(|| format!("`{glob:.80}` matches no file: it starts or ends with a slash"))
}

fn widened(glob: &str) -> String {
    let start = if glob.contains('/') { "" } else { "**/" };
    let end = if glob.ends_with('/') { "**" } else { "" };
    format!("{start}{}{end}", glob.trim_start_matches("./").trim_start_matches('/'))
}
