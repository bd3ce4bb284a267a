//! Who loads a file, as a lens and a hover on its first line; and on a glob, what it matches.

use std::fmt::Write as _;

use instructd_agents::Agent;
use instructd_doctor::live::{Fate, GlobMatches, Inspector, Reader};
use instructd_loader::syntax::markdown::{as_code, as_text};
use instructd_proto::wire::Result;
use lsp_types::{CodeLens, CodeLensParams, Command, Contents, Hover, HoverParams, MarkupContent, MarkupKind};
use serde_json::json;

use super::context::Context;
use crate::client::SHOW_READERS;

const NAMES_IN_A_LENS: usize = 3;
const FILES_NAMED: usize = 10;

pub fn hover(context: &Context, params: HoverParams) -> Result<Option<Hover>> {
    let place = params.text_document_position_params;
    let Some((document, inspector)) = context.inspect(&place.text_document.uri)? else { return Ok(None) };
    let positions = context.snapshot.positions(&document.text);
    let found = match place.position.line {
        0 => readers(&inspector, &inspector.readers(&document.path)?)
            .map(|text| (text, positions.first_line())),
        _ => {
            let matches =
                inspector.glob_at(&document.path, &document.text, positions.offset(place.position))?;
            matches.map(|it| (matched_files(&it), positions.range(it.span)))
        }
    };
    Ok(found.map(|(value, range)| Hover {
        contents: Contents::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value }),
        range: Some(range),
    }))
}

pub fn lenses(context: &Context, params: CodeLensParams) -> Result<Vec<CodeLens>> {
    let Some((document, inspector)) = context.inspect(&params.text_document.uri)? else {
        return Ok(Vec::new());
    };
    let readers = inspector.readers(&document.path)?;
    if readers.is_empty() {
        return Ok(Vec::new());
    }
    let short = |reader: &Reader| match &reader.fate {
        Fate::Skips(_) => inspector.is_in_use(reader.agent).then(|| "not loaded".to_owned()),
        Fate::IsSetUpBy(_) => Some("settings".into()),
        fate => describe(&inspector, fate),
    };
    let groups = group(&readers, short);
    let parts = Vec::from_iter(
        groups.iter().map(|(what, agents)| format!("{what}: {}", names(agents, NAMES_IN_A_LENS))),
    );
    let title = if parts.is_empty() { "No agent loads this file".into() } else { parts.join(" · ") };
    let command = Command {
        title,
        tooltip: None,
        command: SHOW_READERS.into(),
        arguments: Some(vec![json!(document.uri)]),
    };
    let range = context.snapshot.positions(&document.text).first_line();
    Ok(vec![CodeLens { range, command: Some(command), data: None }])
}

/// In Markdown. None if the file is nothing to any agent.
pub fn readers(inspector: &Inspector<'_>, readers: &[Reader]) -> Option<String> {
    let is_loaded = readers.iter().any(|reader| !matches!(reader.fate, Fate::Skips(_)));
    let mut text = String::from(if is_loaded {
        "**Who loads this file**\n\n"
    } else {
        "**No agent loads this file**\n\n"
    });
    for (what, agents) in group(readers, |reader| describe(inspector, &reader.fate)) {
        let _ = writeln!(text, "- **{}**: {}", names(&agents, usize::MAX), as_text(&what));
    }
    let mut others = Vec::new();
    for Reader { agent, fate } in readers {
        match fate {
            Fate::Skips(cause) if inspector.is_in_use(agent) => {
                let cause = cause.replace(&format!(" {}/", inspector.root().display()), " ");
                let _ = writeln!(text, "- **{}**: not loaded. {}", agent.name, as_text(&capitalized(&cause)));
            }
            Fate::Skips(_) => others.push(*agent),
            _ => {}
        }
    }
    if is_loaded && !others.is_empty() {
        let _ = writeln!(text, "\nNot loaded by {}.", names(&others, usize::MAX));
    }
    (!readers.is_empty()).then_some(text)
}

pub fn capitalized(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    // Some agents spell their name in lower case.
    let is_a_name = instructd_agents::all().any(|agent| text.starts_with(agent.name));
    if is_a_name { text.to_owned() } else { first.to_uppercase() + rest }
}

fn describe(inspector: &Inspector<'_>, fate: &Fate) -> Option<String> {
    match fate {
        Fate::Gets(portion) => {
            let (size, when) = (portion.tokens(), portion.arrival.describe(inspector.root()));
            Some(match (portion.is_skill, portion.cut_at) {
                (true, _) => format!("offered {when}, ~{size} tokens when used"),
                (_, Some(_)) => format!("cut to ~{size} tokens {when}"),
                _ => format!("~{size} tokens {when}"),
            })
        }
        Fate::IsSetUpBy(tokens) => Some(format!("reads it as settings, and starts with ~{tokens} tokens")),
        Fate::Skips(_) => None,
    }
}

/// The agents of which the same is said.
fn group(readers: &[Reader], say: impl Fn(&Reader) -> Option<String>) -> Vec<(String, Vec<&'static Agent>)> {
    let mut groups: Vec<(String, Vec<&Agent>)> = Vec::new();
    for (what, agent) in readers.iter().filter_map(|reader| Some((say(reader)?, reader.agent))) {
        match groups.iter_mut().find(|(known, _)| *known == what) {
            Some((_, agents)) => agents.push(agent),
            None => groups.push((what, vec![agent])),
        }
    }
    groups
}

fn names(agents: &[&Agent], most: usize) -> String {
    let named = Vec::from_iter(agents.iter().take(most).map(|agent| agent.name)).join(", ");
    if agents.len() > most { format!("{named} and {} more", agents.len() - most) } else { named }
}

fn matched_files(GlobMatches { globs, verdicts, .. }: &GlobMatches) -> String {
    let (mut text, written) =
        (String::new(), Vec::from_iter(globs.iter().map(|glob| as_code(glob))).join(" with "));
    for (agents, files) in verdicts {
        let count = match files.len() {
            0 => "no file".into(),
            1 => "1 file".into(),
            many => format!("{many} files"),
        };
        let _ = writeln!(text, "{written} matches **{count}** for {}\n", names(agents, usize::MAX));
        text.extend(
            files.iter().take(FILES_NAMED).map(|file| format!("- {}\n", as_code(&file.to_string_lossy()))),
        );
        text += if files.len() > FILES_NAMED { "- …\n\n" } else { "\n" };
    }
    text
}
