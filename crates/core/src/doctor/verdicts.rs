//! Which of an answer's reasons and notes are losses, and what causes each.

use std::path::Path;

use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Answer, Dialect, Note, NoteCode, Reason, Scope, Skipped, Source};

use super::delivery::Delivery;
use super::loss::{Loss, Weight};
use super::site::Site;
use super::{agents, causes, copies, inventory};
use crate::dialect;
use crate::view::View;

pub(super) fn losses(site: &Site<'_>, view: &View, answer: &Answer, cwd: &Path) -> Vec<Loss> {
    let unapproved_budget = (answer.skipped.iter())
        .find(|it| it.reason == Reason::NeedsApproval && it.key.as_deref() == Some(causes::CODEX_BUDGET))
        .map(|entry| &*entry.path);
    let judge =
        Judge { site, view, answer, cwd, delivery: Delivery::of(site, view, answer), unapproved_budget };
    let skipped = answer.skipped.iter().filter_map(|entry| judge.skipped(entry));
    let errors = answer.sources.iter().filter_map(|source| judge.error(source));
    let notes = answer.sources.iter().flat_map(|source| source.notes.iter().map(move |note| (source, note)));
    let notes = notes.filter_map(|(source, note)| judge.note(source.path.as_deref()?, note));
    let mut losses: Vec<Loss> = skipped.chain(errors).chain(notes).map(|loss| judge.temper(loss)).collect();
    causes::blame_settings(&mut losses);
    losses
}

struct Judge<'a> {
    site: &'a Site<'a>,
    view: &'a View,
    answer: &'a Answer,
    cwd: &'a Path,
    delivery: Delivery<'a>,
    /// The config that would raise the budget, had the user approved it.
    unapproved_budget: Option<&'a Path>,
}

