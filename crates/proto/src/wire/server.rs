//! The daemon itself, its worktrees and its trust.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::wire::{AbsPath, NoParams, PROTOCOL, VERSION};

methods! {
    /// Keeps a worktree watched and warm, across restarts.
    RegisterWorktree = "worktree.register": WorktreeParams => bool;
    /// Undoes `worktree.register`; false if it was not registered. Its subscriptions go on.
    UnregisterWorktree = "worktree.unregister": WorktreeParams => bool;
    /// The worktrees that are registered or subscribed to.
    ListWorktrees = "worktree.list": WorktreeListParams => Worktrees;
    /// Trusts a folder and all below it, or takes that back.
    SetTrust = "trust.set": TrustParams => Trust;
    /// The folders that have a decision on trust. The nearest one above a root counts.
    ListTrust = "trust.list": NoParams => TrustList;
    /// What this daemon can do, and how it is doing.
    ServerInfo = "server.info": NoParams => Info;
    /// Ends the daemon, after this reply.
    Shutdown = "server.shutdown": NoParams => bool;
    /// The OpenRPC document.
    Discover = "rpc.discover": NoParams => Value;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorktreeParams {
    pub root: AbsPath,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorktreeListParams {
    /// Lists only the worktrees at or below this folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Worktrees {
    pub worktrees: Vec<Worktree>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Worktree {
    pub root: AbsPath,
    /// Whether it stays without subscribers.
    pub registered: bool,
    pub subscriptions: usize,
    /// Why it is polled rather than watched, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub polled: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrustParams {
    pub root: AbsPath,
    pub trusted: bool,
}

/// A stored decision, for the real path of a folder.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    pub root: AbsPath,
    pub trusted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TrustList {
    pub folders: Vec<Trust>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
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
    /// The folder of the daemon's `config.toml`.
    pub config_dir: Option<AbsPath>,
    /// The folder of its trust, conversations and checkpoints.
    pub state_dir: Option<AbsPath>,
}

impl Info {
    /// A daemon of this release, with all lists empty and all counts 0.
    pub fn new(pid: u32, socket: AbsPath) -> Self {
        Self {
            version: VERSION.to_owned(),
            protocol: PROTOCOL,
            pid,
            socket,
            methods: Vec::new(),
            dialects: Vec::new(),
            env: Vec::new(),
            connections: 0,
            subscriptions: 0,
            watches: 0,
            entries: 0,
            computations: 0,
            faults: Vec::new(),
            config_dir: None,
            state_dir: None,
        }
    }
}
