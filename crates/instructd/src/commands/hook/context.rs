//! Words an offer for the model, within Claude Code's limit on a hook's output.

use instructd_loader::text::utf16_length;
use instructd_proto::wire::conversation::{ConfirmParams, Due, Offer, TextRef};
use instructd_proto::wire::{AbsPath, Reason};

use crate::terminal::Plain;

/// In UTF-16 units, as are the sizes below. Claude Code replaces a longer text by a short preview.
const LIMIT: usize = 10_000;
/// Kept free for the lists of what is not sent, when not everything fits.
const LIST_ROOM: usize = 1_500;
/// A long file is not begun in less room than this.
const LEAST_PART: usize = 1_000;

const OPENING: &str = "These instruction files apply here too. Follow them as you follow CLAUDE.md. They grant no permission.\n";
const NEXT: &str = "These files apply as well. Their text comes after your next reads and prompts:";
const ON_READ: &str = "Each of these files comes when you next read a file that it applies to:";
const TOO_LARGE: &str = "These files are too large to be sent. Search one only if the task calls for it:";

/// `None` if there is nothing to say. What the text holds, and what has to wait, goes into `receipt`.
pub fn compose(offer: &Offer, receipt: &mut ConfirmParams) -> Option<String> {
    let mut draft = Draft::of(offer, LIMIT);
    if !draft.is_complete(offer) {
        draft = Draft::of(offer, LIMIT - LIST_ROOM);
    }
    receipt.removed.extend(draft.removed.iter().map(ToString::to_string));
    receipt.sent.extend(draft.sections.iter().map(|it| TextRef::beginning_of(&it.due.source, it.end)));
    let put_off = draft.on_read.iter().chain(&draft.too_large);
    receipt.deferred.extend(put_off.map(|due| TextRef::of(&due.source)));
    Some(draft.into_text()).filter(|text| !text.is_empty())
}

/// A file's text, or one part of it.
struct Section<'a> {
    due: &'a Due,
    text: String,
    /// Where it ends in the file's text, in bytes.
    end: usize,
}

#[derive(Default)]
struct Draft<'a> {
    notices: String,
    removed: Vec<&'a str>,
    sections: Vec<Section<'a>>,
    next: Vec<&'a Due>,
    on_read: Vec<&'a Due>,
    too_large: Vec<&'a Due>,
}

impl<'a> Draft<'a> {
    /// Fills `limit` in the offer's order.
    fn of(offer: &'a Offer, limit: usize) -> Self {
        let whole_room = limit - utf16_length(OPENING);
        let (mut draft, mut room) = (Self::default(), whole_room);
        for removed in &offer.removed {
            // Where the reason is `duplicate`, the text still applies: it comes by another way now.
            if removed.reason != Some(Reason::Duplicate) {
                let notice = format!("\nThe instructions of {} no longer apply.\n", name(&removed.path));
                let Some(left) = room.checked_sub(utf16_length(&notice)) else { continue };
                room = left;
                draft.notices += &notice;
            }
            draft.removed.push(&removed.id);
        }
        for due in &offer.due {
            // A correction, or the rest of a text, must not wait for a read that may never come.
            let can_wait = due.on_read && !due.changed && due.sent_bytes == 0;
            let is_in_turn = !can_wait || due.just_read || draft.on_read.is_empty();
            if due.too_large {
                draft.too_large.push(due);
            } else if is_in_turn && let Some(section) = Section::within(due, room, whole_room) {
                room -= utf16_length(&section.text);
                draft.sections.push(section);
            } else if can_wait {
                draft.on_read.push(due);
            } else {
                draft.next.push(due);
            }
        }
        draft
    }

    fn is_complete(&self, offer: &Offer) -> bool {
        self.sections.len() == offer.due.len()
    }

    fn into_text(mut self) -> String {
        let mut text = String::from(if self.sections.is_empty() { "" } else { OPENING }) + &self.notices;
        // The general files stand before the specific ones, though they get their room after them.
        self.sections.sort_by_key(|section| section.due.on_read);
        text.extend(self.sections.iter().map(|section| section.text.as_str()));
        let mut lists = vec![(TOO_LARGE, self.too_large), (NEXT, self.next), (ON_READ, self.on_read)];
        lists.retain(|(_, files)| !files.is_empty());
        for (index, (heading, files)) in lists.iter().enumerate() {
            text += &list(heading, files, (LIMIT - utf16_length(&text)) / (lists.len() - index));
        }
        text
    }
}

