//! Ways to give one text several names that do not work, or are needed no more.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_proto::wire::Dialect;
use instructd_proto::wire::doctor::Code;
use serde_json::Value;

use super::loss::{Loss, Weight};
use super::site::Site;
use super::survey::Survey;
use super::{agents, inventory};
use crate::text::line_of;
use crate::view::{File, View};

const SETTINGS: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];
const PRINTERS: [&str; 6] = ["cat", "bat", "head", "tail", "type", "Get-Content"];

/// Each `SessionStart` hook that prints an `AGENTS.md`.
pub(super) fn hooks(site: &Site<'_>, survey: &Survey) -> Vec<Loss> {
    let view = View::default();
    let mut losses = Vec::new();
    let users =
        survey.folders.iter().filter(|it| it.signs.contains(&Dialect::Claude) || it.path == site.root);
    for folder in users.filter(|_| site.dialects.contains(&Dialect::Claude)) {
        let target = folder.path.join("AGENTS.md");
        let personal = agents::home_folder(Dialect::Claude, &site.env()).filter(|_| folder.path == site.root);
        let personal = personal.and_then(|folder| view.read(&folder.join("settings.json")).ok());
        let settings = SETTINGS.iter().filter_map(|name| site.read(&view, &folder.path.join(name)));
        for file in settings.chain(personal).filter(|_| view.is_file(&target)) {
            let Some(line) = printing_hook(&file) else { continue };
            let is_loaded = survey.readers(&site.identity(&view, &target)).any(|it| it == Dialect::Claude);
            let (message, weight) = if is_loaded {
                (
                    "a SessionStart hook prints AGENTS.md, which Claude Code also loads: the model gets it twice",
                    Weight::IfUsed,
                )
            } else {
                (
                    "a SessionStart hook prints AGENTS.md, which an import in CLAUDE.md would load",
                    Weight::Never,
                )
            };
            let loss = Loss::new(Code::OutdatedWorkaround, &file.path, message)
                .line(Some(line))
                .other(Some(&target));
            losses.extend(loss.weight(weight).for_each([Dialect::Claude]));
        }
    }
    losses
}

/// Each file that holds only another's path. Claude Code's dialect reports those that it loads.
pub(super) fn links_as_text(site: &Site<'_>, survey: &Survey) -> Vec<Loss> {
    let known: HashSet<_> =
        survey.losses.iter().filter(|it| it.code == Code::BrokenLink).map(|it| &it.path).collect();
    let files = survey.folders.iter().flat_map(|folder| &folder.files).map(|(path, _)| path);
    let losses = files.filter(|path| !known.contains(path)).filter_map(|path| {
        let view = View::default();
        survey.readers(path).next()?;
        let text = site.text(&view, path)?;
        let target = Some(text.trim_end()).filter(|it| !it.contains(char::is_whitespace))?;
        let target = site.identity(&view, &path.with_file_name(target));
        site.read(&view, &target).filter(|_| target != *path)?;
        let message =
            "it holds only the path of another file, as a symlink does that git checked out as text";
        let loss = Loss::new(Code::BrokenLink, path, message).line(Some(1)).other(Some(&target));
        Some(loss.weight(Weight::of_fault(path)).for_each(survey.readers(path)))
    });
    losses.flatten().collect()
}

/// The line of the hook's command.
fn printing_hook(file: &File) -> Option<usize> {
    let text = encoding_rs::UTF_8.decode(&file.bytes).0;
    let settings: Value = serde_json::from_str(&text).ok()?;
    let groups = settings.pointer("/hooks/SessionStart")?.as_array()?.iter();
    let mut commands = groups
        .filter_map(|group| group["hooks"].as_array())
        .flatten()
        .filter_map(|it| it["command"].as_str());
    let prints = |command: &&str| {
        let mut words = command.split(|c: char| !c.is_alphanumeric() && c != '-');
        command.contains("AGENTS.md") && words.any(|word| PRINTERS.contains(&word))
    };
    let command = Value::from(commands.find(prints)?).to_string();
    line_of(&text, &command).or_else(|| line_of(&text, "SessionStart"))
}

/// If `shadowed` is an `AGENTS.md` to which the `CLAUDE.md` beside it points in prose, that is its cause.
pub(super) fn prose(site: &Site<'_>, shadowed: &Loss) -> Option<Loss> {
    let pointer: &PathBuf = shadowed.other.as_ref().filter(|_| shadowed.dialect == Some(Dialect::Claude))?;
    let is_beside = |path: &Path| inventory::holder(path) == inventory::holder(&shadowed.path);
    let text = site.text(&View::default(), pointer).filter(|_| is_beside(pointer))?;
    let message = "it only points to AGENTS.md in words, and the model may not follow them";
    let loss = Loss::new(Code::OutdatedWorkaround, pointer, message).line(Some(line_of(&text, "AGENTS.md")?));
    Some(Loss { dialect: shadowed.dialect, ..loss.other(Some(&shadowed.path)).weight(shadowed.weight) })
}
