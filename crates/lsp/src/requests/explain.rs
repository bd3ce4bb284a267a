//! `instructd/explain`: the table of `instructd explain` for unsaved text, for an editor's own views.

use instructd_proto::wire::doctor::{ExplainParams, Explanation};
use instructd_proto::wire::{AbsPath, Result};
use lsp_types::TextDocumentIdentifier;

use super::context::Context;

pub fn explain(
    context: &Context,
    TextDocumentIdentifier { uri }: TextDocumentIdentifier,
) -> Result<Explanation> {
    let (path, snapshot) = (context.path(&uri)?, &context.snapshot);
    let settings = &snapshot.settings;
    let mut params = ExplainParams::new(AbsPath::assert(context.start(&path)?));
    (params.env, params.dialects) = (settings.env.clone(), settings.dialects.clone());
    // For a folder all below it is walked, which is too much for the home folder.
    let holds_home = settings.host.has_home_in(&snapshot.disk(), &path);
    params.path = Some(if holds_home { path.join("_") } else { path });
    let mut explanation = instructd_doctor::explain(snapshot.files(), &settings.host, &params)?;
    if settings.dialects.is_none() {
        keep_real_agents(&mut explanation);
    }
    Ok(explanation)
}

/// An editor shows each column as an agent, which our own dialect is not.
fn keep_real_agents(explanation: &mut Explanation) {
    let real = Vec::from_iter(instructd_agents::all().filter(|it| it.is_real()).map(|it| it.dialect()));
    explanation.agents.retain(|column| real.contains(&column.dialect));
    explanation.in_use.retain(|dialect| real.contains(dialect));
    for row in &mut explanation.files {
        row.cells.retain(|cell| real.contains(&cell.dialect));
    }
}
