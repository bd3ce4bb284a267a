//! The rules of VS Code: where they lie, and when each is attached to a request.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_loader::glob_search::{Pattern, Search};
use instructd_loader::rule::{GlobSpelling, Rule, RuleFormat, When};
use instructd_loader::settings_file::{self, Origin};
use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::workspace::Workspace;
use instructd_loader::{Boundary, Cause, GlobBase, GlobStyle, GlobSyntax, Loader, Matcher, Reach};
use instructd_proto::wire::{Reason, Scope, Skipped, limits};
use instructd_vfs::Kind;

use super::settings::{self, LOCATIONS, Location, Settings};
use super::{AGENT, Root};

pub const GITHUB_FOLDER: &str = ".github/instructions";
pub const CLAUDE_FOLDER: &str = ".claude/rules";
const DEFAULTS: [&str; 4] = [GITHUB_FOLDER, CLAUDE_FOLDER, "~/.copilot/instructions", "~/.claude/rules"];
const MAX_DEPTH: usize = 5;

const GLOBS: GlobStyle = GlobStyle { syntax: GlobSyntax::AnyDepth, base: GlobBase::FileSystem };
pub const CLAUDE: RuleFormat = RuleFormat { keys: &["paths"], globs: GLOBS, ..RuleFormat::PLAIN };
pub const INSTRUCTIONS: RuleFormat = RuleFormat {
    endings: &[".instructions.md"],
    mistaken_endings: &[],
    keys: &["applyTo"],
    globs: GLOBS,
    when,
    spelling: GlobSpelling::Quoted,
    always: "applyTo: \"**\"",
    ..RuleFormat::PLAIN
};

/// `applyTo` has no default, and counts only as one text.
fn when(fields: &Fields, globs: &Matcher) -> When {
    match (fields.text("applyTo"), fields.text("description")) {
        (Some(_), _) => When::by_globs(fields, globs),
        (None, Some(_)) => When::ByModel,
        (None, None) => When::ByUser,
    }
}

/// Adds the personal rules that apply, then the project's.
pub fn load(loader: &mut Loader<'_>, settings: &Settings, workspace: &Workspace<'_>, roots: &[Root]) {
    let (mut personal, project): (Vec<_>, _) = settings
        .locations(loader, settings::LOCATIONS, &DEFAULTS)
        .into_iter()
        .partition(|it| it.path.starts_with("~/"));
    let profile = AGENT.home.of(loader).map(|home| home.join("prompts").to_string_lossy().into_owned());
    personal.extend(profile.map(|path| Location { path, is_on: true, origin: Origin::CLIENT }));
    let anywhere = [(PathBuf::from("/"), Reach::Anywhere)];
    let (mut seen, mut names_left) = (HashSet::new(), limits::ANSWER_PROBES);
    for (locations, roots, scope) in
        [(personal, &anywhere[..], Scope::Personal), (project, roots, Scope::Project)]
    {
        for (location, (root, reach)) in
            locations.iter().flat_map(|it| roots.iter().map(move |root| (it, root)))
        {
            let top = settings_file::locate(&location.path, root, loader.env.home().as_deref());
            // What a setting adds reaches as far as that setting does.
            let is_usual = DEFAULTS.contains(&&*location.path);
            let reach =
                if is_usual { reach.clone() } else { loader.narrow(&location.origin.reach, &top.join("*")) };
            if !is_usual && loader.leads_out(&top, &reach) {
                if location.is_on {
                    loader.skip(location.origin.causes(Loader::untrusted(&top), LOCATIONS));
                }
                continue;
            }
            for path in files(loader, location, &top, &reach, &mut names_left) {
                let Some(format) = format_of(loader, &path, is_usual) else { continue };
                if !location.is_on {
                    loader.skip(settings::disabled(&path, &location.origin, LOCATIONS));
                } else if seen.insert(path.clone())
                    && settings.allows(loader, settings::RULES, &path)
                    && let Some(source) = super::read(loader, &path, scope, &loader.narrow(&reach, &path))
                {
                    let rule =
                        Rule::of(format, &frontmatter::split(source.content.as_deref().unwrap_or_default()));
                    let admitted = rule.admit(loader, source, workspace.root, workspace);
                    loader.sources.extend(admitted);
                }
            }
        }
    }
}

fn files(
    loader: &mut Loader<'_>,
    location: &Location,
    top: &Path,
    reach: &Reach,
    names_left: &mut usize,
) -> Vec<PathBuf> {
    let is_glob = |name: &&str| name.contains(['*', '?', '[', '{']);
    let globbed = location.path.split('/').skip_while(|name| !is_glob(name)).collect::<Vec<_>>();
    if let Some(base) = top.ancestors().nth(globbed.len()).filter(|_| !globbed.is_empty()) {
        let found = Pattern::new(&globbed.join("/"), true).map_err(|it| (Reason::InvalidGlob, it.message));
        let found = found.and_then(|pattern| {
            Search::new(&pattern, reach, names_left)
                .run(loader, base)
                .map_err(|it| (Reason::TooBroad, it.to_string()))
        });
        return found.map(Vec::from_iter).unwrap_or_else(|(reason, cause)| {
            let message = format!("the entry `{:.200}` is skipped: {cause}", location.path);
            let entry = Skipped::new(location.origin.file.as_deref().unwrap_or(top), reason, message);
            loader.skip_for(Cause::Entry(location.path.clone()), entry.key(LOCATIONS));
            Vec::new()
        });
    }
    if loader.lookup.is_file(top) {
        return vec![top.to_owned()];
    }
    let is_root = top == loader.place.root;
    loader.files_below_if(top, reach, |loader, path, kind| {
        let is_folder = kind != Kind::File && loader.lookup.is_folder(path);
        let is_too_deep = is_folder && path.iter().count() > top.iter().count() + MAX_DEPTH;
        if is_too_deep {
            loader.out_of_reach(
                path,
                Boundary::Subfolder,
                format!("VS Code looks only {MAX_DEPTH} folders deep"),
            );
        }
        !(is_too_deep || is_folder && is_root)
    })
}

/// None if `path` is no rule. In a folder that is meant for rules alone, it is then listed.
fn format_of(loader: &mut Loader<'_>, path: &Path, is_listed: bool) -> Option<&'static RuleFormat> {
    let name = path.file_name()?.to_string_lossy();
    let (reason, message) = if path.ancestors().any(|folder| folder.ends_with(CLAUDE_FOLDER)) {
        match &*name {
            "README.md" => (Reason::NotRead, "VS Code does not treat a README.md as a rule"),
            _ if name.ends_with(".md") => return Some(&CLAUDE),
            _ => (Reason::WrongExtension, "VS Code reads only rules that end in .md here"),
        }
    } else if name.ends_with(".instructions.md") || name == "copilot-instructions.md" {
        return Some(&INSTRUCTIONS);
    } else {
        (Reason::WrongExtension, "VS Code reads only rules that end in .instructions.md here")
    };
    loader.skipped.extend(is_listed.then(|| Skipped::new(path, reason, message)));
    None
}
