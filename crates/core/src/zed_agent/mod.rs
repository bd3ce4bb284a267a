//! What the Zed Agent is given besides instructions: tools, permissions and skills.

pub mod skills;
