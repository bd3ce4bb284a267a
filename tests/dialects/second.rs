//! Bad input and limits for codex, gemini, opencode and copilot.
