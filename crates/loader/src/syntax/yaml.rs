//! YAML 1.2, with limits that keep aliases and nesting from multiplying.

use instructd_proto::limits::{FRONTMATTER_BYTES, YAML_DEPTH, YAML_VALUES};
use serde_json::Value;
use serde_saphyr::options::DuplicateKeyPolicy;

use super::Problem;

/// What becomes of a key that stands twice.
#[derive(Clone, Copy)]
pub enum Repeats {
    LastWins,
    Refused,
}

/// Of two equal keys the last one counts, as in most agents' parsers.
pub fn parse(text: &str) -> Result<Value, Problem> {
    parse_with(text, Repeats::LastWins)
}

pub fn parse_with(text: &str, repeats: Repeats) -> Result<Value, Problem> {
    crate::parsed::once("YAML", (text, std::mem::discriminant(&repeats)), || read(text, repeats))
}

fn read(text: &str, repeats: Repeats) -> Result<Value, Problem> {
    if text.len() > FRONTMATTER_BYTES {
        return Err(Problem::new(format!("the YAML is longer than the limit of {FRONTMATTER_BYTES} bytes")));
    }
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: YAML_DEPTH,
            max_nodes: YAML_VALUES,
            max_total_scalar_bytes: 4 * FRONTMATTER_BYTES,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: YAML_VALUES },
        duplicate_keys: match repeats {
            Repeats::LastWins => DuplicateKeyPolicy::LastWins,
            Repeats::Refused => DuplicateKeyPolicy::Error,
        },
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| Problem {
        message: error.to_string(),
        line: error.location().and_then(|at| usize::try_from(at.line()).ok()),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_plain_yaml() {
        assert_eq!(
            parse("a: [x, 1]\nb: no\nc: 1\nc: true\n"),
            Ok(json!({"a": ["x", 1], "b": "no", "c": true}))
        );
        assert_eq!(parse("a: &x [y]\nb: *x\n"), Ok(json!({"a": ["y"], "b": ["y"]})));
        assert_eq!(parse("# nothing\n"), Ok(Value::Null));
    }

    #[test]
    fn a_problem_has_its_line() {
        assert_eq!(parse("a: 1\nb: x: y\n").unwrap_err().line, Some(2));
    }

    #[test]
    fn refuses_what_multiplies() {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","));
        let laughs = format!("a0: &a0 [x]\n{}", (1..12).map(level).collect::<String>());
        let long = format!("a: &a {}\nb: [{}]", "x".repeat(200_000), ["*a"; 90].join(","));
        let deep = format!("{}{}", "[".repeat(100), "]".repeat(100));
        for text in [laughs, long, deep, "#".repeat(FRONTMATTER_BYTES + 1)] {
            assert!(parse(&text).is_err(), "{}", &text[..40]);
        }
    }
}
