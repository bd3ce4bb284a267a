//! Bad input and limits for claude, cursor and universal.
