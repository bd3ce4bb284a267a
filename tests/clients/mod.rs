//! Conversations and the Claude Code hook.
