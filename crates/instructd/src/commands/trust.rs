//! `trust`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use instructd_loader::{Host, place, trust};
use instructd_proto::wire::server::{Trust as Decision, TrustList};
use instructd_proto::wire::{AbsPath, Query};
use instructd_vfs::View;

use crate::args;
use crate::terminal::{self, Plain};

#[derive(Args)]
pub struct Trust {
    /// The folder, with all below it [default: the current worktree]
    dir: Option<PathBuf>,
    /// Take the trust back
    #[arg(long, visible_alias = "remove")]
    revoke: bool,
    /// Show the stored decisions
    #[arg(long, conflicts_with_all = ["dir", "revoke"])]
    list: bool,
    /// Print the RPC result
    #[arg(long)]
    json: bool,
}

impl Trust {
    pub fn run(self) -> Result<()> {
        let host = Host::from_process()?;
        if self.list {
            let folders = trust::list(&View::default(), &host)?;
            return if self.json {
                terminal::print_json(&TrustList { folders })
            } else {
                folders.iter().try_for_each(print)
            };
        }
        let mut root = args::folder(self.dir.as_deref())?;
        if self.dir.is_none() {
            root = AbsPath::assert(place::locate(&View::default(), &host, &Query::new(root))?.root);
        }
        let decision = trust::set(&host, Decision { root, trusted: !self.revoke })?;
        if self.json { terminal::print_json(&decision) } else { print(&decision) }
    }
}

fn print(decision: &Decision) -> Result<()> {
    let verdict = if decision.trusted { "trusted" } else { "not trusted" };
    Ok(writeln!(terminal::stdout(), "{verdict}: {}", Plain::line(&decision.root))?)
}
