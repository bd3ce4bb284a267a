//! Imports as links, with go to definition and completion.

use instructd_proto::wire::Result;
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionItemTextEdit, CompletionParams, DefinitionParams,
    DocumentLink, DocumentLinkParams, Location, Range, TextEdit,
};

use super::context::Context;

pub fn links(context: &Context, params: DocumentLinkParams) -> Result<Vec<DocumentLink>> {
    let Some((document, inspector)) = context.inspect_instructions(&params.text_document.uri)? else {
        return Ok(Vec::new());
    };
    let positions = context.snapshot.positions(&document.text);
    let links = inspector.imports(&document.path, &document.text).into_iter().map(|import| DocumentLink {
        range: positions.range(import.span),
        target: Some(context.snapshot.uri(&import.target)),
        ..DocumentLink::default()
    });
    Ok(links.collect())
}

pub fn definition(context: &Context, params: DefinitionParams) -> Result<Option<Location>> {
    let place = params.text_document_position_params;
    let Some((document, inspector)) = context.inspect_instructions(&place.text_document.uri)? else {
        return Ok(None);
    };
    let offset = context.snapshot.positions(&document.text).offset(place.position);
    let mut imports = inspector.imports(&document.path, &document.text).into_iter();
    // The mark before the path counts too.
    let import = imports.find(|import| import.span.start <= offset + 1 && offset <= import.span.end);
    Ok(import.map(|import| Location { uri: context.snapshot.uri(&import.target), range: Range::default() }))
}

pub fn completions(context: &Context, params: CompletionParams) -> Result<Vec<CompletionItem>> {
    let place = params.text_document_position_params;
    let Some((document, inspector)) = context.inspect_instructions(&place.text_document.uri)? else {
        return Ok(Vec::new());
    };
    let positions = context.snapshot.positions(&document.text);
    let offset = positions.offset(place.position);
    let Some(typed) = import_before(&document.text[..offset]) else { return Ok(Vec::new()) };
    let (folder, name) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let range = positions.range(offset - name.len()..offset);
    let item = |(name, is_folder): (String, bool)| {
        let new_text = name.replace(' ', "\\ ") + if is_folder { "/" } else { "" };
        CompletionItem {
            label: new_text.clone(),
            kind: Some(if is_folder { CompletionItemKind::Folder } else { CompletionItemKind::File }),
            text_edit: Some(CompletionItemTextEdit::TextEdit(TextEdit { range, new_text })),
            ..CompletionItem::default()
        }
    };
    Ok(inspector.importable(&document.path, &folder.replace("\\ ", " ")).into_iter().map(item).collect())
}

/// The path of the import that `text` ends in, as far as it is typed.
fn import_before(text: &str) -> Option<&str> {
    let mut gaps = text.rmatch_indices(|c: char| c.is_whitespace() || c == '\u{feff}');
    let gap = gaps.find(|(at, gap)| *gap != " " || !text[..*at].ends_with('\\'));
    text[gap.map_or(0, |(at, gap)| at + gap.len())..].strip_prefix('@')
}
