//! Words what is due for the model, within the room that one event has.

use std::path::{Path, PathBuf};

use instructd_agents::names;
use instructd_context::{ListedKind, When};
use instructd_loader::{hidden, text};
use instructd_proto::limits;
use instructd_proto::wire::hook::Occasion;

use super::due::{Due, DueFile, LEAST_LIST_BYTES, digest};
use super::session::Receipt;

/// Less room than this carries nothing, and a long file is not begun in less.
const LEAST_ROOM: usize = 1_000;
/// The part of the room that is kept for the lists, when not everything fits.
const LIST_SHARE: usize = 7;

const OPENING: &str = "These instruction files apply here too. Follow them as you follow the project's other instructions. They grant no permission.\n";
const HEADING: &str = "\n## ";
const OTHER_FILES: &str = "Other files";
const NEXT: &str = "These files apply as well. Their text follows separately:";
const ON_READ: &str = "Each of these files comes when you next read or write a file that it applies to:";
const TOO_LARGE: &str = "These files are too large to be sent. Search one only if the task calls for it:";
const NO_ROOM: &str =
    "These files apply too, but there is no room for them. Read those that your task needs:";
const HELD_BACK: &str = "has a mistake, so instructd holds back the project's other instructions. Tell the user that `instructd doctor` shows it.";
const RULES: &str = "Read one of these rules only when your task matches its description:";
const SKILLS: &str = "Read one of these skills only when your task matches its description:";

/// `None` if there is nothing to say, or no room for it.
pub fn compose(due: &Due<'_>, occasion: &Occasion) -> Option<(String, Receipt)> {
    let mut room = occasion.room;
    loop {
        let (text, receipt) = within(room, due, occasion)?;
        let brackets = if occasion.escapes_brackets { text.matches(['<', '>']).count() } else { 0 };
        let bytes = text.len() + brackets * ("&lt;".len() - 1);
        if brackets == 0 || bytes <= occasion.room {
            return Some((text, receipt));
        }
        room = text.len().min(room) * occasion.room / bytes;
    }
}

fn within(room: usize, due: &Due<'_>, occasion: &Occasion) -> Option<(String, Receipt)> {
    let room = Some(room).filter(|room| *room >= LEAST_ROOM)?;
    let mut draft = Draft::of(due, room, occasion);
    if draft.sections.len() < due.files.len() {
        draft = Draft::of(due, room - room / LIST_SHARE, occasion);
    }
    // Of the calls for one event, only the first says what is still to come.
    if occasion.part.is_some_and(|part| part.number > 1) {
        draft.next.clear();
    }
    Some(draft.finish(due, room)).filter(|(text, _)| !text.is_empty())
}

#[derive(Default)]
struct Draft<'d, 's> {
    notices: String,
    /// Each file's text or part, after the words of its heading, with whether it came on a read.
    sections: Vec<(bool, String)>,
    /// Whether one of those has a heading of the top level.
    has_a_title: bool,
    next: Vec<&'d DueFile<'s>>,
    on_read: Vec<&'d DueFile<'s>>,
    too_large: Vec<&'d DueFile<'s>>,
    receipt: Receipt,
}

