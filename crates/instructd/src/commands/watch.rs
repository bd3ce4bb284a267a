//! `watch`.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use instructd_client::Follower;
use instructd_core::Host;
use instructd_proto::instructions::SubscribeParams;
use instructd_proto::{Answer, PromptOptions};

use super::{report, resolve};
use crate::args::{self, PromptArgs, QueryArgs};
use crate::terminal::{self, DIM};

#[derive(Args)]
pub struct Watch {
    #[command(flatten)]
    query: QueryArgs,
    /// Show the prompt; any of its options does that too
    #[arg(long)]
    prompt: bool,
    #[command(flatten)]
    prompt_options: PromptArgs,
    /// Print each push as JSON
    #[arg(long)]
    json: bool,
}

impl Watch {
    pub fn run(self) -> Result<()> {
        let (host, mut query) = (Host::from_process()?, self.query.into_query()?);
        resolve::answer(&host, &mut query, None)?;
        let options = PromptOptions::from(self.prompt_options);
        let prompt = (self.prompt || options != PromptOptions::default()).then_some(options);
        let params = SubscribeParams { prompt, ..SubscribeParams::of(query) };
        let show =
            |answer: &Answer| if self.json { terminal::print_json(answer) } else { print(answer, &host) };
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(follow(params, show))
    }
}

/// Shows each different answer, and carries on with a new daemon if this one goes.
async fn follow(params: SubscribeParams, show: impl Fn(&Answer) -> Result<()>) -> Result<()> {
    let endpoint = args::endpoint()?;
    endpoint.retire_older()?;
    let mut answers = Follower::new(endpoint, params);
    loop {
        show(&answers.next().await?)?;
    }
}

fn print(answer: &Answer, host: &Host) -> Result<()> {
    write!(terminal::stdout(), "{DIM}{}{DIM:#} ", jiff::Zoned::now().strftime("%T"))?;
    report::print(answer, &host.home)?;
    terminal::print_text(answer.prompt.as_deref().unwrap_or_default())?;
    Ok(writeln!(terminal::stdout())?)
}
