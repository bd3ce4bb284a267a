//! When a rule applies, by its frontmatter and the format of its folder.

use std::path::Path;

use instructd_proto::wire::{Note, NoteCode, Reason, Skipped, Source, Why};

use crate::loader::Loader;
use crate::matcher::{GlobBase, GlobStyle, GlobSyntax, Matcher};
use crate::syntax::frontmatter::{self, Document, Fields};
use crate::text::line_of;
use crate::workspace::Workspace;

/// How the files in one kind of rule folder are written.
pub struct RuleFormat {
    pub endings: &'static [&'static str],
    /// Endings that the agent passes over, though their authors mean them for rules.
    pub mistaken_endings: &'static [&'static str],
    /// The frontmatter keys that hold globs. The first that is there counts.
    pub keys: &'static [&'static str],
    pub globs: GlobStyle,
    pub when: fn(&Fields, &Matcher) -> When,
    /// When a rule applies whose frontmatter cannot be read, unless that goes by what is left of it.
    pub if_unreadable: Option<When>,
    /// Whether frontmatter below blank space still says when its author means a rule to apply.
    pub heeds_late_frontmatter: bool,
    /// How a new rule should list its globs.
    pub spelling: GlobSpelling,
    /// The frontmatter of a new rule that always applies.
    pub always: &'static str,
    /// The line that a rule needs beside its globs, and the one that it needs beside its description.
    pub for_files: &'static str,
    pub on_request: &'static str,
    /// The key for the name that a rule on request must have.
    pub name_key: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum GlobSpelling {
    /// A YAML list.
    List,
    /// With commas between, in one pair of quotes.
    Quoted,
    /// With commas between, and no quotes.
    Bare,
}

