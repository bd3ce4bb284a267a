//! End-to-end tests: the real binary, socket and file system, in a scratch home.

mod action;
#[expect(dead_code, reason = "cases that call a method run only in process")]
#[path = "rules/case.rs"]
mod case;
mod clients;
mod commands;
mod conformance;
mod daemon;
mod dialects;
mod doctor;
mod git;
mod help;
mod history;
mod lsp;
mod manual;
mod overview;
mod passing_on;
mod profiles;
mod skills;
mod snapshots;
mod support;
mod sync;
mod tidy;
mod untrusted;
