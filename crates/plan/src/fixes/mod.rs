//! What the doctor's advice does to the files, and what that would cost.

pub mod edits;
pub mod step;
pub mod trial;
