//! Files as one computation sees them, with a record of all that it looked at.
//!
//! A [`View`] reads through a [`FileSystem`]: the [`Disk`], files in [`Memory`], an [`Overlay`] of edits
//! on another one, a [`Frozen`] one, or a commit's [`GitTree`].
//! [`atomic`] is the one way to write to the disk.
//!
//! This crate never knows of agents, of trust, or of what a file means.

pub mod atomic;
mod disk;
mod fate;
mod file_system;
mod folder_names;
mod footprint;
mod frozen;
mod git_tree;
mod memory;
mod name_set;
mod obstacle;
mod overlay;
mod record;
mod view;

pub use disk::Disk;
pub use fate::Fate;
pub use file_system::{Entry, Fault, FileSystem, Kind, Listing, Stamp};
pub use folder_names::Names;
pub use footprint::Footprint;
pub use frozen::{ByPath, Frozen};
pub use git_tree::GitTree;
pub use memory::Memory;
pub use obstacle::Obstacle;
pub use overlay::Overlay;
pub use record::{Freshness, Input, Recall, Record};
pub use view::{File, Follow, Found, View};
