//! What an agent loads by itself.

mod loaded;
mod pointers;
mod repeats;
mod skills;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use instructd_agents::Agent;
use instructd_loader::{Cause, Causes, Host, Prediction};
use instructd_proto::wire::{Answer, Error, Query, Reason, Result, Source};
use instructd_text::{BYTES_PER_TOKEN, SectionSet};
use instructd_vfs::View;

use crate::documents::Documents;
use crate::sent::SentText;
use crate::when::When;
pub use loaded::{Loaded, ReceivedText};
pub use repeats::Repeat;
pub use skills::{ListedSkill, listed_skills};

/// All that one agent gives its model for one question.
pub struct Context {
    pub agent: &'static Agent,
    /// Its sources are without their texts.
    pub answer: Answer,
    pub causes: Causes,
    pub loaded: Arc<[Loaded]>,
    /// One for each source.
    pub(crate) texts: Vec<Arc<SentText>>,
    start_tokens: usize,
    // Most answers skip nothing, and need neither.
    real_paths: OnceLock<HashSet<PathBuf>>,
    sections: OnceLock<SectionSet>,
}

impl Context {
    /// For the agent that `query.dialect` names.
    pub fn of(view: &View, host: &Host, query: &Query, documents: &Documents) -> Result<Self> {
        let dialect = query.dialect.as_ref().ok_or_else(|| Error::param("dialect", "it is required"))?;
        let agent = instructd_agents::find("dialect", dialect.name())?;
        let Prediction { mut answer, causes } = instructd_agents::predict(view, host, query)?;
        let loaded: Arc<[Loaded]> = loaded::among(view, &answer, documents).into();
        let texts: Vec<_> = answer
            .sources
            .iter_mut()
            .map(|it| documents.sent(&it.content.take().unwrap_or_default()))
            .collect();
        let later = loaded.iter().filter(|it| it.received.when != When::Start).map(|it| &*it.holder);
        let later: HashSet<&Path> = later.collect();
        let is_at_start = |source: &Source| source.path.as_deref().is_none_or(|it| !later.contains(it));
        let opening = answer.sources.iter().zip(&texts).filter(|(source, _)| is_at_start(source));
        Ok(Self {
            start_tokens: opening.map(|(_, text)| text.tokens).sum(),
            agent,
            answer,
            causes,
            loaded,
            texts,
            real_paths: OnceLock::new(),
            sections: OnceLock::new(),
        })
    }

    /// The size of all that it has before it reads a file. Text with many tokens for its size counts as larger,
    /// so that what fits a budget in bytes also fits it in tokens.
    pub fn start_bytes(&self) -> usize {
        let at_start = self.loaded.iter().filter(|it| it.received.when == When::Start);
        let bytes: usize = at_start.map(|it| it.received.bytes).sum();
        bytes.max(self.start_tokens() * BYTES_PER_TOKEN)
    }

    /// Each source, with the tokens of what the model gets of it.
    pub fn tokens_by_source(&self) -> impl Iterator<Item = (&Source, usize)> {
        self.answer.sources.iter().zip(self.texts.iter().map(|text| text.tokens))
    }

    pub fn tokens(&self) -> usize {
        self.texts.iter().map(|text| text.tokens).sum()
    }

    /// Those of the instructions that it has before it reads a file.
    pub fn start_tokens(&self) -> usize {
        self.start_tokens
    }

    pub fn sections(&self) -> &SectionSet {
        self.sections.get_or_init(|| {
            self.loaded
                .iter()
                .flat_map(Loaded::all_received)
                .flat_map(|received| &received.sections)
                .collect()
        })
    }

    /// Whether the agent loads the file at this real path, under whatever name.
    pub fn loads(&self, real: &Path) -> bool {
        self.real_paths
            .get_or_init(|| self.loaded.iter().map(|it| it.received.real.clone()).collect())
            .contains(real)
    }

    /// Whether the file at `path` is, or lies in, one of which it is not known what the agent does with it.
    pub fn is_in_doubt(&self, path: &Path) -> bool {
        let mut entries = self.answer.skipped.iter().filter(|entry| path.starts_with(&entry.path));
        entries.any(|entry| self.causes.of(entry) == Some(&Cause::NotKnown))
    }

    pub(crate) fn awaits_approval(&self, path: &Path) -> bool {
        self.answer.skipped.iter().any(|entry| entry.reason == Reason::NeedsApproval && *entry.path == *path)
    }
}
