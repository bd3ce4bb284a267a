//! The instruction files of one folder, with those that narrowly miss a name.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use instructd_agents::names::SHARED_FILE;
use instructd_agents::names::{self, Name};
use instructd_agents::{Agent, Role};
use instructd_loader::marks::{Output, Syntax};
use instructd_proto::wire::doctor::Code;
use instructd_vfs::{Kind, View};

/// What people write in place of `.md`, or after a name that has no ending.
const WRONG_ENDINGS: [&str; 8] = ["", ".md", ".txt", ".markdown", ".mdx", ".mdc", ".md.txt", ".md.md"];
/// Below these, `agents.md` is a page about agents or the prompt of one.
const PROSE_FOLDERS: &str =
    "agents blog commands content doc docs documentation posts prompts references templates wiki";
/// Each folder within these is someone else's project.
const VENDOR_FOLDERS: [&str; 5] = ["node_modules", "third-party", "third_party", "vendor", "vendored"];

pub struct Folder {
    pub path: PathBuf,
    /// Each file, or folder of rules.
    pub files: Vec<(PathBuf, &'static Name)>,
    pub misnamed: Vec<Misnamed>,
    /// The agents that it shows to be in use.
    pub signs: Vec<&'static Agent>,
    /// Those of `signs` that only one name shows, each with the agent that has taken that name over.
    pub heirs: Vec<(&'static Agent, &'static Agent)>,
}

pub struct Misnamed {
    pub path: PathBuf,
    /// The name that it should have.
    pub name: &'static Name,
    pub code: Code,
}

/// Whether a folder with this entry is worth a closer look. This runs for each file of the worktree.
pub fn is_mark(name: &OsStr) -> bool {
    static STARTS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let others = instructd_agents::all()
            .flat_map(|agent| agent.settings.iter().chain(agent.misplaced.iter().map(|(wrong, _)| wrong)));
        let paths = names::all().iter().map(|name| name.spec.name).chain(others.copied());
        Vec::from_iter(BTreeSet::from_iter(paths.map(|path| first_step(path).trim_end_matches(".md"))))
    });
    let name = name.as_encoded_bytes();
    let ends_well = |rest: &[u8]| WRONG_ENDINGS.iter().any(|it| rest.eq_ignore_ascii_case(it.as_bytes()));
    STARTS.iter().any(|start| {
        name.split_at_checked(start.len())
            .is_some_and(|(head, rest)| head.eq_ignore_ascii_case(start.as_bytes()) && ends_well(rest))
    })
}

/// Nobody starts an agent in an agent's own folder: it holds commands, skills and rules.
pub fn can_give_instructions(relative: &Path) -> bool {
    static AGENT_FOLDERS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
        let rules = || names::all().iter().filter(|name| name.spec.is_folder()).map(|name| name.spec.name);
        let settings = instructd_agents::all().flat_map(|agent| agent.settings).copied();
        let hidden = rules().chain(settings).map(first_step).filter(|it| it.starts_with('.'));
        // People work in `.github` too.
        hidden.filter(|it| *it != ".github").chain(rules()).chain([".agents"]).collect()
    });
    !relative.ancestors().any(|step| AGENT_FOLDERS.iter().any(|name| step.ends_with(name)))
}

/// Whether the file at `path` came with a dependency. `vendor/AGENTS.md` is the project's own.
pub fn is_vendored(root: &Path, path: &Path) -> bool {
    let above = names::folder_of(path).strip_prefix(root).ok().and_then(Path::parent);
    above.is_some_and(|above| above.iter().any(|step| VENDOR_FOLDERS.iter().any(|name| step == *name)))
}

/// Whether the file `lower` applies to a folder below that of the file `upper`.
pub fn is_below(lower: &Path, upper: &Path) -> bool {
    let (lower, upper) = (names::folder_of(lower), names::folder_of(upper));
    lower != upper && lower.starts_with(upper)
}

