//! A rule file, as Cline parses it.

use instructd_loader::syntax::Problem;
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::syntax::yaml::{self, Repeats};
use instructd_loader::text;
use serde_json::Value;

pub struct Rule {
    pub name: String,
    pub body: String,
    /// The key that turns it off, and that key's line.
    pub switched_off: Option<(&'static str, Option<usize>)>,
}

/// A key whose value has another type than it must, and that type.
pub struct WrongType(&'static str, &'static str);

impl Rule {
    /// `default_name` counts unless the frontmatter gives one. A problem's line is that in the file.
    pub fn parse(text: &str, default_name: &str) -> Result<Self, Problem> {
        let text = text::without_mark(text);
        let (head, body) = split(text).unwrap_or(("", text));
        let values = yaml::parse_with(head, Repeats::Refused)
            .map_err(|problem| Problem { line: problem.line.map(|line| line + 1), ..problem })?;
        let fields = Fields::from(values);
        let line_of = |key: &str| (2..).zip(head.lines()).find(|(_, it)| it.starts_with(key)).map(|it| it.0);
        let refuse = |WrongType(key, wanted)| Problem {
            message: format!("`{key}` must be {wanted}"),
            line: line_of(key),
        };
        if fields.get("name").is_some_and(|name| !name.is_null() && !name.is_string()) {
            return Err(refuse(WrongType("name", "text")));
        }
        Ok(Self {
            name: fields.text("name").unwrap_or(default_name.trim()).to_owned(),
            body: body.trim().to_owned(),
            switched_off: switched_off_by(&fields).map_err(refuse)?.map(|key| (key, line_of(key))),
        })
    }
}

/// The key that turns a rule off, if one does. `enabled` is not looked at where `disabled` has a value.
pub fn switched_off_by(fields: &Fields) -> Result<Option<&'static str>, WrongType> {
    for (key, off) in [("disabled", true), ("enabled", false)] {
        match fields.get(key) {
            None | Some(Value::Null) => {}
            Some(Value::Bool(value)) => return Ok((*value == off).then_some(key)),
            Some(_) => return Err(WrongType(key, "true or false")),
        }
    }
    Ok(None)
}

/// The frontmatter and the rest. No space may follow the first fence, and anything may follow the second.
fn split(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("---\n").or_else(|| text.strip_prefix("---\r\n"))?;
    rest.split_once("\n---")
}
