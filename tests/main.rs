//! End-to-end tests: the real binary, socket and file system, in a scratch home.

mod clients;
mod commands;
mod conformance;
mod daemon;
mod dialects;
mod doctor;
mod history;
mod profiles;
mod snapshots;
mod support;
mod untrusted;
