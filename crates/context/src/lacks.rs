//! What an agent lacks, from any start and after any read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_agents::{Agent, OnRead};

use crate::expected::{Gap, KnownSections};
use crate::gets::Context;
use crate::globs::any_file_in;
use crate::snapshot::{Question, Snapshot};
use crate::when::When;
use crate::worktree::inventory;

/// A file of which an agent lacks some sections after one start.
#[derive(Clone, Debug)]
pub struct Lack {
    pub start: PathBuf,
    /// By the name under which agents look for it.
    pub path: PathBuf,
    pub real: PathBuf,
    /// The file that brings it in: itself, or the first of its importers.
    pub origin: PathBuf,
    /// See [`Offered::frame`](crate::Offered::frame).
    pub frame: Option<String>,
    pub when: When,
    pub lines: usize,
    /// Those of them that a pointer sends the model to. A section in two versions is never among them.
    pub pointed_lines: usize,
    /// Those of the sections that stand in two versions.
    pub disputed_lines: usize,
    /// Whether the agent would load it once its user agrees.
    pub awaits_approval: bool,
}

/// How many lines an agent gets after one start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Share {
    pub start: PathBuf,
    /// All that it should have.
    pub total: usize,
    pub gets: usize,
    pub pointed: usize,
}

impl Lack {
    pub fn is_pointed_to(&self) -> bool {
        self.pointed_lines == self.lines
    }
}

impl Share {
    /// The lines that it neither gets nor is pointed to.
    pub fn gap(&self) -> usize {
        self.total - self.gets - self.pointed
    }

    pub fn is_whole(&self) -> bool {
        self.gets == self.total
    }

    /// Of an agent's shares, the one that is lowest. That of the root comes first among equals.
    pub fn lowest(shares: &[Self]) -> &Self {
        let is_lower =
            |a: &Self, b: &Self| !a.is_whole() && (b.is_whole() || a.gets * b.total < b.gets * a.total);
        shares.iter().fold(&shares[0], |lowest, share| if is_lower(share, lowest) { share } else { lowest })
    }

    /// The one to show: that of the root, unless it would pass for the whole where another start lacks something.
    /// Its user says yes when it asks for an approval.
    pub fn telling(shares: &[Self]) -> &Self {
        if shares[0].is_whole() { Self::lowest(shares) } else { &shares[0] }
    }
}

impl Snapshot {
    /// Those of the root come first.
    pub fn lacks(&self, agent: &'static Agent) -> Vec<Lack> {
        self.lacks_in(self, agent)
    }

    pub fn lacks_after_a_start_in(&self, start: &Path, agent: &'static Agent) -> Vec<Lack> {
        self.lacks_among(
            &Vec::from_iter(self.questions(agent).into_iter().filter(|it| it.start == start)),
            Some(self),
        )
    }

    /// What `agent` lacks in `after`, of all that it should get here.
    pub fn lacks_in(&self, after: &Self, agent: &'static Agent) -> Vec<Lack> {
        let mut questions = self.questions(agent);
        questions.retain(|asked| !inventory::is_vendored(&self.root, &any_file_in(&asked.start)));
        self.lacks_among(&questions, Some(after))
    }

    /// Its share in `after` if it starts in the root, and then for each other start after which it lacks something.
    pub fn shares_in(&self, after: &Self, agent: &'static Agent) -> Vec<Share> {
        let (awaited, lacks): (Vec<_>, Vec<_>) =
            self.lacks_in(after, agent).into_iter().partition(|it| it.awaits_approval);
        let nothing = |start: &Path| Share { start: start.to_owned(), total: 0, gets: 0, pointed: 0 };
        let starts = lacks.iter().map(|it| &*it.start).chain([&*self.root]);
        let mut shares: BTreeMap<&Path, Share> = starts.map(|start| (start, nothing(start))).collect();
        let mut questions = self.questions(agent);
        questions.retain(|asked| shares.contains_key(&*asked.start));
        let awaited: HashSet<_> = awaited.iter().map(|it| (&it.start, &it.real)).collect();
        for file in
            self.lacks_among(&questions, None).iter().filter(|it| !awaited.contains(&(&it.start, &it.real)))
        {
            shares
                .get_mut(&*file.start)
                .into_iter()
                .for_each(|it| (it.total, it.gets) = (it.total + file.lines, it.gets + file.lines));
        }
        for lack in &lacks {
            let Some(share) = shares.get_mut(&*lack.start) else { continue };
            // Of two copies only one counts in the total, and the agent may lack either.
            let lines = lack.lines.min(share.gets);
            (share.gets, share.pointed) = (share.gets - lines, share.pointed + lack.pointed_lines.min(lines));
        }
        shares.into_values().collect()
    }

    /// Without `after`, for a model that has nothing.
    fn lacks_among(&self, questions: &[Question], after: Option<&Self>) -> Vec<Lack> {
        let in_answer = |asked: &Question| {
            // A folder may have gone since the scan. Bad options have failed an earlier question.
            let expected = self.should_get(asked).ok()?;
            let gaps_of = |context: Option<&Context>| {
                expected.gaps(
                    context
                        .map(|it| KnownSections::within(&it.loaded, &asked.start, &self.root))
                        .unwrap_or_default(),
                    |_| true,
                )
            };
            let mut context = after.map(|it| it.gets(asked)).transpose().ok()?;
            let mut gaps = gaps_of(context.as_deref());
            // A subfolder's text is on time if it comes with the first file that is read there.
            if let Some(after) = after.filter(|_| {
                !gaps.is_empty()
                    && asked.start != self.root
                    && asked.touched.is_empty()
                    && asked.agent.on_read != OnRead::Nothing
            }) {
                context = after.gets(&asked.clone().touching([any_file_in(&asked.start)])).ok();
                gaps = gaps_of(context.as_deref());
            }
            let lack = |gap: Gap<'_>| {
                let is_pointed_to =
                    context.as_ref().is_some_and(|it| it.is_pointed_to(&gap.file.path, &gap.file.real));
                Lack {
                    start: asked.start.clone(),
                    path: gap.file.path.clone(),
                    real: gap.file.real.clone(),
                    origin: gap.file.origin.clone(),
                    frame: gap.file.frame.clone(),
                    when: gap.file.when.clone(),
                    lines: gap.lines(),
                    disputed_lines: gap.lines() - gap.undisputed().lines(),
                    awaits_approval: context.as_ref().is_some_and(|it| {
                        [&gap.file.path, &gap.file.real, &gap.file.origin]
                            .iter()
                            .any(|path| it.awaits_approval(path))
                    }),
                    pointed_lines: if is_pointed_to { gap.undisputed().lines() } else { 0 },
                }
            };
            Some(Vec::from_iter(gaps.into_iter().map(lack)))
        };
        let is_its_own = |asked: &Question, lacks: &Option<Vec<Lack>>| {
            lacks.iter().flatten().any(|it| it.origin.starts_with(&asked.start))
        };
        let all = Vec::from_iter(
            self.in_each(after.unwrap_or(self), questions, in_answer, is_its_own)
                .into_iter()
                .flatten()
                .flatten(),
        );
        // Many reads bring the same file. The one after which most of it is lacking counts.
        let mut worst: HashMap<(&Path, &Path, &When), usize> = HashMap::default();
        for (index, lack) in all.iter().enumerate() {
            let known = worst.entry((&lack.start, &lack.real, &lack.when)).or_insert(index);
            *known = if lack.lines > all[*known].lines { index } else { *known };
        }
        let mut indices = Vec::from_iter(worst.into_values());
        indices.sort_unstable();
        indices.into_iter().map(|index| all[index].clone()).collect()
    }
}
