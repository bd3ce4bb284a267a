//! The rules of the analysis, each tried on a few files in memory.

mod advice;
mod commands;
mod edges;
mod places;
mod references;
mod repeats;
mod reports;
mod silent_losses;
mod subagents;
mod support;
mod sync;
mod team;
mod timing;
mod unchecked_agents;
