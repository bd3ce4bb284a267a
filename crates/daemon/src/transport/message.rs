//! One JSON-RPC message, a call or a batch, from its bytes to its reply.

use std::borrow::Cow;
use std::sync::Arc;

use instructd_proto::wire::{Error, ErrorKind, Result, limits};
use jsonrpsee::types::{ErrorObjectOwned, Id, Params};
use jsonrpsee::{ConnectionId, Extensions, MethodCallback, Methods};
use serde::{Deserialize, Deserializer};
use serde_json::json;
use serde_json::value::RawValue;

use super::Exchange;

/// Each member is checked apart, so that a bad one can be named in a reply that has the id.
#[derive(Deserialize)]
struct Call<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    /// `null` is an id; only a missing one makes a notification.
    #[serde(borrow, default, deserialize_with = "present")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

impl<'a> Call<'a> {
    /// Serde would also take an array for one.
    fn parse(json: &'a [u8]) -> Option<Self> {
        json.trim_ascii_start().starts_with(b"{").then(|| serde_json::from_slice(json).ok())?
    }
}

fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

pub fn error_object(error: &Error) -> ErrorObjectOwned {
    ErrorObjectOwned::owned(error.kind.code(), &error.message, Some(error))
}

pub fn error_reply(id: Option<&RawValue>, error: &Error) -> String {
    let (id, error) = (id.map_or("null", RawValue::get), json!(error_object(error)));
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}

fn invalid(field: &str, problem: &str) -> Error {
    Error { kind: ErrorKind::InvalidRequest, ..Error::param(field, problem) }
}

/// `None` if the message holds only notifications.
pub async fn reply(methods: &Methods, exchange: &Arc<Exchange>, bytes: &[u8]) -> Option<String> {
    if let Some(call) = Call::parse(bytes) {
        return reply_to_call(methods, exchange, call).await;
    }
    let message: &RawValue = match serde_json::from_slice(bytes) {
        Ok(message) => message,
        Err(error) => {
            return Some(error_reply(None, &Error::new(ErrorKind::ParseError, format!("not JSON: {error}"))));
        }
    };
    if !message.get().starts_with('[') {
        return Some(not_a_call());
    }
    let calls: Vec<&RawValue> = serde_json::from_str(message.get()).unwrap_or_default();
    if !(1..=limits::BATCH_CALLS).contains(&calls.len()) {
        let problem = format!("a batch holds from 1 to {} calls", limits::BATCH_CALLS);
        return Some(error_reply(None, &Error::new(ErrorKind::InvalidRequest, problem)));
    }
    let (mut replies, mut bytes) = (Vec::new(), 0);
    for call in calls {
        let reply = match Call::parse(call.get().as_bytes()) {
            None => Some(not_a_call()),
            Some(call) if bytes > limits::ANSWER_BYTES => call.id.map(not_run),
            Some(call) => reply_to_call(methods, exchange, call).await,
        };
        bytes += reply.as_ref().map_or(0, String::len);
        replies.extend(reply);
        // Other clients get their turn.
        tokio::task::yield_now().await;
    }
    (!replies.is_empty()).then(|| format!("[{}]", replies.join(",")))
}

fn not_a_call() -> String {
    error_reply(None, &Error::new(ErrorKind::InvalidRequest, "a call is an object with each member once"))
}

fn not_run(id: &RawValue) -> String {
    let problem =
        format!("not run: this batch's replies pass the limit of {} MiB", limits::ANSWER_BYTES >> 20);
    error_reply(Some(id), &Error::new(ErrorKind::Limit, problem))
}

async fn reply_to_call(methods: &Methods, exchange: &Arc<Exchange>, call: Call<'_>) -> Option<String> {
    if call.id.is_some_and(|id| id.get().starts_with(['{', '[', 't', 'f'])) {
        return Some(error_reply(None, &invalid("id", "it must be a string, a number or null")));
    }
    let name = match method_name(&call) {
        Ok(name) => name,
        Err(error) => return Some(error_reply(call.id, &error)),
    };
    let Some(MethodCallback::Async(callback)) = methods.method(&name) else {
        let error =
            Error::new(ErrorKind::MethodNotFound, format!("no method {name:?}; server.info lists them"));
        return call.id.map(|id| error_reply(Some(id), &error));
    };
    let params = Params::new(call.params.map(RawValue::get)).into_owned();
    let mut extensions = Extensions::new();
    extensions.insert(exchange.clone());
    // The session in the extensions tells connections apart.
    let response = callback(Id::Null, params, ConnectionId(0), usize::MAX, extensions).await;
    let (ready, id) = (exchange.take_ready(), call.id?);
    Some(match ready {
        Some(result) => [r#"{"jsonrpc":"2.0","id":"#, id.get(), r#","result":"#, &result, "}"].concat(),
        // The id stands before the result, and goes in here: jsonrpsee's type has no negative numbers.
        None => response.as_json().get().replacen("null", id.get(), 1),
    })
}

fn method_name<'a>(call: &Call<'a>) -> Result<Cow<'a, str>> {
    if call.jsonrpc.map(RawValue::get) != Some(r#""2.0""#) {
        return Err(invalid("jsonrpc", r#"it must be "2.0""#));
    }
    let name = call.method.and_then(|name| serde_json::from_str(name.get()).ok());
    name.ok_or_else(|| invalid("method", "it must be a string"))
}
