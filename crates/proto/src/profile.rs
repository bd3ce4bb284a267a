//! Profiles, tool permissions and skills.

methods! {}
