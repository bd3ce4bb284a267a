//! From the doctor's changes to a workspace edit.

use std::collections::HashMap;

use instructd_loader::text::without_mark;
use instructd_vfs::atomic::Change;
use lsp_types::{
    CreateFile, DocumentChange, Edit, OptionalVersionedTextDocumentIdentifier, RenameFile, TextDocumentEdit,
    TextDocumentIdentifier, TextEdit, WorkspaceEdit,
};

use crate::snapshot::Snapshot;

/// None if the editor cannot make the changes: no edit can change an encoding, and not every editor makes files.
pub fn workspace_edit(snapshot: &Snapshot, changes: &[Change]) -> Option<WorkspaceEdit> {
    let (mut steps, mut plain) = (Vec::new(), HashMap::new());
    for change in changes {
        let (source, target) =
            (change.renamed_from.as_ref().unwrap_or(&change.path), snapshot.uri(&change.path));
        let (uri, options, annotation_id) = (snapshot.uri(source), None, None);
        if change.before.is_none() {
            steps.push(DocumentChange::CreateFile(CreateFile { uri: uri.clone(), options, annotation_id }));
        }
        if change.before.as_ref() != Some(&change.after) {
            str::from_utf8(change.before.as_deref().unwrap_or_default()).ok()?;
            let edit = text_edit(snapshot, &snapshot.text(source), str::from_utf8(&change.after).ok()?);
            let version = snapshot.documents.get(&uri).map(|document| document.version);
            let text_document_identifier = TextDocumentIdentifier { uri: uri.clone() };
            let text_document = OptionalVersionedTextDocumentIdentifier { version, text_document_identifier };
            steps.push(DocumentChange::TextDocumentEdit(TextDocumentEdit {
                text_document,
                edits: vec![Edit::TextEdit(edit.clone())],
            }));
            plain.insert(uri.clone(), vec![edit]);
        }
        if uri != target {
            steps.push(DocumentChange::RenameFile(RenameFile {
                old_uri: uri,
                new_uri: target,
                options: None,
                annotation_id: None,
            }));
        }
    }
    if snapshot.client.edits_files {
        return Some(WorkspaceEdit { document_changes: Some(steps), ..WorkspaceEdit::default() });
    }
    (plain.len() == steps.len()).then(|| WorkspaceEdit { changes: Some(plain), ..WorkspaceEdit::default() })
}

/// Replaces only the part of `shown` that differs. A byte-order mark is the editor's to keep.
fn text_edit(snapshot: &Snapshot, shown: &str, after: &str) -> TextEdit {
    fn shared(first: impl Iterator<Item = char>, second: impl Iterator<Item = char>) -> usize {
        first.zip(second).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
    }
    let (old, new) = (without_mark(shown), without_mark(after));
    let start = shared(old.chars(), new.chars());
    let end = shared(old[start..].chars().rev(), new[start..].chars().rev());
    let range = snapshot.positions(shown).range(shown.len() - old.len() + start..shown.len() - end);
    TextEdit { range, new_text: new[start..new.len() - end].to_owned() }
}
