//! Finds the commands on a page. `docs/writing-the-manual.md` gives the marks that a page can use.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::Page;

/// What is typed into the shell in one go.
pub struct Step {
    pub script: String,
    /// Where it stands on the page.
    pub offset: usize,
    /// Where the page shows its output, if it does.
    pub output: Option<Range<usize>>,
    pub exit_code: i32,
}

impl Step {
    /// A script in which each command must succeed.
    pub fn silent(script: &str, offset: usize) -> Self {
        Self { script: format!("set -e\n{script}\nset +e"), offset, output: None, exit_code: 0 }
    }
}

pub fn steps(page: &Page) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut is_exempt = false;
    for (event, range) in Parser::new(&page.text).into_offset_iter() {
        match event {
            Event::Start(Tag::HtmlBlock) => {
                let comment = page.text[range.clone()].trim().trim_end_matches("-->").trim_end();
                is_exempt = comment.starts_with("<!-- not run: ");
                if let Some(other) = comment.strip_prefix("<!-- set-up: ") {
                    let first = self::steps(&Page::read(page.beside(other))).remove(0);
                    steps.push(Step { offset: range.start, output: None, ..first });
                } else if let Some(script) = comment.strip_prefix("<!-- set-up\n") {
                    steps.push(Step::silent(script, range.start));
                }
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                steps.extend(of_block(page, &info, range, std::mem::take(&mut is_exempt)));
            }
            _ => {}
        }
    }
    steps
}

fn of_block(page: &Page, info: &str, block: Range<usize>, is_exempt: bool) -> Vec<Step> {
    let text = &page.text[block.clone()];
    let body = block.start + text.find('\n').unwrap() + 1..block.start + text.rfind('\n').unwrap() + 1;
    let (language, attribute) = info.split_once(' ').unwrap_or((info, ""));
    match (language, attribute.split_once('='), is_exempt) {
        ("console", None, false) => transcript(page, body, 0),
        ("console", Some(("exit", code)), false) => transcript(page, body, code.parse().unwrap()),
        ("sh", None, false) => vec![Step::silent(&page.text[body], block.start)],
        ("sh", None, true) => Vec::new(),
        (_, Some(("title", path)), false) => {
            let (path, text) = (path.trim_matches('"'), &page.text[body]);
            let script = format!("mkdir -p \"$(dirname {path})\"\ncat > {path} <<'END'\n{text}END");
            vec![Step::silent(&script, block.start)]
        }
        ("" | "console" | "bash" | "shell", ..) | (_, Some(_), _) | (.., true) => {
            panic!("{}: a block marked `{info}` would escape the test", page.place(block.start))
        }
        _ => Vec::new(),
    }
}

/// Each line that starts with `$ ` is a command, and the lines below it are its output.
fn transcript(page: &Page, body: Range<usize>, last_exit_code: i32) -> Vec<Step> {
    let mut steps = Vec::<Step>::new();
    let mut offset = body.start;
    for line in page.text[body].split_inclusive('\n') {
        let end = offset + line.len();
        if let Some(command) = line.strip_prefix("$ ") {
            steps.push(Step {
                script: command.trim_end().into(),
                offset,
                output: Some(end..end),
                exit_code: 0,
            });
        } else {
            let output = steps.last_mut().and_then(|step| step.output.as_mut());
            output.unwrap_or_else(|| panic!("{}: no command comes first", page.place(offset))).end = end;
        }
        offset = end;
    }
    steps.last_mut().unwrap().exit_code = last_exit_code;
    steps
}
