//! Reads a skill's instructions, or another file that stays in its folder.

use std::path::{Path, PathBuf};

use instructd_proto::wire::profile::{Skill, SkillList, SkillText};
use instructd_proto::wire::{AbsPath, Error, ErrorKind, Reason, Result, Skipped, limits};
use instructd_vfs::{Fault, View};
use path_clean::PathClean;

use super::FILE;
use crate::syntax::frontmatter;
use crate::text;

/// The instructions of the first skill called `name` in `list`, or the file `path` of that skill.
pub fn read(view: &View, list: SkillList, name: &str, path: Option<&Path>) -> Result<SkillText> {
    let SkillList { skills, skipped } = list;
    let skill = skills.into_iter().find(|skill| skill.name == name).ok_or_else(|| unknown(name, &skipped))?;
    let file = match path {
        Some(path) => inside(view, &skill, path)?,
        None => skill.path.to_path_buf(),
    };
    let bytes = view.read(&file).map_err(|fault| match fault {
        Fault::Absent => Error::new(ErrorKind::NotFound, format!("{}: {fault}", file.display())),
        _ => Error::io(&file, fault),
    })?;
    let text = text::by_mark(&bytes.bytes).map_err(|cause| Error::io(&file, cause))?;
    let content = if path.is_some() { &text } else { frontmatter::split(text.trim_start()).body.trim() };
    Ok(SkillText { content: content.to_owned(), path: AbsPath::assert(file), skill })
}

/// The file that `path` names in a skill's folder.
fn inside(view: &View, skill: &Skill, path: &Path) -> Result<PathBuf> {
    let folder = folder_of(&skill.path).clean();
    let file = folder.join(path).clean();
    // The nearest part that exists decides, so that the error tells nothing of what lies outside.
    let stays = || {
        let real = file.ancestors().find_map(|part| view.real_path(part));
        real.zip(view.real_path(&folder)).is_some_and(|(real, folder)| real.starts_with(folder))
    };
    let is_short = path.as_os_str().len() <= limits::PATH_BYTES;
    // Its own file is the skill itself, wherever a link keeps it. One that is not `SKILL.md` has no folder.
    let is_own = file == skill.path.clean();
    if is_short && file.starts_with(&folder) && (is_own || skill.path.ends_with(FILE) && stays()) {
        return Ok(file);
    }
    Err(Error::param("path", format!("it names no file in the folder of the skill {}", skill.name)))
}

fn folder_of(skill_file: &Path) -> &Path {
    skill_file.parent().unwrap_or(skill_file)
}

fn unknown(name: &str, skipped: &[Skipped]) -> Error {
    let is_about_it = |entry: &&Skipped| folder_of(&entry.path).file_name().is_some_and(|it| it == name);
    let cause = skipped.iter().find(is_about_it).or(skipped.iter().find(|it| it.reason == Reason::Untrusted));
    let cause = cause.map(|entry| format!(" ({}: {})", entry.path, entry.message)).unwrap_or_default();
    Error::new(ErrorKind::NotFound, format!("no skill {name:?}{cause}"))
}
