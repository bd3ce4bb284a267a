//! Conversations: each file reaches the model once, and again only when it has to.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wire::{AbsPath, Dialect, Query, Reason, Source};

methods! {
    /// Begins a conversation. With a known `key`, it goes on with that one and answers as `touch` does.
    Open = "conversation.open": OpenParams => Delivery;
    /// Adds files that were read or mentioned, and returns what the conversation has not had yet.
    Touch = "conversation.touch": TouchParams => Delivery;
    /// Begins a conversation that has had all that this one has had.
    Fork = "conversation.fork": ConversationParams => Forked;
    /// Forgets what was delivered, and so delivers it again, nested files included.
    Compact = "conversation.compact": ConversationParams => Delivery;
    /// Changes the conversation's folder, and answers as `touch` does.
    Move = "conversation.move": MoveParams => Delivery;
    /// Ends a conversation. Its forks go on.
    Close = "conversation.close": ConversationParams => bool;
}

query_params! {
    #[non_exhaustive]
    pub struct OpenParams {
        /// The agent's own id for the conversation.
        pub key: Option<String>,
        /// If the conversation is new, it begins as a fork of the one with this key.
        pub fork_of: Option<String>,
        pub profile: Option<String>,
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TouchParams {
    pub conversation: String,
    /// Files that the agent has read: absolute, or relative to the conversation's folder.
    #[serde(default)]
    pub paths: Vec<PathBuf>,
    #[serde(default)]
    pub mentions: Vec<PathBuf>,
    /// Switches the profile, also of this conversation's forks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Forked {
    pub conversation: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConversationParams {
    pub conversation: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveParams {
    pub conversation: String,
    pub cwd: AbsPath,
}

/// What to tell the model now.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    pub conversation: String,
    /// The loaded sources that are new to this conversation, or have changed.
    pub sources: Vec<Source>,
    /// The ids of those of `sources` that replace an earlier text.
    pub changed: Vec<String>,
    /// What was delivered and applies no more.
    pub removed: Vec<Removed>,
    /// The conversation's profile, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Removed {
    pub id: String,
    pub path: Option<AbsPath>,
    /// Why, if the file is still there and skipped now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
}
