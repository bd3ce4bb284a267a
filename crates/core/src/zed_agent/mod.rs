//! Zed's profiles, tool permissions and skills, and the migration from its Rules.
