//! The fields that every query has.

/// Declares params that hold a query's fields beside their own.
/// `#[serde(flatten)]` would do, but it cannot name the field at fault.
/// `Dialect` and `Query` are those of the module that calls it.
macro_rules! query_params {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            /// Where the agent runs. It must exist.
            pub cwd: $crate::AbsPath,
            /// The worktree. Default: the nearest folder at or above `cwd` that holds `.git`, else `cwd`.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub root: Option<$crate::AbsPath>,
            /// Default: `default_dialect` in the config, else `zed`.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub dialect: Option<Dialect>,
            /// Files that the agent has read, in order: absolute, or relative to `cwd`.
            #[serde(default, deserialize_with = "crate::method::or_default")]
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub paths: Vec<std::path::PathBuf>,
            /// Files that the prompt names with `@`.
            #[serde(default, deserialize_with = "crate::method::or_default")]
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub mentions: Vec<std::path::PathBuf>,
            /// The dialect's own options.
            #[serde(default, deserialize_with = "crate::method::or_default")]
            #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
            pub options: serde_json::Map<String, serde_json::Value>,
            /// The client's values of the variables that the dialect reads; `null` unsets one.
            #[serde(default, deserialize_with = "crate::method::or_default")]
            #[serde(skip_serializing_if = "std::collections::BTreeMap::is_empty")]
            pub env: $crate::wire::Env,
            /// `false` leaves the texts out.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub content: Option<bool>,
            /// Default: whether `instructd trust` has named the root or a folder above it.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub trusted: Option<bool>,
            $(
                $(#[$field_meta])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $field: $type,
            )*
        }

        impl $name {
            /// These params with only `cwd` set.
            pub fn new(cwd: $crate::AbsPath) -> Self {
                Self {
                    cwd,
                    root: None,
                    dialect: None,
                    paths: Vec::new(),
                    mentions: Vec::new(),
                    options: Default::default(),
                    env: Default::default(),
                    content: None,
                    trusted: None,
                    $($field: None,)*
                }
            }

            /// These params with the fields of `query`, and none of their own.
            pub fn of(query: Query) -> Self {
                let Query { cwd, root, dialect, paths, mentions, options, env, content, trusted } = query;
                Self { cwd, root, dialect, paths, mentions, options, env, content, trusted, $($field: None,)* }
            }

            pub fn into_query(self) -> Query {
                let Self { cwd, root, dialect, paths, mentions, options, env, content, trusted, .. } = self;
                Query { cwd, root, dialect, paths, mentions, options, env, content, trusted }
            }
        }
    };
}
