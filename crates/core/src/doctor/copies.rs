//! Texts compared by their lines, and the copies in one folder that have come to differ.

use std::collections::HashSet;
use std::path::Path;

use instructd_proto::wire::doctor::Code;

use super::loss::{Loss, Weight};
use super::site::Site;
use super::survey::Survey;
use crate::view::View;

/// Meant to differ from the shared file.
const PERSONAL: [&str; 2] = ["AGENTS.override.md", "CLAUDE.local.md"];

/// The lines that say something. An import does not, nor does the opening that only names file or agent.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let is_one_word = |line: &str| !line.contains(char::is_whitespace);
    let is_filler = move |line: &str| {
        let title = line.strip_prefix("# ");
        line.is_empty()
            || line.starts_with('@') && is_one_word(line)
            || title.is_some_and(|title| title.ends_with(".md") && is_one_word(title))
            || line.starts_with("This file provides guidance to ") && line.ends_with(" repository.")
    };
    text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).filter(move |line| !is_filler(line))
}

pub(super) fn drifted(site: &Site<'_>, survey: &Survey) -> Vec<Loss> {
    let mut losses = Vec::new();
    for folder in survey.folders.iter().filter(|folder| folder.files.len() > 1) {
        let view = View::default();
        let mut seen = HashSet::new();
        let shared = folder.files.iter().filter(|(_, name)| !PERSONAL.contains(name));
        let texts: Vec<_> = shared
            .map(|(path, _)| (path, site.identity(&view, path)))
            .filter(|(_, identity)| seen.insert(identity.clone()))
            .filter_map(|(path, identity)| Some((path, identity, site.text(&view, path)?)))
            .collect();
        let sets: Vec<HashSet<&str>> = texts.iter().map(|(.., text)| lines(text).collect()).collect();
        for (at, (copy, identity, text)) in texts.iter().enumerate() {
            let Some(first) = (0..at).find(|first| have_drifted(&sets[*first], &sets[at])) else { continue };
            let (original, original_identity, _) = &texts[first];
            let own = lines(text).find(|line| !sets[first].contains(line));
            let line = own.and_then(|own| text.lines().position(|line| line.trim() == own)).map(|at| at + 1);
            let loss = Loss::new(Code::Drifted, copy, describe(site, original, &sets[first], &sets[at]));
            let loss = loss.keyed(&folder.path).other(Some(original)).line(line).weight(Weight::Always);
            let readers: Vec<_> = survey.readers(identity).chain(survey.readers(original_identity)).collect();
            if !readers.is_empty() {
                losses.extend(loss.for_each(readers));
            }
        }
    }
    losses
}

/// Half of their lines are shared, and not all. Headings and fences are alike in unrelated texts too.
fn have_drifted(first: &HashSet<&str>, second: &HashSet<&str>) -> bool {
    let is_body = |line: &&&str| !line.starts_with(['#', '`']) && line.contains(char::is_alphanumeric);
    let shared = first.intersection(second).filter(is_body).count();
    let total = first.iter().chain(second).filter(is_body).count();
    first != second && shared >= 2 && 4 * shared >= total
}

fn describe(site: &Site<'_>, original: &Path, theirs: &HashSet<&str>, ours: &HashSet<&str>) -> String {
    let shared = ours.intersection(theirs).count();
    format!(
        "it is a copy of {} that has drifted: they share {shared} lines, it has {} of its own and lacks {}",
        site.show(original),
        ours.len() - shared,
        theirs.len() - shared
    )
}
