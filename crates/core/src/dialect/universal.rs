//! All that the user and the team have written, once, whatever agent it was written for.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_proto::wire::{AbsPath, Dialect, Reason, Result, Scope, Skipped, Source, Why};
use path_clean::PathClean;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::rule::{Format, Rule};
use super::workspace::{Stop, Workspace};
use super::{Rules, claude, copilot, gemini, zed};
use crate::loader::ignores::Ignores;
use crate::loader::{Loader, Punctuation, Reach};
use crate::names;
use crate::syntax::frontmatter;
use crate::syntax::markdown::{self, Import};
use crate::text;
use crate::view::Fault;

pub const RULES: Rules = Rules {
    agent: "The universal dialect",
    env: &["GIT_CONFIG_GLOBAL"],
    template: include_str!("../../templates/universal.hbs"),
    load,
};

/// After `AGENTS.md` and before the rules.
const NAMES: [&str; 10] = [
    ".claude/AGENTS.md",
    "AGENT.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".rules",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
];

/// Each with the endings of its rules.
const RULE_FOLDERS: [(&str, Format, &[&str]); 5] = [
    (".claude/rules", Format::Claude, &[".md"]),
    (".cursor/rules", Format::Cursor, &[".mdc", ".md"]),
    (".github/instructions", Format::Copilot, &[".instructions.md"]),
    (".windsurf/rules", Format::Windsurf, &[".md"]),
    (".clinerules", Format::Cline, &[".md", ".txt"]),
];

/// The agents whose settings can name further files, each with those settings in a project.
const LISTERS: [(Dialect, &[&str]); 3] = [
    (Dialect::Codex, &[".codex"]),
    (Dialect::Gemini, &[".gemini"]),
    (Dialect::Opencode, &[".opencode", "opencode.json", "opencode.jsonc"]),
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    max_bytes: Option<usize>,
    /// Keeps only what this agent loses by accident.
    beyond: Option<Beyond>,
}

/// Each with that agent's options.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Beyond {
    Claude(Map<String, Value>),
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let options: Options = loader.options()?;
    let workspace = Workspace::of(loader.view, loader.place);
    let stops = workspace.folders(&workspace.cwd);
    let mut listed = listed_in_settings(loader, &workspace, &stops)?;
    let mut gatherer = Gatherer {
        loader,
        workspace: &workspace,
        given: HashMap::default(),
        ranks: Vec::new(),
        ignores: None,
    };
    gatherer.personal();
    for stop @ (folder, ..) in stops {
        gatherer.folder(stop, listed.remove(folder).unwrap_or_default());
    }
    let ranks = gatherer.ranks;
    let loaded: HashSet<_> = loader.sources.iter().filter_map(|source| source.path.clone()).collect();
    loader.skipped.retain(|entry| {
        !loaded.contains(&entry.path) || matches!(entry.reason, Reason::Remote | Reason::TooBroad)
    });
    if let Some(max_bytes) = options.max_bytes {
        fit(loader, &ranks, max_bytes);
    }
    if let Some(Beyond::Claude(options)) = &options.beyond {
        claude::gap::keep_only_losses(loader, options)?;
    }
    Ok(())
}

/// The project's files that an agent has only because a setting names them, by the folder that gives them.
fn listed_in_settings<'w>(
    loader: &Loader<'_>,
    workspace: &Workspace<'_>,
    stops: &[Stop<'w>],
) -> Result<HashMap<&'w Path, Vec<Candidate>>> {
    let (view, place, options) = (loader.view, loader.place, Map::new());
    let at_start = || stops.iter().filter(|(_, why, _)| *why == Why::Start).map(|(folder, ..)| *folder);
    let mut listed: HashMap<&Path, Vec<Candidate>> = HashMap::default();
    for (dialect, settings) in LISTERS {
        let has_settings = |folder: &Path| settings.iter().any(|name| view.exists(&folder.join(name)));
        let is_installed =
            || crate::doctor::home_folder(dialect, loader.env).is_some_and(|it| view.exists(&it));
        if !at_start().any(has_settings) && !is_installed() {
            continue;
        }
        let mut agent = Loader::new(view, loader.env, place, &options);
        (super::rules(dialect).load)(&mut agent)?;
        for source in agent.sources.iter().filter(|it| it.scope == Scope::Project && it.key.is_none()) {
            let inside =
                |path: &AbsPath| Some(workspace.root.join(path.strip_prefix(&place.real_root).ok()?));
            let Some(path) = source.path.as_ref().and_then(inside) else { continue };
            let is_named = path.strip_prefix(workspace.root).is_ok_and(names::is_instruction_path);
            if is_named && source.why != Why::Setting {
                continue;
            }
            let own =
                stops.iter().find(|(folder, ..)| source.why != Why::Setting && path.parent() == Some(folder));
            let Some((folder, why, by)) = own.or(stops.first()) else { continue };
            let (why, by) =
                if *why == Why::Start { (Why::Setting, source.by.as_deref()) } else { (*why, *by) };
            let candidate = Candidate {
                path,
                scope: Scope::Project,
                format: None,
                why,
                by: by.map(Path::to_owned),
                is_indirect: true,
                finders: Vec::new(),
            };
            listed.entry(folder).or_default().push(candidate);
        }
    }
    Ok(listed)
}

