//! The daemon itself, its worktrees and its trust.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::wire::server::{
    Discover, ListTrust, ListWorktrees, RegisterWorktree, SetTrust, Shutdown, Trust, TrustList, TrustParams,
    UnregisterWorktree, Worktree, WorktreeListParams, WorktreeParams, Worktrees,
};
use crate::{AbsPath, NoParams};

method_types! {
    /// What this daemon can do, and how it is doing.
    ServerInfo = "server.info": NoParams => Info;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Info {
    pub version: String,
    pub protocol: u32,
    pub pid: u32,
    pub socket: AbsPath,
    pub methods: Vec<String>,
    pub dialects: Vec<String>,
    /// The variables that dialects usually read: what a client should send as `env`.
    pub env: Vec<String>,
    pub connections: usize,
    pub subscriptions: usize,
    /// Folders and files that are watched.
    pub watches: usize,
    /// Answers in the cache.
    pub entries: usize,
    /// Answers computed since the start; the others came from the cache.
    pub computations: u64,
    /// What needs the user's attention, each with its remedy.
    pub faults: Vec<String>,
}
