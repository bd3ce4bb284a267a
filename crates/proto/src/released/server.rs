//! The daemon itself, its worktrees and its trust.

pub use crate::wire::server::{
    Discover, Info, ListTrust, ListWorktrees, RegisterWorktree, ServerInfo, SetTrust, Shutdown, Trust,
    TrustList, TrustParams, UnregisterWorktree, Worktree, WorktreeListParams, WorktreeParams, Worktrees,
};
