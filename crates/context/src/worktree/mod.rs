//! Which files a worktree has, and which of them a clone would have.

pub mod clean_clone;
pub mod git_index;
pub mod inventory;
mod skill_folder;

pub use skill_folder::SkillFolder;
