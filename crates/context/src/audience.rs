//! Whom a section is for. Whatever passes a text on, or calls it lost, asks here.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::names::{self, SHARED_FILE};
use instructd_agents::team::{self, Team};
use instructd_agents::{Agent, Role};
use instructd_loader::Environment;
use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::syntax::{frontmatter, markdown};
use instructd_proto::wire::{Reason, Skipped};
use instructd_text::Document;
use instructd_vfs::{Follow, View};
use path_clean::PathClean;

/// With `@` for an agent's name: how a heading starts that addresses it, and what such a heading has anywhere.
const OPENINGS: &str = "when @,when using @,when running as @,if you are @,if you re @,if using @,@ review";
const PHRASES: &str = "@ only,only for @,@ specific,specific to @,for @ review,@ reviews,@ reviewer,@ code review,\
    @ pr review,@ pull request review";
/// What a heading has that only mentions an agent, or that speaks to others as well.
const MENTIONS: &str = "@ api,@ sdk,@ model,@ models,@ md,@ desktop,@ pagination,@ based,not @,non @,\
    not only,not specific,all agents,other agents";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Audience {
    Everyone,
    Only(Arc<(Vec<&'static Agent>, Why)>),
}

/// Why a text is not for every agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Why {
    /// It is no standing instruction, but this.
    Special(&'static str),
    Local,
    Personal,
    /// Its author has imported the shared file, and so has said what is shared.
    BesideImport,
    Heading(String),
    /// It only tells its reader to read another instruction file of its folder.
    Signpost,
    TeamFile,
    Excluded,
}

/// A file of which some text is not for an agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptBack {
    pub path: PathBuf,
    pub audience: Arc<(Vec<&'static Agent>, Why)>,
}

/// Answers for the files of one worktree.
pub struct Audiences<'a> {
    view: &'a View,
    env: &'a Environment<'a>,
    real_root: &'a Path,
    team: &'a Team,
    ignored: RefCell<Option<IgnoredFiles<'a>>>,
}

impl Audience {
    pub fn includes(&self, agent: &Agent) -> bool {
        match self {
            Self::Everyone => true,
            Self::Only(only) => only.0.contains(&agent),
        }
    }

    fn only(agents: impl IntoIterator<Item = &'static Agent>, why: Why) -> Self {
        Self::Only(Arc::new((agents.into_iter().collect(), why)))
    }

    fn why(&self) -> Option<&Why> {
        if let Self::Only(only) = self { Some(&only.1) } else { None }
    }

    /// Whether what such a text imports is for the same agents. `[only]` covers a file's own text alone.
    pub(crate) fn holds_for(&self, import: &Path) -> bool {
        match self.why() {
            None | Some(Why::TeamFile | Why::Signpost) => false,
            Some(Why::BesideImport | Why::Heading(_)) => !names::ends_with(import, SHARED_FILE),
            Some(_) => true,
        }
    }
}

impl<'a> Audiences<'a> {
    pub fn new(view: &'a View, env: &'a Environment<'a>, real_root: &'a Path, team: &'a Team) -> Self {
        Self { view, env, real_root, team, ignored: RefCell::default() }
    }

    /// Whom each section of `document` is for. It is parsed from `text`, which people wrote in the file at `path`.
    /// `inherited` is the audience of the line that imports the file.
    pub fn of(
        &self,
        path: &Path,
        text: &str,
        document: &Document,
        inherited: Option<&Audience>,
    ) -> Vec<Audience> {
        let mut audiences: Vec<Audience> = Vec::with_capacity(document.sections().len());
        let (of_file, owners) = (self.of_file(path, text, inherited), owners(path));
        // An agent that cannot import a file without such a section would need a copy of all the others.
        let may_be_a_signpost = !owners.is_empty() || document.identities().count() == 1;
        for (index, section) in document.sections().iter().enumerate() {
            let above = section.parent.map_or(&of_file, |parent| &audiences[parent]);
            let is_addressed = || owners.iter().any(|owner| addresses(&section.heading, owner));
            audiences.push(match above {
                Audience::Everyone if is_addressed() => {
                    Audience::only(owners.clone(), Why::Heading(section.heading.clone()))
                }
                Audience::Everyone
                    if may_be_a_signpost
                        && document.is_a_signpost(index, |it| self.is_a_sibling(path, it)) =>
                {
                    Audience::only(owners.clone(), Why::Signpost)
                }
                above => above.clone(),
            });
        }
        audiences
    }

    /// What a line for `own` hands down to its imports. It stands under `headings` in `text` of the file at `path`.
    /// `[only]` covers a file's own text alone, but must not set free an import that would stay back without it.
    pub(crate) fn of_import(
        &self,
        own: &Audience,
        path: &Path,
        text: &str,
        headings: &[&str],
        inherited: Option<&Audience>,
    ) -> Audience {
        let Audience::Only(only) = own else { return Audience::Everyone };
        let unlisted = || {
            let (real, owners) = (self.view.real_path(path)?, owners(path));
            let heading = headings.iter().find(|it| owners.iter().any(|owner| addresses(it, owner)));
            let of_file = self.unlisted(path, &real, text, inherited);
            of_file.why().cloned().or(heading.map(|it| Why::Heading((*it).to_owned())))
        };
        let why = (only.1 == Why::TeamFile).then(unlisted).flatten();
        why.map_or_else(|| own.clone(), |why| Audience::only(only.0.iter().copied(), why))
    }

    /// Whether `name`, in the file at `path`, means another instruction file of the same folder.
    fn is_a_sibling(&self, path: &Path, name: &str) -> bool {
        if !name.ends_with(".md") || names::of(path).is_none() {
            return false;
        }
        let folder = names::folder_of(path);
        let is_it = |file: &PathBuf| {
            names::of(file).is_some_and(|it| !it.spec.is_folder() && it.spec.role != Role::Local)
                && names::folder_of(file) == folder
                && self.view.real_path(file).is_some_and(|real| Some(real) != self.view.real_path(path))
        };
        [path.with_file_name(name), folder.join(name.trim_start_matches('/'))]
            .iter()
            .any(|it| is_it(&it.clean()))
    }

    /// Whom all of a file is for, as far as its headings do not narrow that.
    pub fn of_file(&self, path: &Path, text: &str, inherited: Option<&Audience>) -> Audience {
        let real = self.view.real_path(path).unwrap_or_else(|| path.to_owned());
        let (paths, head) = ([path, &real], frontmatter::split(text).head.unwrap_or_default());
        let is_local = |it: &&Path| names::of(it).is_some_and(|name| name.spec.role == Role::Local);
        if paths.iter().any(|it| self.team.is_excluded(it, false)) {
            Audience::only([], Why::Excluded)
        } else if let Some(kind) = names::special(path, head).filter(|_| inherited.is_none()) {
            Audience::only(owners(path), Why::Special(kind))
        } else if let Some(local) = paths.into_iter().find(is_local) {
            Audience::only(names::of(local).iter().flat_map(|it| &it.seekers).map(|it| it.0), Why::Local)
        } else if self.is_personal(path, &real) {
            Audience::only(owners(path), Why::Personal)
        } else if let Some(agents) = paths.iter().find_map(|it| self.team.only(it)) {
            let is_named = |agent: &&&Agent| paths.iter().all(|it| self.team.is_meant_for(it, agent));
            Audience::only(agents.iter().filter(is_named).copied(), Why::TeamFile)
        } else {
            self.unlisted(path, &real, text, inherited)
        }
    }

    /// Whom a shared file would be for if `[only]` did not name it.
    fn unlisted(&self, path: &Path, real: &Path, text: &str, inherited: Option<&Audience>) -> Audience {
        if let Some(inherited) = inherited.filter(|it| it.holds_for(path)) {
            inherited.clone()
        } else if !owners(path).is_empty() && self.imports_the_shared_file(real, text) {
            Audience::only(owners(path), Why::BesideImport)
        } else {
            Audience::Everyone
        }
    }

    /// The shared file addresses every agent, even if it is one user's own.
    pub(crate) fn is_personal(&self, path: &Path, real: &Path) -> bool {
        let mut ignored = self.ignored.borrow_mut();
        let mut is_ignored = |real: &Path| {
            real.starts_with(self.real_root)
                && !real.ends_with(SHARED_FILE)
                && ignored
                    .get_or_insert_with(|| IgnoredFiles::new(self.view.into(), self.env, self.real_root))
                    .is_personal(real)
        };
        is_ignored(real) || path != real && is_ignored(&self.view.destination(path, Follow::AllButLast))
    }

    fn imports_the_shared_file(&self, real: &Path, text: &str) -> bool {
        let imports = if text.contains(SHARED_FILE) { markdown::imports(text) } else { Vec::new() };
        let mut files = imports.iter().map(|import| real.with_file_name(import.without_punctuation()));
        files.any(|file| {
            file.ends_with(SHARED_FILE) && self.view.real_path(&file).is_some_and(|it| it != real)
        })
    }
}

impl KeptBack {
    /// One for each cause in the file at `path`. `audiences` are those of the sections of `document`.
    pub fn among(path: &Path, document: &Document, audiences: &[Audience]) -> Vec<Self> {
        let sections =
            document.sections().iter().zip(audiences).filter(|(section, _)| section.says_something());
        let mut kept = Vec::from_iter(sections.filter_map(|(_, audience)| match audience {
            Audience::Only(only) => Some(Self { path: path.to_owned(), audience: only.clone() }),
            Audience::Everyone => None,
        }));
        kept.dedup();
        kept
    }

    /// Whether the team may want to pass it on, and has not said yet whom it is for.
    pub fn is_a_guess_at_intent(&self) -> bool {
        matches!(self.audience.1, Why::BesideImport | Why::Heading(_) | Why::Signpost)
    }

    /// Says why, and how it would reach `others`.
    pub fn entry(&self, root: &Path, others: &[&Agent]) -> Skipped {
        let (agents, why) = &*self.audience;
        let owner = agents.first().map_or("its agent", |agent| agent.name);
        let mut message = match why {
            Why::Special(kind) => format!("it is {kind}, so it is not passed on as an instruction"),
            Why::Local => "it is another agent's local file".into(),
            Why::Personal => "git ignores it, so it is personal".into(),
            Why::BesideImport => {
                format!("it stays with {owner}, since its author has put what is shared in {SHARED_FILE}")
            }
            Why::Heading(heading) => {
                format!("the section \"{heading:.80}\" stays with {owner}, whom it addresses")
            }
            Why::Signpost => "a text in it only sends its reader to another instruction file".into(),
            Why::TeamFile => "`[only]` in .instructd.toml keeps its text for other agents".into(),
            Why::Excluded => "`exclude` in .instructd.toml names it".into(),
        };
        let name = self.path.strip_prefix(root).ok().and_then(Path::to_str);
        if let Some(name) = name.filter(|_| self.is_a_guess_at_intent()) {
            let all = instructd_agents::all().filter(|it| agents.contains(it) || others.contains(it));
            let line = format!(
                "{} = {}",
                toml::Value::from(name),
                toml::Value::from(Vec::from_iter(all.map(|it| it.id)))
            );
            message += &format!(". To pass it on, put `{line}` under `[only]` in {}", team::FILE_NAME);
        }
        Skipped::new(&self.path, Reason::Excluded, message)
    }
}

/// The agents that the file at `path` is written for.
fn owners(path: &Path) -> Vec<&'static Agent> {
    let seekers = names::of(path).into_iter().flat_map(|name| &name.seekers);
    seekers.filter(|(_, spec)| spec.is_own).map(|(agent, _)| *agent).collect()
}

