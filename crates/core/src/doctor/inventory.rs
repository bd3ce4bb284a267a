//! The instruction files of one folder, with those that narrowly miss a name.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use instructd_proto::wire::Dialect;
use instructd_proto::wire::doctor::Code;

use super::agents;
use crate::names::{FILES, RULE_FOLDERS};
use crate::view::{Kind, View};

/// What people write in place of `.md`, or after a name that has no ending.
const WRONG_ENDINGS: [&str; 8] = ["", ".md", ".txt", ".markdown", ".mdx", ".mdc", ".md.txt", ".md.md"];
/// Where a file would be by analogy, with the name that works.
const MISPLACED: [(&str, &str); 3] = [
    (".codex/AGENTS.md", "AGENTS.md"),
    (".gemini/GEMINI.md", "GEMINI.md"),
    ("copilot-instructions.md", ".github/copilot-instructions.md"),
];
/// Nobody starts an agent in these: they hold commands, skills and rules.
const AGENT_FOLDERS: [&str; 9] = [
    ".agents",
    ".claude",
    ".clinerules",
    ".codex",
    ".cursor",
    ".gemini",
    ".github/instructions",
    ".opencode",
    ".windsurf",
];
/// Below these, `agents.md` is a page about agents or the prompt of one.
const PROSE_FOLDERS: [&str; 12] = [
    "agents",
    "blog",
    "commands",
    "content",
    "doc",
    "docs",
    "documentation",
    "posts",
    "prompts",
    "references",
    "templates",
    "wiki",
];

/// Each folder within these is someone else's project.
const VENDOR_FOLDERS: [&str; 5] = ["node_modules", "third-party", "third_party", "vendor", "vendored"];

pub(super) struct Folder {
    pub path: PathBuf,
    /// Each file or folder of rules, with its name from `names`.
    pub files: Vec<(PathBuf, &'static str)>,
    pub misnamed: Vec<Misnamed>,
    pub signs: Vec<Dialect>,
}

pub(super) struct Misnamed {
    pub path: PathBuf,
    /// The name that it should have, from its folder.
    pub name: &'static str,
    pub code: Code,
}

/// Whether a folder with this entry is worth a closer look. This runs for each file of the worktree.
pub(super) fn is_mark(name: &OsStr) -> bool {
    static STARTS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let others = agents::SETTINGS.iter().map(|it| it.0).chain(MISPLACED.iter().map(|it| it.0));
        let names = FILES.into_iter().chain(RULE_FOLDERS).chain(others);
        names.map(|name| name.split('/').next().unwrap_or(name).trim_end_matches(".md")).collect()
    });
    let name = name.as_encoded_bytes();
    let ends_well = |rest: &[u8]| WRONG_ENDINGS.iter().any(|it| rest.eq_ignore_ascii_case(it.as_bytes()));
    STARTS.iter().any(|start| {
        name.split_at_checked(start.len())
            .is_some_and(|(head, rest)| head.eq_ignore_ascii_case(start.as_bytes()) && ends_well(rest))
    })
}

pub(super) fn can_give_instructions(relative: &Path) -> bool {
    !relative.ancestors().any(|step| AGENT_FOLDERS.iter().any(|name| step.ends_with(name)))
}

/// Whether the file at `path` came with a dependency. `vendor/AGENTS.md` is the project's own.
pub(super) fn is_vendored(root: &Path, path: &Path) -> bool {
    let above = holder(path).strip_prefix(root).ok().and_then(Path::parent);
    above.is_some_and(|above| above.iter().any(|step| VENDOR_FOLDERS.iter().any(|name| step == *name)))
}

/// The folder that an instruction file applies to.
pub(super) fn holder(path: &Path) -> &Path {
    let rules =
        path.ancestors().find_map(|step| Some((step, RULE_FOLDERS.iter().find(|it| step.ends_with(it))?)));
    let named = || Some((path, FILES.iter().filter(|it| path.ends_with(it)).max_by_key(|it| it.len())?));
    let (start, name) = rules.or_else(named).unwrap_or((path, &""));
    start.ancestors().nth(name.split('/').count()).unwrap_or(start)
}

/// Whether the file `lower` applies to a folder below that of the file `upper`.
pub(super) fn is_below(lower: &Path, upper: &Path) -> bool {
    let (lower, upper) = (holder(lower), holder(upper));
    lower != upper && lower.starts_with(upper)
}

