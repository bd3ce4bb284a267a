//! Profiles, permissions, skills and the migration from Rules.
