//! What an agent gets, what it should get, and what it lacks, section by section.
//!
//! [`loaded`] has the texts that an agent loads by itself, and [`Expected`] all that is meant for it.
//! [`Expected::gaps`] compares those with what a model [`Has`].
//!
//! This crate never knows the disk, or any agent's name.

mod audience;
mod documents;
mod expected;
mod globs;
mod has;
mod loaded;
mod on_request;
#[cfg(test)]
mod tests;
mod when;
mod withheld;

pub use audience::{Audience, Audiences, KeptBack};
pub use documents::{Documents, FileText};
pub use expected::{Conflict, Expected, Gap, Offered, Present, met_on_reads, near_copy_group};
pub use globs::{RuleScope, all_below, any_file_in};
pub use has::Has;
pub use loaded::{Held, Loaded, among as loaded_among, loaded};
pub use on_request::{Listed, ListedKind};
pub use when::When;
