//! The paths that a text names: in Markdown links, in backticks, and in its prose.

use std::ops::Range;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

use crate::parser::events;
use crate::sentence::{Examples, before, has, is_hedged, words};

/// With one of these in its sentence, a path is an example, or a file that need not exist now.
const HEDGES: &str = "e.g eg example examples like such say instead not no never don't avoid if when unless \
    optional optionally create creates created creating add adds adding new name named write writes written save \
    saved saves put place generate generates generated output outputs produce produces emits build builds built \
    copy copied rename renamed move moved remove removed delete deleted former formerly previously old legacy was were \
    will would could might may planned future todo becomes bad wrong incorrect good correct upstream external \
    repo repository user user's their ignored gitignored template";
/// A link is meant to be followed, so fewer words excuse it.
const LINK_HEDGES: &str = "e.g eg example if optional generated";
/// What follows a path at the head of a list item says what the file is about, as in "how to add a tool".
const ENTRY_HEDGES: &str = "e.g eg if when optional generated created output ignored gitignored not removed deleted \
    legacy planned future todo new";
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
    /// In prose, with no marks.
    Bare,
}

pub fn find(text: &str) -> Vec<Reference> {
    let mut found = Vec::new();
    if !text.contains(['`', '[', '/']) {
        return found;
    }
    let (mut examples, mut is_in_link, mut is_in_code) = (Examples::default(), false, false);
    // A path in frontmatter is a glob.
    let mut searched = text.strip_prefix("---").and_then(|rest| rest.find("\n---")).map_or(0, |at| at + 3);
    for (event, span) in events(text) {
        examples.follow(&event, &text[span.clone()]);
        let mut add = |path: Option<String>, span: Range<usize>, form: Form| {
            let hedges = match form {
                Form::Link => LINK_HEDGES,
                _ if heads_an_entry(text, &span) => ENTRY_HEDGES,
                _ => HEDGES,
            };
            let is_meant = |path: &String| {
                !examples.are_open() && !has_placeholder(path) && !is_hedged(text, &span, hedges)
            };
            found.extend(path.filter(is_meant).map(|path| Reference { path, span, form }));
        };
        match event {
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                is_in_link = true;
                add(linked_path(&dest_url).filter(|_| link_type != LinkType::Email), span, Form::Link);
            }
            Event::End(TagEnd::Link | TagEnd::Image) => is_in_link = false,
            Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Code(code) if !is_in_link => {
                let points = words(before(text, span.start)).rev().take(3).any(|word| has(POINTERS, word));
                add(quoted_path(&code, points), span, if points { Form::Pointer } else { Form::Mention });
            }
            Event::Text(_) if !is_in_link && !is_in_code => {
                // The parser splits a word at each `_` and `*`, so it is taken whole from the source.
                while let Some(slash) =
                    text.get(searched.max(span.start)..span.end).and_then(|it| it.find('/'))
                {
                    let word = word_around(text, searched.max(span.start) + slash);
                    searched = word.end;
                    let word = without_marks(text, word);
                    add(quoted_path(&text[word.clone()], false), word, Form::Bare);
                }
            }
            _ => {}
        }
    }
    found
}

/// The edits that make each reference to `from` one to `to`, in the order of the text.
pub fn repointed(text: &str, from: &str, to: &str) -> Vec<(Range<usize>, String)> {
    let is_in_a_path = |c: char| c.is_alphanumeric() || "._-/".contains(c);
    let mut edits = Vec::new();
    for Reference { span, .. } in find(text).into_iter().filter(|it| it.path == from) {
        // A link may have the path as its label too.
        let source = &text[span.clone()];
        let is_whole = |at: &usize| {
            !source[..*at].ends_with(is_in_a_path) && !source[at + from.len()..].starts_with(is_in_a_path)
        };
        let starts = source.match_indices(from).map(|(at, _)| at).filter(is_whole).map(|at| span.start + at);
        edits.extend(starts.map(|start| (start..start + from.len(), to.to_owned())));
    }
    edits
}

/// Whether the line is `- PATH: words`, or has a dash for the colon.
fn heads_an_entry(text: &str, span: &Range<usize>) -> bool {
    let lead = text[..span.start].trim_end_matches('*').trim_end_matches(' ');
    let starts_an_item = lead
        .strip_suffix(['-', '*'])
        .is_some_and(|it| it.trim_end_matches(' ').ends_with('\n') || it.is_empty());
    starts_an_item && text[span.end..].trim_start_matches(['*', ' ']).starts_with([':', '-', '–', '—'])
}

fn word_around(text: &str, at: usize) -> Range<usize> {
    let is_inside = |c: char| !c.is_whitespace();
    text[..at].trim_end_matches(is_inside).len()..text.len() - text[at..].trim_start_matches(is_inside).len()
}

/// Without the emphasis, quotes and punctuation around it.
fn without_marks(text: &str, word: Range<usize>) -> Range<usize> {
    let rest = text[word.clone()].trim_start_matches(['(', '"', '\'', '*']);
    let start = word.end - rest.len();
    start..start + rest.trim_end_matches([')', '"', '\'', '*', '.', ',', ':', ';', '!', '?']).len()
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