impl Folder {
    pub fn of(view: &View, root: &Path, path: &Path, marks: &[OsString]) -> Self {
        let (files, misnamed, signs, heirs) = Default::default();
        let mut folder = Self { path: path.to_owned(), files, misnamed, signs, heirs };
        let spellings = |name: &str| spellings(view, path, marks, name);
        let has = |name: &str| spellings(name).iter().any(|found| found.ends_with(name));
        for name in names::all().iter().filter(|name| name.spec.role != Role::LastResort) {
            let (exact, others): (Vec<_>, Vec<_>) =
                spellings(name.spec.name).into_iter().partition(|found| found.ends_with(name.spec.name));
            let is_twin = |file: &PathBuf| {
                names::is_file_or_folder(file) && view.is_folder(file) != name.spec.is_folder()
            };
            folder.files.extend(exact.iter().filter(|it| !is_twin(it)).map(|file| (file.clone(), name)));
            // `agent.md` is a common name for a prompt.
            if name.spec.name == "AGENT.md" {
                continue;
            }
            if exact.is_empty() && !name.spec.is_folder() {
                let stem = name.spec.name.trim_end_matches(".md");
                // Further down, a name without an ending is a script or data.
                let endings = WRONG_ENDINGS.iter().filter(|ending| path == root || !ending.is_empty());
                let found = endings.map(|ending| format!("{stem}{ending}")).filter(|other| has(other));
                folder.add_misnamed(view, found.map(|other| path.join(other)), name, Code::WrongExtension);
            }
            folder.add_misnamed(view, others, name, Code::WrongCase);
        }
        for (wrong, right) in BTreeSet::from_iter(instructd_agents::all().flat_map(|agent| agent.misplaced)) {
            let Some(name) = names::of(Path::new(right)) else { continue };
            let found = spellings(wrong).into_iter();
            let found = found.filter(|it| !right.contains('/') || !names::ends_with(it, right));
            folder.add_misnamed(view, found, name, Code::NeverLoaded);
        }
        if !folder.misnamed.is_empty() && path != root && holds_prose(view, root, path) {
            folder.misnamed.clear();
        }
        let configured = instructd_agents::all().filter(|agent| agent.settings.iter().any(|name| has(name)));
        folder.signs = folder.owners(view, root).chain(configured).collect();
        let heir = |name: &Name| {
            let heir = name.seekers.iter().find(|(agent, _)| agent.taken_over == Some(name.spec.name))?.0;
            let is_the_only_sign =
                |owner: &&Agent| folder.signs.iter().filter(|it| *it == owner).count() == 1;
            Some((name.owner.filter(is_the_only_sign)?, heir))
        };
        folder.heirs = folder.files.iter().filter_map(|(_, name)| heir(name)).collect();
        folder
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.misnamed.is_empty() && self.signs.is_empty()
    }

    /// The agents that its files are written for.
    fn owners(&self, view: &View, root: &Path) -> impl Iterator<Item = &'static Agent> {
        let named = self.files.iter().filter(|(file, name)| name.spec.is_folder() || !view.is_folder(file));
        // Further down, a page in lower case may as well be about the agent's model.
        let has_capitals = |file: &Path| file.file_name().is_some_and(|it| it != it.to_ascii_lowercase());
        let meant = self.misnamed.iter().filter(move |it| self.path == root || has_capitals(&it.path));
        let is_shown = move |agent: &&Agent| {
            self.files
                .iter()
                .any(|(file, name)| agent.sign == Some(name.spec.name) && is_by_a_person(view, file))
        };
        let owners =
            named.map(|(_, name)| *name).chain(meant.map(|it| it.name)).filter_map(|name| name.owner);
        owners.chain(instructd_agents::all().filter(is_shown))
    }

    fn add_misnamed(
        &mut self,
        view: &View,
        paths: impl IntoIterator<Item = PathBuf>,
        name: &'static Name,
        code: Code,
    ) {
        let fits = |it: &PathBuf| if name.spec.is_folder() { view.is_folder(it) } else { view.is_file(it) };
        self.misnamed.extend(paths.into_iter().filter(fits).map(|path| Misnamed { path, name, code }));
    }
}

/// A shared file that sync has made for one agent is no sign of another.
fn is_by_a_person(view: &View, file: &Path) -> bool {
    let text = view.link_target(file).is_none().then(|| view.read(file).ok()).flatten();
    let is_ours =
        |text: &str| Output::find(text, Syntax::Markdown).is_some_and(|it| it.blanked().trim().is_empty());
    !view.is_folder(file) && !text.is_some_and(|it| is_ours(&String::from_utf8_lossy(&it.bytes)))
}

fn first_step(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

/// The paths in `folder` that equal `name` but for letter case.
fn spellings(view: &View, folder: &Path, marks: &[OsString], name: &str) -> Vec<PathBuf> {
    let firsts = marks.iter().filter(|mark| mark.eq_ignore_ascii_case(first_step(name)));
    let within = |found: Vec<PathBuf>, step: &str| {
        let inner = |it: &PathBuf| Vec::from_iter(view.spellings(it, step).iter().map(|name| it.join(name)));
        found.iter().flat_map(inner).collect()
    };
    name.split('/').skip(1).fold(firsts.map(|mark| folder.join(mark)).collect(), within)
}

/// Whether a folder is one of pages, by its name or by having several.
fn holds_prose(view: &View, root: &Path, folder: &Path) -> bool {
    let is_page = |(name, kind): &&(OsString, Kind)| {
        let name = name.to_string_lossy();
        let stem = name.strip_suffix(".md").or(name.strip_suffix(".mdx"));
        *kind == Kind::File && stem.is_some_and(|stem| stem.contains(char::is_lowercase))
    };
    let mut steps = folder.strip_prefix(root).unwrap_or(folder).iter();
    steps.any(|step| PROSE_FOLDERS.split(' ').any(|name| step.eq_ignore_ascii_case(name)))
        || view.list(folder).is_ok_and(|listing| listing.iter().filter(is_page).count() > 2)
}
