//! The main job: resolve, render and subscribe.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::answer::{Answer, Query};
use super::dialect::Dialect;
use crate::wire::PromptOptions;
pub use crate::wire::instructions::{CHANGED, Rendered, SubscriptionId, Unsubscribe, UnsubscribeParams};

method_types! {
    /// The instructions that apply to a query, and why each other file is left out.
    Resolve = "resolve": ResolveParams => Resolved;
    /// The instructions as one prompt, through a template.
    RenderPrompt = "render_prompt": RenderParams => Rendered;
    /// Returns an id. `changed` notifications follow: the present answer, then each different one.
    Subscribe = "subscribe": SubscribeParams => SubscriptionId;
}

query_params! {
    pub struct ResolveParams {
        pub if_revision: Option<String>,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Resolved {
    Unchanged { revision: String, unchanged: bool },
    Answer(Box<Answer>),
}

query_params! {
    pub struct RenderParams {
        pub template: Option<String>,
        pub profile: Option<String>,
        pub tools: Option<Vec<String>>,
        pub vars: Option<Map<String, Value>>,
    }
}

impl RenderParams {
    pub fn split(mut self) -> (Query, PromptOptions) {
        let options = PromptOptions {
            template: self.template.take(),
            profile: self.profile.take(),
            tools: self.tools.take(),
            vars: self.vars.take(),
        };
        (self.into_query(), options)
    }
}

query_params! {
    pub struct SubscribeParams {
        pub prompt: Option<PromptOptions>,
    }
}

/// The params of a `changed` notification.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Changed {
    pub subscription: SubscriptionId,
    pub result: Answer,
}
