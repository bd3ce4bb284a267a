//! Kiro, from its documentation alone: steering files, and `AGENTS.md`.

use std::path::Path;
use std::sync::LazyLock;

use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::rule::{Rule, RuleFormat, When};
use instructd_loader::skills::{Base, Rules, folder};
use instructd_loader::syntax::braces;
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::syntax::markdown::Import;
use instructd_loader::workspace::Workspace;
use instructd_loader::{Loader, Matcher, text};
use instructd_proto::wire::{Note, NoteCode, Reason, Result, Scope, Skipped};
use instructd_vfs::File;
use regex::Regex;
use serde_json::Value;

use crate::agent::{Agent, Evidence, FileSpec, Home, Imports, Load, OnRead, Start, file, rules, special};
use crate::declared::{Page, Reader, Site, references};

pub static AGENT: Agent = Agent {
    id: "kiro",
    name: "Kiro",
    evidence: Evidence::Docs("CLI V3"),
    home: Home::Folder(".kiro"),
    files: &[STEERING, SHARED],
    special: &[
        special(&[".kiro/specs"], "a part of a spec of Kiro"),
        special(
            &[".kiro/agents", ".kiro/hooks", ".kiro/prompts", ".kiro/settings"],
            "an agent, a hook, a prompt or a setting of Kiro",
        ),
    ],
    misplaced: &[(".kiro/AGENTS.md", SHARED.name)],
    settings: &[".kiro", ".kiroignore"],
    needs_a_sign: true,
    remedies: &[
        (Reason::InvalidGlob, "correct the glob, or remove it. Kiro takes several only as a YAML list"),
        (Reason::Unsupported, "move it to the project's .kiro/steering, or make it `inclusion: auto`"),
        (
            Reason::InvalidFrontmatter,
            "make `---` the file's first bytes, and give an `inclusion` with the keys that it needs",
        ),
    ],
    start: Start::Root,
    on_read: OnRead::Files,
    imports: Imports::Other(find_imports),
    skills: Some(&SKILLS),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

const STEERING: FileSpec = rules(".kiro/steering", &RULES).own().root_only().with_imports();
const SHARED: FileSpec = file("AGENTS.md").with_imports();
const GLOBS: &str = "fileMatchPattern";

const RULES: RuleFormat = RuleFormat {
    keys: &[GLOBS],
    when,
    if_unreadable: Some(When::NotKnown),
    heeds_late_frontmatter: true,
    always: "inclusion: always",
    for_files: "inclusion: fileMatch",
    on_request: "inclusion: auto",
    name_key: Some("name"),
    ..RuleFormat::PLAIN
};

static SKILLS: Rules = Rules {
    folders: &[folder(Base::Root, ".kiro/skills"), folder(Base::Own, "skills")],
    doubtful_folders: &[".agents/skills"],
    ..Rules::DEFAULTS
};

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"#\[\[file:(?<path>[^\n]+?)(?::(?<from>[0-9]+)(?:-(?<to>[0-9]+))?)?\]\]")
        .expect("a valid pattern")
});

fn when(fields: &Fields, globs: &Matcher) -> When {
    let has = |key| fields.text(key).is_some();
    match fields.text("inclusion") {
        None | Some("always") => When::Always,
        Some("fileMatch") if globs.is_unlimited => When::Never("`fileMatch` needs a `fileMatchPattern`"),
        Some("fileMatch") => When::OnRead,
        Some("auto") if has("name") && has("description") => When::ByModel,
        Some("auto") => When::Never("`auto` needs a `name` and a `description`"),
        Some("manual") => When::ByUser,
        Some(_) => When::NotKnown,
    }
}

