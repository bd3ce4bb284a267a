//! `watch`.

use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use clap::Args;
use instructd_client::Follower;
use instructd_core::Host;
use instructd_proto::instructions::SubscribeParams;
use instructd_proto::{Answer, PromptOptions};

use super::{report, resolve};
use crate::args::{self, PromptArgs, QueryArgs};
use crate::terminal::{self, BOLD, DIM, Paths};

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
        let show = |answer: &Answer, before: Option<&Answer>| {
            if self.json { terminal::print_json(answer) } else { print(answer, before, &host) }
        };
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(follow(params, show))
    }
}

/// Shows each different answer, and carries on with a new daemon if this one goes.
async fn follow(
    params: SubscribeParams,
    show: impl Fn(&Answer, Option<&Answer>) -> Result<()>,
) -> Result<()> {
    let endpoint = args::endpoint()?;
    endpoint.retire_older()?;
    let mut answers = Follower::new(endpoint, params);
    let mut before = None;
    loop {
        let answer = answers.next().await?;
        show(&answer, before.as_ref())?;
        before = Some(answer);
    }
}

fn print(answer: &Answer, before: Option<&Answer>, host: &Host) -> Result<()> {
    write!(terminal::stdout(), "{DIM}{}{DIM:#} ", jiff::Zoned::now().strftime("%T"))?;
    report::print(answer, &host.home)?;
    // An edit need not show in the report's rounded sizes.
    let earlier: HashMap<_, _> =
        before.iter().flat_map(|it| &it.sources).map(|it| (&it.id, &it.digest)).collect();
    let edited =
        answer.sources.iter().filter(|it| earlier.get(&it.id).is_some_and(|digest| **digest != it.digest));
    for path in edited.filter_map(|source| source.path.as_ref()) {
        writeln!(
            terminal::stdout(),
            "{BOLD}changed:{BOLD:#} {}",
            Paths { root: &answer.root, home: &host.home }.show(path)
        )?;
    }
    terminal::print_text(answer.prompt.as_deref().unwrap_or_default())?;
    Ok(writeln!(terminal::stdout())?)
}
