//! All that the rest of the product knows of an agent.

mod files;
mod mcp;
pub mod purpose;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use instructd_loader::skills::Rules;
use instructd_loader::syntax::markdown::Import;
use instructd_loader::{Environment, Loader};
use instructd_proto::wire::{Dialect, Reason, Result};
use serde_json::Value;

use crate::hook::HookPoint;
pub use files::{FileSpec, Role, Special, file, folder_among, hidden_steps, rules, special, steps, tail};
pub use mcp::McpSetting;

/// An agent's facts. Write those that differ from [`Agent::DEFAULTS`].
pub struct Agent {
    /// The dialect's name on the wire and on the command line.
    pub id: &'static str,
    /// What its users call it.
    pub name: &'static str,
    /// What else they call it, in lower case.
    pub other_names: &'static [&'static str],
    pub evidence: Evidence,
    pub home: Home,
    /// What else in `$HOME` shows that it has run. A name may end in `*`.
    pub traces: &'static [&'static str],
    /// Whether the `AGENTS.md` in its home is the user's for every agent, as long as instructd has none.
    pub lends_personal_file: bool,
    /// The variables that it usually reads, besides the one that moves its home.
    pub variables: &'static [&'static str],
    /// What it looks for in a folder of the project.
    pub files: &'static [FileSpec],
    pub special: &'static [Special],
    /// Where people put a file by analogy though nothing reads it there, each with the name that works.
    pub misplaced: &'static [(&'static str, &'static str)],
    /// Whether it takes the names of `files` in other letter cases too.
    pub ignores_case: bool,
    /// False if a symlink can cost it a file, even one that was made for another agent.
    pub follows_links: bool,
    /// Its settings in a project. Like a file of its own, each is a sign that it is in use.
    pub settings: &'static [&'static str],
    /// The name of a shared file that is such a sign too.
    pub sign: Option<&'static str>,
    /// The name of an older agent's file that is its own too. Beside a sign of this agent, it is none of that one.
    pub taken_over: Option<&'static str>,
    /// Whether it is neither asked nor spoken of until there is a sign of it, or someone names it. Otherwise it
    /// may be in use anywhere, so no edit may cost it a line.
    pub needs_a_sign: bool,
    /// The options with which it behaves as it does once its user lets it work in the project at this root.
    pub once_trusted: fn(&Path) -> Value,
    /// The line of frontmatter that makes it pass over a rule in a folder that it shares with another agent.
    pub rule_opt_out: Option<&'static str>,
    pub file_list: Option<FileList>,
    /// Settings that people write to prevent a loss, each with the reason for which the file is lost.
    pub preventions: &'static [(&'static str, Reason)],
    /// What to do about a file that it skips for a reason, where the general advice would not help.
    pub remedies: &'static [(Reason, &'static str)],
    pub start: Start,
    pub on_read: OnRead,
    pub imports: Imports,
    /// Which files of other agents it must not be given.
    pub on_purpose: purpose::OnPurpose,
    /// What `universal`'s option of this name does for it.
    pub beyond: Option<purpose::Beyond>,
    pub hooks: Option<Hooks>,
    /// How our own hook gives it what it lacks.
    pub hook_point: Option<&'static HookPoint>,
    /// Where it can be given our MCP server. With a hook that serves it in full, this only serves to take that out.
    pub mcp: Option<McpSetting>,
    /// For an editor: how its user installs our extension, as the rest of a sentence.
    pub extension: Option<&'static str>,
    /// Where it finds skills, if it has any.
    pub skills: Option<&'static Rules>,
    /// Its built-in template.
    pub template: &'static str,
    pub load: Load,
}

/// How we know what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// This version was run against a stand-in model.
    Recorded(&'static str),
    /// Read in its source, and not run.
    Source,
    /// Read in the docs of this version. The doctor does not warn on what may be a guess.
    Docs(&'static str),
    /// It is no agent, but our own dialect.
    Specified,
}

/// The folder with the user's own files. It exists once the agent has run.
#[derive(Clone, Copy)]
pub enum Home {
    None,
    /// This folder in `$HOME`.
    Folder(&'static str),
    /// The folder that a variable names, else this one in `$HOME`.
    Movable {
        variable: &'static str,
        folder: &'static str,
    },
    /// Found from the variables and the folder in which the agent starts.
    Custom(fn(&Environment<'_>, &Path) -> Option<PathBuf>),
}

/// Where its search for instructions starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// In the folder in which it runs.
    Cwd,
    /// In the workspace's root, wherever the user is.
    Root,
}

/// What the read of a file brings in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnRead {
    Nothing,
    /// Nested files, or scoped rules.
    Files,
    /// The same, within a smaller budget than at the start.
    CutFiles,
}

/// Finds the imports in the text of the file at a real path. Each target starts at that file's folder.
pub type Finder = fn(&str, &Path) -> Vec<Import>;

/// How a file brings in another. [`FileSpec::with_imports`] says which files can.
#[derive(Clone, Copy)]
pub enum Imports {
    None,
    /// `@path` in Markdown that is parsed, so what the agent takes for an import is one.
    AtInMarkdown,
    /// `@path`, found by its own rules.
    At(Finder),
    /// Another syntax.
    Other(Finder),
}

/// The setting in which a project names further instruction files.
pub struct FileList {
    /// The files that can hold it, from a folder of the project. They are TOML if they end so, else JSON.
    pub settings: &'static [&'static str],
    /// The keys that lead to it.
    pub key: &'static [&'static str],
    /// Whether its items are globs. Otherwise they are names, which count in each folder.
    pub has_globs: bool,
}

