//! What the code actions and the lens run.

use std::fmt::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use instructd_loader::file_uri;
use instructd_loader::syntax::markdown::{as_code, as_text};
use instructd_loader::text::{by_mark, one_line, unify_line_ends};
use instructd_proto::wire::{Error, ErrorKind, Result};
use instructd_text::tokens;
use instructd_vfs::View;
use instructd_vfs::atomic::Change;
use lsp_types::{ExecuteCommandParams, Uri};
use serde_json::{Value, json};

use super::context::Context;
use super::hover;
use crate::client::{FIX, SHOW_INSTRUCTIONS, SHOW_READERS, SYNC};
use crate::documents::Document;
use crate::unsaved::as_saved;

#[derive(Default)]
pub struct Reply {
    pub result: Value,
    /// Both are for the editor to show.
    pub message: Option<String>,
    pub page: Option<Uri>,
}

pub fn execute(context: &Context, params: ExecuteCommandParams) -> Result<Reply> {
    let arguments = params.arguments.unwrap_or_default();
    let text = |at: usize| arguments.get(at).and_then(Value::as_str);
    let uri = Uri::from(text(0).ok_or_else(|| Error::param("arguments", "the first must be a URI"))?);
    match params.command.as_str() {
        FIX => fix(context, &uri, arguments.get(1).unwrap_or(&Value::Null)),
        SHOW_INSTRUCTIONS => show_instructions(context, &context.path(&uri)?, text(1).unwrap_or_default()),
        SHOW_READERS => show_readers(context, &uri),
        SYNC => sync(context, &context.start(&context.path(&uri)?)?),
        other => Err(Error::param("command", format!("there is no command {other:.80}"))),
    }
}

fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Refused, message)
}

/// Makes a fix on disk. `edits` only say which: nothing is written that the doctor does not advise now.
fn fix(context: &Context, uri: &Uri, edits: &Value) -> Result<Reply> {
    let fix = context.findings.iter().flat_map(|it| &it.fix).find(|fix| json!(fix.edits) == *edits);
    let (fix, (_, inspector)) =
        fix.zip(context.inspect(uri)?).ok_or_else(|| refusal("this fix no longer applies"))?;
    let changes = inspector.changes(fix);
    let is_touched = |document: &Document| {
        changes.iter().any(|change| document.real == *change.renamed_from.as_ref().unwrap_or(&change.path))
    };
    require_saved(context, is_touched)?;
    changes.iter().try_for_each(Change::check)?;
    changes.iter().try_for_each(Change::apply)?;
    Ok(Reply { message: Some(format!("Done: {}", fix.message)), ..Reply::default() })
}

fn sync(context: &Context, folder: &Path) -> Result<Reply> {
    require_saved(context, |document| context.depends_on(document))?;
    let (settings, mut command) =
        (&context.snapshot.settings, Command::new(&context.snapshot.settings.program));
    command.args(["sync", "--write"]).arg(folder).stdin(Stdio::null());
    command.args(settings.dialects.iter().flatten().flat_map(|dialect| ["--dialect", dialect.name()]));
    let output = command.output().map_err(|cause| Error::io(&settings.program, cause))?;
    if !output.status.success() {
        let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        return Err(refusal(format!("instructd sync failed: {}", one_line(&String::from_utf8_lossy(said)))));
    }
    let reply = page(context, "sync.txt", String::from_utf8_lossy(&output.stdout).into())?;
    Ok(Reply { message: reply.message.clone().or(Some("instructd sync is done".into())), ..reply })
}

/// A command works on the disk, so it would miss unsaved text or be overwritten by it.
fn require_saved(context: &Context, matters: impl Fn(&Document) -> bool) -> Result<()> {
    let disk = context.snapshot.disk();
    // An editor shows one kind of line end throughout, whatever the file has.
    let text =
        |bytes: &[u8]| unify_line_ends(&by_mark(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes)));
    let is_saved = |it: &Document| {
        disk.read(&it.real).is_ok_and(|file| text(&as_saved(it, file.bytes.to_vec())) == text(&file.bytes))
    };
    match context.snapshot.documents.all().find(|document| matters(document) && !is_saved(document)) {
        Some(document) => Err(refusal(format!("save {} first", document.path.display()))),
        None => Ok(()),
    }
}

fn show_instructions(context: &Context, path: &Path, dialect: &str) -> Result<Reply> {
    let (agent, settings) = (instructd_agents::find("arguments", dialect)?, &context.snapshot.settings);
    let mut query = settings.query(&context.start(path)?);
    (query.dialect, query.paths) = (Some(agent.dialect()), vec![path.to_owned()]);
    let answer =
        instructd_agents::resolve(&View::of(context.snapshot.files()), &settings.host, &query, None)?;

    let show = |path: &Path| as_code(&path.strip_prefix(&*answer.root).unwrap_or(path).to_string_lossy());
    let total: usize = answer.sources.iter().filter_map(|source| source.content.as_deref()).map(tokens).sum();
    let mut text = format!("# What {} gets for {}\n\nAbout {total} tokens.\n", agent.name, show(path));
    text.extend((!answer.skipped.is_empty()).then_some("It skips these:\n\n"));
    for entry in &answer.skipped {
        let _ = writeln!(text, "- {}: {}", show(&entry.path), as_text(&entry.message));
    }
    for (source, content) in answer.sources.iter().filter_map(|it| Some((it, it.content.as_ref()?))) {
        let name = source.path.as_deref().map_or_else(|| "an option".into(), show);
        let _ = write!(
            text,
            "\n---\n\n# From {name}, about {} tokens\n\n{}\n",
            tokens(content),
            content.trim_end()
        );
    }
    page(context, &format!("instructions-for-{}.md", agent.id), text)
}

fn show_readers(context: &Context, uri: &Uri) -> Result<Reply> {
    let text = match context.inspect(uri)? {
        Some((document, inspector)) => hover::readers(&inspector, &inspector.readers(&document.path)?),
        None => None,
    };
    page(context, "readers.md", text.ok_or_else(|| refusal("it is not an open instruction file"))?)
}

fn page(context: &Context, name: &str, text: String) -> Result<Reply> {
    let path = context.pages.add(name, &text)?;
    Ok(match context.snapshot.client.shows_documents {
        true => Reply { result: text.into(), page: Some(Uri(file_uri::of(&path))), message: None },
        false => Reply {
            result: text.into(),
            page: None,
            message: Some(format!("Open {} to read it", path.display())),
        },
    })
}
