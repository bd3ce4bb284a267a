//! What an agent requires of a `SKILL.md`, and what it makes of one.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::cause::Flaw;
use crate::syntax::frontmatter::{self, Fields};
use crate::syntax::{Problem, yaml};
use crate::text;

const MANUAL: &str = "disable-model-invocation";

#[derive(Clone, Copy)]
pub struct Format {
    pub max_bytes: usize,
    pub encoding: Encoding,
    /// Whether blank lines may stand before the frontmatter.
    pub allows_blank_start: bool,
    /// Reads the frontmatter.
    pub fields: fn(&str) -> Result<Fields, Problem>,
    pub frontmatter: Frontmatter,
    /// Whether `name: 123` counts as text.
    pub takes_numbers: bool,
    pub name: Name,
    /// Further demands on the name and the fields. It fails with a key, and what that must be.
    pub check: Check,
    /// Whether it refuses a file that has nothing below its frontmatter.
    pub needs_a_body: bool,
    pub description: Description,
    /// Whether `disable-model-invocation` keeps a skill from the model.
    pub has_manual_skills: bool,
}

type Check = fn(&str, &Fields) -> Result<(), (&'static str, &'static str)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8 without a byte-order mark.
    Plain,
    /// The same, but bad bytes are replaced.
    Unmarked,
    /// UTF-8, with or without a mark. Bad bytes are replaced.
    Lossy,
    /// UTF-8, or what a mark says.
    ByMark,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Frontmatter {
    Required,
    /// It may be missing, but not broken.
    Optional,
    /// The agent goes on without fields where it is missing or broken.
    Dispensable,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    Field,
    FieldOrPath,
    Path,
}

#[derive(Clone, Copy)]
pub struct Description {
    /// Makes one from the body, where the field is missing.
    pub fallback: fn(&str) -> Option<String>,
    /// A field whose text is added to it.
    pub sequel: Option<&'static str>,
    pub is_one_line: bool,
    pub limit: Limit,
}

#[derive(Clone, Copy)]
pub enum Limit {
    None,
    /// It is cut to this many characters, the last three of them `...`.
    Chars(usize),
    /// It is cut to this many UTF-16 units, the last of them `…`.
    Units(usize),
    /// With more UTF-16 units than this, the skill is refused.
    Refuses(usize),
}

pub(super) type Fault = (Flaw, Problem);

/// A file that the agent takes.
pub(super) struct Parsed {
    pub name: String,
    pub description: String,
    pub is_manual: bool,
    pub fields: Fields,
    /// What the agent loses of it all the same.
    pub losses: Vec<Fault>,
}

impl Description {
    pub const WHOLE: Self = Self { fallback: |_| None, sequel: None, is_one_line: false, limit: Limit::None };

    /// The first line of `body` that is not blank, without the marks of a heading, in 100 characters.
    pub fn first_line(body: &str) -> Option<String> {
        let line =
            body.lines().map(str::trim).find(|line| !line.is_empty())?.trim_start_matches('#').trim_start();
        Limit::Chars(100).applied_to(line)
    }
}

impl Format {
    pub const DEFAULTS: Self = Self {
        max_bytes: usize::MAX,
        encoding: Encoding::Lossy,
        allows_blank_start: false,
        fields: |head| Ok(Fields::loose(head).0),
        frontmatter: Frontmatter::Required,
        takes_numbers: true,
        name: Name::Field,
        check: |_, _| Ok(()),
        needs_a_body: false,
        description: Description::WHOLE,
        has_manual_skills: true,
    };

    /// The same, with no demand but a name.
    pub(super) fn lenient(self) -> Self {
        let description = Description { fallback: |_| Some(String::new()), ..Description::WHOLE };
        Self { check: |_, _| Ok(()), needs_a_body: false, description, ..self }
    }

