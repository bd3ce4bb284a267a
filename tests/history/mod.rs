//! Checkpoints, diff and rewind.

mod checkpoint;
mod diff;
mod faults;
mod incomplete;
mod late;
mod like_git;
mod methods;
mod narrowing;
mod project;
mod property;
mod retention;
mod rewind;
