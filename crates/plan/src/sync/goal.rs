//! What the planner works towards: for each question from the root, what each of the team's agents should get.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use instructd_agents::Agent;
use instructd_context::{Expected, Gap, KnownSections, Listed, ListedKind, Offered, Question, Snapshot};
use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::{hidden, text};
use instructd_proto::wire::{Reason, Result};

use super::need::{Key, Need, Timing};

pub struct Goal {
    pub asked: Question,
    /// In the baseline.
    pub expected: Expected,
    /// The rules on request and the skills that the agent does not see. A goal that has these is about no text.
    pub listed: Option<Vec<Need>>,
}

/// For each question, a goal for each agent. The start comes first, and each folder after those above it.
pub fn all(baseline: &Snapshot, team: &[&'static Agent]) -> Result<Vec<Vec<Goal>>> {
    let mut questions = team.first().map(|agent| baseline.questions_from_the_root(agent)).unwrap_or_default();
    questions.extend(questions.first().cloned());
    let all = Vec::from_iter(
        questions.iter().flat_map(|asked| team.iter().map(|agent| Question { agent, ..asked.clone() })),
    );
    let goal = |asked: &Question| {
        Ok(Goal { expected: baseline.should_get_with_skills(asked)?, asked: asked.clone(), listed: None })
    };
    let mut goals = baseline.in_parallel(&all, goal).into_iter();
    let mut goals: Vec<Vec<Goal>> =
        questions.iter().map(|_| goals.by_ref().take(team.len()).collect()).collect::<Result<_>>()?;

    let Some((last, others)) = goals.split_last_mut() else { return Ok(goals) };
    let mut needs = HashMap::default();
    for (index, goal) in last.iter_mut().enumerate() {
        let listed = others.iter().flat_map(|goals| &goals[index].expected.listed);
        let listed: BTreeMap<_, _> = listed.map(|listed| (&listed.path, listed)).collect();
        let need =
            |(path, listed)| needs.entry(path).or_insert_with(|| listed_need(baseline, listed)).clone();
        goal.listed = Some(listed.into_iter().filter_map(need).collect());
    }
    Ok(goals)
}

impl Goal {
    /// What the agent lacks in `files`, the most widely shared first.
    pub fn needs(&self, files: &Snapshot) -> Result<Vec<Need>> {
        let need = |gap: Gap<'_>| {
            let (Offered { path, real, when, readers, .. }, undisputed) = (gap.file, gap.undisputed());
            Need {
                timing: when.into(),
                path: path.clone(),
                real: real.clone(),
                text: undisputed.text(),
                is_whole: undisputed.is_whole(),
                is_disputed: gap.lines() > undisputed.lines(),
                kept_headings: gap.file.kept_headings().map(Into::into).collect(),
                frame: gap.file.frame.clone(),
                has_its_importer: self
                    .expected
                    .own
                    .iter()
                    .any(|it| gap.file.importer.as_ref() == Some(&it.received.real)),
                readers: *readers,
            }
        };
        let mut needs =
            Vec::from_iter(self.gaps(files)?.into_iter().map(need).filter(|need| !need.text.is_empty()));
        needs.sort_by_key(|need| std::cmp::Reverse(need.readers));
        needs.extend(self.unseen(files)?.into_iter().cloned());
        Ok(needs)
    }

    /// The keys of the same, which cost less.
    pub fn unmet(&self, files: &Snapshot) -> Result<HashSet<Key>> {
        let gaps = self.gaps(files)?.into_iter().filter(|gap| gap.undisputed().lines() > 0);
        let keys = gaps.map(|gap| (gap.file.real.clone(), (&gap.file.when).into()));
        Ok(keys.chain(self.unseen(files)?.into_iter().map(Need::key)).collect())
    }

    fn gaps(&self, files: &Snapshot) -> Result<Vec<Gap<'_>>> {
        if self.listed.is_some() {
            return Ok(Vec::new());
        }
        let mut gaps = self.expected.gaps(KnownSections::of(&files.gets(&self.asked)?.loaded), |_| true);
        gaps.retain(|gap| self.asked.is_about(&gap.file.when));
        Ok(gaps)
    }

    fn unseen(&self, files: &Snapshot) -> Result<Vec<&Need>> {
        let Some(listed) = self.listed.as_ref().filter(|it| !it.is_empty()) else { return Ok(Vec::new()) };
        let (context, skills, view) =
            (files.gets(&self.asked)?, files.own_skills(&self.asked)?, files.view());
        let on_request = context.answer.skipped.iter().filter(|entry| entry.reason == Reason::OnRequest);
        let copies =
            on_request.filter_map(|entry| files.file_text(&view, &entry.path)?.copies.first()?.0.clone());
        let originals: HashSet<_> = copies.map(|name| files.root.join(name)).collect();
        let skills: HashSet<_> = skills.iter().filter(|it| it.in_catalogue).map(|it| &it.name).collect();
        let is_unseen = |need: &&Need| match &need.timing {
            Timing::Skill { name, .. } => !skills.contains(name),
            _ => !originals.contains(&need.real),
        };
        Ok(listed.iter().filter(is_unseen).collect())
    }
}

fn listed_need(snapshot: &Snapshot, listed: &Listed) -> Option<Need> {
    let view = snapshot.view();
    let (text, description) = (snapshot.text(&view, &listed.path)?, listed.description.clone());
    let document = frontmatter::split(&text);
    let timing = if listed.kind == ListedKind::Skill && !listed.is_nested {
        let fields = Fields::loose(document.head.unwrap_or_default()).0;
        let name = fields.text("name").or(listed.path.parent()?.file_name()?.to_str())?;
        Timing::Skill { name: name.to_owned(), description }
    } else {
        Timing::OnRequest { description }
    };
    let text = match timing {
        Timing::Skill { .. } => document.head.unwrap_or_default().to_owned(),
        // Its imports stay, since nothing else passes on what they name.
        _ => instructd_text::self_contained(hidden::removed(&text::unify_line_ends(document.body)).trim()),
    };
    Some(Need { path: listed.path.clone(), text, ..Need::of_file(&view.real_path(&listed.path)?, timing) })
}
