//! The language server, over standard input and output.

mod actions;
mod features;
mod findings;
mod workspace;

use serde_json::{Value, json};

/// `[line, column, line, column]`.
fn corners(range: &Value) -> [u64; 4] {
    ["/start/line", "/start/character", "/end/line", "/end/character"]
        .map(|at| range.pointer(at).unwrap().as_u64().unwrap())
}

fn insertion(line: usize, character: usize, text: &str) -> Value {
    let position = json!({"line": line, "character": character});
    json!({"range": {"start": position, "end": position}, "text": text})
}

fn strings<'v>(list: &'v Value, pointer: &str) -> Vec<&'v str> {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().as_str().unwrap()).collect()
}
