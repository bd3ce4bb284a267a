//! What to do about a finding, and the edits that do it without losing text.

use std::path::{Path, PathBuf};

use instructd_proto::wire::doctor::{Code, Edit, Fix};
use instructd_proto::wire::{AbsPath, Dialect};

use super::loss::Loss;
use super::site::Site;
use super::{agents, changes, inventory};
use crate::view::{Fault, View};

/// `group` holds the losses of one finding, the one that speaks for it first.
pub(super) fn fix(site: &Site<'_>, group: &[Loss], may_edit: bool) -> Fix {
    let planner = Planner { site, view: View::default() };
    let own =
        group.iter().filter(|loss| loss.code == loss.key.code || loss.key.code == Code::OutdatedWorkaround);
    let own = own.filter(|loss| may_edit && !inventory::is_vendored(&site.root, &loss.path));
    let mut edits: Vec<Edit> = own.filter_map(|loss| planner.edit(loss)).collect();
    edits.sort();
    edits.dedup();
    let mut message = words(site, &group[0]);
    if let Some((path, cause)) = changes::withhold(&mut edits) {
        message += &format!(" (`--fix` leaves out {}: {cause})", site.show(&path));
    }
    Fix { message, edits }
}

fn words(site: &Site<'_>, loss: &Loss) -> String {
    let other = loss.other.as_deref().map(|path| site.show(path)).unwrap_or_default();
    let advice = match (loss.key.code, loss.dialect) {
        (Code::Shadowed, Some(Dialect::Claude)) => {
            "add the line `@AGENTS.md` to a CLAUDE.md beside each AGENTS.md"
        }
        (Code::Shadowed, _) if loss.path.ends_with("AGENTS.md") => {
            return format!("move the text of {other} into it, and remove that file or make it a link");
        }
        (Code::Shadowed, _) => {
            return format!("move its text into {other}, or merge the two and link one to the other");
        }
        (Code::TurnedOff, Some(Dialect::Claude)) if loss.key.detail.is_empty() => {
            "approve external imports when Claude Code asks, or use a symlink in place of the import"
        }
        (Code::TurnedOff, _) => "if that is not meant, change the setting",
        (Code::OverBudget, Some(Dialect::Codex)) => {
            "shorten the largest file, or raise `project_doc_max_bytes` in Codex's config"
        }
        (Code::OverBudget, _) => "shorten it, or move parts to the folders that they are about",
        (Code::NotRead, Some(Dialect::Gemini)) if !loss.key.detail.is_empty() => {
            "add the line `@AGENTS.md` to a GEMINI.md beside it, or list it in `context.fileName`"
        }
        (Code::NotRead, _) => "keep the text in AGENTS.md, and link the other names to it",
        (Code::WrongCase | Code::WrongExtension | Code::NeverLoaded, _) => {
            return match right_name(loss) {
                Some(name) => format!("rename it to {}", site.show(&name)),
                None => "move its text into an AGENTS.md in the same folder".to_owned(),
            };
        }
        (Code::OutOfReach, _) => "move it, or link to it from a place where the agent looks",
        (Code::Garbled, _) => "save it as UTF-8",
        (Code::Unreadable, _) => "make it a file that can be read, or remove it",
        (Code::BrokenLink, _) if loss.range.is_some() && !can_import(&loss.path) => {
            "make it a symlink again: set `core.symlinks` in git, and check the file out anew"
        }
        (Code::BrokenLink, _) if loss.range.is_some() => {
            "put `@` before the path; if git records a symlink, `git rm --cached` it before adding it again"
        }
        (Code::BrokenLink, _) => "point the link at a file that exists, or remove it",
        (Code::BrokenImport, _) => {
            "correct the path, which starts at this file's folder, or put it in backticks"
        }
        (Code::FalseImport, _) => "put the word in backticks",
        (Code::BadGlob, _) => "correct the glob, or remove it",
        (Code::BadFrontmatter, _) => "write valid YAML between two lines of `---`, with each glob in quotes",
        (Code::Drifted, _) => return format!("merge the differences into {other}, and link each copy to it"),
        (Code::LoadsTwice, _) => "bring the text in one way only; a symlink in place of an import loads once",
        (Code::IgnoredSetting, Some(Dialect::Claude)) => "move it to ~/.claude/settings.json",
        (Code::IgnoredSetting, Some(Dialect::Gemini)) => {
            "set `context.fileName` in ~/.gemini/settings.json, or import AGENTS.md in a GEMINI.md"
        }
        (Code::IgnoredSetting | Code::InvalidSettings, _) => "correct the setting",
        (Code::Fragile, _) => "make it load without that setting, or tell your teammates to set it",
        (Code::OutdatedWorkaround, _) if loss.path.extension().is_some_and(|it| it == "json") => {
            "remove the hook; if there is a CLAUDE.md, add the line `@AGENTS.md` to it"
        }
        (Code::OutdatedWorkaround, _) => "add the line `@AGENTS.md`, outside any backticks",
        (Code::BadSkill, _) => "give SKILL.md frontmatter with a `name` in lower case and a `description`",
        (Code::HiddenCharacters, _) => "look at them in an editor that shows them, and remove them",
        (Code::Unchecked | Code::Unknown, _) => {
            "run `instructd trust` if you trust the worktree, or narrow what it spans"
        }
    };
    advice.to_owned()
}

