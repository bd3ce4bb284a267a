//! What each subagent starts with, in words.

use instructd_proto::wire::doctor::SubagentStart;

use super::layout::Layout;
use crate::terminal::{Plain, count, paragraph, series};

/// More instruction files than this are only counted.
const FILES_NAMED: usize = 3;

pub fn text(subagents: &[SubagentStart], layout: &Layout<'_>) -> String {
    if subagents.is_empty() {
        return String::new();
    }
    let (named, rest) = layout.named(subagents);
    let mut text = "\nWhat each subagent starts with:\n".to_owned();
    text.extend(named.iter().map(|it| paragraph(&sentence(it, layout), "  ", "    ", layout.width)));
    text.extend((!rest.is_empty()).then(|| format!("  and {} more\n", rest.len())));
    text
}

fn sentence(start: &SubagentStart, Layout { paths, shows_all, .. }: &Layout<'_>) -> String {
    let mut parts = vec![format!("its prompt in {}", paths.show(&start.path))];
    match start.files.len() {
        files if files > FILES_NAMED && !shows_all => parts.push(count(files, "instruction file")),
        _ => parts.extend(start.files.iter().map(|it| paths.show(it))),
    }
    parts.extend(start.skills.iter().map(|it| paths.show(it)));
    parts.extend(start.lists_skills.then(|| "the list of skills".into()));
    let missing = match &start.missing_skills[..] {
        [] => String::new(),
        names => format!(" It cannot preload {}.", Plain::line(series(names))),
    };
    format!(
        "{} ({}, ~{} tokens): {}.{missing}",
        Plain::line(&start.name),
        start.dialect,
        start.tokens,
        series(&parts)
    )
}
