//! Loads an agent that needs no code of its own, from the files that it declares.

use std::path::Path;

use instructd_loader::rule::{Rule, RuleFormat};
use instructd_loader::syntax::frontmatter;
use instructd_loader::workspace::{Stop, Workspace};
use instructd_loader::{AsSource, Boundary, Loader, NoOptions, text};
use instructd_proto::wire::{Reason, Result, Scope, Skipped};

use crate::agent::{Agent, Load};

/// Fills `loader` with what `agent` loads.
pub fn load(agent: &Agent, loader: &mut Loader<'_>) -> Result<()> {
    if let Load::Custom(load) = agent.load {
        return load(loader);
    }
    let NoOptions {} = loader.options()?;
    let workspace = Workspace::of(loader);
    for stop in workspace.folders(workspace.root) {
        loader.visit(stop.folder);
        for spec in agent.files {
            let top = stop.folder.join(spec.name);
            let paths = match spec.format {
                Some(_) => loader.files_below(&top, &loader.reach(stop.folder)),
                None => vec![top],
            };
            for path in &paths {
                let endings = spec.format.map_or(&[""][..], |format| format.endings);
                if spec.is_root_only && stop.folder != workspace.root {
                    if loader.lookup.is_file(path) {
                        let message = format!("{} reads it only in the workspace's root", agent.name);
                        loader.out_of_reach(path, Boundary::RootOnly, message);
                    }
                } else if endings.iter().any(|ending| path.to_string_lossy().ends_with(ending)) {
                    take(loader, &workspace, path, spec.format, stop);
                } else if loader.lookup.is_file(path) {
                    let message =
                        format!("{} reads only rules that end in {}", agent.name, endings.join(" or "));
                    loader.skip(Skipped::new(path, Reason::WrongExtension, message));
                }
            }
        }
    }
    Ok(())
}

fn take(
    loader: &mut Loader<'_>,
    workspace: &Workspace<'_>,
    path: &Path,
    format: Option<&RuleFormat>,
    stop: Stop<'_>,
) {
    let Some(file) = loader.read(path, Scope::Project, &loader.reach(stop.folder)) else { return };
    let source = file.source(Scope::Project).because(stop.why, stop.by);
    let source = match (text::with_line_feeds(&file.bytes), format) {
        (Err(cause), _) => Some(loader.undecodable(source, cause)),
        (Ok(text), None) => Some(source.text(text.trim())),
        (Ok(text), Some(format)) => {
            let document = frontmatter::split(&text);
            let admitted = Rule::of(format, &document).admit(loader, source, stop.folder, workspace);
            admitted.map(|source| source.text(document.body.trim()))
        }
    };
    loader.sources.extend(source);
}