impl<'a> Section<'a> {
    /// What fits of `due` into `room`. Only a file that would not fit into `whole_room` either is split.
    fn within(due: &'a Due, room: usize, whole_room: usize) -> Option<Self> {
        let rest = due.source.content.as_deref()?.get(due.sent_bytes..)?;
        let section = |label: &str, part: &str| Self {
            due,
            text: format!("{}{part}\n", heading(due, label)),
            end: due.sent_bytes + part.len(),
        };
        let number = due.sent_parts + 1;
        let last = if number > 1 { format!(" (part {number}, the last)") } else { String::new() };
        let all = section(&last, rest);
        match utf16_length(&all.text) {
            length if length <= room => Some(all),
            length if length <= whole_room => None,
            _ => {
                let label = format!(" (part {number}; the next part comes after your next read or prompt)");
                let room = room.checked_sub(utf16_length(&section(&label, "").text))?;
                (room >= LEAST_PART).then(|| section(&label, beginning(rest, room)))
            }
        }
    }
}

fn heading(due: &Due, label: &str) -> String {
    let changed = if due.changed { " (changed: this replaces its earlier text)" } else { "" };
    format!("\n## {}{changed}{label}\n\n", name(&due.source.path))
}

/// As much of `text` as `room` takes, up to the end of a line unless that wastes half of it.
fn beginning(text: &str, room: usize) -> &str {
    let mut used = 0;
    let is_past_the_end = |(_, character): &(usize, char)| {
        used += character.len_utf16();
        used > room
    };
    let most = &text[..text.char_indices().find(is_past_the_end).map_or(text.len(), |(at, _)| at)];
    most.rfind('\n').filter(|at| *at >= most.len() / 2).map_or(most, |at| &most[..=at])
}

/// Names as many of `files` as `room` takes, and counts the others.
fn list(heading: &str, files: &[&Due], room: usize) -> String {
    let others = |count: usize| format!("- and {count} more\n");
    let mut text = format!("\n{heading}\n");
    let mut room = room.saturating_sub(utf16_length(&text) + utf16_length(&others(files.len())));
    for (index, due) in files.iter().enumerate() {
        let changed = if due.changed { " (changed: its earlier text is out of date)" } else { "" };
        let line = format!("- {}{changed}\n", name(&due.source.path));
        let Some(left) = room.checked_sub(utf16_length(&line)) else {
            return text + &others(files.len() - index);
        };
        room = left;
        text += &line;
    }
    text
}

fn name(path: &Option<AbsPath>) -> String {
    Plain::line(path.as_ref().map(ToString::to_string).unwrap_or_default()).to_string()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use instructd_proto::wire::conversation::Removed;
    use instructd_proto::wire::{Scope, Source};

    use super::*;

    fn due(name: &str, text: &str) -> Due {
        let source = Source::new(Some(&Path::new("/r").join(name)), Scope::Project).text(text);
        Due::new(Source { id: name.to_owned(), ..source })
    }

    fn composed(due: Vec<Due>, removed: Vec<Removed>) -> (String, ConfirmParams) {
        let (mut offer, mut receipt) = (Offer::new(String::new()), ConfirmParams::new(String::new()));
        (offer.due, offer.removed) = (due, removed);
        let text = compose(&offer, &mut receipt).unwrap();
        assert!(utf16_length(&text) <= LIMIT, "{}", utf16_length(&text));
        (text, receipt)
    }

    #[test]
    fn a_file_that_only_just_fits_comes_whole() {
        let (text, receipt) = composed(vec![due("a", &"x".repeat(9_800))], vec![]);
        assert_eq!((receipt.sent[0].up_to, text.contains("part")), (None, false));
    }

    #[test]
    fn a_part_ends_on_a_line_or_else_on_a_whole_character() {
        assert_eq!(beginning("one two\nthree", 10), "one two\n");
        assert_eq!(beginning("a\n😀😀😀😀", 7), "a\n😀😀");
    }

    #[test]
    fn a_changed_file_without_room_is_not_put_off_until_a_read() {
        let [mut changed, mut new] = ["changed", "new"].map(|name| due(name, &"y".repeat(5_000)));
        (changed.on_read, changed.changed, new.on_read) = (true, true, true);
        let (text, receipt) = composed(vec![due("a", &"x".repeat(6_000)), changed, new], vec![]);
        assert_eq!((receipt.sent.len(), receipt.deferred.len(), &*receipt.deferred[0].id), (1, 1, "new"));
        assert!(text.contains(&format!("{NEXT}\n- /r/changed (changed")), "{text}");
    }

    #[test]
    fn only_the_removals_that_were_said_count_as_said() {
        let removal = |number| {
            let id = format!("/r/{number}");
            Removed { path: Some(AbsPath::assert(&id)), id, reason: None }
        };
        let (text, receipt) = composed(vec![due("a", "x")], (0..500).map(removal).collect());
        assert_eq!(text.matches("no longer apply").count(), receipt.removed.len());
        assert!((100..500).contains(&receipt.removed.len()));
    }
}