struct Gatherer<'g, 'a> {
    loader: &'g mut Loader<'a>,
    workspace: &'g Workspace<'a>,
    /// By real path: each folder that has given the file, and the path by which it did.
    given: HashMap<PathBuf, Vec<(Option<&'g Path>, PathBuf)>>,
    /// For each source, how specific it is: the depth of its folder, and 0 if it is personal.
    ranks: Vec<usize>,
    /// Read only once an import or a link calls for them.
    ignores: Option<Ignores>,
}

/// The files of one folder, or the personal ones.
struct Group<'g> {
    folder: Option<&'g Path>,
    reach: Reach,
    /// Each line that they have given, with the first file that had it.
    lines: HashMap<String, usize>,
    files: Vec<PathBuf>,
}

struct Candidate {
    path: PathBuf,
    scope: Scope,
    format: Option<Format>,
    why: Why,
    by: Option<PathBuf>,
    /// Whether an import or a setting names it, and not its own name.
    is_indirect: bool,
    /// How the agents that read it find imports, where that is not as Markdown has it.
    finders: Vec<Finder>,
}

pub(crate) type Finder = fn(&str) -> Vec<Import>;

pub(crate) fn finders(path: &Path) -> Vec<Finder> {
    let is = |name: &str| names::ends_with(path, name);
    if is("GEMINI.md") {
        vec![gemini::find_imports]
    } else if ["AGENTS.md", "CLAUDE.md", "copilot-instructions.md"].into_iter().any(is) {
        vec![copilot::find_imports]
    } else {
        Vec::new()
    }
}

