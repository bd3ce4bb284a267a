//! One finding for each cause.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use instructd_loader::ignores::IgnoredFiles;
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::doctor::{Code, Edit, Finding, Fix, Severity};

use crate::loss::{Key, Loss, Weight};
use crate::usage::Usage;
use crate::worktree::Worktree;
use crate::{checks, edits, inventory, root_causes};

pub fn merge(worktree: &Worktree<'_>, usage: &Usage, mut losses: Vec<Loss>) -> Vec<Finding> {
    losses.retain(|loss| loss.weight != Weight::Aside || usage.feels(loss));
    excuse(worktree, &mut losses);
    root_causes::trace(worktree, &mut losses);
    let mut groups: BTreeMap<Key, Vec<Loss>> = BTreeMap::new();
    for loss in losses {
        groups.entry(loss.key.clone()).or_default().push(loss);
    }
    let mut findings: Vec<_> = groups.into_values().map(|group| finding(worktree, usage, group)).collect();
    findings.sort_by(|a, b| (a.severity, &a.path, a.range).cmp(&(b.severity, &b.path, b.range)));
    findings
}

/// Makes a note of what the project cannot mend: a dependency's files, and one that each user has to supply.
fn excuse(worktree: &Worktree<'_>, losses: &mut [Loss]) {
    let view = worktree.view();
    let mut ignored = IgnoredFiles::new((&view).into(), &worktree.env(), &worktree.root);
    for loss in losses.iter_mut().filter(|loss| loss.code != Code::HiddenCharacters) {
        let missing = loss.other.as_ref().filter(|it| loss.code == Code::BrokenImport && !view.exists(it));
        if [&loss.path, &loss.key.path].iter().any(|path| inventory::is_vendored(&worktree.root, path))
            || missing.is_some_and(|it| ignored.contains(it))
        {
            loss.weight = Weight::Never;
        }
    }
}

fn severity(worktree: &Worktree<'_>, usage: &Usage, loss: &Loss) -> Severity {
    let counts = match loss.weight {
        Weight::Always => true,
        Weight::IfUsed => usage.feels(loss),
        Weight::IfNamed | Weight::Aside => worktree.are_named,
        Weight::Never => false,
    };
    match counts {
        true if checks::of(loss.key.code).is_error => Severity::Error,
        true => Severity::Warning,
        false => Severity::Note,
    }
}

fn finding(worktree: &Worktree<'_>, usage: &Usage, mut group: Vec<Loss>) -> Finding {
    // The cause speaks before its effects; then the gravest, an agent in use, and the fullest account.
    group.sort_by_cached_key(|loss| {
        let follows =
            loss.code != loss.key.code || loss.code == Code::BrokenLink && loss.path != loss.key.path;
        let rank = (follows, severity(worktree, usage, loss), !usage.feels(loss), loss.range.is_none());
        let agent = worktree.agents.iter().position(|agent| Some(*agent) == loss.agent);
        (rank, loss.path.iter().count(), (loss.code, loss.path.clone(), loss.range), agent, loss.clone())
    });
    let first = &group[0];
    let severity = group.iter().map(|loss| severity(worktree, usage, loss)).min().unwrap_or(Severity::Note);
    let causes = group.iter().filter_map(|loss| loss.other.as_ref());
    let others = group.iter().flat_map(|loss| loss.related.iter().chain([&loss.path]));
    let mut seen = HashSet::from([&first.path]);
    let affected = worktree.agents.iter().filter(|agent| group.iter().any(|loss| loss.agent == Some(agent)));

    let path = AbsPath::assert(&first.path);
    let mut finding = Finding::new(first.key.code, severity, path, message(worktree, &group));
    finding.range = first.range;
    finding.related = causes.chain(others).filter(|path| seen.insert(path)).map(AbsPath::assert).collect();
    finding.dialects = affected.map(|agent| agent.dialect()).collect();
    finding.fix = Some(fix(worktree, &group, severity));
    finding
}

fn message(worktree: &Worktree<'_>, group: &[Loss]) -> String {
    let first = &group[0];
    let mut message = first.message.clone();
    // Each loss to a budget has its own figures, and an effect is not plain from a setting.
    let is_told = |loss: &&Loss| match first.key.code {
        Code::OverBudget | Code::IgnoredSetting => loss.path != first.path,
        // A second one on the same line.
        Code::BrokenImport => {
            loss.code == first.code && loss.agent == first.agent && loss.other != first.other
        }
        _ => false,
    };
    let told = group.iter().find(is_told);
    message.extend(told.map(|loss| format!(". {}: {}", worktree.show(&loss.path), loss.message)));
    let mut more: BTreeSet<&Path> = group.iter().map(|loss| loss.path.as_path()).collect();
    more.retain(|path| {
        *path != first.path && Some(*path) != first.other.as_deref() && told.is_none_or(|it| it.path != *path)
    });
    message.extend(more.first().map(|path| format!(". This also affects {}", worktree.show(path))));
    message.extend((more.len() > 1).then(|| format!(" and {} more", more.len() - 1)));
    // The dialects name files by their whole paths.
    if worktree.root.parent().is_some() {
        message.replace(&format!(" {}/", worktree.root.display()), " ")
    } else {
        message
    }
}

/// `group` holds the losses of one finding, the one that speaks for it first.
fn fix(worktree: &Worktree<'_>, group: &[Loss], severity: Severity) -> Fix {
    let code = group[0].key.code;
    // A workaround that fails is mended by doing what it meant to.
    let own = group.iter().filter(|loss| loss.code == code || code == Code::OutdatedWorkaround);
    let own =
        own.filter(|it| severity != Severity::Note && !inventory::is_vendored(&worktree.root, &it.path));
    let own = own.filter(|loss| loss.agent.is_some());
    let proposed: BTreeSet<Edit> =
        own.filter_map(|loss| (checks::of(loss.code).edit)(worktree, loss)).collect();
    let mut edits = Vec::from_iter(proposed.into_iter().filter(|edit| edits::is_safe(worktree, edit)));
    let mut message = (checks::of(code).advice)(worktree, &group[0]);
    if let Some((path, cause)) = edits::withhold(worktree, &mut edits) {
        message += &format!(" (`--fix` leaves out {}: {cause})", worktree.show(&path));
    }
    Fix { message, edits }
}
