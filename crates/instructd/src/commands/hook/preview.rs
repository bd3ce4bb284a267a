//! `hook preview`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use instructd_daemon::delivery;
use instructd_loader::{Host, text};
use instructd_proto::wire::Query;
use instructd_setup::hook::Hooked;
use instructd_vfs::View;

use crate::args;
use crate::terminal::{self, DIM, Plain, WARN};

#[derive(Args)]
pub struct Arguments {
    /// The agent, started in the current folder
    #[arg(value_parser = args::hooked_parser())]
    agent: Hooked,
    /// Files that it has read
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    /// The text goes to standard output, and all that is said about it to standard error.
    pub fn run(self) -> Result<()> {
        let mut query = Query::at(args::folder(None)?, None, args::usual_env(), None);
        query.dialect = Some(self.agent.agent.dialect());
        // For a folder, what any read in it would bring.
        query.paths =
            self.paths.into_iter().map(|path| if path.is_dir() { path.join("_") } else { path }).collect();
        let preview = delivery::preview(&View::default(), &Host::from_process()?, &query)?;
        if self.json {
            return terminal::print_json(&preview);
        }
        if preview.is_off {
            anstream::eprintln!("the hooks are off here; `instructd hook on` lets them run again");
        } else if preview.text.is_empty() {
            anstream::eprintln!("{} lacks nothing here", self.agent.agent.name);
        }
        terminal::print_text(&preview.text)?;
        for it in &preview.conflicts {
            let (path, other, section) = (it.path.display(), it.other.display(), text::one_line(&it.section));
            let message =
                format!("{path} and {other} differ in \"{section:.60}\", so the agent gets both versions");
            anstream::eprintln!("{WARN}conflict:{WARN:#} {}", Plain::line(message));
        }
        for entry in &preview.withheld {
            anstream::eprintln!(
                "{DIM}left out:{DIM:#} {}",
                Plain::line(format!("{}: {}", entry.path, entry.message))
            );
        }
        Ok(())
    }
}
