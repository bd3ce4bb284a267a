//! Which instructions each agent loads, and why it leaves the others out.
//!
//! An agent is one [`Agent`] value in a module of `dialects/`, and one line in the registry. All else is
//! derived from those values: the [`names`] of instruction files, and the `universal` dialect.
//!
//! This crate never knows of findings: it says what loads, and does not judge it. It is synchronous, and
//! reads only through a view.

mod agent;
mod by_name;
pub mod config;
mod declared;
mod dialects;
pub mod hook;
pub mod loadable;
pub mod names;
pub mod personal;
mod presence;
mod prompt;
mod registry;
mod resolve;
mod skill_folders;
mod skills;
pub mod team;
mod universal;

pub use agent::{Agent, Evidence, FileList, FileSpec, Home, Hooks, Imports, McpSetting, OnRead, Role, Start};
pub use by_name::{all, find, variables};
pub use declared::load;
pub use resolve::{failure, predict, resolve};
pub use skill_folders::{on_the_way as skill_folders_on_the_way, skill_folders};
pub use skills::{inspect_skills, read_skill, skills, with_skills, without_others as own_skills};
pub use universal::{AGENT as UNIVERSAL, gather_to_pass_on};
