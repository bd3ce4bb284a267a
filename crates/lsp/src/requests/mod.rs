//! The answers to the editor's requests.

mod actions;
mod commands;
mod context;
mod edits;
mod explain;
mod hover;
mod imports;
mod pages;

use instructd_proto::wire::{Error, ErrorKind, Result};
use lsp_server::Request;
use lsp_types::Uri;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use commands::Reply;
pub use context::Context;
pub use pages::Pages;

/// The document whose findings a request has to wait for.
pub fn subject(request: &Request) -> Option<Uri> {
    let uri = ["/textDocument/uri", "/arguments/0"].iter().find_map(|at| request.params.pointer(at))?;
    uri.as_str().map(Uri::from)
}

pub fn answer(context: &Context, Request { method, params, .. }: Request) -> Result<Reply> {
    match method.as_str() {
        "textDocument/hover" => call(context, params, hover::hover),
        "textDocument/codeLens" => call(context, params, hover::lenses),
        "textDocument/documentLink" => call(context, params, imports::links),
        "textDocument/definition" => call(context, params, imports::definition),
        "textDocument/completion" => call(context, params, imports::completions),
        "textDocument/codeAction" => call(context, params, actions::actions),
        "workspace/executeCommand" => commands::execute(context, decode(params)?),
        "instructd/explain" => call(context, params, explain::explain),
        _ => Err(Error::new(ErrorKind::MethodNotFound, format!("there is no method {method:.80}"))),
    }
}

fn call<P: DeserializeOwned, R: Serialize>(
    context: &Context,
    params: Value,
    handler: fn(&Context, P) -> Result<R>,
) -> Result<Reply> {
    Ok(Reply { result: json!(handler(context, decode(params)?)?), ..Reply::default() })
}

fn decode<P: DeserializeOwned>(params: Value) -> Result<P> {
    serde_json::from_value(params).map_err(|cause| Error::param("params", cause))
}
