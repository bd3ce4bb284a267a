//! GitHub Copilot CLI: every agent's file from the root to `cwd`, and rules that wait for their globs.

mod applies;
mod hook;
mod imports;
mod rule_files;
mod rules;
mod skills;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_loader::inline::Allowance;
use instructd_loader::rule::RuleFormat;
use instructd_loader::{AsSource, Boundary, Loader, Lookup, Reach, git, walk};
use instructd_proto::wire::{AbsPath, Note, NoteCode, Reason, Result, Scope, Skipped, Source, Why};
use instructd_vfs::{File, Follow, Kind};
use serde::Deserialize;

use crate::agent::{self, Agent, Evidence, Home, Imports, Load, OnRead, file, purpose};
use rules::Rule;

pub static AGENT: Agent = Agent {
    id: "copilot",
    name: "Copilot CLI",
    evidence: Evidence::Recorded("1.0.102"),
    home: Home::Movable { variable: "COPILOT_HOME", folder: ".copilot" },
    variables: &[EXTRA_FOLDERS],
    files: &[
        file(GITHUB).own().with_imports(),
        file("AGENTS.md").with_imports(),
        file("CLAUDE.md").with_imports(),
        file(DOT_CLAUDE).with_imports(),
        file("GEMINI.md"),
        agent::rules(".github/instructions", &applies::AS_MEANT).own(),
        agent::rules(".claude/rules", &RuleFormat::PLAIN),
    ],
    special: &[agent::Special {
        is_one: |fields| fields.get("excludeAgent").is_some(),
        ..agent::special(&[".github/instructions"], "a rule that `excludeAgent` keeps for one use of Copilot")
    }],
    misplaced: &[("copilot-instructions.md", GITHUB)],
    ignores_case: true,
    rule_opt_out: Some("excludeAgent: coding-agent"),
    on_read: OnRead::Files,
    imports: Imports::At(|text, _| imports::find(text)),
    on_purpose,
    hook_point: Some(&hook::POINT),
    skills: Some(&skills::RULES),
    template: include_str!("../../../templates/copilot.hbs"),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

const EXTRA_FOLDERS: &str = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";
const ALL_OFF: &str = "all instructions are turned off";
const GITHUB: &str = ".github/copilot-instructions.md";
const DOT_CLAUDE: &str = ".claude/CLAUDE.md";
const AGENT_FILES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    no_custom_instructions: bool,
    #[serde(rename = "add_dirs")]
    _add_dirs: Vec<AbsPath>,
}

/// Files by real path, each with the path under which it came first.
#[derive(Default)]
struct Seen(HashMap<PathBuf, PathBuf>);

impl Seen {
    fn admits(&mut self, loader: &mut Loader<'_>, file: &File) -> bool {
        let Some(first) = self.0.get(&file.real) else {
            self.0.insert(file.real.clone(), file.path.clone());
            return true;
        };
        if *first != file.path {
            loader.skip(Skipped::new(&file.path, Reason::Duplicate, "it is the same file").by(first));
        }
        false
    }
}

struct Session<'l, 'a> {
    loader: &'l mut Loader<'a>,
    root: &'a Path,
    allowance: Allowance,
    /// The texts of the start, each with its file.
    texts: HashMap<String, AbsPath>,
    /// The files that gave those texts.
    sent: Seen,
    /// In the order in which they were found.
    waiting: Vec<Rule>,
    /// What a read has found, and the rules that have waited since the start.
    met: Seen,
    searched: HashSet<PathBuf>,
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let options: Options = loader.options()?;
    let place = loader.place;
    let root = root(loader.lookup, &place.real_cwd);
    let mut session = Session {
        loader,
        root,
        allowance: Allowance::default(),
        texts: HashMap::new(),
        sent: Seen::default(),
        waiting: Vec::new(),
        met: Seen::default(),
        searched: place.real_cwd.ancestors().map(Path::to_owned).collect(),
    };
    session.start();
    let at_start = session.loader.sources.len();
    place.paths.iter().for_each(|path| session.on_read(path));
    session.list_waiting();
    if options.no_custom_instructions {
        turn_all_off(loader);
    }
    loader.sources.iter_mut().skip(at_start).for_each(escape);
    Ok(())
}

fn on_purpose(own: &mut Loader<'_>, sources: &[Source]) -> Result<Vec<Skipped>> {
    if own.options::<Options>()?.no_custom_instructions {
        return Ok(purpose::each(sources, Reason::Disabled, ALL_OFF));
    }
    purpose::turned_off(own, sources)
}

/// What comes on a read is escaped as for XML.
fn escape(source: &mut Source) {
    const ENTITIES: [(char, &str); 5] =
        [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
    let is_escaped = |c: char| ENTITIES.iter().any(|(plain, _)| *plain == c);
    let Some(text) = source.content.take_if(|text| text.contains(is_escaped)) else { return };
    let escaped = ENTITIES.iter().fold(text, |text, (plain, entity)| text.replace(*plain, entity));
    source.bytes = escaped.len();
    source.content = Some(escaped);
    let message = "on a read, Copilot CLI escapes the text as for XML: the model gets `<T>` as `&lt;T&gt;`";
    source.notes.push(Note::new(NoteCode::Rewritten, message));
}

/// Lists each file that would load, now or on a read, as disabled.
fn turn_all_off(loader: &mut Loader<'_>) {
    let waiting =
        loader.skipped.extract_if(.., |entry| entry.reason == Reason::OnRead).map(|entry| entry.path);
    let paths: Vec<_> = loader.sources.drain(..).filter_map(|source| source.path).chain(waiting).collect();
    for path in paths {
        let entry = Skipped::new(&path, Reason::Disabled, ALL_OFF);
        loader.skip(entry.key("no_custom_instructions"));
    }
}

/// What any folder but the root and `cwd` gives.
fn nested_files() -> impl Iterator<Item = &'static str> {
    AGENT.files.iter().filter(|spec| !spec.is_folder()).map(|spec| spec.name)
}

