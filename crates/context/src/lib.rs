//! What an agent gets, what it should get, and what it lacks, section by section. Every feature asks here.
//!
//! A [`Snapshot`] is one state of a worktree. For a [`Question`], it has the [`Context`] that the agent
//! [gets](Snapshot::gets), and all that is [`Expected`]. From those follow [what it lacks](Snapshot::lacks),
//! [what it gets twice](Context::repeats), and the [impact](Snapshot::impact) of [edits](Snapshot::with).
//!
//! This crate never knows the disk, or any agent's name.

mod audience;
mod documents;
mod expected;
mod gets;
mod globs;
mod impact;
mod lacks;
mod sent;
mod snapshot;
#[cfg(test)]
mod tests;
mod when;
mod worktree;

pub use audience::{Audience, KeptBack};
pub use documents::{Documents, FileText};
pub use expected::{
    Conflict, Expected, Gap, KnownSections, Listed, ListedKind, Offered, Present, met_on_reads,
    near_copy_group,
};
pub use gets::{Context, ListedSkill, Loaded, ReceivedText, Repeat, listed_skills};
pub use globs::{RuleScope, all_below, any_file_in};
pub use impact::Impact;
pub use lacks::{Lack, Share};
pub use snapshot::{Arrival, Choice, Cost, Extent, InAClone, Portion, Portions, Question, Snapshot, scan};
pub use when::When;
pub use worktree::{SkillFolder, clean_clone, git_index, inventory};
