//! What an agent's hook asks: the text that its model should get now.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wire::{Dialect, NoParams, Query};

methods! {
    /// The text that the agent `dialect` lacks after an event. None of it counts as delivered yet.
    MakeOffer = "hook.offer": OfferParams => Offer;
    /// Says that the last offer on this connection was sent. False if there was none.
    Confirm = "hook.confirm": NoParams => bool;
}

query_params! {
    #[non_exhaustive]
    pub struct OfferParams {
        /// Names the model's context. Without it, the offer is all that the agent lacks at a start.
        pub key: Option<String>,
        /// If the session is new, it begins with what the one with this key has had.
        pub fork_of: Option<String>,
        #[schemars(required)]
        pub occasion: Option<Occasion>,
    }
}

/// What has happened, besides the query's reads and mentions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Occasion {
    /// How many bytes of text the event can carry. With too few for a paragraph, it carries none.
    pub room: usize,
    /// Whether the agent turns `<` and `>` into `&lt;` and `&gt;`, which then take that much of the room.
    pub escapes_brackets: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegation: Option<Delegation>,
    /// Files of which the event itself shows the model all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shown: Vec<PathBuf>,
    /// Those of the query's `paths` that were edited or created.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<PathBuf>,
    /// Those of the query's `paths` that were touched in a way on which the agent loads nothing by itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unnoticed: Vec<PathBuf>,
    /// Whether this event's text is gone once the session is resumed.
    pub is_lost_on_resume: bool,
    /// Whether this context takes only what reads bring, and nothing that applies from the start.
    pub only_reads: bool,
    /// Whether the session's first `cwd` holds, and not this query's.
    pub keeps_folder: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
}

/// What became of the model's context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// The agent has loaded its files, for a new session or a resumed one.
    Loaded,
    /// What we sent is gone. The agent loads its own files again.
    CompactedAndLoaded,
    /// What we sent is gone, and so is what the agent loaded on reads. Its start stays as it was.
    Compacted,
    /// It begins again, and the files that were read are forgotten too.
    Cleared,
}

/// For an agent whose subagents have its own `key`. While any runs, that key names their context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Delegation {
    Begins,
    Ends,
    /// None is running, even if its end was not reported.
    Over,
}

/// One of several calls for the same event, each with room of its own. Their `change` counts once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// The same for all of them.
    pub event: u32,
    /// Another for each. Those past 1 do not list what is still to come.
    pub number: u8,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Offer {
    /// For the model. There is nothing to confirm without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Offer {
    pub fn of(text: Option<String>) -> Self {
        Self { text }
    }
}