/// Where its users set up commands that add to the model's context.
pub struct Hooks {
    /// JSON files in a folder of the project.
    pub project: &'static [&'static str],
    /// The JSON file in its home.
    pub personal: &'static str,
    /// The event at the start of a session.
    pub at_start: &'static str,
}

pub enum Load {
    /// `files` says it all: each loads from the root, and from each folder down to a file that is read.
    Declared,
    /// Fails only on bad options: a bad file is a source in state `error`, or a skipped entry.
    Custom(fn(&mut Loader<'_>) -> Result<()>),
}

impl Agent {
    pub const DEFAULTS: Self = Self {
        id: "",
        name: "",
        other_names: &[],
        evidence: Evidence::Source,
        home: Home::None,
        traces: &[],
        lends_personal_file: false,
        variables: &[],
        files: &[],
        special: &[],
        misplaced: &[],
        ignores_case: false,
        follows_links: true,
        settings: &[],
        sign: None,
        taken_over: None,
        needs_a_sign: false,
        once_trusted: |_| Value::Null,
        rule_opt_out: None,
        file_list: None,
        preventions: &[],
        remedies: &[],
        start: Start::Cwd,
        on_read: OnRead::Nothing,
        imports: Imports::None,
        on_purpose: purpose::turned_off,
        beyond: None,
        hooks: None,
        hook_point: None,
        mcp: None,
        extension: None,
        skills: None,
        template: include_str!("../../templates/default.hbs"),
        load: Load::Declared,
    };

    pub fn dialect(&self) -> Dialect {
        Dialect::new(self.id)
    }

    /// False for our own dialect.
    pub fn is_real(&self) -> bool {
        self.evidence != Evidence::Specified
    }

    /// False if all that we know of it comes from its docs.
    pub fn is_checked(&self) -> bool {
        !matches!(self.evidence, Evidence::Docs(_))
    }

    /// Whether it has a hook, and that was tried on the real program.
    pub fn has_a_proven_hook(&self) -> bool {
        self.hook_point.is_some() && matches!(self.evidence, Evidence::Recorded(_))
    }

    /// Whether it has a hook that follows the files that it touches.
    pub fn has_a_hook_for_touches(&self) -> bool {
        self.hook_point.is_some_and(|point| !point.tools.is_empty())
    }

    /// Whether its hook can be counted on for all that it lacks.
    pub fn is_served_by_its_hook(&self) -> bool {
        self.has_a_proven_hook() && self.has_a_hook_for_touches()
    }

    /// What people call it in a heading, in lower case, the longest first.
    pub fn spoken_names(&self) -> Vec<String> {
        let name = instructd_text::words(self.name).trim().to_owned();
        let first_word = name.split(' ').next().filter(|word| word.len() > 2).map(str::to_owned);
        let others = self.other_names.iter().map(ToString::to_string);
        [name, self.id.to_owned()].into_iter().chain(first_word).chain(others).collect()
    }

    pub fn remedy(&self, reason: Reason) -> Option<&'static str> {
        self.remedies.iter().find(|(known, _)| *known == reason).map(|(_, remedy)| *remedy)
    }

    /// The reason of the loss that the setting `key` is written to prevent.
    pub fn prevented_by(&self, key: &str) -> Option<Reason> {
        self.preventions.iter().find(|(known, _)| *known == key).map(|(_, reason)| *reason)
    }

    /// Its usual folder of rules.
    pub fn own_rules(&self) -> Option<&'static FileSpec> {
        self.files.iter().find(|spec| spec.is_own && spec.is_folder())
    }

    /// Its own files in which the line `@AGENTS.md` works, the usual one first.
    pub fn importers(&self) -> impl Iterator<Item = &'static FileSpec> + use<> {
        let has_at_imports = matches!(self.imports, Imports::AtInMarkdown | Imports::At(_));
        let own = self.files.iter().filter(move |spec| has_at_imports && spec.is_own && spec.has_imports);
        own.filter(|spec| !spec.is_folder() && !spec.name.ends_with("AGENTS.md"))
    }
}

impl Imports {
    /// How to find them, where that is not as Markdown has it.
    pub fn finder(self) -> Option<Finder> {
        match self {
            Self::At(finder) | Self::Other(finder) => Some(finder),
            Self::None | Self::AtInMarkdown => None,
        }
    }
}

impl Home {
    /// A relative variable starts at `cwd`.
    pub fn find(self, env: &Environment<'_>, cwd: &Path) -> Option<PathBuf> {
        match self {
            Self::None => None,
            Self::Folder(folder) => Some(env.home()?.join(folder)),
            Self::Movable { variable, folder } => {
                env.get(variable).map(|moved| cwd.join(moved)).or_else(|| Self::Folder(folder).find(env, cwd))
            }
            Self::Custom(find) => find(env, cwd),
        }
    }

    /// The same, for a dialect at work.
    pub fn of(self, loader: &Loader<'_>) -> Option<PathBuf> {
        self.find(loader.env, &loader.place.real_cwd)
    }
}

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Agent {}

impl PartialOrd for Agent {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Agent {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(other.id)
    }
}

impl Hash for Agent {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}
