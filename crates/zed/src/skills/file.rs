//! What Zed requires of a `SKILL.md`.

use std::path::Path;

use instructd_loader::syntax::Problem;
use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::text;
use instructd_proto::wire::profile::Skill;
use instructd_proto::wire::{AbsPath, Scope};
use serde_json::Value;

// Zed's limits.
pub const NAME_CHARS: usize = 64;
pub const FILE_BYTES: usize = 100 * 1024;

pub fn parse(path: &Path, scope: Scope, bytes: &[u8]) -> Result<Skill, Problem> {
    let problem = |message: String, line: Option<usize>| Problem { message, line };
    if bytes.len() > FILE_BYTES {
        return Err(problem(format!("it is larger than Zed's limit of {} KiB", FILE_BYTES >> 10), None));
    }
    let text = text::by_mark(bytes).map_err(|cause| problem(cause.to_string(), cause.line))?;
    let head = frontmatter::split(text.trim_start()).head;
    let head =
        head.ok_or_else(|| problem("it has no frontmatter between two `---` lines".into(), Some(1)))?;
    let fields = Fields::strict(head)
        .map_err(|cause| problem(format!("its frontmatter is not valid YAML: {cause}"), cause.line))?;
    let wrong = |key: &str, fault: &str| {
        let line = text.lines().position(|line| line.split_once(':').is_some_and(|(it, _)| it == key));
        problem(format!("`{key}` {fault}"), line.map(|index| index + 1))
    };
    let required = |key: &str| match fields.get(key) {
        Some(value @ (Value::Number(_) | Value::Bool(_))) => Ok(value.to_string()),
        _ => fields.text(key).map(String::from).ok_or_else(|| wrong(key, "is missing, empty or not text")),
    };

    let (name, description) = (required("name")?, required("description")?);
    if !is_valid_name(&name) {
        return Err(wrong("name", &format!("must be 1 to {NAME_CHARS} of a-z, 0-9 and inner hyphens")));
    }
    let disable_model_invocation = match fields.get("disable-model-invocation") {
        None => false,
        Some(value) => {
            value.as_bool().ok_or_else(|| wrong("disable-model-invocation", "must be true or false"))?
        }
    };
    let path = AbsPath::assert(path);
    Ok(Skill { name, description, path, scope, disable_model_invocation, in_catalogue: false })
}

fn is_valid_name(name: &str) -> bool {
    let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    (1..=NAME_CHARS).contains(&name.len()) && name.bytes().all(is_allowed) && name.trim_matches('-') == name
}
