//! Ties each method's name to its params and result, for the daemon, the clients and the schema alike.

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::{Error, Result};

/// One JSON-RPC method.
pub trait Method: 'static {
    const NAME: &'static str;
    type Params: Serialize + DeserializeOwned + JsonSchema + Send;
    type Result: Serialize + DeserializeOwned + JsonSchema + Clone + Send;
}

/// Declares a module's methods, and the `describe` function that adds them to the OpenRPC document.
macro_rules! methods {
    ($($(#[doc = $doc:literal])+ $type:ident = $name:literal: $params:ty => $result:ty;)*) => {
        $(
            $(#[doc = $doc])+
            pub enum $type {}

            impl $crate::Method for $type {
                const NAME: &'static str = $name;
                type Params = $params;
                type Result = $result;
            }
        )*

        pub(crate) fn describe(_document: &mut $crate::method::Document) {
            $(_document.add::<$type>(concat!($($doc),+));)*
        }
    };
}

/// The methods that have been described, and the schemas that they refer to.
pub(crate) struct Document {
    pub schemas: SchemaGenerator,
    pub methods: Vec<Value>,
}

impl Document {
    pub fn add<M: Method>(&mut self, description: &str) {
        let method = json!({
            "name": M::NAME,
            "description": description.trim(),
            "paramStructure": "by-name",
            "params": self.params::<M::Params>(),
            "result": {"name": "result", "schema": self.schemas.subschema_for::<M::Result>()},
        });
        self.methods.push(method);
    }

    pub fn params<T: JsonSchema>(&mut self) -> Vec<Value> {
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

/// The params of a method that takes none.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoParams {}

/// Takes `null` for an empty list or map, as many languages write it.
pub(crate) fn or_default<'de, T: Default + Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

/// Reads params or options, and names the field at fault. `within` is the field that holds them, if any.
pub fn decode<'de, T: Deserialize<'de>>(input: impl Deserializer<'de>, within: Option<&str>) -> Result<T> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        let full = error.inner().to_string();
        let problem = full.rsplit_once(" at line ").map_or(full.as_str(), |(problem, _)| problem);
        let path = error.path().iter().next().map(|_| error.path().to_string());
        // Serde reports a missing field at its parent.
        let missing = problem.strip_prefix("missing field `").and_then(|name| name.strip_suffix('`'));
        let parts: Vec<&str> = [within, path.as_deref(), missing].into_iter().flatten().collect();
        Error::param(if parts.is_empty() { "params".to_owned() } else { parts.join(".") }, problem)
    })
}
