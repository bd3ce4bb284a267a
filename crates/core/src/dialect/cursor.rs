//! Cursor, from its documentation alone: it cannot be run against a stand-in model.

use std::path::Path;

use instructd_proto::wire::{Reason, Result, Scope, Skipped};

use super::Rules;
use super::rule::{Format, Rule};
use super::workspace::{Stop, Workspace};
use crate::loader::{Loader, NoOptions};
use crate::syntax::frontmatter;
use crate::text;

pub const RULES: Rules =
    Rules { agent: "Cursor", env: &[], template: include_str!("../../templates/cursor.hbs"), load };

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let NoOptions {} = loader.options()?;
    let workspace = Workspace::of(loader.view, loader.place);
    for stop @ (folder, ..) in workspace.folders(workspace.root) {
        loader.visit(folder);
        let reach = loader.reach(folder);
        for path in loader.files_below(&folder.join(".cursor/rules"), &reach) {
            rule(loader, &workspace, &path, stop);
        }
        for (name, is_nested) in [(".cursorrules", false), ("AGENTS.md", true), ("CLAUDE.md", false)] {
            let path = folder.join(name);
            if is_nested || folder == workspace.root {
                plain(loader, &path, stop);
            } else {
                pass_over(loader, &path, Reason::OutOfReach, "Cursor reads it only in the workspace's root");
            }
        }
    }
    Ok(())
}

fn plain(loader: &mut Loader<'_>, path: &Path, (folder, why, by): Stop<'_>) {
    let Some(file) = loader.read(path, Scope::Project, &loader.reach(folder)) else { return };
    let source = file.source(Scope::Project).because(why, by);
    loader.push(match text::with_line_feeds(&file.bytes) {
        Ok(text) => source.text(text.trim()),
        Err(cause) => source.failed(cause),
    });
}

fn rule(loader: &mut Loader<'_>, workspace: &Workspace<'_>, path: &Path, (folder, why, by): Stop<'_>) {
    if path.extension().is_none_or(|extension| extension != "mdc") {
        let message = "Cursor reads only rules that end in .mdc";
        return pass_over(loader, path, Reason::WrongExtension, message);
    }
    let Some(file) = loader.read(path, Scope::Project, &loader.reach(folder)) else { return };
    let source = file.source(Scope::Project).because(why, by);
    let text = match text::with_line_feeds(&file.bytes) {
        Ok(text) => text,
        Err(cause) => return loader.push(source.failed(cause)),
    };
    let document = frontmatter::split(&text);
    if let Some(source) = Rule::of(Format::Cursor, &document).admit(loader, source, folder, workspace) {
        loader.push(source.text(document.body.trim()));
    }
}

fn pass_over(loader: &mut Loader<'_>, path: &Path, reason: Reason, message: &str) {
    if loader.view.is_file(path) {
        loader.skip(Skipped::new(path, reason, message));
    }
}
