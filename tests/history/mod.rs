//! Checkpoints, diff and rewind.

mod checkpoint;
mod diff;
mod faults;
mod methods;
mod project;
mod property;
mod retention;
mod rewind;
