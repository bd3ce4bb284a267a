//! Asks every agent in every folder what a draft would cost it.

use std::path::{Path, PathBuf};

use instructd_agents::names::{self, SHARED_FILE};
use instructd_agents::{Agent, Role};
use instructd_context::{Extent, Impact, Question, Snapshot};
use instructd_proto::wire::Reason;
use instructd_vfs::atomic::Content;

use super::draft::Draft;
use super::plan::{Bridge, Left, Move, MoveKind, Risk};
use crate::sync::baseline::Baseline;

pub struct Trial<'a> {
    pub baseline: &'a Baseline,
    pub team: &'a [&'static Agent],
    /// The team, and the other agents that no move may harm.
    pub watched: Vec<&'static Agent>,
    /// The local files, such as a teammate keeps in the root, of which there is a sign.
    local_files: Vec<PathBuf>,
}

/// A draft, with what it is made of.
pub struct Attempt {
    pub draft: Draft,
    pub moves: Vec<Move>,
    pub bridges: Vec<Bridge>,
    pub corrected: Vec<PathBuf>,
}

impl<'a> Trial<'a> {
    pub fn new(baseline: &'a Baseline, here: &Snapshot, team: &'a [&'static Agent]) -> Self {
        let paths = instructd_agents::all().flat_map(local_names).map(|name| baseline.root().join(name));
        Self {
            baseline,
            team,
            watched: baseline.snapshot.possible_agents(team),
            local_files: paths
                .filter(|it| baseline.clone.is_ignored(it, false) || here.view().exists(it))
                .collect(),
        }
    }

    pub fn as_a_teammate_has(&self, files: &Snapshot) -> Snapshot {
        with_local_files(files, &self.local_files)
    }

    /// The moves that must stay undone, each with the cause. `None` if no agent is harmed. `before` is laid out.
    pub fn blame(&self, before: &Snapshot, attempt: &Attempt) -> Option<Vec<Left>> {
        let mut impacts = self.impacts(before, attempt);
        if !self.local_files.is_empty() {
            let [before, after] = [before, &attempt.draft.files].map(|it| self.as_a_teammate_has(it));
            impacts.extend(before.impact(&after, &self.questions(&before, attempt)));
        }
        let mut left: Option<Vec<Left>> = None;
        for impact in &impacts {
            let Some((reason, lost, mut excess)) = self.harm(before, impact, attempt) else { continue };
            let left = left.get_or_insert_default();
            let is_on_the_way = |it: &&Move| {
                let folder = names::folder_of(&it.to);
                impact.asked.start.starts_with(folder)
                    || impact.asked.touched.iter().any(|file| file.starts_with(folder))
            };
            let size = |it: &Move| before.view().read(&it.from).map_or(0, |file| file.bytes.len());
            let mut suspects = Vec::from_iter(attempt.moves.iter().filter(is_on_the_way));
            suspects.sort_by_cached_key(|it| {
                (
                    Some(&*it.from) != lost,
                    it.kind != MoveKind::Merge,
                    !names::is_rule(&it.from),
                    usize::MAX - size(it),
                )
            });
            for suspect in suspects {
                left.extend(
                    left.iter().all(|it| it.path != suspect.from).then(|| Left::new(&suspect.from, &reason)),
                );
                excess = excess.saturating_sub(size(suspect));
                if excess == 0 {
                    break;
                }
            }
        }
        left
    }

    /// What is wrong, the file that is lost, and how many bytes are too many.
    fn harm<'i>(
        &self,
        before: &Snapshot,
        impact: &'i Impact,
        attempt: &Attempt,
    ) -> Option<(String, Option<&'i Path>, usize)> {
        let (agent, after) = (impact.asked.agent, &impact.after);
        let is_excused = |path: &&PathBuf| {
            let shared = names::folder_of(path).join(SHARED_FILE);
            let has_moved = attempt.moves.iter().any(|it| *it.from == ***path) || path.ends_with(SHARED_FILE);
            let is_corrected = attempt.corrected.contains(path) && after.loads(path)
                || has_moved && attempt.corrected.contains(&shared) && after.loads(&shared);
            is_corrected || asks_for_approval(impact)
        };
        if let Some(lost) = impact.lost.iter().find(|path| !is_excused(path)) {
            return Some((format!("{} would lose text of {}", agent.name, before.show(lost)), Some(lost), 0));
        }
        let grows = |is_a_rule: bool| {
            attempt.moves.iter().any(|it| {
                if is_a_rule {
                    names::is_rule(&it.from) && it.kind != MoveKind::Copy
                } else {
                    it.kind == MoveKind::Merge
                }
            })
        };
        let cut = |context: &instructd_context::Context| {
            context.answer.sources.iter().map(|it| it.cut_bytes).sum::<usize>()
        };
        let (is_team, more_cut) =
            (self.team.contains(&agent), cut(after).saturating_sub(cut(&impact.before)));
        let past_the_budget = impact.grown_to().unwrap_or(0).saturating_sub(before.team.max_bytes());
        let (reason, excess) =
            if impact.is_cut_earlier || is_team && more_cut > 0 && (grows(false) || grows(true)) {
                ("cut AGENTS.md off, or a file after it", more_cut)
            } else if is_team && past_the_budget > 0 && grows(true) {
                ("start with more than `max_tokens`", past_the_budget)
            } else if impact.has_new_fault {
                ("meet a broken import, link or setting", 0)
            } else if is_team
                && impact.repeated_bytes() > 0
                && attempt.bridges.iter().all(|it| it.means.is_none())
            {
                ("get some text twice", 0)
            } else {
                return None;
            };
        Some((format!("{} would then {reason}", agent.name), None, excess))
    }

