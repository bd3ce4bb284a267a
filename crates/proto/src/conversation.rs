//! Conversations.

methods! {}
