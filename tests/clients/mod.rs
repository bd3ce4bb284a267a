//! What other tools build on: conversations, the agents' hooks and the MCP server.

mod connect;
mod conversations;
mod hook;
mod hook_agents;
mod hook_checkpoints;
mod hook_delivery;
mod hook_install;
mod hook_touches;
mod mcp;