impl<'g> Gatherer<'g, '_> {
    fn personal(&mut self) {
        let folders = [self.loader.env.own_config(), zed::config_dir(self.loader.env)];
        let mut paths = folders.iter().flatten().filter_map(|folder| self.spelled(folder, "AGENTS.md"));
        let (Some(path), other) = (paths.next(), paths.next()) else { return };
        if let Some(other) = other {
            self.loader.shadow(&other, &path, "instructd's own personal file takes its place");
        }
        let mut group =
            Group { folder: None, reach: Reach::Anywhere, lines: HashMap::default(), files: Vec::new() };
        self.take(
            &mut group,
            Candidate {
                path,
                scope: Scope::Personal,
                format: None,
                why: Why::Start,
                by: None,
                is_indirect: false,
                finders: Vec::new(),
            },
        );
    }

    fn folder(&mut self, (folder, why, by): Stop<'g>, listed: Vec<Candidate>) {
        self.loader.visit(folder);
        let reach = self.loader.reach(folder);
        let mut paths: Vec<(PathBuf, Scope, Option<Format>)> = Vec::new();
        let overriding = self.spelled(folder, "AGENTS.override.md");
        let mut agents = self.spelled(folder, "AGENTS.md");
        if let Some(overriding) = overriding.as_ref().filter(|path| self.loader.view.is_file(path))
            && let Some(plain) = agents.take()
        {
            self.loader.shadow(&plain, overriding, "AGENTS.override.md takes its place");
        }
        let named = NAMES.iter().filter_map(|name| self.spelled(folder, name));
        let is_rule_folder =
            |path: &PathBuf| has_ending(path, "/.clinerules") && self.loader.view.is_folder(path);
        let named = overriding.into_iter().chain(agents).chain(named.filter(|path| !is_rule_folder(path)));
        paths.extend(named.map(|path| (path, Scope::Project, None)));
        // opencode takes it only for want of these two.
        let has = |name: &str| self.loader.view.exists(&folder.join(name));
        if !has("AGENTS.md") && !has("CLAUDE.md") && has("CONTEXT.md") {
            paths.push((folder.join("CONTEXT.md"), Scope::Project, None));
        }
        for (name, format, endings) in RULE_FOLDERS {
            let Some(top) = self.spelled(folder, name) else { continue };
            let mut rules = self.loader.files_below(&top, &reach);
            rules.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            for path in rules {
                if endings.iter().any(|ending| has_ending(&path, ending)) {
                    paths.push((path, Scope::Project, Some(format)));
                } else {
                    let message = format!("a rule in {name} ends in {}", endings.join(" or "));
                    self.loader.skip(Skipped::new(&path, Reason::WrongExtension, message));
                }
            }
        }
        paths.extend(self.spelled(folder, "CLAUDE.local.md").map(|path| (path, Scope::Local, None)));

        for (path, ..) in paths.iter().filter(|(.., format)| format.is_none()) {
            self.shadow_other_spellings(path);
        }
        let mut group = Group { folder: Some(folder), reach, lines: HashMap::default(), files: Vec::new() };
        let waits = |loader: &Loader<'_>, path: &Path| {
            loader.skipped.iter().any(|it| *it.path == *path && it.reason == Reason::OnRead)
        };
        for (path, scope, format) in paths {
            let (by, finders) = (by.map(Path::to_owned), finders(&path));
            self.take(&mut group, Candidate { path, scope, format, why, by, is_indirect: false, finders });
        }
        for candidate in listed {
            // What is scoped stays so, though a setting gives it to one agent at all times.
            if !waits(self.loader, &candidate.path) {
                self.take(&mut group, candidate);
            }
        }
    }

    /// The path of `name` in `folder`, if there is one. Where the exact name is absent, other letter case
    /// counts too, but not below the root: `docs/agents.md` is a page about agents.
    fn spelled(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let view = self.loader.view;
        let is_exact = folder.starts_with(self.workspace.root) && folder != self.workspace.root;
        name.split('/').try_fold(folder.to_owned(), |folder, name| {
            let spellings = view.try_spellings(&folder, name);
            if spellings.as_ref().is_ok_and(|all| !all.iter().any(|it| !is_exact || it == name)) {
                return None;
            }
            let exact = folder.join(name);
            if view.find(&exact).err() != Some(Fault::Absent) {
                return Some(exact);
            }
            spellings.ok()?.first().map(|other| folder.join(other))
        })
    }

    fn shadow_other_spellings(&mut self, path: &Path) {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return };
        let spellings = self.loader.view.spellings(folder, &name.to_string_lossy());
        // Where letter case does not matter, the one spelling is the file itself.
        for other in spellings.iter().filter(|other| spellings.len() > 1 && *other != name) {
            self.loader.shadow(&folder.join(other), path, "its name differs only in letter case");
        }
    }

    /// Adds a file, and then its imports, depth first.
    fn take(&mut self, group: &mut Group<'g>, first: Candidate) {
        let mut pending = vec![first];
        while let Some(candidate) = pending.pop() {
            pending.extend(self.add(group, candidate).into_iter().flatten().rev());
            self.ranks
                .resize(self.loader.sources.len(), group.folder.map_or(0, |folder| folder.iter().count()));
        }
    }

    /// Whether an import, a setting or a link in an untrusted worktree leads to a file that git ignores.
    fn leads_to_ignored(&mut self, path: &Path, is_indirect: bool, reach: &Reach) -> bool {
        let Loader { view, env, place, .. } = *self.loader;
        let Some(real) = view.real_path(path).filter(|real| *reach != Reach::Anywhere && reach.allows(real))
        else {
            return false;
        };
        let is_linked = path.strip_prefix(&place.root).ok() != real.strip_prefix(&place.real_root).ok();
        (is_indirect || is_linked)
            && self
                .ignores
                .get_or_insert_with(|| Ignores::of_git(view, env, &place.real_root))
                .cover(view, &real)
    }

    /// Adds one file, and gives its imports.
    fn add(&mut self, group: &mut Group<'g>, candidate: Candidate) -> Option<Vec<Candidate>> {
        let Candidate { path, scope, format, why, by, is_indirect, finders } = candidate;
        if self.leads_to_ignored(&path, is_indirect, &group.reach) {
            let message = "git ignores the file that it leads to, which may hold secrets; `instructd trust` allows that";
            self.loader.skip(Skipped {
                by: by.filter(|_| is_indirect).map(AbsPath::assert),
                ..Skipped::new(&path, Reason::Untrusted, message)
            });
            return None;
        }
        let file = self.loader.read(&path, scope, &group.reach)?;
        // A file from a sibling folder applies only there, so it comes again; an import comes once.
        let is_in_force = |giver: Option<&Path>| {
            why == Why::Import
                || giver.is_none_or(|giver| group.folder.is_some_and(|folder| folder.starts_with(giver)))
        };
        if let Some((_, first)) =
            self.given.get(&file.real).into_iter().flatten().find(|(giver, _)| is_in_force(*giver))
        {
            if *first != path {
                self.loader.skip(
                    Skipped::new(&path, Reason::Duplicate, "it is the same file as one before").by(first),
                );
            }
            return None;
        }
        let mut source = file.source(scope).because(why, by.as_deref());
        let text = text::with_line_feeds(&file.bytes);
        let document = frontmatter::split(text.as_deref().unwrap_or_default());
        if let Some((format, folder)) = format.zip(group.folder).filter(|_| text.is_ok()) {
            source = Rule::of(format, &document).admit(self.loader, source, folder, self.workspace)?;
        }
        self.given.entry(file.real.clone()).or_default().push((group.folder, path.clone()));
        let (view, folder) = (self.loader.view, file.real.parent().unwrap_or(&file.real));
        let find = |text: &str| {
            let mut imports = markdown::imports(text);
            let mut known: HashSet<String> =
                imports.iter().map(|it| it.without_punctuation().to_owned()).collect();
            let others = finders
                .iter()
                .flat_map(|find| find(text))
                .filter(|it| known.insert(it.without_punctuation().to_owned()));
            let names_a_file = |path: PathBuf| group.reach.allows(&path) && view.is_file(&path);
            imports.extend(others.filter(|it| names_a_file(folder.join(&it.target).clean())));
            imports.sort_by_key(|import| import.line);
            imports
        };
        let imports = self.loader.imports(&file, &document, &group.reach, Punctuation::Dropped, find);
        let import_lines: HashSet<usize> =
            imports.iter().map(|it| it.line - document.lines_before_body).collect();
        match &text {
            Err(cause) => self.loader.push(source.failed(cause)),
            Ok(_) => match group.repeats(&path, document.body, &import_lines) {
                Some(entry) => self.loader.skip(entry),
                None => self.loader.push(source.text(document.body.trim())),
            },
        }
        let candidate = |path: PathBuf| Candidate {
            path,
            scope,
            format: None,
            why: Why::Import,
            by: Some(file.path.clone()),
            is_indirect: true,
            finders: finders.clone(),
        };
        Some(imports.into_iter().map(|import| candidate(import.path)).collect())
    }
}

