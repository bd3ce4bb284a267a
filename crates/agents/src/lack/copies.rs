//! The copies by `instructd sync` among the files that an agent loads.

use std::path::PathBuf;

use foldhash::HashMap;
use instructd_loader::marks::{Output, Syntax};
use instructd_loader::{Loader, Reach, text};

/// For the real path of each original, the file that holds its copy. If a paragraph of the original is still
/// lacking, that copy is stale. One that the agent cuts off says nothing of the kind, and is left out.
pub fn loaded_by(agent: &Loader<'_>) -> HashMap<PathBuf, PathBuf> {
    let whole = agent.sources.iter().filter(|source| source.content.is_some() && source.cut_bytes == 0);
    let paths = whole.flat_map(|source| source.path.iter().chain(&source.imports));
    let mut copies = HashMap::default();
    for file in paths.filter_map(|path| agent.read_unlisted(path, &Reach::Anywhere).ok()) {
        let output = text::strict(&file.bytes).ok().and_then(|text| Output::find(text, Syntax::Markdown));
        let originals = output.iter().flat_map(Output::originals);
        copies.extend(originals.map(|name| (agent.place.real_root.join(name), file.path.clone())));
    }
    copies
}
