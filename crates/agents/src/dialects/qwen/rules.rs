//! The rules of Qwen Code: those without `paths` at the start, the others on a read.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use instructd_loader::rule::{RuleFormat, fault_entry};
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::{AsSource, Boundary, GlobBase, GlobStyle, GlobSyntax, Loader, Matcher, Reach, text};
use instructd_proto::wire::{Note, NoteCode, Reason, Scope, Skipped, Source, Why};
use instructd_vfs::{File, Follow, Kind};
use regex::Regex;
use serde_json::Value;

use super::AGENT;
use crate::dialects::gemini::imports::trim;
use crate::dialects::gemini::trust::Distrust;

pub const FOLDER: &str = ".qwen/rules";
pub const FORMAT: RuleFormat = RuleFormat {
    keys: &["paths"],
    globs: GlobStyle { syntax: GlobSyntax::ShellEach, base: GlobBase::Folder },
    ..RuleFormat::PLAIN
};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?s)<!--.*?-->").expect("a valid pattern"));

/// Adds the personal rules and those of `root`.
pub fn load(loader: &mut Loader<'_>, root: &Path, distrust: Option<&Distrust>) {
    let personal = AGENT.home.of(loader).map(|home| (home.join("rules"), Scope::Personal, Reach::Anywhere));
    let project = Some((root.join(FOLDER), Scope::Project, loader.reach(root)));
    let project = project.filter(|(folder, ..)| personal.as_ref().is_none_or(|it| it.0 != *folder));
    let mut waiting = Vec::new();
    for (folder, scope, reach) in personal.into_iter().chain(project) {
        for path in files(loader, &folder, &reach) {
            if let Some(distrust) = distrust.filter(|_| scope == Scope::Project) {
                distrust.list(loader, &path);
            } else if let Some(file) = loader.read(&path, scope, &reach) {
                match parse(&file, scope) {
                    (source, globs) if globs.is_unlimited || source.content.is_none() => loader.push(source),
                    rule => waiting.push(rule),
                }
            }
        }
    }
    let place = loader.place;
    for read in &place.paths {
        if waiting.is_empty() || !loader.may_match(waiting.len()) {
            break;
        }
        let spelled =
            read.strip_prefix(&place.cwd).map_or_else(|_| read.clone(), |it| place.real_cwd.join(it));
        let real = loader.lookup.destination(read, Follow::Existing);
        let matches = |(_, globs): &mut (Source, Matcher)| {
            [&spelled, &real].iter().any(|it| globs.matches(it, root, root))
        };
        loader
            .sources
            .extend(waiting.extract_if(.., matches).map(|(it, _)| it.because(Why::Glob, Some(read))));
    }
    for (source, globs) in waiting {
        let Some(path) = source.path.as_deref() else { continue };
        loader.wait(path, &globs, "it loads when a file that matches its `paths` is read");
        loader.skipped.extend(source.notes.iter().filter_map(|note| fault_entry(path, note)));
    }
}

/// Lists the rules of a folder that is not the root.
pub fn list_nested(loader: &mut Loader<'_>, folder: &Path) {
    if AGENT.home.of(loader).is_none_or(|home| home.join("rules") != folder.join(FOLDER)) {
        for path in files(loader, &folder.join(FOLDER), &loader.reach(folder)) {
            loader.out_of_reach(&path, Boundary::RootOnly, "Qwen Code reads only the rules of the git root");
        }
    }
}

fn files(loader: &mut Loader<'_>, folder: &Path, reach: &Reach) -> Vec<PathBuf> {
    let mut paths = loader.files_below_if(folder, reach, |loader, path, kind| {
        match kind {
            Kind::Link => {
                loader.out_of_reach(path, Boundary::Linked, "Qwen Code follows no link among its rules")
            }
            Kind::File if !path.to_string_lossy().ends_with(".md") => {
                loader.skip(Skipped::new(
                    path,
                    Reason::WrongExtension,
                    "Qwen Code reads only rules that end in .md",
                ));
            }
            _ => return true,
        }
        false
    });
    // JavaScript sorts by UTF-16 code units.
    paths.sort_by_cached_key(|path| path.to_string_lossy().encode_utf16().collect::<Vec<_>>());
    paths
}

fn parse(file: &File, scope: Scope) -> (Source, Matcher) {
    let (text, garbled) = text::lossy(&file.bytes);
    let text = text::unify_line_ends(text::without_mark(&text));
    let (head, body) = split(&text).unwrap_or(("", &text));
    let globs = Matcher::new(paths(head), FORMAT.globs);
    let is_a_list = |glob: &&String| glob.contains(", ") || glob.contains(',') && !glob.contains('{');
    let lists = globs.written.iter().filter(is_a_list);
    let lists = lists.map(|glob| format!("`{glob:.80}` is one glob to Qwen Code: write a list, one a line"));
    let line = text::line_of(head, "paths:").map(|line| line + 1);
    let faults =
        lists.chain(globs.problems.clone()).map(|it| Note::new(NoteCode::InvalidGlob, it).line(line));
    let body = COMMENT.replace_all(body, "").replace("<!--", "");
    (file.source(scope).text(trim(&body)).notes(garbled).notes(faults), globs)
}

/// The frontmatter and the body. Nothing may stand beside a fence, not even a space.
fn split(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("---\n")?;
    rest.split_once("\n---\n").or_else(|| Some((rest.strip_suffix("\n---")?, "")))
}

fn paths(head: &str) -> Vec<String> {
    let mut globs = match Fields::strict(head).as_ref().map(|fields| fields.get("paths")) {
        Ok(Some(Value::String(glob))) => vec![glob.clone()],
        Ok(Some(Value::Array(items))) => {
            let items = items.iter().filter(|item| !item.is_null());
            items.map(|item| item.as_str().map_or_else(|| item.to_string(), String::from)).collect()
        }
        Ok(_) => Vec::new(),
        Err(_) => paths_by_line(head),
    };
    globs.retain(|glob| !glob.is_empty());
    globs
}

/// What is not YAML is read by a parser that knows only double quotes, and lists indented by two spaces.
fn paths_by_line(head: &str) -> Vec<String> {
    let unquote =
        |text: &str| text.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(text).into();
    let mut lines = head.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
    match lines.find_map(|line| line.strip_prefix("paths:")).map(str::trim) {
        Some("") => {
            lines.map_while(|line| line.strip_prefix("  - ")).map(|item| unquote(item.trim())).collect()
        }
        value => value.map(unquote).into_iter().collect(),
    }
}
