//! Skills: folders with a `SKILL.md`, which the prompt names and the model loads when it needs one.
//!
//! An agent declares its [`Rules`], and a [`Search`] follows them.

mod elsewhere;
mod folders;
mod format;
mod read;
mod scan;
mod search;
mod subagent;

use instructd_proto::wire::Result;
use serde::de::DeserializeOwned;

use crate::{Loader, NoOptions};

pub use crate::cause::Flaw;
pub use folders::{Base, Folder, Layout, Located, Loose, folder, git_root_or_cwd, git_root_or_top};
pub use format::{Description, Encoding, Format, Frontmatter, Limit, Name, quoting, without_repeats};
pub use read::read;
pub use search::{Candidate, Catalogue, Search};
pub use subagent::{Absence, MissingSkill, Subagent};

pub const FILE: &str = "SKILL.md";

/// Where an agent finds skills, and what it refuses. Write what differs from [`Rules::DEFAULTS`].
pub struct Rules {
    /// In the order that `same_name` speaks of.
    pub folders: &'static [Folder],
    /// Those of a project of which it is not known whether it reads them.
    pub doubtful_folders: &'static [&'static str],
    /// The top of its project, for the folders that depend on that.
    pub top: folders::Top,
    pub layout: Layout,
    pub format: Format,
    /// For a file that is not called `SKILL.md`, where that differs. Such a skill is named after its file.
    pub flat_format: Option<Format>,
    pub same_name: SameName,
    /// Whether a file that it refuses still keeps a later skill of its name out.
    pub refused_take_names: bool,
    /// Two names are the same if this makes them equal.
    pub name_key: fn(&str) -> String,
    /// Whether it takes a project's skills only once its user trusts the project.
    pub needs_trust: bool,
    /// Whether an author has said, in a form that only this agent reads, that no model is to choose a skill.
    pub is_manual_for_all: fn(&Loader<'_>, &Candidate) -> bool,
    /// What a folder holds if it is one of its plugins, whose skills it finds once that is installed.
    pub plugin_mark: Option<&'static str>,
    /// Checks the options, and calls [`Search::read`] and [`Search::choose`], with its settings in between.
    pub run: fn(&mut Search<'_, '_>) -> Result<()>,
}

/// Which of two skills with one name the agent keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SameName {
    First,
    Last,
    Both,
    /// The first, but a project's takes the place of a personal one, even if they are one file.
    Project,
}

impl Rules {
    pub const DEFAULTS: Self = Self {
        folders: &[],
        doubtful_folders: &[],
        top: git_root_or_top,
        layout: Layout::FLAT,
        format: Format::DEFAULTS,
        flat_format: None,
        same_name: SameName::First,
        refused_take_names: false,
        name_key: str::to_owned,
        needs_trust: false,
        is_manual_for_all: |_, _| false,
        plugin_mark: None,
        run: plainly::<NoOptions>,
    };

    /// The folders of skills that it reads in some folder of a project, such as `.agents/skills`.
    pub fn project_folders(&self) -> impl Iterator<Item = &'static str> + use<> {
        let folders = self.folders.iter().filter(|it| it.is_in_project() && !it.holds_commands());
        folders.map(|folder| folder.path)
    }
}

/// The `run` of an agent with these options, none of which bears on skills, and with no such settings.
pub fn plainly<Options: DeserializeOwned>(search: &mut Search<'_, '_>) -> Result<()> {
    search.loader.options::<Options>()?;
    search.read();
    search.choose();
    Ok(())
}