impl Group<'_> {
    /// Takes note of the lines of `body`. If it has lines but adds none, this is the entry that says so.
    fn repeats(&mut self, path: &Path, body: &str, import_lines: &HashSet<usize>) -> Option<Skipped> {
        let (own, known) = (self.files.len(), self.lines.len());
        self.files.push(path.to_owned());
        let mut first_giver = None;
        for (number, line) in (1..).zip(body.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()) {
            // An import that repeats an earlier one in this file, or leads nowhere, is not in `import_lines`.
            let is_import = |word: &str| {
                word.starts_with('@') && (import_lines.contains(&number) || word.ends_with(".md"))
            };
            if !line.starts_with(['@', '\\']) || !line.replace("\\ ", "").split_whitespace().all(is_import) {
                first_giver.get_or_insert(*self.lines.entry(line.to_owned()).or_insert(own));
            }
        }
        if self.lines.len() > known || body.trim().is_empty() {
            return None;
        }
        Some(match first_giver {
            Some(giver) => Skipped::new(path, Reason::Duplicate, "its folder has given all its lines")
                .by(&self.files[giver]),
            None => Skipped::new(path, Reason::Duplicate, "it holds nothing but imports"),
        })
    }
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.to_string_lossy().to_ascii_lowercase().ends_with(ending)
}

/// Drops whole files, the most general first, until the rest fits.
fn fit(loader: &mut Loader<'_>, ranks: &[usize], max_bytes: usize) {
    let mut total: usize = loader.sources.iter().map(|source| source.bytes).sum();
    let mut sources: Vec<Option<Source>> = loader.sources.drain(..).map(Some).collect();
    let mut order: Vec<usize> = (0..sources.len()).collect();
    order.sort_by_key(|&index| ranks[index]);
    for index in order {
        if let Some(Source { path: Some(path), bytes, .. }) =
            sources[index].take_if(|it| total > max_bytes && it.bytes > 0)
        {
            total -= bytes;
            let message = format!("its {bytes} bytes do not fit into the {max_bytes} that are allowed");
            loader.skip(Skipped::new(&path, Reason::OverBudget, message).key("max_bytes"));
        }
    }
    loader.sources = sources.into_iter().flatten().collect();
}
