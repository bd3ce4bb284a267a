//! One module for each agent: its facts, and a pure function from a query to sources and reasons.

pub mod antigravity;
pub mod claude;
pub mod cline;
pub mod codex;
pub mod copilot;
pub mod cursor;
pub mod droid;
pub mod gemini;
pub mod kilo;
pub mod kimi;
pub mod kiro;
pub mod opencode;
pub mod pi;
pub mod qwen;
pub mod vscode;
pub mod windsurf;
pub mod zed;
pub mod zett;
