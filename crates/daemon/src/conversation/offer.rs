//! What a conversation lacks, and in which order it should get it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use instructd_proto::wire::conversation::{Due, Offer};
use instructd_proto::wire::{Answer, Source, Why, limits};

use super::ledger::Debt;
use super::memory::Memory;

/// What `answer` has that the conversation lacks. `just_read` has the ids that this call's own files bring.
pub fn make(conversation: &str, memory: &Memory, answer: &Answer, just_read: &HashSet<String>) -> Offer {
    let recency = memory.recency();
    let mut start_room = limits::UNASKED_BYTES;
    let mut ranked = Vec::new();
    for (source, read) in answer.sources.iter().zip(reads_behind(&answer.sources)) {
        let too_large = source.bytes > if read.is_some() { limits::UNASKED_BYTES } else { start_room };
        if read.is_none() && !too_large {
            start_room -= source.bytes;
        }
        let Some(debt) = memory.ledger.debt(source) else { continue };
        let is_just_read = read.is_some() && just_read.contains(&source.id);
        if memory.ledger.is_deferred(source) && (too_large || !is_just_read) {
            continue;
        }
        let mut due = Due::new(source.clone());
        (due.changed, due.on_read, due.just_read) = (debt == Debt::Changed, read.is_some(), is_just_read);
        due.too_large = too_large;
        // A count that fits no place in the text cannot be true, so the text begins again.
        if let Debt::Begun(progress) = debt
            && source.content.as_ref().is_some_and(|text| text.is_char_boundary(progress.bytes))
        {
            (due.sent_bytes, due.sent_parts) = (progress.bytes, progress.parts);
        }
        let last_visit =
            read.filter(|_| !is_just_read).and_then(|read| recency.get(folder_of(source, read)?));
        ranked.push(((!is_just_read, due.on_read, Reverse(last_visit)), due));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut offer = Offer::new(conversation.to_owned());
    offer.due = ranked.into_iter().map(|(_, due)| due).collect();
    offer.removed = memory.ledger.removed(answer);
    offer
}

/// For each source, the file whose reading brought it in. An import goes with its importer.
fn reads_behind(sources: &[Source]) -> Vec<Option<&Path>> {
    let mut by_path: HashMap<&Path, Option<&Path>> = HashMap::new();
    let reads = sources.iter().map(|source| {
        let read = match source.why {
            Why::Nested | Why::Glob => source.by.as_deref(),
            Why::Import => source.by.as_deref().and_then(|importer| *by_path.get(importer)?),
            _ => None,
        };
        by_path.extend(source.path.as_deref().map(|path| (path, read)));
        read
    });
    reads.collect()
}

/// The folder in which a read counts as a visit to `source`.
fn folder_of<'a>(source: &Source, read: &'a Path) -> Option<&'a Path> {
    let holds_it = |folder: &&Path| source.path.as_ref().is_some_and(|path| path.starts_with(folder));
    read.ancestors().skip(1).find(|folder| source.why != Why::Nested || holds_it(folder))
}
