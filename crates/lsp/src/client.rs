//! What the editor can do, and what we tell it that we can.

use serde_json::{Value, json};

use crate::positions::Encoding;

pub const FIX: &str = "instructd.fix";
pub const SHOW_INSTRUCTIONS: &str = "instructd.showInstructions";
pub const SHOW_READERS: &str = "instructd.showReaders";
pub const SYNC: &str = "instructd.sync";

#[derive(Clone, Copy)]
pub struct Client {
    pub encoding: Encoding,
    /// Whether a workspace edit may name versions, and create and rename files.
    pub edits_files: bool,
    pub shows_documents: bool,
    pub refreshes_lenses: bool,
    pub wants_changes: bool,
}

impl Client {
    /// Only these few are looked at, so that no other capability can fail the start.
    pub fn of(capabilities: &Value) -> Self {
        let is = |pointer: &str| capabilities.pointer(pointer) == Some(&Value::Bool(true));
        let list =
            |pointer: &str| capabilities.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let encoding = list("/general/positionEncodings").find(|it| *it == "utf-8" || *it == "utf-16");
        let can =
            |operation: &str| list("/workspace/workspaceEdit/resourceOperations").any(|it| it == operation);
        Self {
            encoding: if encoding.is_some_and(|it| it == "utf-8") { Encoding::Utf8 } else { Encoding::Utf16 },
            edits_files: can("create") && can("rename"),
            shows_documents: is("/window/showDocument/support"),
            refreshes_lenses: is("/workspace/codeLens/refreshSupport"),
            wants_changes: is("/experimental/instructdChanged"),
        }
    }

    pub fn greeting(&self) -> Value {
        json!({
            "serverInfo": {"name": "instructd", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
                "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::Incremental, "save": true},
                "hoverProvider": true,
                "definitionProvider": true,
                "codeLensProvider": {},
                "documentLinkProvider": {},
                "completionProvider": {"triggerCharacters": ["@", "/"]},
                "codeActionProvider": {"codeActionKinds": ["quickfix", "source"]},
                "executeCommandProvider": {"commands": [FIX, SHOW_INSTRUCTIONS, SHOW_READERS, SYNC]},
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        })
    }
}
