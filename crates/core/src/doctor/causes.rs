//! Which losses follow from another, and so share its finding.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_proto::Dialect;
use instructd_proto::doctor::Code;

use super::loss::{Key, Loss, Weight};
use super::site::Site;
use super::verdicts::is_from_below;
use super::{inventory, workarounds};
use crate::syntax::markdown;
use crate::view::View;

/// Twice as many links as the kernel follows.
const LONGEST_CHAIN: usize = 80;

pub(super) fn trace(site: &Site<'_>, losses: &mut Vec<Loss>) {
    merge_from_below(losses);
    trace_missing_files(site, losses);
    trace_budgets(losses);
    trace_unread_files(site, losses);
}

/// A link or an import that misses a misnamed file, or ends in another broken link, has that as its cause.
fn trace_missing_files(site: &Site<'_>, losses: &mut Vec<Loss>) {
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
    let view = View::default();
    let dangles = |path: &Path| links.contains_key(path) && view.real_path(path).is_none();
    // That an agent gets nothing from the root goes without saying then.
    let is_root_misnamed = misnamed.contains_key(&site.root.join("AGENTS.md"));
    losses.retain(|loss| !(is_root_misnamed && loss.code == Code::NotRead && loss.weight == Weight::Aside));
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
        let of_link = last_link.map(|link| Loss::new(Code::BrokenLink, link, "").key);
        if let Some(key) = steps.last().and_then(|end| misnamed.get(*end)).cloned().or(of_link) {
            loss.key = key;
        }
    }
}

/// A larger budget that lacks approval is part of the loss that it would prevent.
fn trace_budgets(losses: &mut [Loss]) {
    let cuts = losses.iter().filter(|loss| loss.key.code == Code::OverBudget);
    let cuts: HashMap<PathBuf, Key> =
        cuts.flat_map(|loss| loss.related.iter().map(|path| (path.clone(), loss.key.clone()))).collect();
    for loss in losses.iter_mut().filter(|loss| loss.key.detail == "project_doc_max_bytes") {
        if let Some(key) = cuts.get(&loss.path).filter(|_| loss.code == Code::TurnedOff) {
            loss.key = key.clone();
        }
    }
}

/// Any number of subfolders can shadow one file above them. That is one loss, and none if it is lost anyway.
fn merge_from_below(losses: &mut Vec<Loss>) {
    let is_below = |loss: &Loss| loss.key.code == Code::Shadowed && is_from_below(&loss.path, &loss.key.path);
    let anyway = || losses.iter().filter(|loss| loss.code == Code::Shadowed && !is_below(loss));
    let lost: HashSet<_> = anyway().map(|loss| (loss.path.clone(), loss.dialect)).collect();
    let causes: HashSet<_> = anyway().map(|loss| loss.key.clone()).collect();
    losses.retain(|loss| !is_below(loss) || !lost.contains(&(loss.path.clone(), loss.dialect)));
    for loss in losses.iter_mut().filter(|loss| is_below(loss) && !causes.contains(&loss.key)) {
        loss.key = Key { code: Code::Shadowed, path: loss.path.clone(), detail: "from below".into() };
    }
}

/// A file may be shadowed or unread only because the one that should bring it in is at fault.
fn trace_unread_files(site: &Site<'_>, losses: &mut Vec<Loss>) {
    // By the file at fault and the file that it costs; with no such file, for all that it costs.
    let mut faults: HashMap<(PathBuf, Option<PathBuf>), Key> = HashMap::new();
    let mut copies: HashMap<PathBuf, Key> = HashMap::new();
    for loss in losses.iter() {
        let (path, key) = (loss.path.clone(), loss.key.clone());
        let meant = || inventory::holder(&loss.path).join("AGENTS.md");
        let is_typo = |it: &Path| {
            it.file_name().is_some_and(|it| it.to_string_lossy().to_lowercase().starts_with("agent"))
        };
        match (loss.code, &loss.other) {
            (Code::Drifted, Some(original)) => copies.extend([(path, key.clone()), (original.clone(), key)]),
            (Code::BrokenLink, _) => {
                faults.extend([((path.clone(), Some(meant())), key.clone()), ((path, None), key)])
            }
            (Code::Unreadable, _) => faults.extend([((path, None), key)]),
            (Code::BrokenImport, Some(target)) if is_typo(target) => {
                faults.extend([((path, Some(meant())), key)])
            }
            (Code::Garbled, _) if imports_agents_md(site, &path) => {
                faults.extend([((path, Some(meant())), key)])
            }
            (Code::OutdatedWorkaround, Some(target)) if loss.weight == Weight::Never => {
                faults.extend([((target.clone(), Some(target.clone())), key)]);
            }
            _ => {}
        }
    }
    let misnamed: HashSet<PathBuf> =
        losses.iter().filter(|it| it.code == Code::WrongCase).map(|it| it.path.clone()).collect();
    losses.retain(|loss| loss.code != Code::LoadsTwice || !misnamed.contains(&loss.path));
    let mut pointers = Vec::new();
    for loss in losses.iter_mut().filter(|it| matches!(it.key.code, Code::Shadowed | Code::NotRead)) {
        let fault =
            |file: &Path, lost: Option<&Path>| faults.get(&(file.to_owned(), lost.map(Path::to_owned)));
        let by = loss.other.as_deref();
        // Gemini CLI names no cause: it reads its own file instead.
        let preferred = by.map_or_else(|| loss.path.with_file_name("GEMINI.md"), Path::to_owned);
        let by = by.or((loss.dialect == Some(Dialect::Gemini)).then_some(&preferred));
        let of_cause = by.and_then(|by| fault(by, Some(&loss.path)).or_else(|| fault(by, None)));
        let drift = copies.get(&loss.path).filter(|key| copies.get(&preferred) == Some(key));
        if let Some(key) = of_cause.or_else(|| fault(&loss.path, None)).or(drift) {
            loss.key = key.clone();
        } else if let Some(hook) =
            fault(&loss.path, Some(&loss.path)).filter(|_| loss.dialect == Some(Dialect::Claude))
        {
            (loss.key, loss.weight) = (hook.clone(), Weight::Never);
        } else if let Some(pointer) = workarounds::prose(site, loss) {
            loss.key = pointer.key.clone();
            pointers.push(pointer);
        }
    }
    losses.extend(pointers);
}

fn imports_agents_md(site: &Site<'_>, path: &Path) -> bool {
    let text = site.text(&View::default(), path).unwrap_or_default();
    markdown::imports(&text).iter().any(|import| import.target.ends_with("AGENTS.md"))
}
