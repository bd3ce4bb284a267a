//! What other tools build on: conversations, the agents' hooks and the MCP server.

mod connect;
mod conversations;
mod hook;
mod hook_agents;
mod hook_checkpoints;
mod hook_delivery;
mod hook_droid;
mod hook_editors;
mod hook_install;
mod hook_kimi;
mod hook_plugins;
mod hook_touches;
mod mcp;
mod personal;
