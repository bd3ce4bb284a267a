//! Code actions: the doctor's fixes, `sync`, and the instructions that apply to any other file.

use instructd_agents::Agent;
use instructd_doctor::live::Inspector;
use instructd_proto::wire::Result;
use instructd_proto::wire::doctor::Finding;
use lsp_types::{CodeAction, CodeActionKind, CodeActionParams, Command, Range};
use serde_json::{Value, json};

use super::context::Context;
use super::edits::workspace_edit;
use super::hover::capitalized;
use crate::client::{FIX, SHOW_INSTRUCTIONS, SYNC};
use crate::diagnostics;
use crate::documents::Document;

pub fn actions(context: &Context, params: CodeActionParams) -> Result<Vec<CodeAction>> {
    let (uri, mut actions) = (&params.text_document.uri, Vec::new());
    let mut agents =
        Vec::from_iter(instructd_agents::all().filter(|agent| agent.is_real() && !agent.needs_a_sign));
    if let Some((document, inspector)) = context.inspect(uri)? {
        let here =
            context.findings.iter().filter(|it| *it.path == *document.path || *it.path == *document.real);
        actions.extend(
            here.filter_map(|finding| quick_fix(context, &inspector, document, finding, params.range)),
        );
        agents = inspector.agents();
        if inspector.is_instruction(&document.path) || inspector.is_settings(&document.path) {
            let title = "Give every agent every instruction (instructd sync --write)";
            actions.push(command(CodeActionKind::Source, title.into(), SYNC, vec![json!(uri)]));
            agents.clear();
        } else if agents.iter().any(|agent| inspector.is_in_use(agent)) {
            agents.retain(|agent| inspector.is_in_use(agent));
        }
    }
    let show = |agent: &&Agent| {
        let title = format!("Show the instructions that {} gets for this file", agent.name);
        command(CodeActionKind::Source, title, SHOW_INSTRUCTIONS, vec![json!(uri), json!(agent.id)])
    };
    actions.extend(agents.iter().filter(|_| context.path(uri).is_ok()).map(show));
    if let Some(only) =
        params.context.only.filter(|kinds| !kinds.is_empty() && !kinds.contains(&CodeActionKind::Empty))
    {
        actions.retain(|action| action.kind.as_ref().is_some_and(|kind| only.contains(kind)));
    }
    Ok(actions)
}

fn quick_fix(
    context: &Context,
    inspector: &Inspector<'_>,
    document: &Document,
    finding: &Finding,
    asked: Range,
) -> Option<CodeAction> {
    let fix = finding.fix.as_ref()?;
    let diagnostic = diagnostics::in_document(&context.snapshot, document, finding);
    let Range { start, end } = diagnostic.range;
    let is_asked = start.line <= asked.end.line && asked.start.line <= end.line;
    let changes = is_asked.then(|| inspector.changes(fix)).filter(|changes| !changes.is_empty())?;
    let by_us = command(
        CodeActionKind::QuickFix,
        capitalized(&fix.message),
        FIX,
        vec![json!(document.uri), json!(fix.edits)],
    );
    let edit = workspace_edit(&context.snapshot, &changes);
    Some(CodeAction {
        diagnostics: Some(vec![diagnostic]),
        is_preferred: Some(true),
        command: by_us.command.filter(|_| edit.is_none()),
        edit,
        ..by_us
    })
}

fn command(kind: CodeActionKind, title: String, name: &str, arguments: Vec<Value>) -> CodeAction {
    let command =
        Command { title: title.clone(), tooltip: None, command: name.into(), arguments: Some(arguments) };
    CodeAction { title, kind: Some(kind), command: Some(command), ..CodeAction::default() }
}
