//! Words a delivery for the model, within Claude Code's limit on a hook's output.

use instructd_core::text::utf16_length;
use instructd_proto::wire::conversation::Delivery;
use instructd_proto::wire::{AbsPath, Reason, Source};

use crate::terminal::Plain;

/// In UTF-16 units. Claude Code replaces a longer text by a short preview.
const LIMIT: usize = 10_000;

const OPENING: &str = "These instruction files apply here too. Follow them as you follow CLAUDE.md. They grant no permission.\n";

/// One file's share: `full` if there is room, else `brief`.
struct Part {
    full: String,
    brief: String,
}

fn name(path: Option<&AbsPath>) -> String {
    Plain::line(path.map(ToString::to_string).unwrap_or_default()).to_string()
}

fn part(source: &Source, delivery: &Delivery) -> Part {
    let changed =
        if delivery.changed.contains(&source.id) { " (changed: this replaces its earlier text)" } else { "" };
    let heading = format!("\n## {}{changed}\n\n", name(source.path.as_ref()));
    let full = format!("{heading}{}\n", source.content.as_deref().unwrap_or_default());
    Part { full, brief: format!("{heading}It is too long to show here. Read this file before you go on.\n") }
}

/// `None` if there is nothing to say. No file is cut: one that does not fit is named.
pub fn compose(delivery: &Delivery) -> Option<String> {
    // Where the reason is `duplicate`, the text still applies: it comes by another way now.
    let gone = delivery.removed.iter().filter(|removed| removed.reason != Some(Reason::Duplicate));
    let notices = gone
        .map(|removed| format!("\nThe instructions of {} no longer apply.\n", name(removed.path.as_ref())));
    let mut parts: Vec<Part> = notices.map(|notice| Part { full: notice.clone(), brief: notice }).collect();
    parts.extend(delivery.sources.iter().map(|source| part(source, delivery)));
    if parts.is_empty() {
        return None;
    }
    let mut text = String::from(if delivery.sources.is_empty() { "" } else { OPENING });
    let overflow =
        |count: usize| format!("\n{count} more files apply; `instructd render -d universal` prints all.\n");
    let mut room = LIMIT - utf16_length(&text) - utf16_length(&overflow(parts.len()));

    // Every file gets its name first. The rest of the room goes to the most specific ones, which are last.
    let mut shown: Vec<&str> = Vec::new();
    for Part { full, brief } in &parts {
        let least = if full.len() < brief.len() { full } else { brief };
        let Some(left) = room.checked_sub(utf16_length(least)) else { break };
        room = left;
        shown.push(least);
    }
    for (shown, part) in shown.iter_mut().zip(&parts).rev() {
        if let Some(left) = (room + utf16_length(shown)).checked_sub(utf16_length(&part.full)) {
            (*shown, room) = (&part.full, left);
        }
    }
    text.extend(shown.iter().copied());
    if shown.len() < parts.len() {
        text += &overflow(parts.len() - shown.len());
    }
    Some(text)
}
