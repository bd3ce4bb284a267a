//! `resolve` and `render`.

use anyhow::Result;
use clap::Args;
use instructd_loader::Host;
use instructd_proto::wire::instructions::Rendered;
use instructd_proto::wire::{Answer, PromptOptions, Query};
use instructd_vfs::View;

use super::report;
use crate::args::{PromptArgs, QueryArgs, learn_env};
use crate::terminal;

#[derive(Args)]
pub struct Resolve {
    #[command(flatten)]
    query: QueryArgs,
    /// Print the RPC result
    #[arg(long)]
    json: bool,
}

impl Resolve {
    pub fn run(self) -> Result<()> {
        let host = Host::from_process()?;
        let answer = answer(&host, &mut self.query.into_query()?, None)?;
        if self.json { terminal::print_json(&answer) } else { report::print(&answer, &host.home) }
    }
}

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    query: QueryArgs,
    #[command(flatten)]
    prompt: PromptArgs,
    /// Print the RPC result
    #[arg(long)]
    json: bool,
}

impl Render {
    pub fn run(self) -> Result<()> {
        let answer =
            answer(&Host::from_process()?, &mut self.query.into_query()?, Some(&self.prompt.into()))?;
        let rendered = Rendered { revision: answer.revision, prompt: answer.prompt.unwrap_or_default() };
        if self.json { terminal::print_json(&rendered) } else { Ok(terminal::print_text(&rendered.prompt)?) }
    }
}

/// Answers in this process, and adds to the query each variable that turns out to matter.
pub fn answer(host: &Host, query: &mut Query, prompt: Option<&PromptOptions>) -> Result<Answer> {
    loop {
        let answer = instructd_agents::resolve(&View::default(), host, query, prompt)?;
        if !learn_env(&mut query.env, &answer) {
            return Ok(answer);
        }
    }
}