impl Judge<'_> {
    fn skipped(&self, entry: &Skipped) -> Option<Loss> {
        let Skipped { path, reason, line, message, .. } = entry;
        let (path, by) = (&**path, entry.by.as_deref());
        let in_file = |code: Code| self.in_file(code, path, message).line(*line);
        let setting = format!("{:?} {line:?}", entry.key);
        Some(match reason {
            Reason::Duplicate | Reason::OnRead | Reason::OnRequest | Reason::Unknown => return None,
            Reason::Shadowed => self.shadowed(entry)?,
            Reason::NotRead => self.not_read(entry)?,
            Reason::Excluded | Reason::Disabled | Reason::NeedsApproval | Reason::Unsupported => {
                self.turned_off(entry)?
            }
            Reason::OverBudget => self.over_budget(path, by, message),
            Reason::TooLarge => self.over_budget(path, None, message).related(by),
            Reason::OutOfReach if self.delivery.has(path) => return None,
            Reason::OutOfReach if self.answer.dialect == Dialect::Cursor && path.ends_with("CLAUDE.md") => {
                return None;
            }
            Reason::OutOfReach => {
                let loss = Loss::new(Code::OutOfReach, path, message).other(by);
                loss.keyed(by.unwrap_or(&self.site.root)).detail(message)
            }
            Reason::BrokenImport | Reason::TooDeep => self.broken_import(entry)?,
            Reason::WrongExtension if by.is_some() => self.broken_import(entry)?,
            Reason::WrongExtension => {
                self.is_meant_as_a_rule(path).then(|| Loss::new(Code::WrongExtension, path, message))?
            }
            Reason::Remote if entry.key.is_some() => return None,
            Reason::Remote => in_file(Code::BrokenImport).detail(setting).weight(Weight::Never),
            Reason::BrokenLink => {
                let target = self.view.link_target(path).map(|target| path.with_file_name(target));
                let target = target.map(path_clean::clean);
                let message = target
                    .as_ref()
                    .map_or_else(|| message.clone(), |it| format!("{message}: {}", self.site.show(it)));
                Loss::new(Code::BrokenLink, path, message)
                    .other(target.as_deref())
                    .weight(Weight::of_fault(path))
            }
            Reason::NotAFile if path.ends_with(".clinerules") => return None,
            Reason::NotAFile | Reason::Unreadable => in_file(Code::Unreadable).weight(Weight::of_fault(path)),
            Reason::Untrusted | Reason::TooBroad => {
                Loss::new(Code::Unchecked, path, message).other(by).weight(Weight::Never)
            }
            Reason::NoMatch => {
                // A personal entry is meant for the projects that have such a file.
                let weight = if path.starts_with(&self.site.root) { Weight::IfUsed } else { Weight::Never };
                in_file(Code::BadGlob).detail(message).weight(weight)
            }
            Reason::InvalidGlob => in_file(Code::BadGlob),
            Reason::InvalidFrontmatter => in_file(Code::BadFrontmatter),
            Reason::InvalidSettings => {
                let host = self.site.host;
                let is_ours = path.starts_with(&host.config_dir) || path.starts_with(&host.state_dir);
                let weight = if is_ours { Weight::Always } else { Weight::IfUsed };
                in_file(Code::InvalidSettings).other(by).detail(setting).weight(weight)
            }
            Reason::IgnoredSetting => {
                in_file(Code::IgnoredSetting).detail(entry.key.as_deref().unwrap_or_default())
            }
            Reason::InvalidSkill => in_file(Code::BadSkill),
        })
    }

    fn error(&self, source: &Source) -> Option<Loss> {
        let (path, cause) = source.path.as_deref().zip(source.error.as_ref())?;
        let code = if is_about_encoding(cause) { Code::Garbled } else { Code::Unreadable };
        let message = format!("{} gets nothing from it: {cause}", self.agent());
        Some(self.in_file(code, path, &message).related(source.by.as_deref()).weight(Weight::of_fault(path)))
    }

    fn note(&self, path: &Path, note: &Note) -> Option<Loss> {
        let related = note.related.as_deref();
        // For these, `related` is the imported file in which the fault lies.
        let in_import =
            |code: Code| self.in_file(code, related.unwrap_or(path), &note.message).line(note.line);
        let in_file = |code: Code| self.in_file(code, path, &note.message).line(note.line).other(related);
        Some(match note.code {
            NoteCode::Garbled => in_import(Code::Garbled).weight(Weight::of_fault(path)),
            NoteCode::Rewritten => in_import(Code::FalseImport).weight(Weight::Never),
            NoteCode::Cut => self.over_budget(path, related, &note.message).line(note.line),
            NoteCode::LoadsTwice => self.loads_twice(path, note),
            NoteCode::LinkAsText => in_file(Code::BrokenLink),
            NoteCode::Fragile => in_file(Code::Fragile).keyed(related.unwrap_or(path)).weight(Weight::Never),
            NoteCode::InvalidFrontmatter => in_file(Code::BadFrontmatter),
            NoteCode::InvalidGlob => in_file(Code::BadGlob),
            NoteCode::Unknown => return None,
        })
    }

    /// A fault in a file's text is one, however many links lead there.
    fn in_file(&self, code: Code, path: &Path, message: &str) -> Loss {
        Loss::new(code, &self.site.identity(self.view, path), message).related(Some(path))
    }

    fn shadowed(&self, entry: &Skipped) -> Option<Loss> {
        let (path, by) = (&*entry.path, entry.by.as_deref()?);
        let is_other_spelling = by.as_os_str().eq_ignore_ascii_case(path);
        if is_other_spelling || self.delivery.has(path) {
            return None;
        }
        let weight = if path.ends_with("CONTEXT.md") {
            Weight::Aside
        } else if self.delivery.is_extended_by(path)
            || self.only_points_to(path, by)
            || self.is_personal(path) && self.answer.dialect == Dialect::Opencode
        {
            Weight::Never
        } else {
            Weight::IfUsed
        };
        let folder = inventory::holder(path);
        let start = if inventory::is_below(by, path) { "after a start in a subfolder, " } else { "" };
        let message = format!("{start}{} shadows it: {}", self.site.show(by), entry.message);
        // Claude Code names the outermost CLAUDE.md, but the one beside the file could import it.
        let beside = Some(folder.join("CLAUDE.md"))
            .filter(|it| self.answer.dialect == Dialect::Claude && self.view.is_file(it));
        let loss = Loss::new(Code::Shadowed, path, message).keyed(by).related(Some(by));
        Some(loss.other(beside.as_deref().or(Some(by))).weight(weight))
    }

    fn not_read(&self, entry: &Skipped) -> Option<Loss> {
        let loss = Loss::new(Code::NotRead, &entry.path, &entry.message).keyed(&self.site.root);
        if let Some(key) = &entry.key {
            return (!self.delivery.has(&entry.path)).then(|| loss.detail(key));
        }
        // Another agent's file is no loss to one that has its own.
        let has_own = || {
            self.answer.sources.iter().any(|source| matches!(source.scope, Scope::Project | Scope::Local))
                || self
                    .answer
                    .skipped
                    .iter()
                    .any(|other| other.reason != Reason::NotRead || other.key.is_some())
        };
        let is_loss = self.cwd == self.site.root && self.answer.dialect != Dialect::Cursor && !has_own();
        (is_loss && !entry.path.ends_with("CONTEXT.md")).then(|| loss.weight(Weight::Aside))
    }

    fn turned_off(&self, entry: &Skipped) -> Option<Loss> {
        let (path, by) = (&*entry.path, entry.by.as_deref());
        if self.delivery.has(path) {
            return None;
        }
        let line = entry.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = by.map(|by| format!(" ({}{line})", self.site.show(by))).unwrap_or_default();
        let is_import = entry.key.is_none() && self.cwd != self.site.root;
        let start = if is_import { "after a start in a subfolder, " } else { "" };
        let loss = Loss::new(Code::TurnedOff, path, format!("{start}{}{place}", entry.message)).other(by);
        // Someone chose all but this one.
        let weight = if entry.reason == Reason::Unsupported { Weight::IfUsed } else { Weight::Never };
        let cause = if is_import { &self.site.root } else { by.unwrap_or(path) };
        let loss = loss.keyed(cause).detail(entry.key.as_deref().unwrap_or_default());
        Some(loss.line(entry.line.filter(|_| by.is_none())).weight(weight))
    }

    /// The cause is the larger of the file and the one that has taken the most before it.
    fn over_budget(&self, path: &Path, rival: Option<&Path>, message: &str) -> Loss {
        let size = |path: &Path| self.site.read(self.view, path).map_or(0, |file| file.bytes.len());
        let larger = rival.filter(|rival| size(rival) >= size(path));
        let most = larger.map(|it| format!("; {} takes the most", self.site.show(it))).unwrap_or_default();
        let cause = self.site.identity(self.view, larger.unwrap_or(path));
        Loss::new(Code::OverBudget, path, format!("{message}{most}"))
            .keyed(&cause)
            .other(rival)
            .related(self.unapproved_budget)
    }

    fn broken_import(&self, entry: &Skipped) -> Option<Loss> {
        let (target, importer) = (&*entry.path, entry.by.as_deref()?);
        if self.delivery.has(target) {
            return None;
        }
        if is_about_encoding(&entry.message) {
            return Some(self.in_file(Code::Garbled, target, &entry.message));
        }
        let weight = match self.answer.dialect {
            // It parses the Markdown, so what it takes for an import is one.
            Dialect::Claude if !self.view.exists(target) => Weight::of_fault(importer),
            _ => Weight::IfUsed,
        };
        let message = format!("{} does not arrive: {}", self.site.show(target), entry.message);
        let loss = self.in_file(Code::BrokenImport, importer, &message).line(entry.line).other(Some(target));
        Some(loss.detail(format!("{:?}", entry.line)).weight(weight))
    }

    fn loads_twice(&self, path: &Path, note: &Note) -> Loss {
        let first = note.related.as_deref().unwrap_or(path);
        let has_imports = |it: &Source| {
            !it.imports.is_empty() && it.path.as_deref().is_some_and(|it| it == path || it == first)
        };
        // The import that Claude Code's documentation advises.
        let is_advised =
            self.answer.dialect == Dialect::Copilot && self.answer.sources.iter().any(has_imports);
        let loss = Loss::new(Code::LoadsTwice, path, format!("with {}, {}", self.agent(), note.message))
            .other(Some(first));
        if is_advised {
            loss.keyed(&self.site.root).weight(Weight::Never)
        } else {
            loss.keyed(&self.site.identity(self.view, first))
        }
    }

    /// Lowers what rests on a guess, and what an agent makes of a file that is written for another.
    fn temper(&self, loss: Loss) -> Loss {
        let dialect = self.answer.dialect;
        let is_foreign = || agents::owner(&loss.path).is_some_and(|owner| owner != dialect);
        let is_rule = || loss.path.ancestors().any(|step| step.ends_with(".claude/rules"));
        let limit = match loss.code {
            Code::BadGlob | Code::BrokenLink | Code::Unreadable | Code::WrongExtension
                if dialect == Dialect::Cursor =>
            {
                Weight::Always
            }
            _ if dialect == Dialect::Cursor => Weight::Never,
            Code::BadGlob | Code::BadFrontmatter | Code::BrokenImport if is_foreign() => Weight::IfNamed,
            Code::OutOfReach if is_foreign() && is_rule() => Weight::IfNamed,
            _ => Weight::Always,
        };
        Loss { dialect: Some(dialect), ..loss.at_most(limit) }
    }

    /// Whether all that it says is to read `rival`, which the agent has.
    fn only_points_to(&self, path: &Path, rival: &Path) -> bool {
        let name = rival.file_name().unwrap_or_default().to_string_lossy();
        let text = self.site.text(self.view, path);
        inventory::holder(path) == inventory::holder(rival)
            && text.is_some_and(|text| {
                let mut said = copies::lines(&text).filter(|line| !line.starts_with('#'));
                said.next().is_some_and(|line| line.contains(&*name)) && said.next().is_none()
            })
    }

    /// A folder of rules also holds `.gitkeep`, a README, pictures, and the files that rules import.
    fn is_meant_as_a_rule(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
        !["", "readme", "license"].contains(&stem)
            && ["", "md", "mdc", "mdx", "markdown", "txt"].contains(&ending)
            && !self.delivery.has(path)
    }

    fn is_personal(&self, path: &Path) -> bool {
        agents::home_folder(Dialect::Claude, &self.site.env()).is_some_and(|folder| path.starts_with(folder))
    }

    fn agent(&self) -> &'static str {
        dialect::rules(self.answer.dialect).agent
    }
}

/// An answer has no code for this, so it is told by the words of `text::Undecodable`.
fn is_about_encoding(message: &str) -> bool {
    message.starts_with("it is not valid UTF")
}
