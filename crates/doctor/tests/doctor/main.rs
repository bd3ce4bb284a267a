//! The rules of the analysis, each tried on a few files in memory.

mod advice;
mod edges;
mod places;
mod references;
mod subagents;
mod support;
mod sync;
mod team;
mod timing;
