//! One file's change, in git's unified format.

use std::fmt::Write;
use std::time::Instant;

use gix::bstr::{BStr, ByteSlice};
use instructd_proto::limits::DIFFED_FILE_BYTES;
use instructd_proto::wire::history::PatchOmitted;
use similar::ChangeTag;
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;

use crate::tuning::DIFF_EFFORT;
use crate::version::{LINK_MODE, Version};

const CONTEXT_LINES: usize = 3;
/// Git calls a file binary if it has a NUL this early.
const BINARY_PROBE_BYTES: usize = 8_000;

#[derive(Default)]
pub struct Patch {
    pub text: String,
    pub added: u64,
    pub removed: u64,
    pub omitted: Option<PatchOmitted>,
}

/// Without `with_lines`, the lines are only counted.
pub fn patch(path: &BStr, old: Option<&Version>, new: Option<&Version>, with_lines: bool) -> Patch {
    let is_link = |side: &Version| side.mode == LINK_MODE;
    if old.zip(new).is_some_and(|(old, new)| is_link(old) != is_link(new)) {
        // Git applies a change of type only as a removal and an addition.
        let (gone, come) = (patch(path, old, None, with_lines), patch(path, None, new, with_lines));
        let omitted = gone.omitted.or(come.omitted);
        return Patch { text: gone.text + &come.text, added: come.added, removed: gone.removed, omitted };
    }
    let (old_name, new_name) = (quoted("a/", path), quoted("b/", path));
    let mut patch = Patch { text: format!("diff --git {old_name} {new_name}\n"), ..Patch::default() };
    patch.text += &match (old.map(|old| old.mode), new.map(|new| new.mode)) {
        (None, Some(mode)) => format!("new file mode {mode:o}\n"),
        (Some(mode), None) => format!("deleted file mode {mode:o}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => String::new(),
    };
    let old_name = if old.is_some() { &old_name } else { "/dev/null" };
    let new_name = if new.is_some() { &new_name } else { "/dev/null" };
    let [old, new] = [old, new].map(|side| side.map_or(&[][..], |side| &side.bytes));
    if old == new {
        return patch;
    }

    if [old, new].iter().any(|bytes| bytes[..bytes.len().min(BINARY_PROBE_BYTES)].contains(&0)) {
        patch.omitted = Some(PatchOmitted::Binary);
        _ = writeln!(patch.text, "Binary files {old_name} and {new_name} differ");
        return patch;
    }
    if old.len().max(new.len()) <= DIFFED_FILE_BYTES {
        let hunks = hunks(old, new, &mut patch);
        if with_lines {
            patch.text += &(header([old_name, new_name]) + &hunks);
            return patch;
        }
    }
    patch.omitted = Some(PatchOmitted::TooLarge);
    _ = writeln!(patch.text, "Files {old_name} and {new_name} differ, and are too large to show");
    patch
}

/// The lines that differ between two texts, under the names of both if those are given. Empty if none differs.
pub fn unified(names: Option<[&str; 2]>, old: &str, new: &str) -> String {
    let hunks = hunks(old.as_bytes(), new.as_bytes(), &mut Patch::default());
    names.filter(|_| !hunks.is_empty()).map(header).unwrap_or_default() + &hunks
}

fn header(names: [&str; 2]) -> String {
    // Without the tab that git adds, `patch` takes a name to end at its first space.
    let [from, to] = names.map(|name| format!("{name}{}", if name.contains(' ') { "\t" } else { "" }));
    format!("--- {from}\n+++ {to}\n")
}

/// Lines are compared as bytes, so that a change shows in any encoding.
fn hunks(old: &[u8], new: &[u8], counts: &mut Patch) -> String {
    let [old, new] = [old, new].map(|bytes| bytes.lines_with_terminator().collect::<Vec<_>>());
    // The library's shorter ways choose the algorithm at run time, and so bring all of them into the program.
    let (mut edits, deadline) =
        (Compact::new(Replace::new(Capture::new()), &old, &new), Instant::now() + DIFF_EFFORT);
    let Ok(()) = myers::diff_deadline(&mut edits, &old, 0..old.len(), &new, 0..new.len(), Some(deadline));
    let edits = edits.into_inner().into_inner().into_ops();
    let mut text = String::new();
    for hunk in similar::group_diff_ops(edits, CONTEXT_LINES) {
        _ = writeln!(text, "{}", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|edit| edit.iter_changes(&old, &new)) {
            counts.added += u64::from(change.tag() == ChangeTag::Insert);
            counts.removed += u64::from(change.tag() == ChangeTag::Delete);
            _ = write!(text, "{}{}", change.tag(), change.value().to_str_lossy());
            if !text.ends_with('\n') {
                text += "\n\\ No newline at end of file\n";
            }
        }
    }
    text
}

/// Quoted where git would, so that no name can pass for a line of the patch.
fn quoted(prefix: &str, path: &BStr) -> String {
    match path.to_str() {
        Ok(name) if !name.contains(|c: char| c.is_control() || c == '"' || c == '\\') => {
            format!("{prefix}{name}")
        }
        _ => {
            let escape = |byte: &u8| match byte {
                b'"' | b'\\' => format!("\\{}", char::from(*byte)),
                b' '..=b'~' => char::from(*byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"{prefix}{}\"", path.iter().map(escape).collect::<String>())
        }
    }
}
