//! Which losses follow from another, and so share its finding.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_agents::names;
use instructd_loader::syntax::markdown;
use instructd_proto::wire::Reason;
use instructd_proto::wire::doctor::Code;

use crate::checks::outdated_workaround;
use crate::loss::{Detail, Key, Loss, Weight, is_about_lacking};
use instructd_context::Snapshot;
use instructd_context::inventory::{self, SHARED_FILE};

/// Twice as many links as the kernel follows.
const LONGEST_CHAIN: usize = 80;

pub fn trace(snapshot: &Snapshot, losses: &mut Vec<Loss>) {
    merge_from_below(losses);
    trace_missing_files(snapshot, losses);
    trace_links_as_text(snapshot, losses);
    trace_budgets(losses);
    trace_unread_files(snapshot, losses);
}

/// A link or an import that misses a misnamed file, or ends in another broken link, has that as its cause.
fn trace_missing_files(snapshot: &Snapshot, losses: &mut [Loss]) {
    let targets = |codes: &[Code]| {
        let found = losses.iter().filter(|loss| codes.contains(&loss.code));
        found.filter_map(|loss| Some((loss.key.clone(), loss.other.clone()?))).collect::<Vec<_>>()
    };
    let misnamed: HashMap<PathBuf, Key> = targets(&[Code::WrongCase, Code::WrongExtension])
        .into_iter()
        .map(|(key, name)| (name, key))
        .collect();
    let links: HashMap<PathBuf, PathBuf> =
        targets(&[Code::BrokenLink]).into_iter().map(|(key, target)| (key.path, target)).collect();
    let view = snapshot.view();
    let dangles = |path: &Path| links.contains_key(path) && view.real_path(path).is_none();
    for loss in losses {
        let start = match (loss.code, &loss.other) {
            (Code::BrokenImport, Some(target)) if view.real_path(target).is_none() => target,
            (Code::BrokenLink | Code::Unreadable, _) if dangles(&loss.path) => &loss.path,
            _ => continue,
        };
        let steps = std::iter::successors(Some(start), |path| links.get(*path).filter(|_| dangles(path)));
        let steps: Vec<_> = steps.take(LONGEST_CHAIN).collect();
        let last_link = match steps.len() {
            // A loop has no end, so each of its links has to choose the same one.
            LONGEST_CHAIN => steps[LONGEST_CHAIN / 2..].iter().min(),
            _ => steps.iter().rev().nth(1),
        };
        let of_link = last_link.map(|link| Key::new(Code::BrokenLink, link));
        if let Some(key) = steps.last().and_then(|end| misnamed.get(*end)).cloned().or(of_link) {
            loss.key = key;
        }
    }
}

/// A link that git wrote as text is why its agent refuses that file, and lacks the folder or skill it stands for.
fn trace_links_as_text(snapshot: &Snapshot, losses: &mut [Loss]) {
    let view = snapshot.view();
    let is_lost =
        |target: &PathBuf| view.is_folder(target) || target.ends_with(instructd_loader::skills::FILE);
    let is_one = |it: &&Loss| it.code == Code::BrokenLink && it.other.as_ref().is_some_and(is_lost);
    for link in Vec::from_iter(losses.iter().filter(is_one).cloned()) {
        let follows = |loss: &&mut Loss| match loss.code {
            Code::Unreadable | Code::WrongExtension | Code::BadSkill => loss.path.starts_with(&link.path),
            code => {
                is_about_lacking(code)
                    && loss.agent == link.agent
                    && link.other.iter().any(|it| loss.path.starts_with(it))
            }
        };
        losses.iter_mut().filter(follows).for_each(|loss| loss.key = link.key.clone());
    }
}

/// A larger budget that lacks approval is part of the loss that it would prevent.
fn trace_budgets(losses: &mut [Loss]) {
    let cuts = losses.iter().filter(|loss| loss.key.code == Code::OverBudget);
    let cuts: HashMap<PathBuf, Key> =
        cuts.flat_map(|loss| loss.related.iter().map(|path| (path.clone(), loss.key.clone()))).collect();
    for loss in losses.iter_mut().filter(|loss| loss.code == Code::TurnedOff) {
        let prevented = loss.agent.zip(loss.key.setting()).and_then(|(agent, key)| agent.prevented_by(key));
        if let Some(key) = cuts.get(&loss.path).filter(|_| prevented == Some(Reason::OverBudget)) {
            loss.key = key.clone();
        }
    }
}

