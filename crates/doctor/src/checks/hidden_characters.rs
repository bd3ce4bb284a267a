//! Characters that a model reads and a reviewer does not see.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use instructd_agents::Agent;
use instructd_loader::hidden;
use instructd_loader::text::utf16_length;
use instructd_proto::wire::Reason;
use instructd_proto::wire::doctor::{Code, Position, Range};

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;

pub static CHECK: Check = Check {
    is_error: true,
    surveyed,
    ..Check::of(Code::HiddenCharacters, |_, _| {
        "look at them in an editor that shows them, and remove them".into()
    })
};

const KINDS_NAMED: usize = 4;

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let snapshot = survey.snapshot;
    let scan = |path: &Path| scan(path, &snapshot.text(&snapshot.view(), path)?);
    let present = survey.files_named().filter(|_| !snapshot.are_named || !snapshot.team.agents.is_empty());
    let present = present.map(|path| snapshot.identity(&snapshot.view(), path));
    let skipped_rules =
        survey.losses.iter().filter(|it| it.code == Code::WrongExtension).map(|it| it.path.clone());
    let files: BTreeSet<_> = survey.files_read().cloned().chain(present).chain(skipped_rules).collect();
    let in_files = files.iter().filter_map(|path| Some(scan(path)?.for_each(survey.readers(path)))).flatten();
    let mut skills: BTreeMap<PathBuf, Vec<&'static Agent>> = BTreeMap::new();
    for run in &survey.skills {
        // An agent that refuses a skill takes it once that is mended.
        let (unread, found): (Vec<_>, Vec<_>) = run.skipped().partition(|it| it.reason == Reason::NotRead);
        for path in run.skills().map(|it| &it.path).chain(found.iter().map(|it| &it.path)) {
            skills.entry(snapshot.identity(&snapshot.view(), path)).or_default().push(run.agent);
        }
        // A teammate's agent may read what none that is examined does.
        for entry in unread.iter().filter(|it| !snapshot.are_named && it.path.starts_with(&snapshot.root)) {
            skills.entry(snapshot.identity(&snapshot.view(), &entry.path)).or_default();
        }
    }
    let in_skills =
        skills.into_iter().filter_map(|(path, agents)| Some(scan(&path)?.for_each(agents))).flatten();
    in_files.chain(in_skills).collect()
}

fn scan(path: &Path, text: &str) -> Option<Loss> {
    if text.contains('\0') {
        let message = "it holds NUL bytes, as UTF-16 without a byte-order mark does, and arrives garbled";
        return Some(Loss::new(Code::Garbled, path, message).weight(Weight::Always));
    }
    // In LSP, a lone CR ends a line too.
    let mut found = text
        .lines()
        .flat_map(|row| row.split('\r'))
        .enumerate()
        .flat_map(|(line, row)| hidden::in_line(row).map(move |(at, c)| (line, row, at, c)));
    let (line, row, at, first) = found.next()?;
    let (mut kinds, mut count) = (BTreeSet::from([first]), 1);
    for (.., other) in found {
        kinds.insert(other);
        count += 1;
    }
    let mut names: Vec<_> =
        kinds.iter().take(KINDS_NAMED).map(|c| format!("U+{:04X}", u32::from(*c))).collect();
    names.extend((kinds.len() > KINDS_NAMED).then(|| "and others".to_owned()));
    let what = if count == 1 { "a character".to_owned() } else { format!("{count} characters") };
    let message = format!("the model gets {what} that a reader does not see: {}", names.join(", "));
    let character = utf16_length(&row[..at]);
    let (start, end) =
        (Position { line, character }, Position { line, character: character + first.len_utf16() });
    let loss = Loss::new(Code::HiddenCharacters, path, message).weight(Weight::Always);
    Some(Loss { range: Some(Range { start, end }), ..loss })
}