    /// `agent` is for the messages. `by_path` is the name that the file's place gives it.
    pub(super) fn parse(&self, agent: &str, by_path: &str, bytes: &[u8]) -> Result<Parsed, Fault> {
        let text = self.decode(agent, bytes)?;
        let (fields, body, loss) = match self.split(agent, &text) {
            (Ok(fields), body) => (fields, body, None),
            (Err((Flaw::NoFrontmatter, _)), body) if self.frontmatter != Frontmatter::Required => {
                (Fields::default(), body, None)
            }
            (Err((Flaw::BlankStart, _)), body) if self.frontmatter == Frontmatter::Optional => {
                (Fields::default(), body, None)
            }
            (Err((flaw, problem)), body) if self.frontmatter == Frontmatter::Dispensable => {
                let message = format!("the model gets its first line for a description, since {problem}");
                (Fields::default(), body, Some(fault(flaw, message, problem.line)))
            }
            (Err((Flaw::NoFrontmatter, _)), _) if is_utf16(bytes) && self.encoding != Encoding::ByMark => {
                let message = format!("it is saved as UTF-16, so {agent} finds no frontmatter");
                return Err(fault(Flaw::Undecodable, message, None));
            }
            (Err(fault), _) => return Err(fault),
        };
        let mut losses = Vec::from_iter(loss);
        let wrong = |flaw: Flaw, key: &str, what: &str| {
            let line = text.lines().position(|line| line.split_once(':').is_some_and(|(it, _)| it == key));
            fault(flaw, format!("`{key}` {what}"), line.map(|index| index + 1))
        };
        let missing = |flaw: Flaw, key: &str| wrong(flaw, key, "is missing, empty or not text");
        let field = |key: &str| match fields.get(key) {
            Some(value @ (Value::Number(_) | Value::Bool(_))) if self.takes_numbers => {
                Some(value.to_string())
            }
            _ => fields.text(key).map(String::from),
        };

        let name = match self.name {
            Name::Field => field("name").ok_or_else(|| missing(Flaw::NoName, "name"))?,
            Name::FieldOrPath => field("name").unwrap_or_else(|| by_path.to_owned()),
            Name::Path => by_path.to_owned(),
        };
        let Description { fallback, sequel, is_one_line, limit } = self.description;
        let description = field("description").or_else(|| fallback(body));
        let mut description = description.ok_or_else(|| missing(Flaw::NoDescription, "description"))?;
        (self.check)(&name, &fields).map_err(|(key, what)| wrong(Flaw::Value(key), key, what))?;
        if self.needs_a_body && body.trim().is_empty() {
            return Err(fault(
                Flaw::NoBody,
                format!("{agent} refuses a skill that has only frontmatter"),
                None,
            ));
        }
        if let Some(more) = sequel.and_then(field) {
            description = format!("{description} - {more}");
        }
        if is_one_line {
            description = text::one_line(&description);
        }
        if let Some((length, most)) = limit.excess(&description) {
            let what = |fate: &str| format!("has {length} characters, and {agent} {fate} past {most}");
            let long = |fate: &str| wrong(Flaw::LongDescription, "description", &what(fate));
            description = limit.cut(&description).ok_or_else(|| long("drops a skill"))?;
            losses.push(long("cuts it"));
        }
        let is_manual = self.has_manual_skills && fields.is_true(MANUAL);
        if fields.is_true(MANUAL) && !is_manual {
            let what = format!("means nothing to {agent}, so its model can use the skill unasked");
            losses.push(wrong(Flaw::NotManual, MANUAL, &what));
        }
        Ok(Parsed { name, description, is_manual, fields, losses })
    }

