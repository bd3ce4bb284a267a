//! What an agent's instructions take of its model's context.

use std::iter::Sum;
use std::path::Path;

use foldhash::HashMap;
use instructd_proto::wire::Result;
use instructd_text::{Identity, tokens};

use super::{Question, Snapshot};
use crate::gets::{Context, ListedSkill, listed_skills};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub tokens: usize,
    /// Those of `tokens` that say what the model has already.
    pub repeated: usize,
}

impl Cost {
    pub(super) fn of_new(tokens: usize) -> Self {
        Self { tokens, repeated: 0 }
    }

    pub(super) fn of_skill(listed: &ListedSkill<'_>) -> Self {
        Self { tokens: listed.tokens, repeated: listed.repeats.map_or(0, |_| listed.tokens) }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            tokens: a.tokens + b.tokens,
            repeated: a.repeated + b.repeated,
        })
    }
}

impl Snapshot {
    /// The tokens of the instructions and of the lists of skills and subagents that the agent is sent.
    pub fn tokens_sent(&self, asked: &Question) -> Result<usize> {
        let catalogue = asked.agent.skills.map(|_| self.skills(asked)).transpose()?;
        let skills = catalogue.iter().flat_map(|it| listed_skills(&it.list));
        let subagents = catalogue.iter().flat_map(|it| &it.subagents).map(|it| tokens(&it.entry));
        Ok(self.gets(asked)?.tokens() + skills.map(|it| it.tokens).chain(subagents).sum::<usize>())
    }

    /// Those of the instructions in `context` that say what the model has already.
    pub fn repeated_tokens(&self, context: &Context) -> usize {
        self.cost_by_file(context).values().map(|cost| cost.repeated).sum()
    }

    /// For each file that `context` has, however often it comes. An import counts apart from its importer.
    pub(super) fn cost_by_file<'c>(&self, context: &'c Context) -> HashMap<&'c Path, Cost> {
        let (view, mut costs) = (self.view(), HashMap::<&Path, Cost>::default());
        for (source, mut rest) in context.tokens_by_source() {
            let Some(holder) = source.path.as_deref() else { continue };
            for import in &source.imports {
                let share = tokens(&self.text(&view, import).unwrap_or_default()).min(rest);
                costs.entry(import).or_default().tokens += share;
                rest -= share;
            }
            costs.entry(holder).or_default().tokens += rest;
        }
        let mut repeated = HashMap::<&Path, usize>::default();
        for repeat in context.repeats_anywhere() {
            *repeated.entry(&repeat.file.path).or_default() += repeat.bytes;
        }
        // Sections keep no text, so the repeats get their share of the tokens by size.
        for (path, bytes) in repeated {
            let received =
                context.loaded.iter().filter(|it| it.path == path).flat_map(|it| it.all_received());
            let whole: usize = received.flat_map(|it| &it.sections).map(Identity::bytes).sum();
            if let Some(cost) = costs.get_mut(path) {
                cost.repeated = cost.tokens * bytes / whole.max(bytes);
            }
        }
        costs
    }
}
