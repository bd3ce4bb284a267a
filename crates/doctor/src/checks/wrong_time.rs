//! A rule that loads at another time than its author means.

use std::path::{Path, PathBuf};

use instructd_agents::{Agent, names};
use instructd_loader::Matcher;
use instructd_loader::rule::{Rule, RuleFormat, When};
use instructd_loader::syntax::frontmatter::{self, Document, Fields};
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Why};

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::run::Run;
use crate::survey::{Survey, Timing};
use instructd_context::Snapshot;

/// The keys for a scope that no dialect knows, in the form of [`plain`].
const OTHER_SCOPE_KEYS: [&str; 3] = ["include", "pattern", "appliesto"];
/// How far down frontmatter is looked for that does not stand at the top.
const LINES_ABOVE: usize = 5;

pub static CHECK: Check =
    Check { answered, surveyed, may_be_meant: true, ..Check::of(Code::WrongTime, advice) };

/// What a rule's frontmatter says of its time, in any agent's words.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Intent {
    Always,
    Scoped,
    OnRequest,
}

struct Statement {
    intent: Intent,
    key: String,
    line: Option<usize>,
}

/// A file that a waiting rule imports, and that loads without waiting.
fn answered(run: &Run<'_>) -> Vec<Loss> {
    let imported = run.answer.sources.iter().filter(|source| source.why == Why::Import && source.bytes > 0);
    let loss = |path: &Path, rule: &Path| {
        run.answer.skipped.iter().find(|entry| entry.reason == Reason::OnRead && *entry.path == *rule)?;
        let (agent, named) = (run.agent.name, run.snapshot.show(rule));
        let message = format!("the scoped rule {named} imports it, yet {agent} loads it in every session");
        Some(run.in_file(Code::WrongTime, path, &message).other(Some(rule)))
    };
    imported.filter_map(|source| loss(source.path.as_deref()?, source.by.as_deref()?)).collect()
}

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let rules = Vec::from_iter(survey.timings.iter());
    let of_rule = |(path, timings): &(&PathBuf, &Vec<(&'static Agent, Timing)>)| {
        let text = survey.snapshot.text(&survey.snapshot.view(), path).unwrap_or_default();
        let losses = timings.iter().filter_map(|(agent, timing)| judge(path, &text, agent, *timing));
        Vec::from_iter(losses.filter(|loss| !survey.has_bad_frontmatter(loss)))
    };
    survey.snapshot.in_parallel(&rules, of_rule).concat()
}

fn judge(path: &Path, text: &str, agent: &'static Agent, timing: Timing) -> Option<Loss> {
    let (head, lines_above) = head_of(text);
    let statements = head.map(|head| statements(head, lines_above)).unwrap_or_default();
    let find = |intent: Intent| statements.iter().find(|it| it.intent == intent);
    let statement = find(Intent::Always).or(find(Intent::Scoped)).or(find(Intent::OnRequest));
    let (name, format) = (agent.name, format_of(agent, path));
    let actual = match timing {
        Timing::Always | Timing::Brought => "always loads it",
        Timing::OnRead => "loads it only for the files that it names",
        Timing::OnRequest => "never loads it unasked",
    };
    let (message, line) = match (statement, timing) {
        (None, Timing::OnRequest) if head.is_none() && !text.trim().is_empty() => {
            (format!("it has no frontmatter, so {name} {actual}"), None)
        }
        (None, _) => return None,
        (Some(Statement { intent, key, line }), _) => {
            let meaning = match (intent, timing) {
                (Intent::Always, Timing::OnRead | Timing::OnRequest) => "always",
                (Intent::Scoped, Timing::Always | Timing::Brought | Timing::OnRequest) => {
                    "for some files only"
                }
                (Intent::OnRequest, Timing::Always | Timing::Brought) => "on request only",
                _ => return None,
            };
            let cause = match timing {
                Timing::Brought => ", since an import or a setting names it",
                _ if lines_above > 0 => ", since its frontmatter does not start on the first line",
                _ => "",
            };
            (format!("`{key}` says that it applies {meaning}, but {name} {actual}{cause}"), *line)
        }
    };
    let is_own = names::owner(path).is_none_or(|owner| owner == agent);
    let weight = match timing {
        // That is the only way to give another agent's rule to one that has none.
        Timing::Brought if !is_own => Weight::Never,
        _ if is_own => Weight::IfUsed,
        _ => Weight::IfNamed,
    };
    let remedy = match (timing, format.and_then(|format| format.keys.first())) {
        (Timing::Brought, _) => "take out the import or the setting that names it".to_owned(),
        _ if lines_above > 0 => "move the frontmatter to the very top".to_owned(),
        _ if statement.is_some_and(|it| it.intent == Intent::OnRequest) => "make it a skill".to_owned(),
        (Timing::OnRead, Some(key)) => format!("remove `{key}`, or the key that says otherwise"),
        (Timing::OnRequest, Some(key)) if statement.is_none_or(|it| it.intent == Intent::Always) => {
            format!("put `{}` in its frontmatter, or name its files under `{key}`", line_for_always(format?)?)
        }
        (_, Some(key)) => match format.map_or("", |it| it.for_files) {
            "" => format!("name its files under `{key}`, the key that {name} reads"),
            line => format!("put `{line}` in its frontmatter, and name its files under `{key}`"),
        },
        (_, None) => format!("{name} has no scoped rules here: move it to the folder that it is about"),
    };
    let loss = Loss::new(Code::WrongTime, path, message).line(line).weight(weight).of(agent);
    Some(Loss { advice: Some(remedy), ..loss.detail(Detail::Place(None, line)) })
}

