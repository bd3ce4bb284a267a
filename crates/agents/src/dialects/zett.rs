//! zett-agent's `AgentsMdExtension`: one name, in `cwd` and every folder above it.

use std::num::NonZeroUsize;
use std::path::Path;

use instructd_loader::{AsSource, Loader, text, walk};
use instructd_proto::wire::{Error, Note, NoteCode, Result, Scope, Source};
use instructd_vfs::File;
use serde::Deserialize;

use crate::agent::{Agent, Evidence, Load, file};

pub static AGENT: Agent = Agent {
    id: "zett",
    name: "zett",
    evidence: Evidence::Recorded("0.2.1"),
    files: &[file("AGENTS.md")],
    template: include_str!("../../templates/zett.hbs"),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    include_parents: bool,
    file_name: String,
    /// Code points kept of each file.
    max_chars: NonZeroUsize,
}

impl Default for Options {
    fn default() -> Self {
        let max_chars = const { NonZeroUsize::new(32_000).unwrap() };
        Self { include_parents: true, file_name: "AGENTS.md".into(), max_chars }
    }
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let options: Options = loader.options()?;
    if options.file_name.trim().is_empty() {
        return Err(Error::param("options.file_name", "it must not be blank"));
    }
    let cwd = &loader.place.real_cwd;
    for folder in walk::down(if options.include_parents { Path::new("/") } else { cwd }, cwd) {
        loader.visit(folder);
        let reach = loader.reach(folder);
        if let Some(file) = loader.read(&folder.join(&options.file_name), Scope::Project, &reach) {
            let source = source(loader, &file, options.max_chars.get());
            loader.push(source);
        }
    }
    Ok(())
}

fn source(loader: &mut Loader<'_>, file: &File, max_chars: usize) -> Source {
    let source = file.source(Scope::Project);
    let text = match text::strict(&file.bytes) {
        // Python's text mode also takes a lone CR for a line end.
        Ok(text) => text::unify_line_ends(text),
        Err(cause) => return loader.undecodable(source, cause),
    };
    // Python's `strip` also takes the four ASCII separators for white space.
    let text = text.trim_matches(|c: char| c.is_whitespace() || ('\x1c'..='\x1f').contains(&c));
    let Some((end, _)) = text.char_indices().nth(max_chars) else {
        return source.text(text);
    };
    let cut_bytes = text.len() - end;
    let note = Note::new(
        NoteCode::Cut,
        format!("zett keeps {max_chars} characters; the last {cut_bytes} bytes are lost"),
    );
    Source {
        cut_bytes,
        ..source.text(format!("{}\n\n[cut at {max_chars} characters]", &text[..end])).notes([note])
    }
}
