//! From the body of a message to the message, or to the error that answers it.

use lsp_server::{ErrorCode, Message};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

pub struct Decoded {
    pub message: Option<Message>,
    /// The response for a body that is bad.
    pub refusal: Option<Value>,
}

/// What tells the kinds of message apart. It can be read even if another member holds text that is not Unicode.
#[derive(Default, Deserialize)]
struct Head {
    #[serde(default)]
    id: Value,
    method: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

/// The id of a JSON-RPC request that may be malformed. Null if it has none, or that cannot be told.
pub fn request_id(body: &[u8]) -> Value {
    let Head { id, method, .. } = serde_json::from_slice(body).unwrap_or_default();
    if method.is_some() && (id.is_number() || id.is_string()) { id } else { Value::Null }
}

pub fn decode(body: &[u8]) -> Decoded {
    let refusal = |code: ErrorCode, message: String| {
        let error = json!({"code": code as i32, "message": message});
        Some(json!({"jsonrpc": "2.0", "id": request_id(body), "error": error}))
    };
    let value = match serde_json::from_slice::<Value>(body) {
        Ok(value) => value,
        Err(cause) => {
            // If an edit were dropped, each later one would go to the wrong place.
            let mended = serde_json::from_str(&with_stand_ins(body)).ok().and_then(message_in);
            return Decoded {
                message: mended.filter(|it| matches!(it, Message::Notification(_))),
                refusal: refusal(ErrorCode::ParseError, format!("the message is not valid JSON: {cause}")),
            };
        }
    };
    match message_in(value) {
        // To answer an error with an error could go on for ever.
        None if !serde_json::from_slice(body).is_ok_and(|head: Head| head.error.is_some()) => {
            let problem = "the message is no request, response or notification";
            Decoded { message: None, refusal: refusal(ErrorCode::InvalidRequest, problem.into()) }
        }
        message => Decoded { message, refusal: None },
    }
}

/// The library would take a request with an id that it cannot hold for a notification, and a list for any message.
fn message_in(value: Value) -> Option<Message> {
    let has_id = value.as_object()?.get("id").is_some_and(|id| !id.is_null());
    serde_json::from_value(value).ok().filter(|it| !(has_id && matches!(it, Message::Notification(_))))
}

/// Replaces each stray byte and each lone surrogate with a character that takes as many columns.
fn with_stand_ins(body: &[u8]) -> String {
    let text: String = body
        .utf8_chunks()
        .map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len()))
        .collect();
    let escapes =
        Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)").expect("it is valid");
    let stand_in = |found: &Captures<'_>| found.get(1).map_or(&found[0], |_| "\u{fffd}").to_owned();
    escapes.replace_all(&text, stand_in).into_owned()
}
