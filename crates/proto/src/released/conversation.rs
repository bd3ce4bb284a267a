//! Conversations: each file reaches the model once, and again only when it has to.

use super::answer::Query;
use super::dialect::Dialect;
pub use crate::wire::conversation::{
    Close, Compact, ConversationParams, Delivery, Fork, Forked, Move, MoveParams, Removed, Touch, TouchParams,
};

method_types! {
    /// Begins a conversation. With a known `key`, it goes on with that one and answers as `touch` does.
    Open = "conversation.open": OpenParams => Delivery;
}

query_params! {
    pub struct OpenParams {
        pub key: Option<String>,
        pub fork_of: Option<String>,
        pub profile: Option<String>,
    }
}
