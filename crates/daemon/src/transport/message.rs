//! One JSON-RPC message, a call or a batch, from its bytes to its reply.

use std::borrow::Cow;
use std::sync::Arc;

use instructd_proto::{Error, ErrorKind, Result, limits};
use jsonrpsee::types::{ErrorObjectOwned, Id, Params};
use jsonrpsee::{ConnectionId, Extensions, MethodCallback, Methods};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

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
    let message: &RawValue = match serde_json::from_slice(bytes) {
        Ok(message) => message,
        Err(error) => {
            return Some(error_reply(None, &Error::new(ErrorKind::ParseError, format!("not JSON: {error}"))));
        }
    };
    if !message.get().starts_with('[') {
        return reply_to_call(methods, exchange, message).await;
    }
    let calls: Vec<&RawValue> = serde_json::from_str(message.get()).unwrap_or_default();
    if !(1..=limits::BATCH_CALLS).contains(&calls.len()) {
        let problem = format!("a batch holds from 1 to {} calls", limits::BATCH_CALLS);
        return Some(error_reply(None, &Error::new(ErrorKind::InvalidRequest, problem)));
    }
    let (mut replies, mut bytes) = (Vec::new(), 0);
    for call in calls {
        let reply = if bytes <= limits::ANSWER_BYTES {
            reply_to_call(methods, exchange, call).await
        } else {
            not_run(call)
        };
        bytes += reply.as_ref().map_or(0, String::len);
        replies.extend(reply);
        // Other clients get their turn.
        tokio::task::yield_now().await;
    }
    (!replies.is_empty()).then(|| format!("[{}]", replies.join(",")))
}

fn not_run(call: &RawValue) -> Option<String> {
    let id = serde_json::from_str::<Call<'_>>(call.get()).ok()?.id?;
    let problem =
        format!("not run: this batch's replies pass the limit of {} MiB", limits::ANSWER_BYTES >> 20);
    Some(error_reply(Some(id), &Error::new(ErrorKind::Limit, problem)))
}

async fn reply_to_call(methods: &Methods, exchange: &Arc<Exchange>, call: &RawValue) -> Option<String> {
    let object = Some(call.get()).filter(|text| text.starts_with('{'));
    let Some(call) = object.and_then(|text| serde_json::from_str::<Call<'_>>(text).ok()) else {
        return Some(error_reply(
            None,
            &Error::new(ErrorKind::InvalidRequest, "a call is an object with each member once"),
        ));
    };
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
    let id = call.id.and_then(|id| serde_json::from_str::<Id<'_>>(id.get()).ok()).map(Id::into_owned);
    let is_exotic = id.is_none();
    let params = Params::new(call.params.map(RawValue::get)).into_owned();
    let mut extensions = Extensions::new();
    extensions.insert(exchange.clone());
    // The session in the extensions tells connections apart.
    let response = callback(id.unwrap_or(Id::Null), params, ConnectionId(0), usize::MAX, extensions).await;
    let (ready, id) = (exchange.take_ready(), call.id?);
    if let Some(result) = ready {
        return Some([r#"{"jsonrpc":"2.0","id":"#, id.get(), r#","result":"#, result.get(), "}"].concat());
    }
    let reply = String::from(Box::<str>::from(response.into_json()));
    Some(if is_exotic { with_id(reply, id) } else { reply })
}

fn method_name<'a>(call: &Call<'a>) -> Result<Cow<'a, str>> {
    if call.jsonrpc.map(RawValue::get) != Some(r#""2.0""#) {
        return Err(invalid("jsonrpc", r#"it must be "2.0""#));
    }
    let name = call.method.and_then(|name| serde_json::from_str(name.get()).ok());
    name.ok_or_else(|| invalid("method", "it must be a string"))
}

/// JSON-RPC allows negative and fractional ids, which jsonrpsee's type cannot hold.
fn with_id(reply: String, id: &RawValue) -> String {
    let Ok(Value::Object(mut members)) = serde_json::from_str(&reply) else { return reply };
    members.shift_remove("id");
    format!(r#"{{"id":{},{}"#, id.get(), &Value::Object(members).to_string()[1..])
}
