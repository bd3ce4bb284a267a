//! What the Zed Agent is given besides instructions: tools, permissions and skills.
//!
//! Settings that cannot be used never allow more than sound ones could: they leave no tool, and deny
//! every call.
//!
//! This crate never knows of other agents.

mod built_in;
pub mod edit;
pub mod layers;
pub mod migrate;
pub mod node;
pub mod permissions;
pub mod profiles;
mod settings;
pub mod skills;
