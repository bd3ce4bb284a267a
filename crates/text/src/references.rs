//! The paths that a text names: in Markdown links, and in backticks.

use std::ops::Range;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

use crate::parser::events;

/// With one of these in its sentence, a path is an example, or a file that need not exist now.
const HEDGES: &str = "e.g eg example examples like such say instead not no never don't avoid if when unless \
    optional optionally create creates created creating add adds adding new name named write writes written save \
    saved saves put place generate generates generated output outputs produce produces emits build builds built \
    copy copied rename renamed move moved remove removed delete deleted formerly previously old legacy was were \
    will would could might may planned future todo becomes bad wrong incorrect good correct upstream external \
    repo repository user user's their ignored gitignored template";
/// A link is meant to be followed, so fewer words excuse it.
const LINK_HEDGES: &str = "e.g eg example if optional generated";
/// With one of these in a heading, or in the line that opens a list, what follows need not exist.
const OPENERS: &str = "example examples e.g template naming generates generated";
/// With one of these just before it, a path is one that the reader is sent to.
const POINTERS: &str = "see read run follow consult refer check documented described defined explained";
/// Words in a name that stand for another.
const PLACEHOLDERS: &str =
    "foo bar baz qux xxx xyz my your some example sample path name filename url link yyyy nnn nnnn x n";

#[derive(Debug, PartialEq, Eq)]
pub struct Reference {
    /// Without a fragment or a line number.
    pub path: String,
    pub span: Range<usize>,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Link,
    /// In backticks, after a word such as "see".
    Pointer,
    /// In backticks.
    Mention,
}

pub fn find(text: &str) -> Vec<Reference> {
    let mut found = Vec::new();
    if !text.contains(['`', '[']) {
        return found;
    }
    let mut context = Context::default();
    for (event, span) in events(text) {
        let (path, form) = match event {
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                context.is_in_link = true;
                (linked_path(&dest_url).filter(|_| link_type != LinkType::Email), Form::Link)
            }
            Event::Code(code) if !context.is_in_link => {
                let points = words(before(text, span.start)).rev().take(3).any(|word| has(POINTERS, word));
                (quoted_path(&code, points), if points { Form::Pointer } else { Form::Mention })
            }
            other => {
                context.follow(&other, &text[span]);
                continue;
            }
        };
        let hedges = if form == Form::Link { LINK_HEDGES } else { HEDGES };
        let is_meant = |path: &String| {
            !context.is_in_examples()
                && !has_placeholder(path)
                && !words(before(text, span.start))
                    .chain(words(after(text, span.end)))
                    .any(|it| has(hedges, it))
        };
        found.extend(path.filter(is_meant).map(|path| Reference { path, span, form }));
    }
    found
}

#[derive(Default)]
struct Context {
    is_in_link: bool,
    heading_has_examples: bool,
    /// The last paragraph ends in a colon, and announces examples.
    list_has_examples: bool,
    lists_open: usize,
}

impl Context {
    fn follow(&mut self, event: &Event<'_>, source: &str) {
        let has_examples = |text: &str| words(text).any(|word| has(OPENERS, word));
        match event {
            Event::End(TagEnd::Link | TagEnd::Image) => self.is_in_link = false,
            Event::Start(Tag::Heading { .. }) => self.heading_has_examples = has_examples(source),
            Event::Start(Tag::List(_)) => self.lists_open += 1,
            Event::End(TagEnd::List(_)) => {
                self.lists_open -= 1;
                self.list_has_examples &= self.lists_open > 0;
            }
            Event::End(TagEnd::Paragraph) if self.lists_open == 0 => {
                let last_line = source.trim_end().lines().last().unwrap_or_default();
                self.list_has_examples =
                    last_line.trim_end_matches('*').ends_with(':') && has_examples(last_line);
            }
            _ => {}
        }
    }

    fn is_in_examples(&self) -> bool {
        self.heading_has_examples || self.list_has_examples && self.lists_open > 0
    }
}

fn linked_path(target: &str) -> Option<String> {
    // Editors write `mdc:` before a path from the root.
    let target = target.strip_prefix("mdc:").unwrap_or(target).split(['#', '?']).next()?;
    let path = percent_decode_str(target).decode_utf8().ok()?;
    // `/pricing` is a page of a site.
    let is_a_path = has_ending(&path) || path.contains('/') && !path.starts_with('/');
    (is_a_path && is_plain(&path.replace(' ', "_"))).then(|| path.into_owned())
}

/// `origin/main` and `text/plain` are no paths, and a lone `index.ts` is a kind of file.
fn quoted_path(code: &str, is_pointed_to: bool) -> Option<String> {
    let path = code.split(['#', ':']).next()?;
    let is_a_path = match path.trim_end_matches('/').trim_start_matches("./").contains('/') {
        true => has_ending(path) || path.ends_with('/'),
        false => is_pointed_to && path.ends_with(".md"),
    };
    (is_a_path && is_plain(path) && !path.starts_with('/') && !code.contains("://")).then(|| path.to_owned())
}

