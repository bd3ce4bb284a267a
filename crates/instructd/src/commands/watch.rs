//! `watch`.

use std::collections::HashMap;
use std::future::pending;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::pin::pin;

use anyhow::Result;
use clap::Args;
use instructd_client::Follower;
use instructd_loader::Host;
use instructd_proto::wire::instructions::SubscribeParams;
use instructd_proto::wire::{AbsPath, Answer, PromptOptions, Source};
use tokio::io::Interest;
use tokio::net::unix::pipe;

use super::profile::print_skills;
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
    /// Show the agent's skills
    #[arg(long)]
    skills: bool,
    /// Print each push as JSON
    #[arg(long)]
    json: bool,
}

impl Watch {
    pub fn run(self) -> Result<()> {
        let (host, mut query) = (Host::from_process()?, self.query.into_query()?);
        // Refuses a bad query before a daemon is started for it.
        resolve::answer(&host, &mut query, None)?;
        let options = PromptOptions::from(self.prompt_options);
        let prompt = (self.prompt || options != PromptOptions::default()).then_some(options);
        let mut params = SubscribeParams::of(query);
        (params.prompt, params.skills) = (prompt, self.skills.then_some(true));
        let show = |answer: &Answer, before: Option<&Answer>| {
            if self.json { terminal::print_json(answer) } else { print(answer, before, &host) }
        };
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(follow(params, show))
    }
}

/// Shows each different answer, and carries on with a new daemon if this one goes.
async fn follow(
    mut params: SubscribeParams,
    show: impl Fn(&Answer, Option<&Answer>) -> Result<()>,
) -> Result<()> {
    let endpoint = args::endpoint()?;
    endpoint.retire_older()?;
    let mut answers = Follower::of(endpoint.clone(), params.clone());
    let mut before = None;
    let mut closed = pin!(async {
        if output_closed().await.is_err() {
            pending().await
        }
    });
    while !terminal::has_reader_left() {
        let answer = tokio::select! {
            answer = answers.next() => answer?,
            () = &mut closed => break,
        };
        // An edit can make a setting name a variable that the daemon was not sent.
        if args::learn_env(&mut params.env, &answer) {
            answers = Follower::of(endpoint.clone(), params.clone());
        } else {
            show(&answer, before.as_ref())?;
            before = Some(answer);
        }
    }
    Ok(())
}

/// Ends once the pipe's reader has left or the terminal has hung up. A write would tell too, but the next
/// change may never come. It fails for an output that cannot close, such as a file.
async fn output_closed() -> io::Result<()> {
    // Nothing is written through this, so the output can stay blocking, and need not be a pipe.
    let output = pipe::Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
    while !output.ready(Interest::WRITABLE).await?.is_write_closed() {
        // Forgets that there is room, so that the next wait is for news.
        let _ = output.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}

fn print(answer: &Answer, before: Option<&Answer>, host: &Host) -> Result<()> {
    let mut out = terminal::stdout();
    write!(out, "{DIM}{}{DIM:#} ", jiff::ZonedDateTime::now().strftime("%T"))?;
    report::print(answer, &host.home)?;
    let paths = Paths { root: &answer.root, home: &host.home };
    for path in before.iter().flat_map(|before| edited(before, answer)) {
        writeln!(out, "{BOLD}changed:{BOLD:#} {}", paths.show(path))?;
    }
    if let Some(skills) = &answer.skills {
        print_skills(host, skills)?;
    }
    terminal::print_text(answer.prompt.as_deref().unwrap_or_default())?;
    Ok(writeln!(out)?)
}

/// The files of both answers whose text differs. An edit need not show in the report's rounded sizes.
fn edited<'a>(before: &Answer, after: &'a Answer) -> Vec<&'a AbsPath> {
    let digests: HashMap<_, _> = before.sources.iter().map(|source| (&source.id, &source.digest)).collect();
    let differs = |source: &&Source| digests.get(&source.id).is_some_and(|digest| **digest != source.digest);
    after.sources.iter().filter(differs).filter_map(|source| source.path.as_ref()).collect()
}