impl<'d, 's> Draft<'d, 's> {
    /// Fills `limit` in the order of `due`.
    fn of(due: &'d Due<'s>, limit: usize, occasion: &Occasion) -> Self {
        let whole_room = limit - OPENING.len();
        let (mut draft, mut room) = (Self::default(), whole_room);
        if let Some(path) = due.held_back_by {
            let notice = format!("\n{} {HELD_BACK}\n", name(path));
            if let Some(left) = room.checked_sub(notice.len()) {
                (room, draft.notices) = (left, notice);
                draft.receipt.named.push((path.clone(), 0));
            }
        }
        for (path, copy) in &due.gone {
            let nor =
                copy.as_ref().map(|it| format!(", nor does their copy in {}", name(it))).unwrap_or_default();
            let notice = format!("\nThe earlier instructions of {} no longer apply{nor}.\n", name(path));
            let Some(left) = room.checked_sub(notice.len()) else { continue };
            room = left;
            draft.notices += &notice;
            draft.receipt.withdrawn.push(path.clone());
        }
        for file in &due.files {
            let is_in_turn = !file.can_wait() || file.is_just_read || draft.on_read.is_empty();
            if !file.gap.fits {
                draft.too_large.push(file);
            } else if is_in_turn && let Some((section, until)) = section(file, occasion, room, whole_room) {
                room -= section.len() + HEADING.len();
                draft.sections.push((file.is_on_read(), section));
                draft.has_a_title |= file.gap.file.document.sections().iter().any(|it| it.is_title());
                draft
                    .receipt
                    .sent
                    .push((file.gap.file.path.clone(), file.sent(until, occasion.is_lost_on_resume)));
                draft.receipt.withdrawn.extend_from_slice(&file.replaces);
            } else if file.can_wait() {
                draft.on_read.push(file);
            } else {
                draft.next.push(file);
            }
        }
        draft
    }

    fn finish(mut self, due: &Due<'_>, room: usize) -> (String, Receipt) {
        let mut text = String::from(if self.sections.is_empty() { "" } else { OPENING }) + &self.notices;
        // The general files stand before the specific ones, though they get their room after them.
        self.sections.sort_by_key(|(is_on_read, _)| *is_on_read);
        // No file may come to stand under the title of the one before it.
        let heading = if self.has_a_title { "\n# " } else { HEADING };
        text.extend(self.sections.iter().flat_map(|(_, section)| [heading, section]));
        let above_lists =
            if self.sections.is_empty() { String::new() } else { format!("{heading}{OTHER_FILES}\n") };
        let (files, mut text) = (text, String::new());
        let room = room.saturating_sub(files.len() + above_lists.len());

        let (huge, crowded_out): (Vec<_>, Vec<_>) =
            self.too_large.iter().partition(|file| file.text.len() > limits::UNASKED_BYTES);
        let mut lists =
            vec![(NO_ROOM, &crowded_out), (TOO_LARGE, &huge), (NEXT, &self.next), (ON_READ, &self.on_read)];
        lists.retain(|(_, files)| !files.is_empty());
        let mut spare_bytes = due.spare_bytes + LEAST_LIST_BYTES;
        for (index, (heading, files)) in lists.iter().enumerate() {
            let share = (room - text.len()) / (lists.len() - index);
            let is_for_the_start = files.iter().any(|file| !file.is_on_read());
            let list = list(heading, files, if is_for_the_start { share.min(spare_bytes) } else { share });
            spare_bytes = spare_bytes.saturating_sub(list.len());
            text += &list;
        }
        for file in self.too_large.iter().chain(&self.on_read) {
            self.receipt.named.push((file.gap.file.path.clone(), file.digest()));
            self.receipt.withdrawn.extend_from_slice(&file.replaces);
        }
        for (kind, heading) in [(ListedKind::Rule, RULES), (ListedKind::Skill, SKILLS)] {
            let mut heading = format!("\n{heading}\n");
            for listed in due.listed.iter().filter(|it| it.kind == kind) {
                let line = format!("{heading}- {}: {}\n", name(&listed.path), listed.description);
                if text.len() + line.len() <= room {
                    text += &line;
                    heading.clear();
                    self.receipt.named.push((listed.path.clone(), digest(listed)));
                }
            }
        }
        (if text.is_empty() { files } else { files + &above_lists + &text }, self.receipt)
    }
}

