//! The main job: resolve, render and subscribe.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::wire::{Answer, Dialect, PromptOptions, Query};

methods! {
    /// The instructions that apply to a query, and why each other file is left out.
    Resolve = "resolve": ResolveParams => Resolved;
    /// The instructions as one prompt, through a template.
    RenderPrompt = "render_prompt": RenderParams => Rendered;
    /// Returns an id. `changed` notifications follow: the present answer, then each different one.
    Subscribe = "subscribe": SubscribeParams => SubscriptionId;
    /// Ends a subscription. The params may also be `[id]`.
    Unsubscribe = "unsubscribe": UnsubscribeParams => bool;
}

/// The method of the notification that carries a [`Changed`].
pub const CHANGED: &str = "changed";

pub type SubscriptionId = u64;

query_params! {
    #[non_exhaustive]
    pub struct ResolveParams {
        /// The revision that the client has. If it is current, the result is only `{revision, unchanged}`.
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
    #[non_exhaustive]
    pub struct RenderParams {
        /// A built-in template, or `NAME` of `templates/NAME.hbs` in the config folder. Default: the dialect's.
        pub template: Option<String>,
        /// The profile that decides which tools are available.
        pub profile: Option<String>,
        /// The tools that the client has.
        pub tools: Option<Vec<String>>,
        /// Values for the template, as `vars.NAME`.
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rendered {
    /// Covers the answer and the prompt.
    pub revision: String,
    pub prompt: String,
}

query_params! {
    #[non_exhaustive]
    pub struct SubscribeParams {
        /// Adds `prompt` to each push.
        pub prompt: Option<PromptOptions>,
        /// `true` adds `skills` to each push.
        pub skills: Option<bool>,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UnsubscribeParams {
    pub subscription: SubscriptionId,
}

/// The params of a `changed` notification.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Changed {
    pub subscription: SubscriptionId,
    pub result: Answer,
}