/// Some lines of a file are not that file, so only Kiro gets them.
fn find_imports(text: &str, importer: &Path) -> Vec<Import> {
    if !text.contains("#[[") {
        return Vec::new();
    }
    let steering =
        importer.ancestors().find(|it| it.ends_with(STEERING.name) && !importer.ends_with(SHARED.name));
    let base = steering.map_or(importer.parent(), |it| it.ancestors().nth(2)).unwrap_or(importer);
    let whole = references::find(&REFERENCE, text).into_iter().filter(|it| it.lines.is_none());
    whole.map(|it| it.seen_from(importer, base)).collect()
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let (workspace, home) = (Workspace::of(loader), loader.env.home());
    let mut reader = Reader::new(&AGENT, loader, &workspace)?;
    if let Some(home) = &home {
        steer(&mut reader, &Site::personal(home), &home.join(STEERING.name));
    }
    for site in reader.sites(workspace.root) {
        let steering = site.stop.folder.join(STEERING.name);
        if site.stop.folder == workspace.root {
            steer(&mut reader, &site, workspace.root);
        } else if reader.loader.lookup.is_folder(&steering) {
            reader.doubt(&steering);
        }
        if let Some(page) = reader.take(&site.stop.folder.join(SHARED.name), &SHARED, &site) {
            send(&mut reader, page, &site, site.stop.folder);
        }
    }
    Ok(())
}

/// The paths of imports start at `base`.
fn steer(reader: &mut Reader<'_, '_>, site: &Site<'_>, base: &Path) {
    for path in reader.paths(&STEERING, site) {
        let Some(page) = reader.open(&path, site.scope, site) else { continue };
        if path.ends_with(SHARED.name) {
            send(reader, page, site, path.parent().unwrap_or(base));
        } else if let Some(page) = admit(reader, page, site) {
            send(reader, page, site, base);
        }
    }
}

fn admit(reader: &mut Reader<'_, '_>, mut page: Page, site: &Site<'_>) -> Option<Page> {
    let mut rule = Rule::of(&RULES, &page.document());
    if !page.file.bytes.starts_with(b"---") {
        let message =
            "a byte-order mark or blank space stands before its frontmatter, so Kiro always loads it";
        let note = Note::new(NoteCode::InvalidFrontmatter, message).line(1);
        page.source.notes.extend((!matches!(rule.when, When::Always | When::NotKnown)).then_some(note));
        return Some(page);
    }
    if rule.when == When::OnRead {
        if site.scope == Scope::Personal {
            let message = "`fileMatch` does not work in a personal file of Kiro";
            reader.loader.skip(Skipped::new(&page.file.path, Reason::Unsupported, message));
            return None;
        }
        keep_commas(&mut rule, page.document().head.unwrap_or_default());
    }
    reader.admit(rule, page, site)
}

/// Each string is one glob.
fn keep_commas(rule: &mut Rule, head: &str) {
    let Some(value) = Fields::loose(head).0.get(GLOBS).cloned() else { return };
    let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    let globs = Vec::from_iter(items.iter().filter_map(Value::as_str).map(String::from));
    for glob in globs.iter().filter(|glob| braces::split_commas(glob).len() > 1) {
        let message =
            format!("`{glob:.80}` matches no file: Kiro takes it for one glob, so write a YAML list");
        let line = text::line_of(head, glob).map(|line| line + 1);
        rule.notes.push(Note::new(NoteCode::InvalidGlob, message).line(line));
    }
    rule.globs = Matcher::new(globs, RULES.globs);
}

fn send(reader: &mut Reader<'_, '_>, mut page: Page, site: &Site<'_>, base: &Path) {
    let (importer, base) =
        (page.file.path.clone(), reader.loader.lookup.real_path(base).unwrap_or(base.into()));
    let text_of = |reader: &mut Reader<'_, '_>, file: &File| {
        let Loader { lookup, env, place, .. } = *reader.loader;
        if IgnoredFiles::new(lookup, env, &place.real_root).contains(&file.real) {
            let entry = Skipped::new(&file.path, Reason::Excluded, "Kiro imports no file that git ignores");
            reader.loader.skip(entry.by(&importer));
            return None;
        }
        Some(text::unify_line_ends(text::without_mark(&text::lossy(&file.bytes).0)))
    };
    if page.text.contains("#[[") {
        reader.inline(&mut page, (&REFERENCE, &base), &site.reach, text_of);
    }
    reader.loader.push(page.into_source());
}
