//! The main job: resolve, render and subscribe.

pub use crate::wire::instructions::{
    CHANGED, Changed, RenderParams, RenderPrompt, Rendered, Resolve, ResolveParams, Resolved, Subscribe,
    SubscribeParams, SubscriptionId, Unsubscribe, UnsubscribeParams,
};
