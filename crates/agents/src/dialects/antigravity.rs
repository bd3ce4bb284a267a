//! Antigravity, from its documentation alone. It shares `~/.gemini` and `GEMINI.md` with Gemini CLI.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::HashSet;
use instructd_loader::rule::{GlobSpelling, RuleFormat, When};
use instructd_loader::settings_file::{self, Origin};
use instructd_loader::skills::{Base, Rules, folder};
use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::syntax::markdown::Import;
use instructd_loader::workspace::Workspace;
use instructd_loader::{Boundary, Loader, Matcher, jsonc, text};
use instructd_proto::limits;
use instructd_proto::wire::{Reason, Result, Scope, Skipped, Source, Why};
use instructd_vfs::File;
use regex::Regex;
use serde::Deserialize;

use crate::agent::{Agent, Evidence, FileSpec, Home, Imports, Load, OnRead, Start, file, rules, special};
use crate::declared::{Reader, Site, references};

pub static AGENT: Agent = Agent {
    id: "antigravity",
    name: "Antigravity",
    evidence: Evidence::Docs("late 2026"),
    home: Home::Folder(".gemini/config"),
    traces: &[".gemini/antigravity*"],
    files: &[
        file("AGENTS.md").with_imports(),
        file("GEMINI.md").own().with_imports(),
        file(".agents/AGENTS.md").with_imports(),
        file(".agents/GEMINI.md").with_imports(),
        rules(".agents/rules", &RULES).own().with_imports(),
        rules(".agent/rules", &RULES).own().with_imports(),
    ],
    special: &[
        special(&[".agents/workflows", ".agent/workflows"], "a workflow of Antigravity"),
        special(&[".agents/agents", ".agent/agents"], "a subagent of Antigravity"),
    ],
    settings: &[".agents/workflows", ".agent/workflows"],
    taken_over: Some("GEMINI.md"),
    needs_a_sign: true,
    remedies: &[
        (Reason::OverBudget, "shorten it, or move parts to rules that have `trigger: glob`"),
        (
            Reason::InvalidFrontmatter,
            "open the file with YAML between two lines of `---`, such as `trigger: always_on`",
        ),
    ],
    start: Start::Root,
    on_read: OnRead::Files,
    imports: Imports::Other(find_imports),
    skills: Some(&SKILLS),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

/// From `$HOME`.
const PERSONAL: [FileSpec; 6] = [
    file(".gemini/AGENTS.md"),
    file(".gemini/GEMINI.md"),
    file(".gemini/config/AGENTS.md"),
    file(".gemini/config/GEMINI.md"),
    rules(".gemini/config/rules", &RULES),
    rules(".gemini/antigravity-cli/rules", &RULES),
];
const FILE_BYTES: usize = 24_000;
/// For all that loads at the start.
const START_TOKENS: usize = 20_000;

const RULES: RuleFormat = RuleFormat {
    keys: &["globs", "glob"],
    when,
    if_unreadable: Some(When::NotKnown),
    spelling: GlobSpelling::Quoted,
    always: "trigger: always_on",
    for_files: "trigger: glob",
    on_request: "trigger: model_decision",
    ..RuleFormat::PLAIN
};

static SKILLS: Rules = Rules {
    folders: &[
        folder(Base::Root, ".agents/skills"),
        folder(Base::Root, ".agent/skills"),
        folder(Base::Own, "skills"),
        folder(Base::Home, ".gemini/antigravity-cli/skills"),
    ],
    ..Rules::DEFAULTS
};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"@\[[^\]\n]*\]\((?<path>[^)#\n]+)[^)\n]*\)").expect("a valid pattern"));

/// `rules.json`: further folders of rules, and further such files.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    entries: Vec<Entry>,
    inherits: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    path: String,
}

fn when(fields: &Fields, globs: &Matcher) -> When {
    match fields.text("trigger") {
        Some("always_on") => When::Always,
        Some("glob") if globs.is_unlimited => When::Never("`trigger: glob` needs `globs`"),
        Some("glob") => When::OnRead,
        Some("model_decision") if fields.text("description").is_some() => When::ByModel,
        Some("model_decision") => When::Never("`trigger: model_decision` needs a `description`"),
        Some("manual") => When::ByUser,
        _ => When::Never("Antigravity needs a `trigger` of always_on, glob, model_decision or manual"),
    }
}

fn find_imports(text: &str, _: &Path) -> Vec<Import> {
    if !text.contains("@[") {
        return Vec::new();
    }
    references::find(&REFERENCE, text).into_iter().map(|it| it.import).collect()
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let (workspace, home) = (Workspace::of(loader), loader.env.home());
    let mut reader = Reader::new(&AGENT, loader, &workspace)?;
    if let Some(home) = &home {
        read(&mut reader, &PERSONAL, ".gemini/config/rules.json", &Site::personal(home));
    }
    for site in reader.sites(workspace.root) {
        read(&mut reader, AGENT.files, ".agents/rules.json", &site);
    }
    fit(loader);
    Ok(())
}

