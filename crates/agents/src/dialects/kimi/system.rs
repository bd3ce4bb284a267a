//! The personal `SYSTEM.md`, which takes the place of the built-in prompt and so of the files in that.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use instructd_loader::{AsSource, Loader, Reach};
use instructd_proto::limits;
use instructd_proto::wire::{Scope, Source, State};
use regex::Regex;

use super::AGENT;

const NAME: &str = "SYSTEM.md";
const FOR_SKILLS: [&str; 3] = ["${skills}", "${skills_section}", "${base_prompt}"];
/// Each of these stands for all the `AGENTS.md` files.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{(agents_md|agents_section|base_prompt)\}").expect("a valid pattern"));

/// Puts the sources of `loader` where the file in `home` has a placeholder for them.
pub fn apply(loader: &mut Loader<'_>, home: &Path) {
    let path = home.join(NAME);
    let Some(file) = loader.read(&path, Scope::Personal, &Reach::Anywhere) else { return };
    let whole = file.whole_source(Scope::Personal);
    let Some(template) = &whole.content else { return loader.push(whole) };
    let files = std::mem::take(&mut loader.sources);
    let parts = Vec::from_iter(PLACEHOLDER.splitn(template, limits::IMPORTS));
    if parts.len() == 1 {
        let message =
            "it replaces Kimi Code's built-in prompt, and has no `${agents_md}` for the instructions";
        for lost in files.iter().filter(|it| it.state == State::Loaded).flat_map(|it| &it.path) {
            loader.shadow(lost, &path, message);
        }
    }
    let mut first = Some(Source { content: None, ..whole.clone() });
    for (index, part) in parts.iter().enumerate() {
        if index > 0 {
            loader.sources.extend(files.iter().cloned());
        }
        if !part.trim().is_empty() {
            // Only one part stands for the file, which would otherwise seem to load twice.
            let later = || file.source(Scope::Personal).key(format!("part {}", index + 1));
            loader.push(first.take().unwrap_or_else(later).text(*part));
        }
    }
    loader.system_prompts.push(path);
}

/// The file, if it is in force and has no place for the list of skills.
pub fn without_skills(loader: &Loader<'_>) -> Option<PathBuf> {
    let file = loader.read_unlisted(&AGENT.home.of(loader)?.join(NAME), &Reach::Anywhere).ok()?;
    let template = file.whole_source(Scope::Personal).content?;
    FOR_SKILLS.iter().all(|it| !template.contains(it)).then_some(file.path)
}
