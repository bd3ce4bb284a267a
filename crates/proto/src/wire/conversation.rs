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
    /// Says what a conversation lacks, the most urgent first. Nothing counts as delivered until it is confirmed.
    MakeOffer = "conversation.offer": OfferParams => Offer;
    /// Says what was sent of an offer.
    Confirm = "conversation.confirm": ConfirmParams => bool;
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

query_params! {
    #[non_exhaustive]
    pub struct OfferParams {
        /// The agent's own id for the conversation, as in `conversation.open`.
        #[schemars(required)]
        pub key: Option<String>,
        /// If the conversation is new, it begins as a fork of the one with this key.
        pub fork_of: Option<String>,
        /// Says that the model has lost what it was sent.
        pub restart: Option<Restart>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Restart {
    /// Everything is due again, also for the files that were read.
    Compacted,
    /// The files that were read are forgotten too.
    Cleared,
}

/// What the model lacks.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Offer {
    pub conversation: String,
    /// First what this call's files bring, then what applies from the start, then other folders, the latest first.
    pub due: Vec<Due>,
    /// What was delivered and applies no more.
    pub removed: Vec<Removed>,
}

impl Offer {
    /// An offer of nothing.
    pub fn new(conversation: String) -> Self {
        Self { conversation, due: Vec::new(), removed: Vec::new() }
    }
}

/// A source that the model does not have in full.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Due {
    pub source: Source,
    /// Whether it replaces an earlier text.
    pub changed: bool,
    /// Whether it applies because of a file that was read or mentioned.
    pub on_read: bool,
    /// Whether such a file is among this call's.
    pub just_read: bool,
    /// Whether it passes the limit on text that nobody asked for. Name it, and defer it.
    pub too_large: bool,
    /// How many bytes of its `content` were sent before.
    pub sent_bytes: usize,
    /// In how many parts those were sent.
    pub sent_parts: u32,
}

impl Due {
    /// A new source that applies from the start.
    pub fn new(source: Source) -> Self {
        let (changed, on_read, just_read, too_large, sent_bytes, sent_parts) = Default::default();
        Self { source, changed, on_read, just_read, too_large, sent_bytes, sent_parts }
    }
}

/// What became of an offer. Whatever is not named here is offered again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ConfirmParams {
    pub conversation: String,
    /// The texts that the model was sent.
    #[serde(default)]
    pub sent: Vec<TextRef>,
    /// The texts to offer again only once they change, or a later read brings them.
    #[serde(default)]
    pub deferred: Vec<TextRef>,
    /// The ids of the removals that the model was told of.
    #[serde(default)]
    pub removed: Vec<String>,
}

impl ConfirmParams {
    /// Confirms nothing.
    pub fn new(conversation: String) -> Self {
        Self { conversation, sent: Vec::new(), deferred: Vec::new(), removed: Vec::new() }
    }
}

/// Names the text that a source had in an offer. The file may have changed since.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TextRef {
    pub id: String,
    pub path: Option<AbsPath>,
    pub digest: String,
    /// If the model does not have all of it yet: how many bytes it has, counted from the beginning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up_to: Option<usize>,
}

impl TextRef {
    /// All the text of `source`.
    pub fn of(source: &Source) -> Self {
        let digest = source.digest.clone().unwrap_or_default();
        Self { id: source.id.clone(), path: source.path.clone(), digest, up_to: None }
    }

    /// Its first `bytes`, which may be all.
    pub fn beginning_of(source: &Source, bytes: usize) -> Self {
        Self { up_to: (bytes < source.bytes).then_some(bytes), ..Self::of(source) }
    }
}
