//! One finding for each cause.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_proto::doctor::{Code, Finding, Severity};
use instructd_proto::{AbsPath, Dialect};

use super::agents::Usage;
use super::loss::{Key, Loss, Weight};
use super::site::Site;
use super::verdicts::is_from_below;
use super::{advice, inventory, workarounds};

/// Something is broken, and not merely passed over.
const ERRORS: [Code; 4] = [Code::BrokenLink, Code::Unreadable, Code::InvalidSettings, Code::HiddenCharacters];

pub(super) fn merge(site: &Site<'_>, usage: &Usage, mut losses: Vec<Loss>) -> Vec<Finding> {
    losses.retain(|loss| loss.weight != Weight::Aside || loss.dialect.is_some_and(|it| usage.has(it)));
    merge_from_below(&mut losses);
    trace_causes(site, &mut losses);
    let mut groups: BTreeMap<Key, Vec<Loss>> = BTreeMap::new();
    for loss in losses {
        groups.entry(loss.key.clone()).or_default().push(loss);
    }
    let mut findings: Vec<_> = groups.into_values().map(|group| finding(site, usage, group)).collect();
    findings.sort_by(|a, b| (a.severity, &a.path, a.range).cmp(&(b.severity, &b.path, b.range)));
    findings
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

/// Gives a loss that follows from another the cause of that one.
fn trace_causes(site: &Site<'_>, losses: &mut Vec<Loss>) {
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
        let of_cause = by.and_then(|by| fault(by, Some(&loss.path)).or_else(|| fault(by, None)));
        // Gemini CLI names no cause: it reads its own file instead.
        let preferred = by.map_or_else(|| loss.path.with_file_name("GEMINI.md"), Path::to_owned);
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

fn severity(site: &Site<'_>, usage: &Usage, loss: &Loss) -> Severity {
    let counts = match loss.weight {
        Weight::Always => true,
        Weight::IfUsed => loss.dialect.is_some_and(|dialect| usage.has(dialect)),
        Weight::IfNamed | Weight::Aside => site.are_named,
        Weight::Never => false,
    };
    match counts {
        true if ERRORS.contains(&loss.key.code) => Severity::Error,
        true => Severity::Warning,
        false => Severity::Note,
    }
}

fn finding(site: &Site<'_>, usage: &Usage, mut group: Vec<Loss>) -> Finding {
    // The cause speaks before its effects; then the gravest, an agent in use, and the fullest account.
    group.sort_by_cached_key(|loss| {
        let is_unused = !loss.dialect.is_some_and(|dialect| usage.has(dialect));
        let rank = (loss.code != loss.key.code, severity(site, usage, loss), is_unused, loss.range.is_none());
        (rank, loss.path.iter().count(), loss.clone())
    });
    let first = &group[0];
    let severity = group.iter().map(|loss| severity(site, usage, loss)).min().unwrap_or(Severity::Note);
    let causes = group.iter().filter_map(|loss| loss.other.as_ref());
    let others = group.iter().flat_map(|loss| loss.related.iter().chain([&loss.path]));
    let mut seen = HashSet::from([&first.path]);
    let related = causes.chain(others).filter(|path| seen.insert(path)).map(AbsPath::assert).collect();
    let dialects: BTreeSet<Dialect> = group.iter().filter_map(|loss| loss.dialect).collect();
    Finding {
        code: first.key.code,
        severity,
        path: AbsPath::assert(&first.path),
        range: first.range,
        related,
        dialects: dialects.into_iter().collect(),
        message: message(site, &group),
        fix: Some(advice::fix(site, &group, severity != Severity::Note)),
    }
}

fn message(site: &Site<'_>, group: &[Loss]) -> String {
    let first = &group[0];
    let mut message = first.message.clone();
    // Each loss to a budget has its own figures, and an effect is not plain from a setting.
    let is_told = |loss: &&Loss| match first.key.code {
        Code::OverBudget | Code::IgnoredSetting => loss.path != first.path,
        _ => false,
    };
    let told = group.iter().find(is_told);
    message.extend(told.map(|loss| format!(". {}: {}", site.show(&loss.path), loss.message)));
    let mut more: BTreeSet<&Path> = group.iter().map(|loss| loss.path.as_path()).collect();
    more.retain(|path| {
        *path != first.path && Some(*path) != first.other.as_deref() && told.is_none_or(|it| it.path != *path)
    });
    match (more.first(), more.len()) {
        (None, _) => {}
        (Some(path), 1) => message += &format!(". This also affects {}", site.show(path)),
        (Some(path), count) => {
            message += &format!(". This also affects {} and {} more", site.show(path), count - 1)
        }
    }
    // The dialects name files by their whole paths.
    if site.root.parent().is_some() {
        message.replace(&format!(" {}/", site.root.display()), " ")
    } else {
        message
    }
}
