//! Conversations: each file reaches the model once, and again only when it has to.

pub use crate::wire::conversation::{
    Close, Compact, ConversationParams, Delivery, Fork, Forked, Move, MoveParams, Open, OpenParams, Removed,
    Touch, TouchParams,
};
