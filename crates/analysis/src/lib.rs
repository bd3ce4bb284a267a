//! Who reads what ([`explain`]), and each loss that no agent reports ([`diagnose`]).
//!
//! The doctor scans the worktree once, and asks each agent in each folder that has instructions. Each file
//! in `checks/` turns one kind of trouble into losses, and all losses that share a cause make one finding.
//!
//! This crate never knows any agent's name: it asks the registry. Nor does it know the disk: it reads the
//! file system that it is given, and writes nothing.

mod check;
mod checks;
mod doctor;
mod edits;
mod explain;
mod findings;
mod glob_search;
mod inventory;
mod loss;
mod received_text;
mod renames;
mod root_causes;
mod run;
mod scan;
mod survey;
mod usage;
mod worktree;

pub use doctor::diagnose;
pub use edits::plan;
pub use explain::explain;
pub use scan::Progress;
