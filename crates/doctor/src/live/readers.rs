//! Who gets one file, when, and how much of it.

use std::path::{Path, PathBuf};

use instructd_agents::config::Config;
use instructd_agents::{Agent, inspect_skills, team};
use instructd_loader::text;
use instructd_proto::wire::Result;
use instructd_proto::wire::doctor::{Code, Finding, Range};

use super::focus;
use super::inspector::Inspector;
use instructd_context::{Context, Portion, Portions, Question};

pub struct Reader {
    pub agent: &'static Agent,
    pub fate: Fate,
}

pub enum Fate {
    Gets(Portion),
    /// With the cause.
    Skips(String),
    /// It reads the file as settings, and then starts with this many tokens of instructions.
    IsSetUpBy(usize),
}

impl Inspector<'_> {
    /// What each agent does with the file at `path`. Empty if that is neither instructions nor an agent's settings.
    pub fn readers(&self, path: &Path) -> Result<Vec<Reader>> {
        let fate_of = match path {
            _ if self.is_instruction(path) => Self::fate_of_text,
            _ if self.is_settings(path) => Self::fate_of_settings,
            _ => return Ok(Vec::new()),
        };
        let reader =
            |agent: &&'static Agent| Ok(fate_of(self, agent, path)?.map(|fate| Reader { agent, fate }));
        self.snapshot.in_parallel(&self.agents(), reader).into_iter().filter_map(Result::transpose).collect()
    }

    /// The part of the file at `path` that each agent cuts off, by the `findings` that tell of a budget.
    pub fn cuts(&self, path: &Path, findings: &[Finding]) -> Result<Vec<(&'static Agent, Range)>> {
        let (view, mut cuts) = (self.snapshot.view(), Vec::new());
        let identity = self.snapshot.identity(&view, path);
        let is_about = |finding: &&Finding| {
            let mut paths = finding.related.iter().chain([&finding.path]);
            matches!(finding.code, Code::OverBudget | Code::IgnoredSetting)
                && paths.any(|it| **it == *path || **it == *identity)
        };
        let affected = Vec::from_iter(findings.iter().filter(is_about).flat_map(|finding| &finding.dialects));
        for agent in self.agents().into_iter().filter(|agent| affected.contains(&&agent.dialect())) {
            let Some(Fate::Gets(Portion { cut_at: Some(at), .. })) = self.fate_of_text(agent, path)? else {
                continue;
            };
            let Some(file) = self.snapshot.read(&view, path) else { continue };
            let whole = String::from_utf8_lossy(&file.bytes);
            let body = text::without_mark(&whole);
            let at = body.floor_char_boundary(at.saturating_sub(whole.len() - body.len()));
            cuts.push((agent, Range::of(body, at..body.len())));
        }
        Ok(cuts)
    }

    fn fate_of_text(&self, agent: &'static Agent, path: &Path) -> Result<Option<Fate>> {
        let (snapshot, view) = (&self.snapshot, self.snapshot.view());
        let real = view.real_path(path).unwrap_or_else(|| path.to_owned());
        let own = if focus::giver(path).is_some() { path } else { &real };
        let folders = focus::folders(snapshot, &self.checkup.known, own);
        let Portions { files: portions, refusals, .. } =
            snapshot.portions(agent, &Vec::from_iter(folders.iter().map(PathBuf::as_path)))?;
        let is_the_file =
            |other: &PathBuf| other == path || view.real_path(other).is_some_and(|it| it == real);
        let portion = portions.into_iter().filter(|it| is_the_file(&it.0)).map(|it| it.1);
        let refusal = || refusals.into_iter().find(|it| is_the_file(&it.0)).map(|it| it.1);
        Ok(Some(match portion.min_by_key(|it| it.arrival.clone()) {
            Some(portion) => Fate::Gets(portion),
            None => Fate::Skips(refusal().unwrap_or_else(|| format!("{} does not read it", agent.name))),
        }))
    }

    fn fate_of_settings(&self, agent: &'static Agent, path: &Path) -> Result<Option<Fate>> {
        let (snapshot, view) = (&self.snapshot, self.snapshot.view());
        let is_ours = path.ends_with(team::FILE_NAME) || path == Config::path(&snapshot.host);
        let Some(real) = snapshot.view().real_path(path).filter(|_| !is_ours) else { return Ok(None) };
        let start = focus::giver(path).filter(|it| it.starts_with(&snapshot.root)).unwrap_or(&snapshot.cwd);
        // Only a view of its own shows which files the agent reads.
        let query = snapshot.query(&Question::at_start(agent, start));
        let tokens = Context::of(&view, &snapshot.host, &query, &snapshot.documents)?.tokens();
        if agent.skills.is_some() {
            inspect_skills(&view, &snapshot.host, &query)?;
        }
        Ok(view.into_record().files().any(|(read, ..)| **read == *real).then_some(Fate::IsSetUpBy(tokens)))
    }
}