    /// What a person should know before they merge it.
    pub fn risks(&self, before: &Snapshot, attempt: &Attempt) -> Vec<Risk> {
        let (mut risks, after) = (Vec::new(), &attempt.draft.files);
        let needed_by = attempt.bridges.iter().find(|it| it.means.is_some()).map(|it| it.agent.name);
        for impact in self.impacts(before, attempt).iter().filter(|it| self.team.contains(&it.asked.agent)) {
            let agent = impact.asked.agent.name;
            risks.extend(
                (!impact.lost.is_empty() && asks_for_approval(impact)).then_some(Risk::Approval { agent }),
            );
            risks.extend(
                needed_by
                    .filter(|_| impact.repeated_bytes() > 0)
                    .map(|needed_by| Risk::Repeat { agent, needed_by }),
            );
        }
        for (agent, name) in
            self.team.iter().flat_map(|agent| local_names(agent).map(move |name| (*agent, name)))
        {
            let with_it = with_local_files(after, &[after.root.join(name)]);
            let is_turned_off = after
                .impact(&with_it, &[Question::at_start(agent, &after.root)])
                .iter()
                .any(|it| !it.lost.is_empty());
            risks.extend(is_turned_off.then_some(Risk::LocalFile { agent: agent.name, name }));
        }
        risks
            .iter()
            .enumerate()
            .filter(|(at, risk)| !risks[..*at].contains(risk))
            .map(|it| it.1.clone())
            .collect()
    }

    fn impacts(&self, before: &Snapshot, attempt: &Attempt) -> Vec<Impact> {
        before.impact(&attempt.draft.files, &self.questions(before, attempt))
    }

    fn questions(&self, before: &Snapshot, attempt: &Attempt) -> Vec<Question> {
        before.questions_near(
            &self.watched,
            attempt.draft.edits.keys().map(PathBuf::as_path),
            Extent::Everywhere,
        )
    }
}

/// Whether the agent now asks before it loads a shared file. What it lacks until then is not lost in silence.
fn asks_for_approval(Impact { after, .. }: &Impact) -> bool {
    after
        .answer
        .skipped
        .iter()
        .any(|entry| entry.reason == Reason::NeedsApproval && entry.path.ends_with(SHARED_FILE))
}

fn local_names(agent: &'static Agent) -> impl Iterator<Item = &'static str> {
    agent.files.iter().filter(|spec| spec.role == Role::Local && spec.is_own).map(|spec| spec.name)
}

fn with_local_files(files: &Snapshot, paths: &[PathBuf]) -> Snapshot {
    let text = Content::File(b"A teammate's own notes.\n".into());
    files.with(paths.iter().filter(|path| !files.view().exists(path)).map(|path| (&**path, Some(&text))))
}