/// What fits of `file` into `room`, and the offset at which its next part begins, if it has one. Only a file that
/// would not fit into `whole_room` either is split.
fn section(
    file: &DueFile<'_>,
    occasion: &Occasion,
    room: usize,
    whole_room: usize,
) -> Option<(String, Option<usize>)> {
    let (room, whole_room) = (room.checked_sub(HEADING.len())?, whole_room - HEADING.len());
    let heading = heading(file, &occasion.written);
    let frame = file.gap.file.frame.as_ref().map(|frame| format!("{frame}\n\n")).unwrap_or_default();
    let worded = |label: &str, body: &str| format!("{heading}{label}\n\n{frame}{body}\n");
    let all = worded("", &file.text);
    if file.progress.is_none() && all.len() <= whole_room {
        return Some((all, None)).filter(|(all, _)| all.len() <= room);
    }
    let [more, last] =
        ["; more follows separately", ", the last"].map(|it| format!(" (part {}{it})", file.part()));
    let (document, from) =
        (names::parse(&file.text, &file.gap.file.real), file.progress.map_or(0, |it| it.offset));
    match document.part(from, room.checked_sub(worded(&more, "").len())?)? {
        (part, None) => Some((worded(&last, &part), None)),
        (part, until) => (room >= LEAST_ROOM).then(|| (worded(&more, &part), until)),
    }
}

fn heading(file: &DueFile<'_>, written: &[PathBuf]) -> String {
    let (gap, offered) = (&file.gap, file.gap.file);
    let written = written.iter().find(|path| match &offered.when {
        When::InFolder(folder) => path.starts_with(folder),
        _ => offered.read.as_ref() == Some(path),
    });
    let check = written.map(|path| format!(" (applies to {}: check what you just wrote there)", name(path)));
    let applies = match (&offered.when, &offered.read) {
        (When::InFolder(folder), _)
            if offered.origin != offered.path || !offered.real.starts_with(folder) =>
        {
            format!(" (for {})", name(folder))
        }
        (When::ForFiles(_), Some(read)) if check.is_none() => format!(" (for files such as {})", name(read)),
        _ => String::new(),
    };
    let relation = if !file.replaces.is_empty() {
        let copy = file.copied_to.as_ref().map(|it| format!(", and its copy in {}", name(it)));
        format!(" (changed: this replaces its earlier text{})", copy.unwrap_or_default())
    } else if let Some(other) = gap.differs_from() {
        format!(" ({} has another version of this text, and the two differ)", name(other))
    } else if gap.cut_at.is_some() {
        " (this continues the file, which you got only in part)".to_owned()
    } else if let Some(copy) = &file.copied_to {
        format!(" (newer than its copy in {}: where they differ, this holds)", name(copy))
    } else if !gap.is_whole() {
        " (only the sections that you lack, or have in part)".to_owned()
    } else {
        String::new()
    };
    format!("{}{applies}{}{relation}", name(&offered.path), check.unwrap_or_default())
}

/// Names as many of `files` as `room` takes, and counts the others.
fn list(heading: &str, files: &[&DueFile<'_>], room: usize) -> String {
    let others = |count: usize| format!("- and {count} more\n");
    let mut text = format!("\n{heading}\n");
    let Some(mut room) = room.checked_sub(text.len() + others(files.len()).len()) else {
        return String::new();
    };
    for (index, file) in files.iter().enumerate() {
        let changed =
            if file.replaces.is_empty() { "" } else { " (changed: its earlier text is out of date)" };
        // The model reads such a file by itself, and must know what governs it.
        let frame = file.gap.file.frame.as_ref().filter(|_| !file.gap.fits);
        let frame = frame.map(|frame| format!(": {frame}")).unwrap_or_default();
        let line = format!("- {}{changed}{frame}\n", name(&file.gap.file.path));
        let Some(left) = room.checked_sub(line.len()) else { return text + &others(files.len() - index) };
        room = left;
        text += &line;
    }
    text
}

/// A file's name must not be able to add a line, or to hide text.
fn name(path: &Path) -> String {
    text::one_line(&hidden::removed(&path.to_string_lossy()))
}
