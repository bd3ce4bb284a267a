//! Generates the OpenRPC document from the method declarations.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::method::Document;
use crate::wire::instructions::{CHANGED, Changed};
use crate::{Error, PROTOCOL};

/// The document that `rpc.discover` returns and `proto/openrpc.json` holds.
pub fn document() -> Value {
    let settings = SchemaSettings::draft07().with(|it| it.definitions_path = "/components/schemas".into());
    let mut document = Document { schemas: settings.into_generator(), methods: Vec::new() };
    crate::wire::instructions::describe(&mut document);
    crate::wire::server::describe(&mut document);
    crate::wire::profile::describe(&mut document);
    crate::wire::doctor::describe(&mut document);
    crate::wire::conversation::describe(&mut document);
    crate::wire::hook::describe(&mut document);
    crate::wire::history::describe(&mut document);
    let changed = json!({"name": CHANGED, "params": document.params::<Changed>()});
    let error_data = document.schemas.subschema_for::<Error>();
    json!({
        "openrpc": "1.3.2",
        "info": {"title": "instructd", "version": PROTOCOL.to_string()},
        "methods": document.methods,
        "x-notifications": [changed],
        "x-error-data": error_data,
        "components": {"schemas": document.schemas.take_definitions(true)},
    })
}
