//! Output of sync that no longer says what its source says.

use std::path::{Path, PathBuf};

use instructd_loader::marks::{self, Output, Syntax};
use instructd_loader::skills;
use instructd_loader::syntax::frontmatter;
use instructd_proto::wire::doctor::Code;

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use instructd_context::Snapshot;
use instructd_plan::sync::lock::{self, Entry, Kind, Lock};
use instructd_plan::sync::merge;

pub static CHECK: Check = Check {
    surveyed,
    ..Check::of(Code::StaleCopy, |_, loss| {
        loss.advice.clone().unwrap_or("run `instructd sync --write`".into())
    })
};

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let (snapshot, path) = (survey.snapshot, survey.snapshot.root.join(lock::FILE_NAME));
    match Lock::read(&snapshot.view(), &path) {
        Ok(None) => Vec::new(),
        Ok(Some((_, bytes))) if merge::has_conflict(&bytes) => {
            let message = "it has a merge conflict".to_owned();
            vec![Loss::new(Code::StaleCopy, &path, message).weight(Weight::Always)]
        }
        Ok(Some((lock, _))) => {
            let losses = snapshot.in_parallel(&lock.entries, |entry| stale(snapshot, entry, lock.version));
            losses.into_iter().flatten().collect()
        }
        Err(error) => {
            vec![Loss::new(Code::InvalidSettings, &path, error.message).weight(Weight::Always)]
        }
    }
}

fn stale(snapshot: &Snapshot, entry: &Entry, version: u32) -> Option<Loss> {
    let (path, view) = (snapshot.root.join(&entry.path), &snapshot.view());
    let loss = |message: String, source: &Path| {
        Loss::new(Code::StaleCopy, &path, message)
            .other(Some(&snapshot.root.join(source)))
            .weight(Weight::Always)
    };
    let text = snapshot.text(view, &path).unwrap_or_default();
    let output = Output::find(&text, Syntax::Markdown);
    let line =
        output.as_ref().map(|output| instructd_loader::text::line_at(text.as_bytes(), output.range().start));
    if let Some(source) = entry.all_sources().next().filter(|_| output.is_some_and(|it| !it.is_intact())) {
        let advice = "move the edit to its source; `instructd sync` shows both".to_owned();
        let edited = loss("someone has edited what sync wrote here".into(), source).line(line);
        return Some(Loss { advice: Some(advice), ..edited });
    }
    let is_gone =
        |source: &&PathBuf| !view.exists(&snapshot.root.join(source)) && !snapshot.may_be_left_out(source);
    if let Some(gone) = entry.all_sources().find(is_gone) {
        let loss = loss(format!("sync wrote it for {}, which is gone", gone.display()), gone).line(line);
        let advice = "run `instructd sync --write` to remove the copy. To keep its text, first delete the comments \
            in it that start with `instructd sync`";
        return Some(Loss { advice: entry.copies.contains_key(gone).then(|| advice.into()), ..loss });
    }
    let is_a_stub = entry.kind == Kind::File && path.ends_with(skills::FILE) && view.exists(&path);
    if let Some(skill) = entry.sources.first().filter(|_| is_a_stub) {
        let head = |text: &str| marks::hash_with_head(0, frontmatter::split(text).head.unwrap_or_default());
        let message = format!("it has the frontmatter of {}, which has changed since", skill.display());
        let has_changed = head(&snapshot.text(view, &snapshot.root.join(skill))?) != head(&text);
        return has_changed.then(|| loss(message, skill).line(line));
    }
    let has_changed = |(source, hash): &(&PathBuf, &String)| {
        let text = snapshot.file_text(view, &snapshot.root.join(source));
        text.is_some_and(|text| lock::source_hash(&text) != **hash)
    };
    let (source, _) = entry.copies.iter().find(has_changed).filter(|_| view.exists(&path))?;
    let cause = if version < lock::VERSION { "an earlier release made" } else { "has changed since" };
    Some(loss(format!("it holds a copy from {}, which {cause}", source.display()), source).line(line))
}
