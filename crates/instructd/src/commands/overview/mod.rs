//! `instructd` with no command: how the instructions of this repository stand, on one screen.

mod cures;
mod facts;
mod screen;

use anyhow::Result;
use instructd_loader::place;
use instructd_proto::wire::{AbsPath, Query};
use instructd_vfs::View;

use crate::{args, terminal};
use facts::Facts;

const OUTSIDE_A_REPOSITORY: &str = "\
instructd shows which instructions (AGENTS.md, CLAUDE.md, rules) each coding
agent gets, and passes on those that it misses.

Run it in a git repository to see an overview. Elsewhere, these may help:

  instructd doctor DIR  Find the instructions that agents lose in a folder
  instructd connect     Set up the agents and editors on this machine
  instructd --help      List all commands
";

pub fn run() -> Result<()> {
    let (host, view, cwd) = (instructd_daemon::host_with_history()?, View::default(), args::folder(None)?);
    let root = place::locate(&view, &host, &Query::new(cwd.clone()))?.real_root;
    // Nobody has asked for a walk of all their files, even if the home folder is kept in git.
    if host.has_home_in(&view, &root) || root.parent().is_none() || !view.exists(&root.join(".git")) {
        return terminal::print(OUTSIDE_A_REPOSITORY);
    }
    terminal::print(&screen::text(
        &Facts::of(&host, cwd, &AbsPath::assert(root))?,
        &host.home,
        terminal::width(),
    ))
}
