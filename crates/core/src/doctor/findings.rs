//! One finding for each cause.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use instructd_proto::wire::doctor::{Code, Finding, Severity};
use instructd_proto::wire::{AbsPath, Dialect};

use super::agents::Usage;
use super::loss::{Key, Loss, Weight};
use super::site::Site;
use super::{advice, causes, inventory};
use crate::view::View;

/// Something is broken, and not merely passed over.
const ERRORS: [Code; 4] = [Code::BrokenLink, Code::Unreadable, Code::InvalidSettings, Code::HiddenCharacters];

pub(super) fn merge(site: &Site<'_>, usage: &Usage, mut losses: Vec<Loss>) -> Vec<Finding> {
    losses.retain(|loss| loss.weight != Weight::Aside || loss.dialect.is_some_and(|it| usage.has(it)));
    excuse(site, &mut losses);
    causes::trace(site, &mut losses);
    let mut groups: BTreeMap<Key, Vec<Loss>> = BTreeMap::new();
    for loss in losses {
        groups.entry(loss.key.clone()).or_default().push(loss);
    }
    let mut findings: Vec<_> = groups.into_values().map(|group| finding(site, usage, group)).collect();
    findings.sort_by(|a, b| (a.severity, &a.path, a.range).cmp(&(b.severity, &b.path, b.range)));
    findings
}

/// Makes a note of what the project cannot mend: a dependency's files, and one that each user has to supply.
fn excuse(site: &Site<'_>, losses: &mut [Loss]) {
    let (view, mut ignores) = (View::default(), None);
    for loss in losses.iter_mut().filter(|loss| loss.code != Code::HiddenCharacters) {
        let missing = loss.other.as_ref().filter(|it| loss.code == Code::BrokenImport && !view.exists(it));
        if [&loss.path, &loss.key.path].iter().any(|path| inventory::is_vendored(&site.root, path))
            || missing.is_some_and(|it| {
                ignores.get_or_insert_with(|| site.ignores(&view, &site.root)).cover(&view, it)
            })
        {
            loss.weight = Weight::Never;
        }
    }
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
        let follows =
            loss.code != loss.key.code || loss.code == Code::BrokenLink && loss.path != loss.key.path;
        let rank = (follows, severity(site, usage, loss), is_unused, loss.range.is_none());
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
        // A second one on the same line.
        Code::BrokenImport => {
            loss.code == first.code && loss.dialect == first.dialect && loss.other != first.other
        }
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