/// Whether the agent that the file is written for follows `@path`.
fn can_import(path: &Path) -> bool {
    matches!(agents::owner(path), Some(Dialect::Claude | Dialect::Gemini | Dialect::Copilot))
}

/// Where a misnamed file belongs.
fn right_name(loss: &Loss) -> Option<PathBuf> {
    if loss.other.is_some() || loss.code != Code::WrongExtension {
        return loss.other.clone();
    }
    let is_in = |folder: &str| loss.path.ancestors().any(|step| step.ends_with(folder));
    let ending = if is_in(".cursor/rules") {
        "mdc"
    } else if is_in("instructions") && !is_in(".claude/rules") {
        "instructions.md"
    } else {
        "md"
    };
    let stem = loss.path.file_stem()?.to_str()?.trim_end_matches(".md");
    let stem = stem.trim_end_matches(".instructions").trim_end_matches(".instruction");
    Some(loss.path.with_file_name(format!("{stem}.{ending}")))
}

struct Planner<'a> {
    site: &'a Site<'a>,
    view: View,
}

impl Planner<'_> {
    fn edit(&self, loss: &Loss) -> Option<Edit> {
        let path = AbsPath::assert(&loss.path);
        let edit = match (loss.code, loss.dialect?) {
            (Code::WrongCase | Code::WrongExtension, _) => {
                let to = right_name(loss).filter(|to| to.parent() == path.parent() && self.is_free(to))?;
                Edit::Rename { path, to: AbsPath::assert(to) }
            }
            (Code::Garbled, _) => Edit::Reencode { path },
            (Code::BrokenLink, _) if loss.range.is_some() && can_import(&path) => {
                Edit::Prepend { path, text: "@".into() }
            }
            (Code::Shadowed, Dialect::Claude) => self.claude_import(&loss.path, loss.other.as_ref()?)?,
            (Code::NotRead, Dialect::Gemini) if !loss.key.detail.is_empty() => {
                import(&loss.path.with_file_name("GEMINI.md"), "AGENTS.md")
            }
            _ => return None,
        };
        let path = changes::target(&edit)?;
        let before = if self.is_free(path) { None } else { Some(self.own_file(path)?) };
        changes::edited(&edit, before.as_deref().map(Vec::as_slice)).map(|_| edit)
    }

    fn claude_import(&self, lost: &Path, rival: &Path) -> Option<Edit> {
        let folder = inventory::holder(lost);
        let name = lost.strip_prefix(folder).ok()?.to_str()?;
        let present = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"]
            .into_iter()
            .find(|it| self.view.exists(&folder.join(it)));
        // A new CLAUDE.md turns off the files below it, so it is harmless only where one already does.
        let is_all_off = rival.starts_with(&self.site.root)
            && folder.starts_with(inventory::holder(rival))
            && !rival.ends_with("CLAUDE.local.md");
        let importer = present.or(is_all_off.then_some("CLAUDE.md"))?;
        let up = if importer.contains('/') { "../" } else { "" };
        Some(import(&folder.join(importer), &format!("{up}{name}")))
    }

    /// Edits stay inside the worktree, and never pass through a symlink.
    fn is_direct(&self, path: &Path) -> bool {
        path.starts_with(&self.site.root) && self.view.real_path(path).is_some_and(|real| real == path)
    }

    fn is_free(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| self.is_direct(folder))
            && self.view.find(path).err() == Some(Fault::Absent)
    }

    fn own_file(&self, path: &Path) -> Option<std::rc::Rc<Vec<u8>>> {
        self.site.read(&self.view, path).filter(|_| self.is_direct(path)).map(|file| file.bytes)
    }
}

fn import(importer: &Path, target: &str) -> Edit {
    Edit::Append { path: AbsPath::assert(importer), line: format!("@{target}") }
}
