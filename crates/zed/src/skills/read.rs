//! Reads a skill's instructions, or another file that stays in its folder.

use std::path::{Path, PathBuf};

use instructd_loader::syntax::frontmatter;
use instructd_loader::{Host, text};
use instructd_proto::wire::profile::{Skill, SkillList, SkillListParams, SkillReadParams, SkillText};
use instructd_proto::wire::{AbsPath, Error, ErrorKind, Reason, Result, Skipped, limits};
use instructd_vfs::{Fault, View};
use path_clean::PathClean;

use super::{FILE, folder_of, list};

pub fn read(view: &View, host: &Host, params: SkillReadParams) -> Result<SkillText> {
    let SkillReadParams { cwd, root, env, trusted, name, path } = params;
    let SkillList { skills, skipped } = list(view, host, SkillListParams { cwd, root, env, trusted })?;
    let skill =
        skills.into_iter().find(|skill| skill.name == name).ok_or_else(|| unknown(&name, &skipped))?;
    let file = match &path {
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
    // `SKILL.md` is the skill itself, wherever a link keeps it.
    if is_short && file.starts_with(&folder) && (file == folder.join(FILE) || stays()) {
        return Ok(file);
    }
    Err(Error::param("path", format!("it names no file in the folder of the skill {}", skill.name)))
}

fn unknown(name: &str, skipped: &[Skipped]) -> Error {
    let is_about_it = |entry: &&Skipped| folder_of(&entry.path).file_name().is_some_and(|it| it == name);
    let cause = skipped.iter().find(is_about_it).or(skipped.iter().find(|it| it.reason == Reason::Untrusted));
    let cause = cause.map(|entry| format!(" ({}: {})", entry.path, entry.message)).unwrap_or_default();
    Error::new(ErrorKind::NotFound, format!("no skill {name:?}{cause}"))
}
