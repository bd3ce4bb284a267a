//! What other tools build on: conversations, the Claude Code hook and the MCP server.

mod conversations;
mod hook;
mod hook_checkpoints;
mod hook_delivery;
mod hook_install;
mod mcp;