fn read(reader: &mut Reader<'_, '_>, specs: &[FileSpec], listing: &str, site: &Site<'_>) {
    let mut listed = listed_rules(reader, &site.stop.folder.join(listing), site);
    for spec in specs {
        for path in reader.paths(spec, site) {
            let is_listed = listed.extract_if(.., |it| *it == path).count() > 0;
            if spec.is_folder() && !is_listed && path.parent() != Some(&site.stop.folder.join(spec.name)) {
                let message = format!("Antigravity reads a subfolder of rules only if {listing} lists it");
                reader.loader.out_of_reach(&path, Boundary::Subfolder, message);
            } else {
                send(reader, &path, spec, site);
            }
        }
    }
    listed.iter().for_each(|path| send(reader, path, &rules("", &RULES), site));
}

/// The rules in each folder that the file `first` lists, or one that it inherits from.
fn listed_rules(reader: &mut Reader<'_, '_>, first: &Path, site: &Site<'_>) -> Vec<PathBuf> {
    let (loader, mut found) = (&mut *reader.loader, Vec::new());
    let (mut pending, mut seen, home) = (vec![first.to_owned()], HashSet::default(), loader.env.home());
    while let Some(path) = pending.pop().filter(|_| seen.len() < limits::IMPORTS) {
        let origin = Origin { file: Some(path), scope: site.scope, reach: site.reach.clone() };
        let parse = |text: &str| settings_file::json::<Listing>(text, &jsonc::SYNTAX);
        let listing = loader.parse_settings(&origin, "Antigravity takes no rules from it", parse);
        let Listing { entries, inherits } = listing.unwrap_or_default();
        let locate = |it: &Entry| settings_file::locate(&it.path, reader.workspace.root, home.as_deref());
        for folder in entries.iter().map(locate).filter(|it| seen.insert(it.clone())) {
            if !loader.refuses(&folder, &site.reach) {
                let is_a_rule =
                    |_: &mut Loader<'_>, path: &Path, _| path.extension().is_some_and(|it| it == "md");
                found.extend(loader.files_below_if(&folder, &site.reach, is_a_rule));
            }
        }
        let inherited = inherits.iter().map(locate).filter(|it| seen.insert(it.clone()));
        pending.extend(inherited.filter(|it| !loader.refuses(it, &site.reach)));
    }
    found
}

fn send(reader: &mut Reader<'_, '_>, path: &Path, spec: &FileSpec, site: &Site<'_>) {
    let Some(mut page) = reader.take(path, spec, site) else { return };
    let text_of = |_: &mut Reader<'_, '_>, file: &File| {
        Some(text::unify_line_ends(frontmatter::split(&text::lossy(&file.bytes).0).body))
    };
    if page.text.contains("@[") {
        let base = page.file.real.with_file_name("");
        reader.inline(&mut page, (&REFERENCE, &base), &site.reach, text_of);
    }
    page.cut(AGENT.name, FILE_BYTES);
    if path.ends_with("GEMINI.md") && reader.loader.lookup.is_file(&path.with_file_name("AGENTS.md")) {
        reader.loader.doubt_source(path);
    }
    reader.loader.push(page.into_source());
}

/// Takes out the largest files until the rest of the start fits.
fn fit(loader: &mut Loader<'_>) {
    let is_at_start = |source: &Source| source.why == Why::Start || source.scope == Scope::Personal;
    // No token is shorter than a byte, and counting them takes time.
    if loader.sources.iter().filter(|it| is_at_start(it)).map(|it| it.bytes).sum::<usize>() <= START_TOKENS {
        return;
    }
    let opening = loader.sources.iter().filter(|it| is_at_start(it));
    let sized =
        opening.filter_map(|it| Some((instructd_text::tokens(it.content.as_ref()?), it.path.clone()?)));
    let mut sized = Vec::from_iter(sized);
    sized.sort_by_key(|(tokens, _)| *tokens);
    let all: usize = sized.iter().map(|(tokens, _)| tokens).sum();
    let mut left = all;
    while let Some((tokens, path)) = sized.pop().filter(|_| left > START_TOKENS) {
        left -= tokens;
        loader.sources.retain(|source| source.path.as_ref() != Some(&path));
        let message = format!(
            "the model gets only its path and description: the start has about {all} tokens, and Antigravity \
             allows {START_TOKENS}"
        );
        loader.skip(Skipped::new(&path, Reason::OverBudget, message));
    }
}