/// No URL, glob, variable, option, package or host.
fn is_plain(path: &str) -> bool {
    let first = path.split('/').next().unwrap_or_default();
    path.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c))
        && !path.starts_with('-')
        && !["...", "//"].iter().any(|it| path.contains(it))
        && ![".com", ".org", ".io", ".net", ".dev", ".ai"]
            .iter()
            .any(|it| first.len() > it.len() && first.ends_with(it))
}

fn has_ending(path: &str) -> bool {
    let ending = path.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map_or("", |it| it.1);
    ending.len() <= 8 && ending.starts_with(|c: char| c.is_ascii_lowercase())
}

fn has_placeholder(path: &str) -> bool {
    let stem = path.rsplit_once('.').filter(|_| has_ending(path)).map_or(path, |it| it.0);
    let is_camel = |part: &str| {
        let rests = ["My", "my", "Your", "Foo", "Some"].into_iter().filter_map(|it| part.strip_prefix(it));
        rests.into_iter().any(|rest| rest.starts_with(char::is_uppercase)) || part.ends_with("Name")
    };
    stem.split(['/', '-', '_', '.']).any(|part| has(PLACEHOLDERS, part) || is_camel(part))
}

/// How far a sentence is followed to each side, so that a long line costs no more than a short one.
const REACH: usize = 240;

/// The part of the sentence that comes before `at`. In hard-wrapped text it spans lines.
fn before(text: &str, at: usize) -> &str {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(REACH))..at];
    &near[(0..near.len()).rev().find(|at| ends_a_sentence(near.as_bytes(), *at)).map_or(0, |end| end + 1)..]
}

fn after(text: &str, at: usize) -> &str {
    let near = &text[at..text.floor_char_boundary(at + REACH)];
    &near[..(0..near.len()).find(|at| ends_a_sentence(near.as_bytes(), *at)).unwrap_or(near.len())]
}

fn ends_a_sentence(text: &[u8], at: usize) -> bool {
    let rest = &text[at + 1..];
    match text[at] {
        b'.' => rest.first().is_some_and(u8::is_ascii_whitespace) && !text[..at].ends_with(b".g"),
        b'\n' => (rest.iter().find(|byte| !b" \t\r".contains(byte)))
            .is_some_and(|next| b"\n-*|#".contains(next) || next.is_ascii_digit()),
        _ => false,
    }
}

/// Paths are no words: `src/new/a.rs` says nothing of a new file.
fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = text.split_whitespace().filter(|word| !word.contains(['/', '`']));
    words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<String> {
        find(text).into_iter().map(|reference| reference.path).collect()
    }

    #[test]
    fn links_and_quoted_paths_are_references() {
        for (text, wanted) in [
            ("Read [the guide](docs/guide.md#setup) first.", "docs/guide.md"),
            ("[a](<docs/a b.md>)", "docs/a b.md"),
            ("[a](docs/a%20b.md)", "docs/a b.md"),
            ("[`src/a.rs`](mdc:src/a.rs)", "src/a.rs"),
            ("[a][b]\n\n[b]: ../guide.md", "../guide.md"),
            ("![plan](/img/plan.png)", "/img/plan.png"),
            ("Routes are in `src/routes.ts:12`.", "src/routes.ts"),
            ("Tests are in `tests/unit/`.", "tests/unit/"),
            ("See `TESTING.md`.", "TESTING.md"),
            ("Never push. Routes are in `src/new/routes.ts`.\n- Do not lint", "src/new/routes.ts"),
        ] {
            assert_eq!(paths(text), [wanted], "{text}");
        }
    }

    #[test]
    fn examples_globs_and_urls_are_none() {
        for text in [
            "[a](https://x.test/a.md) [b](#top) [c](mailto:a@b.test) <a@b.test> [d](/pricing) [e](URL)",
            "`src/**/*.ts` `src/<name>.ts` `src/{a,b}.ts` `$HOME/a.md` `~/a/b.md` `/etc/a.conf` `src/.../a.rs`",
            "`origin/main` `text/plain` `@scope/pkg/a.js` `github.com/a/b.git` `cat a/b.md` `index.ts` `dist/`",
            "`src/foo/a.ts` `path/to/file.ts` `src/MyComponent.tsx` `changes/YYYY-MM-DD.md`",
            "One file for each route, e.g. `src/users.ts`.",
            "Create a file for it, and call it\n`src/users.ts`.",
            "Do not use `src/old_api.ts`.",
            "`logs/run.txt` is generated.",
            "```\n[a](gone.md) `src/gone.rs`\n```\n\n    [a](gone.md)\n\n<!-- [a](gone.md) -->",
            "## Examples\n\n[a](gone.md)",
            "For example:\n\n- `src/users.ts`",
            "This generates types in:\n- `src/shared/proto/`",
        ] {
            assert_eq!(paths(text), [""; 0], "{text}");
        }
    }
}
