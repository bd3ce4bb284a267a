//! Generates the OpenRPC document from the method declarations.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::wire::instructions::{CHANGED, Changed};
use crate::{Error, Method, PROTOCOL};

pub(crate) struct Document {
    schemas: SchemaGenerator,
    methods: Vec<Value>,
}

impl Document {
    pub(crate) fn add<M: Method>(&mut self, description: &str) {
        let method = json!({
            "name": M::NAME,
            "description": description.trim(),
            "paramStructure": "by-name",
            "params": self.params::<M::Params>(),
            "result": {"name": "result", "schema": self.schemas.subschema_for::<M::Result>()},
        });
        self.methods.push(method);
    }

    fn params<T: JsonSchema>(&mut self) -> Vec<Value> {
        let schema = T::json_schema(&mut self.schemas).to_value();
        let required =
            |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
        let mut fields: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
        // OpenRPC wants each required param before all optional ones.
        fields.sort_by_key(|(name, _)| !required(name));
        (fields.into_iter())
            .map(|(name, schema)| json!({"name": name, "required": required(name), "schema": schema}))
            .collect()
    }
}

/// The document that `rpc.discover` returns and `proto/openrpc.json` holds.
pub fn document() -> Value {
    let settings = SchemaSettings::draft07().with(|it| it.definitions_path = "/components/schemas".into());
    let mut document = Document { schemas: settings.into_generator(), methods: Vec::new() };
    crate::wire::instructions::describe(&mut document);
    crate::wire::server::describe(&mut document);
    crate::wire::profile::describe(&mut document);
    crate::wire::doctor::describe(&mut document);
    crate::wire::conversation::describe(&mut document);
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
