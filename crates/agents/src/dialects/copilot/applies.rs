//! What a rule's frontmatter says about when it applies.

use instructd_loader::rule::{GlobSpelling, RuleFormat, When};
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::{GlobBase, GlobStyle, GlobSyntax, Matcher};
use instructd_proto::limits::NEGATED_GLOBS;
use instructd_proto::wire::{Note, NoteCode};
use serde_json::Value;

const KEYS: [&str; 2] = ["applyTo", "paths"];
const STYLE: GlobStyle = GlobStyle { syntax: GlobSyntax::ShellOrName, base: GlobBase::Root };

/// Its rules as their authors mean them, without the faults of its own reading.
pub const AS_MEANT: RuleFormat = RuleFormat {
    endings: &[".instructions.md"],
    keys: &KEYS,
    spelling: GlobSpelling::Quoted,
    // Copilot in an editor needs this.
    always: "applyTo: \"**\"",
    globs: GlobStyle { syntax: GlobSyntax::Lenient, ..STYLE },
    when: |fields, globs| {
        if globs.written.iter().any(|glob| is_everything(glob)) {
            When::Always
        } else if globs.written.is_empty() {
            // Copilot CLI always loads such a rule, and Copilot in an editor never does unasked.
            if fields.text("description").is_some() { When::ByModel } else { When::ByUser }
        } else {
            When::by_globs(fields, globs)
        }
    },
    ..RuleFormat::PLAIN
};

pub enum Applies {
    Always,
    Never { line: Option<usize> },
    To(Patterns),
}

pub struct Patterns {
    pub globs: Matcher,
    pub line: Option<usize>,
}

fn is_everything(glob: &str) -> bool {
    matches!(glob, "**" | "**/*" | "*")
}

/// When the rule with this text applies, and what its author is likely to have got wrong.
pub fn read(text: &str) -> (Applies, Vec<Note>) {
    let fault =
        |message: String, line: Option<usize>| Note::new(NoteCode::InvalidFrontmatter, message).line(line);
    let Some(head) = head(text) else {
        let is_near_miss =
            text.trim_start().starts_with("---") && KEYS.iter().any(|key| field(text, key).is_some());
        let message =
            "its frontmatter is not closed, or does not start on the first line, so the rule always loads";
        return (Applies::Always, Vec::from_iter(is_near_miss.then(|| fault(message.into(), Some(1)))));
    };
    let line_of = |key: &str| field(head, key).map(|(line, _)| line);
    let line = KEYS.into_iter().find_map(line_of);
    // Our YAML parser takes a repeated key and a leading tab; Copilot's does not.
    let repeats =
        KEYS.iter().any(|key| head.lines().filter(|line| value_of(line, key).is_some()).count() > 1);
    let is_refused = repeats || head.starts_with('\t');
    let (written, problem) = match Fields::strict(head) {
        Ok(fields) if is_excluded(&fields) => {
            return (Applies::Never { line: line_of("excludeAgent") }, Vec::new());
        }
        Ok(fields) if !is_refused => {
            (KEYS.iter().find_map(|key| fields.get(key)).map(globs).unwrap_or_default(), None)
        }
        // What is no YAML is searched for the key's own line, so an unquoted glob works.
        parsed => {
            let value = KEYS.iter().find_map(|key| field(head, key)).map_or("", |(_, value)| unquote(value));
            let is_garbled = value.is_empty() || value.starts_with('[') || value.contains(['"', '\'']);
            (split(value), parsed.err().filter(|_| is_garbled))
        }
    };
    let is_always = written.iter().all(|glob| is_everything(glob));
    let effect = if is_always { "always loads" } else { "gets garbled globs" };
    let mut notes = Vec::from_iter(problem.map(|problem| {
        let message = format!("its frontmatter is not valid YAML, and the rule {effect}: {problem}");
        fault(message, problem.line)
    }));
    if is_always {
        let other = line_of("globs").or(line_of("applyto")).filter(|_| line.is_none());
        let message = "Copilot CLI knows only `applyTo` and `paths`, so the rule always loads";
        notes.extend(other.map(|line| fault(message.into(), Some(line))));
        return (Applies::Always, notes);
    }
    let globs = Matcher::new(written, STYLE);
    if notes.is_empty() {
        let problems = globs.problems.iter().take(NEGATED_GLOBS);
        notes.extend(problems.map(|problem| Note::new(NoteCode::InvalidGlob, problem).line(line)));
    }
    (Applies::To(Patterns { globs, line }), notes)
}

/// What stands between a first line of `---` and the next line that starts with `---`.
fn head(text: &str) -> Option<&str> {
    let (opening, rest) = text.split_once('\n')?;
    let end = if rest.starts_with("---") { 0 } else { rest.find("\n---")? + 1 };
    (opening.trim_end() == "---").then(|| &rest[..end])
}

fn is_excluded(fields: &Fields) -> bool {
    let names_it = |value: &Value| matches!(value.as_str(), Some("coding-agent" | "cloud-agent"));
    fields
        .get("excludeAgent")
        .is_some_and(|it| names_it(it) || it.as_array().is_some_and(|all| all.iter().any(names_it)))
}

/// Commas part a text, but not an item of a list.
fn globs(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => split(text),
        Value::Array(items) => {
            items.iter().filter_map(Value::as_str).map(|glob| glob.trim().to_owned()).collect()
        }
        _ => Vec::new(),
    }
}

fn split(text: &str) -> Vec<String> {
    let mut depth = 0_usize;
    let parts = text.split(|c: char| {
        depth =
            (depth + usize::from(matches!(c, '{' | '['))).saturating_sub(usize::from(matches!(c, '}' | ']')));
        c == ',' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

fn value_of<'t>(line: &'t str, key: &str) -> Option<&'t str> {
    line.strip_prefix(key)?.strip_prefix(':').filter(|value| !value.starts_with(|c: char| !c.is_whitespace()))
}

/// The first line of `head` that sets `key`: its number in the file, and its value.
fn field<'t>(head: &'t str, key: &str) -> Option<(usize, &'t str)> {
    (2..).zip(head.lines()).find_map(|(number, line)| Some((number, value_of(line, key)?)))
}

fn unquote(value: &str) -> &str {
    let value = value.split(" #").next().unwrap_or_default().trim();
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
