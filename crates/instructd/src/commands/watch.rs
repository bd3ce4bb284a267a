//! `watch`.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use instructd_client::{Client, Error};
use instructd_core::Host;
use instructd_proto::instructions::SubscribeParams;
use instructd_proto::{Answer, PromptOptions};

use super::{report, resolve};
use crate::args::{self, PromptArgs, QueryArgs};
use crate::terminal::{self, DIM};

/// The pause before a new connection, which keeps a daemon that dies at once from using a whole core.
const RETRY: Duration = Duration::from_millis(200);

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
    let mut shown = None;
    loop {
        let subscribed = async {
            let client = Client::connect(&endpoint).await?;
            Ok::<_, Error>((client.subscribe(params.clone()).await?, client))
        };
        match subscribed.await {
            Ok((mut answers, _client)) => {
                while let Some(answer) = answers.next().await.transpose()? {
                    if shown.as_ref() != Some(&answer.revision) {
                        show(&answer)?;
                    }
                    shown = Some(answer.revision);
                }
            }
            // The daemon is still going down, or the folder is gone for now.
            Err(Error::Connection(_) | Error::Call(_)) if shown.is_some() => {}
            Err(error) => return Err(error.into()),
        }
        tokio::time::sleep(RETRY).await;
    }
}

fn print(answer: &Answer, host: &Host) -> Result<()> {
    write!(terminal::stdout(), "{DIM}{}{DIM:#} ", jiff::Zoned::now().strftime("%T"))?;
    report::print(answer, &host.home)?;
    terminal::print_text(answer.prompt.as_deref().unwrap_or_default())?;
    Ok(writeln!(terminal::stdout())?)
}