/// When a new rule should apply.
#[derive(Clone, Copy)]
pub enum RuleTime<'a> {
    Always,
    ForFiles(&'a [String]),
    /// When the model asks for it.
    OnRequest {
        name: &'a str,
        description: &'a str,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Always,
    /// When a file that matches its globs is read.
    OnRead,
    /// When the model asks for it, by its description.
    ByModel,
    /// When the user names it.
    ByUser,
    /// Its frontmatter has this flaw.
    Never(&'static str),
    /// The agent's docs do not say.
    NotKnown,
}

impl RuleFormat {
    /// Markdown files that have no globs, and always apply.
    pub const PLAIN: Self = Self {
        endings: &[".md"],
        mistaken_endings: &[],
        keys: &[],
        globs: GlobStyle { syntax: GlobSyntax::Lenient, base: GlobBase::Either },
        when: When::by_globs,
        if_unreadable: None,
        heeds_late_frontmatter: false,
        spelling: GlobSpelling::List,
        always: "",
        for_files: "",
        on_request: "",
        name_key: None,
    };

    /// The frontmatter of a new rule, without its fences. `None` if this format cannot say that.
    pub fn head(&self, time: RuleTime<'_>) -> Option<String> {
        // A JSON string is a YAML string too.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let (head, when, globs) = match time {
            RuleTime::Always => return Some(self.always.to_owned()),
            RuleTime::OnRequest { name, description } => {
                let name = self.name_key.map(|key| format!("\n{key}: {}", quoted(name))).unwrap_or_default();
                (
                    format!("{}{name}\ndescription: {}", self.on_request, quoted(description)),
                    When::ByModel,
                    &[][..],
                )
            }
            RuleTime::ForFiles(globs) => {
                let list = match self.spelling {
                    GlobSpelling::List => {
                        globs.iter().map(|glob| format!("\n  - {}", quoted(glob))).collect()
                    }
                    GlobSpelling::Quoted => format!(" {}", quoted(&globs.join(","))),
                    GlobSpelling::Bare => format!(" {}", globs.join(",")),
                };
                (format!("{}\n{}:{list}", self.for_files, self.keys.first()?), When::OnRead, globs)
            }
        };
        let head = head.trim_start().to_owned();
        let rule = Rule::of(self, &Document { head: Some(&head), body: "", lines_before_body: 0 });
        let is_timely = rule.when == when || (when, rule.when) == (When::OnRead, When::Always);
        (is_timely && rule.globs.written == globs).then_some(head)
    }
}

impl When {
    /// A rule applies always, unless its globs limit it.
    pub fn by_globs(_: &Fields, globs: &Matcher) -> Self {
        if globs.is_unlimited { Self::Always } else { Self::OnRead }
    }
}

pub struct Rule {
    pub when: When,
    pub globs: Matcher,
    /// What is wrong with its frontmatter.
    pub notes: Vec<Note>,
}

impl Rule {
    pub fn of(format: &RuleFormat, document: &Document<'_>) -> Self {
        let late =
            || frontmatter::split(document.body.trim_start()).head.filter(|_| format.heeds_late_frontmatter);
        let head = document.head.or_else(late).unwrap_or_default();
        let (fields, problem) = Fields::loose(head);
        let unreadable = format.if_unreadable.filter(|_| problem.is_some());
        let mut notes = Vec::from_iter(problem.filter(|_| unreadable.is_none()).map(|it| {
            Note::new(NoteCode::InvalidFrontmatter, format!("in its frontmatter, {it}")).line(it.line)
        }));
        let key = format.keys.iter().find(|key| fields.get(key).is_some());
        let globs = Matcher::new(key.map(|key| fields.patterns(key)).unwrap_or_default(), format.globs);
        let when = unreadable.unwrap_or_else(|| (format.when)(&fields, &globs));
        if let Some(key) = key.filter(|_| when == When::OnRead) {
            let line = line_of(head, &format!("{key}:")).map(|line| line + 1);
            notes.extend(globs.problems.iter().map(|it| Note::new(NoteCode::InvalidGlob, it).line(line)));
        }
        Self { when, globs, notes }
    }

    /// `source` with why this rule of `folder` applies. If it does not apply now, it is listed as skipped.
    pub fn admit(
        self,
        loader: &mut Loader<'_>,
        source: Source,
        folder: &Path,
        workspace: &Workspace<'_>,
    ) -> Option<Source> {
        let path = source.path.as_deref()?;
        let on_request = |message: &str| Skipped::new(path, Reason::OnRequest, message);
        match self.when {
            When::Always => return Some(source.notes(self.notes)),
            When::OnRead => {
                let mut files = workspace.files_below(folder).take_while(|_| loader.may_match(1));
                if let Some(file) = files.find(|file| self.globs.matches(file, folder, workspace.root)) {
                    return Some(source.because(Why::Glob, Some(file)).notes(self.notes));
                }
                loader.wait(path, &self.globs, "it loads when a file that matches its globs is read");
            }
            When::ByModel => {
                loader.skip(on_request("it loads when the model asks for it, by its description"))
            }
            When::ByUser => loader.skip(on_request("it loads when the user names it")),
            When::Never(flaw) => {
                loader.skip(Skipped::new(path, Reason::InvalidFrontmatter, format!("it never loads: {flaw}")))
            }
            When::NotKnown => {
                let message =
                    "it is not known when a rule with this frontmatter loads, so no other agent gets it";
                loader.doubt(Skipped::new(path, Reason::InvalidFrontmatter, message));
            }
        }
        for entry in self.notes.iter().filter_map(|note| fault_entry(path, note)) {
            loader.skip(entry);
        }
        None
    }
}

/// A note on a rule's frontmatter, as the entry for a rule that does not load. Other notes have none.
pub fn fault_entry(path: &Path, note: &Note) -> Option<Skipped> {
    let reason = match note.code {
        NoteCode::InvalidGlob => Reason::InvalidGlob,
        NoteCode::InvalidFrontmatter => Reason::InvalidFrontmatter,
        _ => return None,
    };
    Some(Skipped::new(path, reason, &note.message).line(note.line))
}