/// Any number of subfolders can shadow one file above them. That is one loss, and none if it is lost anyway.
fn merge_from_below(losses: &mut Vec<Loss>) {
    let is_below =
        |loss: &Loss| loss.key.code == Code::Shadowed && inventory::is_below(&loss.key.path, &loss.path);
    let anyway = || losses.iter().filter(|loss| loss.code == Code::Shadowed && !is_below(loss));
    let lost: HashSet<_> = anyway().map(|loss| (loss.path.clone(), loss.agent)).collect();
    let causes: HashSet<_> = anyway().map(|loss| loss.key.clone()).collect();
    losses.retain(|loss| !is_below(loss) || !lost.contains(&(loss.path.clone(), loss.agent)));
    for loss in losses.iter_mut().filter(|loss| is_below(loss) && !causes.contains(&loss.key)) {
        loss.key = Key { code: Code::Shadowed, path: loss.path.clone(), detail: Detail::FromBelow };
    }
}

/// A file may be shadowed or unread only because the one that should bring it in is at fault.
fn trace_unread_files(snapshot: &Snapshot, losses: &mut Vec<Loss>) {
    let faults = Faults::among(snapshot, losses);
    let misnamed: HashSet<PathBuf> =
        losses.iter().filter(|it| it.code == Code::WrongCase).map(|it| it.path.clone()).collect();
    losses.retain(|loss| loss.code != Code::LoadsTwice || !misnamed.contains(&loss.path));
    let mut pointers = Vec::new();
    for loss in losses.iter_mut().filter(|it| matches!(it.key.code, Code::Shadowed | Code::NotRead)) {
        let hook = faults.printed.get(&loss.path).filter(|_| loss.agent.is_some_and(|it| it.hooks.is_some()));
        if let Some(key) = faults.behind(loss) {
            loss.key = key.clone();
        } else if let Some(hook) = hook {
            (loss.key, loss.weight) = (hook.clone(), Weight::Never);
        } else if let Some(pointer) = outdated_workaround::pointer_behind(snapshot, loss) {
            loss.key = pointer.key.clone();
            pointers.push(pointer);
        }
    }
    losses.extend(pointers);
}

/// The findings that can account for an unread file, by the file that they are about.
#[derive(Default)]
struct Faults {
    /// Files that give nothing at all.
    broken: HashMap<PathBuf, Key>,
    /// Files that fail to bring in the `AGENTS.md` of their folder.
    failed_stubs: HashMap<PathBuf, Key>,
    /// Both sides of a copy that has drifted.
    copies: HashMap<PathBuf, Key>,
    /// Files that only a hook gives to an agent.
    printed: HashMap<PathBuf, Key>,
}

impl Faults {
    fn among(snapshot: &Snapshot, losses: &[Loss]) -> Self {
        let is_typo = |it: &Path| {
            it.file_name().is_some_and(|it| it.to_string_lossy().to_lowercase().starts_with("agent"))
        };
        let mut faults = Self::default();
        for loss in losses {
            let note = |kind: &mut HashMap<PathBuf, Key>, path: &Path| {
                kind.insert(path.to_owned(), loss.key.clone());
            };
            match (loss.code, &loss.other) {
                (Code::Drifted, Some(original)) => {
                    note(&mut faults.copies, &loss.path);
                    note(&mut faults.copies, original);
                }
                (Code::BrokenLink, _) => {
                    note(&mut faults.broken, &loss.path);
                    note(&mut faults.failed_stubs, &loss.path);
                }
                (Code::Unreadable, _) => note(&mut faults.broken, &loss.path),
                (Code::BrokenImport, Some(target)) if is_typo(target) => {
                    note(&mut faults.failed_stubs, &loss.path)
                }
                (Code::Garbled, _) if imports_agents_md(snapshot, &loss.path) => {
                    note(&mut faults.failed_stubs, &loss.path)
                }
                (Code::OutdatedWorkaround, Some(target)) if loss.weight == Weight::Never => {
                    note(&mut faults.printed, target)
                }
                _ => {}
            }
        }
        faults
    }

    /// A fault of the file that the agent takes instead, else of the unread one, else their drift.
    fn behind(&self, unread: &Loss) -> Option<&Key> {
        // An agent that names no rival reads its own file instead.
        let own = || Some(names::folder_of(&unread.path).join(unread.agent?.importers().next()?.name));
        let Some(rival) = unread.other.clone().or_else(own) else { return self.broken.get(&unread.path) };
        let is_meant = unread.path == names::folder_of(&rival).join(SHARED_FILE);
        let broken = || self.broken.get(&rival).filter(|_| is_meant || unread.other.is_some());
        let of_rival = self.failed_stubs.get(&rival).filter(|_| is_meant).or_else(broken);
        let drift = self.copies.get(&unread.path).filter(|key| self.copies.get(&rival) == Some(key));
        of_rival.or_else(|| self.broken.get(&unread.path)).or(drift)
    }
}

fn imports_agents_md(snapshot: &Snapshot, path: &Path) -> bool {
    let text = snapshot.text(&snapshot.view(), path).unwrap_or_default();
    markdown::imports(&text).iter().any(|import| import.target.ends_with(SHARED_FILE))
}