/// Whether `heading` speaks to `agent`, and does not just mention it.
fn addresses(heading: &str, agent: &Agent) -> bool {
    let lower = heading.to_lowercase();
    if !lower.contains(agent.id) && !agent.other_names.iter().any(|name| lower.contains(name)) {
        return false;
    }
    let with_marks = |text: &str| {
        let mark = |words: String, name: &String| words.replace(&format!(" {name} "), " @ ");
        agent.spoken_names().iter().fold(instructd_text::words(text), mark).replace(" github @ ", " @ ")
    };
    let words = with_marks(heading);
    let has_one_of = |list: &str| list.split(',').any(|phrase| words.contains(&format!(" {phrase} ")));
    let start = words.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit());
    let opens = OPENINGS.split(',').any(|phrase| start.starts_with(&format!("{phrase} ")));
    // "For Claude" must be all of the heading or of one of its parts, since "For Cursor pagination" is not.
    let is_for_it = heading.replace(" - ", ":").split([':', '(', ')', '—', '–']).any(|part| {
        let part = with_marks(part);
        let rest = part.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).strip_prefix("for @ ");
        rest.is_some_and(|rest| ["", "agents ", "sessions ", "specifically ", "users "].contains(&rest))
    });
    let names_another = instructd_agents::all().any(|other| {
        let id = other.id;
        [format!(" @ and {id} "), format!(" @ or {id} "), format!(" @ {id} "), format!(" {id} and @ ")]
            .iter()
            .any(|it| words.contains(it))
    });
    (is_for_it || opens || has_one_of(PHRASES)) && !has_one_of(MENTIONS) && !names_another
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_heading_addresses_an_agent_only_if_it_speaks_to_that_one_alone() {
        let claude = instructd_agents::all().find(|it| it.id == "claude").unwrap();
        for heading in ["3. For Claude", "For Claude - tools", "Hooks (for Claude Code)", "Claude PR review"]
        {
            assert!(super::addresses(heading, claude), "{heading}");
        }
        for heading in [
            "Not Claude-specific",
            "Not only for Claude",
            "When Claude or Codex commit",
            "When CLAUDE.md changes",
            "Requesting a Claude review",
            "For Claude tokens (billing)",
        ] {
            assert!(!super::addresses(heading, claude), "{heading}");
        }
    }
}
