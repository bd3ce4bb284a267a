//! The bytes and tokens of the table's rows.

use std::path::Path;

use foldhash::HashMap;
use instructd_context::{Context, Snapshot};
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::doctor::{Cell, Row};
use instructd_text::{BYTES_PER_TOKEN, tokens};
use instructd_vfs::View;

/// The row of the file at `path`. Of one that is out of reach, we know only what the agents take.
pub fn measured(snapshot: &Snapshot, view: &View, path: &Path, cells: Vec<Cell>) -> Row {
    let most_taken = || cells.iter().map(|cell| cell.bytes + cell.cut_bytes).max().unwrap_or(0);
    let bytes = snapshot.read(view, path).map_or_else(most_taken, |file| file.bytes.len());
    let tokens = snapshot.text(view, path).map_or(bytes.div_ceil(BYTES_PER_TOKEN), |text| tokens(&text));
    Row::new(AbsPath::assert(path), bytes, tokens, cells)
}

/// So that the rows agree with the totals.
pub fn leave_out_what_is_stripped<'c>(rows: &mut [Row], contexts: impl Iterator<Item = &'c Context>) {
    let mut most: HashMap<&Path, usize> = HashMap::default();
    for (source, tokens) in contexts.flat_map(Context::tokens_by_source).filter(|(it, _)| it.bytes > 0) {
        let Some(path) = source.path.as_deref() else { continue };
        let known = most.entry(path).or_default();
        *known = if source.cut_bytes > 0 { usize::MAX } else { tokens.max(*known) };
    }
    for row in rows {
        row.sent_tokens = most.get(&*row.path).map_or(row.tokens, |most| row.tokens.min(*most));
    }
}
