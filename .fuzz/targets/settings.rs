//! An edit of a JSONC file changes the one value that it is for, and sync's items come out without a trace.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/plan/src/sync/lock.rs"]
mod lock;
#[allow(dead_code)]
#[path = "../../crates/plan/src/sync/merge.rs"]
mod merge;
#[allow(dead_code)]
#[path = "../../crates/plan/src/sync/setting.rs"]
mod setting;

use std::path::Path;

use instructd_loader::jsonc;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|input: &str| {
    for text in [input.to_owned(), format!("{{{input}}}"), format!("{{\"a\": {{\"b\": [{input}]}}}}")] {
        let Some(before) = value(&text) else { continue };

        let edited = jsonc::apply(Path::new(""), Some(text.as_bytes()), |_, top| {
            top.append("new key", jsonc::input(&json!([input])));
            Ok(())
        });
        let mut wanted = before.clone();
        wanted["new key"] = json!([input]);
        let after = edited.expect("it parses").expect("it has changed").1;
        assert_eq!(value(&after), Some(wanted), "{after:?}");

        let Some((after, added)) = setting::add(&text, &["a", "b"], vec!["c.md".into()]) else { continue };
        let mut wanted = before;
        let items = wanted["a"]["b"].as_array().into_iter().flatten().cloned();
        wanted["a"]["b"] = items.chain([json!("c.md")]).collect();
        assert_eq!(value(&after), Some(wanted), "{after:?}");
        assert!(setting::has_all(&after, &added));
        assert_eq!(setting::remove(&after, &added), Some(text));
    }
});

fn value(text: &str) -> Option<Value> {
    let json = text.trim_start_matches('\u{feff}');
    jsonc_parser::parse_to_serde_value::<Value>(json, &jsonc::SYNTAX).ok().filter(Value::is_object)
}