/// Any `.git` file makes a root, but a `.git` folder must be a repository.
fn root<'p>(lookup: Lookup<'_>, cwd: &'p Path) -> &'p Path {
    let is_root = |folder: &&Path| {
        lookup
            .find(&folder.join(".git"))
            .is_ok_and(|it| it.kind == Kind::File || git::is_repository(lookup, &it.real))
    };
    cwd.ancestors().find(is_root).unwrap_or(cwd)
}

impl Session<'_, '_> {
    fn start(&mut self) {
        let (home, cwd) = (AGENT.home.of(self.loader), &*self.loader.place.real_cwd);
        let chain = walk::down(self.root, cwd);
        chain.iter().for_each(|folder| self.loader.visit(folder));
        let (ends, between): (Vec<&Path>, Vec<&Path>) =
            chain.iter().partition(|it| [self.root, cwd].contains(it));

        if let Some(home) = &home
            && let Some(file) = self.find(home, "copilot-instructions.md", Scope::Personal, &Reach::Anywhere)
        {
            let source = imports::expand(self.loader, &mut self.allowance, &file, &file.path, home, None);
            self.push_once(source);
        }
        for folder in &ends {
            self.start_files(folder, [GITHUB], None);
        }
        for folder in &ends {
            self.start_files(folder, AGENT_FILES, Some(Seen::default()));
            let message = "Copilot CLI reads .claude/CLAUDE.md neither in the root nor where it starts";
            let path = folder.join(DOT_CLAUDE);
            if self.loader.lookup.is_file(&path) {
                self.loader.out_of_reach(&path, Boundary::NestedOnly, message);
            }
        }
        for folder in between.iter().rev() {
            self.start_files(folder, nested_files(), None);
        }
        self.start_rules(home.as_deref(), &ends, &between);
    }

    /// With `seen`, two names of one real file count once.
    fn start_files(
        &mut self,
        folder: &Path,
        names: impl IntoIterator<Item = &'static str>,
        mut seen: Option<Seen>,
    ) {
        let reach = self.loader.reach(folder);
        for name in names {
            if let Some(file) = self.find(folder, name, Scope::Project, &reach)
                && seen.as_mut().is_none_or(|seen| seen.admits(self.loader, &file))
            {
                let source = self.source(&file, name, &file.path, &reach);
                self.push_once(source);
            }
        }
    }

    fn push_once(&mut self, source: Source) {
        if let (Some(path), Some(text)) = (&source.path, &source.content) {
            if let Some(first) = self.texts.get(text) {
                return self
                    .loader
                    .skip(Skipped::new(path, Reason::Duplicate, "it has the same text").by(first));
            }
            self.texts.insert(text.clone(), path.clone());
            self.sent.0.insert(source.real_path.as_ref().unwrap_or(path).to_path_buf(), path.to_path_buf());
        }
        self.loader.push(source);
    }

    fn on_read(&mut self, read: &Path) {
        let real = self.loader.lookup.destination(read, Follow::Existing);
        if !real.starts_with(self.root) {
            return;
        }
        self.release(&real, read);
        for folder in walk::existing_parent(self.loader.lookup, &real).ancestors() {
            if !self.searched.insert(folder.to_owned()) {
                break;
            }
            self.loader.visit(folder);
            let reach = self.loader.reach(folder);
            for name in nested_files() {
                if let Some(file) = self.find(folder, name, Scope::Project, &reach)
                    && self.is_new_on_read(&file)
                {
                    let source = self.source(&file, name, &file.real, &reach);
                    self.loader.push(source.because(Why::Nested, Some(read)));
                }
            }
            self.nested_rules(folder, &real, read);
        }
    }

    fn is_new_on_read(&mut self, file: &File) -> bool {
        if !file.real.starts_with(self.root) {
            let message = "on a read, Copilot CLI follows no link out of the repository";
            self.loader.out_of_reach(&file.path, Boundary::Outside, message);
            return false;
        }
        self.met.admits(self.loader, file)
    }

    /// Reads `name` in `folder`. Its last part may be in any letter case.
    fn find(&mut self, folder: &Path, name: &str, scope: Scope, reach: &Reach) -> Option<File> {
        let exact = folder.join(name);
        let (parent, name) = (exact.parent()?, name.rsplit('/').next()?);
        let mut spellings: Vec<_> =
            self.loader.lookup.spellings(parent, name).iter().map(|it| parent.join(it)).collect();
        spellings.sort_by_key(|path| (!self.loader.lookup.is_file(path), *path != exact));
        let (first, others) = spellings.split_first().unwrap_or((&exact, &[]));
        others
            .iter()
            .for_each(|path| self.loader.shadow(path, first, "its name differs only in letter case"));
        self.loader.read(first, scope, reach)
    }

    /// `importer` is the path that imports are relative to.
    fn source(&mut self, file: &File, name: &str, importer: &Path, reach: &Reach) -> Source {
        if name == "GEMINI.md" {
            let source = file.whole_source(Scope::Project);
            imports::list_unexpanded(self.loader, &source, "Copilot CLI expands no import in a GEMINI.md");
            return source;
        }
        imports::expand(self.loader, &mut self.allowance, file, importer, self.root, Some(reach))
    }
}