impl Folder {
    pub fn of(view: &View, root: &Path, path: &Path, marks: &[OsString]) -> Self {
        let mut folder =
            Self { path: path.to_owned(), files: Vec::new(), misnamed: Vec::new(), signs: Vec::new() };
        let spellings = |name: &str| spellings(view, path, marks, name);
        // `.clinerules` is in both lists, and `CONTEXT.md` is mostly not meant for an agent.
        let rule_folders = RULE_FOLDERS.into_iter().filter(|name| !FILES.contains(name));
        for name in FILES.into_iter().filter(|name| *name != "CONTEXT.md").chain(rule_folders) {
            let (exact, found) = (path.join(name), spellings(name));
            if found.contains(&exact) {
                folder.files.push((exact.clone(), name));
            } else if FILES.contains(&name) && name != "AGENT.md" {
                let stem = name.trim_end_matches(".md");
                // Further down, a name without an ending is a script or data.
                let endings = WRONG_ENDINGS.iter().filter(|ending| path == root || !ending.is_empty());
                let others = endings.map(|ending| format!("{stem}{ending}"));
                let others = others.filter(|other| spellings(other).contains(&path.join(other)));
                folder.add_misnamed(view, others.map(|other| path.join(other)), name, Code::WrongExtension);
            }
            // `agent.md` is a common name for a prompt.
            if name != "AGENT.md" {
                folder.add_misnamed(view, found.into_iter().filter(|it| *it != exact), name, Code::WrongCase);
            }
        }
        for (wrong, name) in MISPLACED.into_iter().filter(|_| !path.ends_with(".github")) {
            folder.add_misnamed(view, spellings(wrong), name, Code::NeverLoaded);
        }
        if !folder.misnamed.is_empty() && path != root && holds_prose(view, root, path) {
            folder.misnamed.clear();
        }
        let named = folder.files.iter().filter(|(file, name)| *name != ".rules" || view.is_file(file));
        // Further down, `gemini.md` may as well be about the model.
        let has_capitals = |file: &Path| file.file_name().is_some_and(|it| it != it.to_ascii_lowercase());
        let meant =
            folder.misnamed.iter().filter(|it| path == root || has_capitals(&it.path)).map(|it| it.name);
        let named = named.map(|(_, name)| *name).chain(meant);
        let settings = agents::SETTINGS.iter().filter(|(name, _)| spellings(name).contains(&path.join(name)));
        folder.signs =
            named.filter_map(|name| agents::owner(Path::new(name))).chain(settings.map(|it| it.1)).collect();
        folder
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.misnamed.is_empty() && self.signs.is_empty()
    }

    fn add_misnamed(
        &mut self,
        view: &View,
        paths: impl IntoIterator<Item = PathBuf>,
        name: &'static str,
        code: Code,
    ) {
        let fits =
            |path: &PathBuf| if FILES.contains(&name) { view.is_file(path) } else { view.is_folder(path) };
        self.misnamed.extend(paths.into_iter().filter(fits).map(|path| Misnamed { path, name, code }));
    }
}

/// The paths in `folder` that equal `name` but for letter case.
fn spellings(view: &View, folder: &Path, marks: &[OsString], name: &str) -> Vec<PathBuf> {
    let (first, rest) = name.split_once('/').map_or((name, None), |(first, rest)| (first, Some(rest)));
    let firsts = marks.iter().filter(|mark| mark.eq_ignore_ascii_case(first)).map(|mark| folder.join(mark));
    let Some(rest) = rest else { return firsts.collect() };
    firsts.flat_map(|inner| view.spellings(&inner, rest).into_iter().map(move |it| inner.join(it))).collect()
}

/// Whether a folder is one of pages, by its name or by having several.
fn holds_prose(view: &View, root: &Path, folder: &Path) -> bool {
    let is_page = |(name, kind): &&(OsString, Kind)| {
        let name = name.to_string_lossy();
        let stem = name.strip_suffix(".md").or(name.strip_suffix(".mdx"));
        *kind == Kind::File && stem.is_some_and(|stem| stem.contains(char::is_lowercase))
    };
    let mut steps = folder.strip_prefix(root).unwrap_or(folder).iter();
    steps.any(|step| PROSE_FOLDERS.iter().any(|name| step.eq_ignore_ascii_case(name)))
        || view.list(folder).is_ok_and(|listing| listing.iter().filter(is_page).count() > 2)
}