fn format_of(agent: &Agent, path: &Path) -> Option<&'static RuleFormat> {
    let holds = |name: &str| path.ancestors().any(|step| step.ends_with(name));
    agent.files.iter().find(|spec| holds(spec.name))?.format
}

fn line_for_always(format: &RuleFormat) -> Option<String> {
    let all_files = format!("{}: \"**\"", format.keys.first()?);
    ["alwaysApply: true", format.always, &all_files]
        .into_iter()
        .filter(|it| !it.is_empty())
        .map(String::from)
        .find(|line| {
            let rule = Rule::of(format, &Document { head: Some(line), body: "", lines_before_body: 0 });
            matches!(rule.when, When::Always | When::OnRead)
        })
}

/// The frontmatter, even if blank lines or a comment stand above it, and how many lines those are.
fn head_of(text: &str) -> (Option<&str>, usize) {
    let mut rest = text;
    for above in 0..=LINES_ABOVE {
        if let Some(head) = frontmatter::split(rest).head {
            return (Some(head), above);
        }
        match rest.split_once('\n') {
            Some((line, more)) if line.trim().is_empty() || line.starts_with("<!--") => rest = more,
            _ => break,
        }
    }
    (None, 0)
}

fn statements(head: &str, lines_above: usize) -> Vec<Statement> {
    let fields = Fields::loose(head).0;
    let is_scope_key = |key: &str| {
        let known = names::all().iter().flat_map(|it| &it.seekers).filter_map(|(_, spec)| spec.format);
        OTHER_SCOPE_KEYS.contains(&key) || known.flat_map(|format| format.keys).any(|it| plain(it) == key)
    };
    let statement = |key: &str| {
        let intent = match (plain(key).as_str(), fields.text(key)) {
            ("alwaysapply", _) if fields.is_true(key) => Intent::Always,
            ("alwaysapply", _) | ("trigger" | "inclusion", Some("manual" | "model_decision" | "auto")) => {
                Intent::OnRequest
            }
            ("trigger" | "inclusion", Some("always" | "always_on")) => Intent::Always,
            (other, _) if is_scope_key(other) => {
                let globs = Some(fields.patterns(key)).filter(|globs| !globs.is_empty())?;
                let is_all = globs.iter().any(|glob| ["*", "**", "**/*"].contains(&glob.as_str()))
                    || Matcher::new(globs, RuleFormat::PLAIN.globs).is_unlimited;
                // To an agent that waits for any file, that is as good as always.
                Some(Intent::Scoped).filter(|_| !is_all)?
            }
            _ => return None,
        };
        let line = head.lines().position(|line| line.starts_with(key)).map(|at| lines_above + at + 2);
        Some(Statement { intent, key: key.to_owned(), line })
    };
    let mut statements = Vec::from_iter(fields.keys().filter_map(statement));
    // A key that names the mode outweighs globs that an editor has left behind.
    if statements.iter().any(|it| it.intent == Intent::OnRequest && plain(&it.key) != "alwaysapply") {
        statements.retain(|statement| statement.intent != Intent::Scoped);
    } else if fields.keys().any(|key| is_scope_key(&plain(key)) && !fields.patterns(key).is_empty()) {
        // Beside globs for all files, `alwaysApply: false` asks for no more than that a file is read.
        statements.retain(|statement| statement.intent != Intent::OnRequest);
    }
    statements
}

/// A key without what people get wrong: letter case, separators and the plural.
fn plain(key: &str) -> String {
    key.to_lowercase().replace(['_', '-'], "").trim_end_matches('s').to_owned()
}

fn advice(snapshot: &Snapshot, loss: &Loss) -> String {
    let rule = loss.other.as_deref().map(|rule| snapshot.show(rule)).unwrap_or_default();
    loss.advice.clone().unwrap_or_else(|| format!("put its text into {rule}, in place of the import"))
}
