//! The files that instructions link to, which VS Code attaches if a setting says so.

use std::collections::HashSet;
use std::path::Path;

use instructd_loader::syntax::frontmatter;
use instructd_loader::{Loader, Reach};
use instructd_proto::wire::{Reason, Scope, Skipped, Why, limits};
use instructd_text::parser::events;
use path_clean::PathClean;
use pulldown_cmark::{Event, Tag};

use super::rules::CLAUDE_FOLDER;

/// Adds what the sources so far link to: any file of the workspace, and instructions anywhere.
pub fn follow(loader: &mut Loader<'_>) {
    let mut pending = loader.sources.clone();
    let mut seen: HashSet<_> =
        pending.iter().filter_map(|it| Some(it.path.as_ref()?.to_path_buf())).collect();
    while let Some(source) = pending.pop() {
        let (Some(linker), Some(text)) = (&source.path, &source.content) else { continue };
        let Some(folder) = linker.parent() else { continue };
        let reach = match source.scope {
            Scope::Personal => loader.narrow(&Reach::Anywhere, linker),
            _ => loader.reach(&loader.place.root),
        };
        for (event, _) in events(frontmatter::split(text).body) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else { continue };
            let path = folder.join(&*dest_url).clean();
            let counts = is_instructions(&path) || path.starts_with(&loader.place.root);
            if !counts || !seen.insert(path.clone()) {
                continue;
            }
            let reach = loader.narrow(&reach, &path);
            if !loader.leads_out(&path, &reach) && loader.lookup.is_folder(&path) {
                continue;
            }
            if seen.len() > limits::IMPORTS {
                let message = format!("its links from here on pass the limit of {}", limits::IMPORTS);
                return loader.skip(Skipped::new(linker, Reason::TooBroad, message));
            }
            if !loader.refuses(&path, &reach)
                && let Some(linked) = super::read(loader, &path, source.scope, &reach)
            {
                pending.extend(is_instructions(&path).then(|| linked.clone()));
                loader.push(linked.because(Why::Import, Some(linker)));
            }
        }
    }
}

/// Whether the links of this file count in their turn.
fn is_instructions(path: &Path) -> bool {
    const ENDINGS: [&str; 4] = [".instructions.md", "/copilot-instructions.md", ".prompt.md", ".agent.md"];
    let text = path.to_string_lossy();
    ENDINGS.iter().any(|ending| text.ends_with(ending))
        || text.ends_with(".md") && path.ancestors().any(|folder| folder.ends_with(CLAUDE_FOLDER))
}