    fn decode<'b>(&self, agent: &str, bytes: &'b [u8]) -> Result<Cow<'b, str>, Fault> {
        if bytes.len() > self.max_bytes {
            let message = format!("it is larger than {agent}'s limit of {} KiB", self.max_bytes >> 10);
            return Err(fault(Flaw::TooLarge, message, None));
        }
        let undecodable = |cause: text::Undecodable| fault(Flaw::Undecodable, cause.to_string(), cause.line);
        match self.encoding {
            Encoding::Plain | Encoding::Unmarked if bytes.starts_with("\u{feff}".as_bytes()) => {
                let message = format!("it starts with a byte-order mark, so {agent} finds no frontmatter");
                Err(fault(Flaw::ByteOrderMark, message, Some(1)))
            }
            Encoding::Plain => text::strict(bytes).map(Cow::from).map_err(undecodable),
            Encoding::Lossy | Encoding::Unmarked => Ok(encoding_rs::UTF_8.decode_with_bom_removal(bytes).0),
            Encoding::ByMark => text::by_mark(bytes).map_err(undecodable),
        }
    }

    /// The fields, and the body.
    fn split<'t>(&self, agent: &str, text: &'t str) -> (Result<Fields, Fault>, &'t str) {
        let document = frontmatter::split(if self.allows_blank_start { text.trim_start() } else { text });
        let fields = match document.head {
            Some(head) => (self.fields)(head).map_err(|cause| {
                fault(Flaw::Yaml, format!("its frontmatter is not valid YAML: {cause}"), cause.line)
            }),
            None if frontmatter::split(text.trim_start()).head.is_some() => {
                let message =
                    format!("it starts with a blank line or a space, so {agent} finds no frontmatter");
                Err(fault(Flaw::BlankStart, message, Some(1)))
            }
            None => Err(fault(Flaw::NoFrontmatter, "it has no frontmatter between two `---` lines", Some(1))),
        };
        (fields, document.body)
    }
}

impl Limit {
    /// `None` if `text` is refused.
    pub fn applied_to(self, text: &str) -> Option<String> {
        self.excess(text).map_or_else(|| Some(text.to_owned()), |_| self.cut(text))
    }

    /// The length of `text` and the limit, if it is too long.
    fn excess(self, text: &str) -> Option<(usize, usize)> {
        let (length, most) = match self {
            Self::None => return None,
            Self::Chars(most) => (text.chars().count(), most),
            Self::Units(most) | Self::Refuses(most) => (text::utf16_length(text), most),
        };
        (length > most).then_some((length, most))
    }

    fn cut(self, text: &str) -> Option<String> {
        let (most, mark, width): (_, _, fn(char) -> usize) = match self {
            Self::Chars(most) => (most, "...", |_| 1),
            Self::Units(most) => (most, "…", char::len_utf16),
            Self::None | Self::Refuses(_) => return None,
        };
        let mut used = mark.chars().count();
        let kept = text.chars().take_while(|c| {
            used += width(*c);
            used <= most
        });
        Some(kept.chain(mark.chars()).collect())
    }
}

fn is_utf16(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}

fn fault(flaw: Flaw, message: impl Into<String>, line: Option<usize>) -> Fault {
    (flaw, Problem { message: message.into(), line })
}

/// Reads `head` as YAML in which no key may stand twice.
pub fn without_repeats(head: &str) -> Result<Fields, Problem> {
    let fields = Fields::strict(head)?;
    let in_file = |problem: Problem| Problem { line: problem.line.map(|line| line + 1), ..problem };
    yaml::parse_with(head, yaml::Repeats::Refused).map(|_| fields).map_err(in_file)
}

/// Reads `head` with `parse`. If that fails, it quotes each top-level value that `needs_quotes`, and retries.
pub fn quoting(
    head: &str,
    parse: fn(&str) -> Result<Fields, Problem>,
    needs_quotes: fn(&str) -> bool,
) -> Result<Fields, Problem> {
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^([\w-]+):[ \t]+([^\s"'|>][^\r\n]*)"#).expect("a valid pattern"));
    parse(head).or_else(|problem| {
        let quote = |found: &Captures<'_>| match found[2].trim_end() {
            value if needs_quotes(value) => format!("{}: {}", &found[1], Value::from(value)),
            _ => found[0].to_owned(),
        };
        parse(&FIELD.replace_all(head, quote)).map_err(|_| problem)
    })
}
