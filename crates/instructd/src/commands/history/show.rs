//! Checkpoints, diffs and rewinds as text for people.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::Path;

use instructd_proto::wire::history::{
    CheckpointInfo, CheckpointList, Diff, FileDiff, FileStatus, PatchOmitted, Rewound, SkippedPath,
};

use crate::patch::{CYAN, RED};
use crate::terminal::{BOLD, GOOD, Plain, WARN, count};

/// Longer names do not push the counts of all others to the right.
const MAX_NAME_COLUMN: usize = 60;

fn name(root: &Path, path: &Path) -> String {
    let path = if path == root { Path::new(".") } else { path.strip_prefix(root).unwrap_or(path) };
    Plain::line(path.display()).to_string()
}

/// What was passed over, and any warnings.
pub fn remarks(root: &Path, skipped: &[SkippedPath], warnings: &[String]) -> String {
    let skipped = skipped.iter().map(|skipped| {
        format!("{WARN}skipped{WARN:#}  {}: {}\n", name(root, &skipped.path), Plain::line(&skipped.message))
    });
    skipped
        .chain(warnings.iter().map(|warning| format!("{WARN}warning:{WARN:#} {}\n", Plain::line(warning))))
        .collect()
}

pub fn list(list: &CheckpointList) -> String {
    if list.checkpoints.is_empty() {
        return "No checkpoints.\n".into();
    }
    let zone = jiff::tz::TimeZone::system();
    let mut text = String::new();
    for checkpoint in &list.checkpoints {
        let time = jiff::Timestamp::from_second(checkpoint.created)
            .unwrap_or_default()
            .to_zoned_datetime(zone.clone());
        let line = format!(
            "{CYAN}{}{CYAN:#}  {}  {:>12}  {}{}{}",
            checkpoint.checkpoint,
            time.strftime("%F %T"),
            count(checkpoint.files as usize, "file"),
            if checkpoint.undo { "undo: " } else { "" },
            Plain::line(checkpoint.label.as_deref().unwrap_or_default()),
            checkpoint.author.as_ref().map(|it| format!("  ({})", Plain::line(it))).unwrap_or_default(),
        );
        _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

pub fn counts(root: &Path, diff: &Diff) -> String {
    if diff.files.is_empty() {
        return if diff.skipped.is_empty() {
            "No changes.\n"
        } else {
            "No changes in the files that could be compared.\n"
        }
        .into();
    }
    let names: Vec<_> = diff.files.iter().map(|file| name(root, &file.path)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(MAX_NAME_COLUMN);
    let lines = |added: u64, removed: u64| format!("{GOOD}+{added}{GOOD:#} {RED}-{removed}{RED:#}");
    let mut text = String::new();
    for (file, name) in diff.files.iter().zip(names) {
        let letter = match file.status {
            FileStatus::Added => 'A',
            FileStatus::Deleted => 'D',
            FileStatus::Modified | FileStatus::Unknown => 'M',
        };
        let change = match file.omitted {
            Some(PatchOmitted::Binary) => "binary".into(),
            Some(_) if file.added + file.removed == 0 => "too large to compare".into(),
            _ => lines(file.added, file.removed),
        };
        let behind = file.real_path.as_ref().map(|real| format!("  in {}", self::name(root, real)));
        _ = writeln!(text, "{letter} {name:width$}  {change}{}", behind.unwrap_or_default());
    }
    let total = |of: fn(&FileDiff) -> u64| diff.files.iter().map(of).sum();
    let lines = lines(total(|file| file.added), total(|file| file.removed));
    text + &format!("{} changed, {lines}\n", count(diff.files.len(), "file"))
}

/// `flags` are those that narrowed the rewind.
pub fn rewound(root: &Path, rewound: &Rewound, flags: &str) -> String {
    let [restored, removed] =
        if rewound.undo.is_some() { ["restored", "removed "] } else { ["restore ", "remove  "] };
    let gone: HashSet<_> = rewound.removed.iter().collect();
    let mut text = String::new();
    for path in &rewound.restored {
        let (style, verb) = if gone.contains(path) { (RED, removed) } else { (GOOD, restored) };
        _ = writeln!(text, "{style}{verb}{style:#} {}", name(root, path));
    }
    text += &remarks(root, &rewound.skipped, &rewound.warnings);
    if rewound.incomplete {
        let verb = if rewound.undo.is_some() { "is" } else { "would be" };
        _ = writeln!(text, "{WARN}The rewind {verb} incomplete:{WARN:#} check the skipped paths above.");
    }
    text.extend(rewound.target.as_ref().map(origin));
    text += "Files that git ignores are not restored, except for instruction files.\n";
    let (paths, checkpoint) = (count(rewound.restored.len(), "path"), &rewound.checkpoint);
    text + &match &rewound.undo {
        Some(undo) => {
            // A whole rewind to it would also take back the code that is written from now on.
            let flags = Plain::line(flags);
            format!(
                "Rewound {paths} to {checkpoint}. To undo: {BOLD}instructd rewind {undo}{flags}{BOLD:#}\n"
            )
        }
        None => format!("Dry run: a rewind to {checkpoint} would change {paths}.\n"),
    }
}

/// With two sessions in one checkout, `latest` may not be the checkpoint that the user thinks of.
fn origin(checkpoint: &CheckpointInfo) -> String {
    let seconds = usize::try_from(jiff::Timestamp::now().as_second() - checkpoint.created).unwrap_or(0);
    let mut units = [(86_400, "day"), (3_600, "hour"), (60, "minute")].into_iter();
    let (length, unit) = units.find(|(length, _)| seconds >= 2 * length).unwrap_or((1, "second"));
    let label = checkpoint.label.as_ref().map(|it| format!(" \"{}\"", Plain::line(it))).unwrap_or_default();
    let author = checkpoint.author.as_ref().map(|it| format!(" by {}", Plain::line(it))).unwrap_or_default();
    format!("The checkpoint{label} was taken {} ago{author}.\n", count(seconds / length, unit))
}
