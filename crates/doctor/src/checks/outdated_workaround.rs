//! Old ways to make an agent read the shared file: a hook that prints it, or a sentence that points to it.

use instructd_agents::{Agent, Hooks, names};
use instructd_loader::text::{self, line_of};
use instructd_proto::wire::doctor::Code;
use instructd_vfs::File;
use serde_json::Value;

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use instructd_context::Snapshot;
use instructd_context::inventory::{Folder, SHARED_FILE};

const PRINTERS: [&str; 6] = ["cat", "bat", "head", "tail", "type", "Get-Content"];

pub static CHECK: Check = Check { surveyed, ..Check::of(Code::OutdatedWorkaround, advice) };

/// If the file that shadows the shared one points to it in prose, and could import it, that is the cause.
pub fn pointer_behind(snapshot: &Snapshot, shadowed: &Loss) -> Option<Loss> {
    let agent = shadowed.agent.filter(|agent| agent.importers().next().is_some())?;
    let pointer =
        shadowed.other.as_ref().filter(|it| names::folder_of(it) == names::folder_of(&shadowed.path))?;
    let line = line_of(&snapshot.own_text(&snapshot.view(), pointer)?, SHARED_FILE)?;
    let message = format!("it only points to {SHARED_FILE} in words, and the model may not follow them");
    let loss = Loss::new(Code::OutdatedWorkaround, pointer, message).line(Some(line));
    Some(loss.other(Some(&shadowed.path)).weight(shadowed.weight).of(agent))
}

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let mut losses = Vec::new();
    for agent in &survey.snapshot.agents {
        let Some(hooks) = &agent.hooks else { continue };
        let folders = survey.folders.iter();
        for folder in folders.filter(|it| it.signs.contains(agent) || it.path == survey.snapshot.root) {
            losses.extend(printing_hooks(survey, folder, agent, hooks));
        }
    }
    losses
}

/// Each hook that prints the shared file of `folder` at the start of a session.
fn printing_hooks(survey: &Survey<'_>, folder: &Folder, agent: &'static Agent, hooks: &Hooks) -> Vec<Loss> {
    let (snapshot, view, target) = (survey.snapshot, survey.snapshot.view(), folder.path.join(SHARED_FILE));
    let home = snapshot.home_of(agent).filter(|_| folder.path == snapshot.root);
    let personal = home.and_then(|home| view.read(&home.join(hooks.personal)).ok());
    let settings = hooks.project.iter().filter_map(|name| snapshot.read(&view, &folder.path.join(name)));
    let loss = |file: File| {
        let line = line_of_printing(&file, hooks.at_start)?;
        let (effect, weight) = if survey.readers(&snapshot.identity(&view, &target)).any(|it| it == agent) {
            (format!("{} also loads: the model gets it twice", agent.name), Weight::IfUsed)
        } else {
            (format!("an import in {} would load", agent.importers().next()?.name), Weight::Never)
        };
        let message = format!("a {} hook prints {SHARED_FILE}, which {effect}", hooks.at_start);
        let loss = Loss::new(Code::OutdatedWorkaround, &file.path, message).line(Some(line));
        Some(loss.other(Some(&target)).weight(weight).of(agent))
    };
    settings.chain(personal).filter(|_| view.is_file(&target)).filter_map(loss).collect()
}

fn line_of_printing(file: &File, event: &str) -> Option<usize> {
    let text = text::lossy(&file.bytes).0;
    let settings: Value = serde_json::from_str(text::without_mark(&text)).ok()?;
    let entries = settings["hooks"][event].as_array()?.iter().filter_map(|group| group["hooks"].as_array());
    let prints = |command: &&str| {
        let mut words = command.split(|c: char| !c.is_alphanumeric() && c != '-');
        command.contains(SHARED_FILE) && words.any(|word| PRINTERS.contains(&word))
    };
    let command = entries.flatten().filter_map(|entry| entry["command"].as_str()).find(prints)?;
    line_of(&text, &Value::from(command).to_string()).or_else(|| line_of(&text, event))
}

fn advice(_: &Snapshot, loss: &Loss) -> String {
    if loss.path.extension().is_none_or(|ending| ending != "json") {
        return format!("add the line `@{SHARED_FILE}`, outside any backticks");
    }
    match loss.agent.and_then(|agent| agent.importers().next()) {
        Some(own) => {
            format!("remove the hook; if there is a {}, add the line `@{SHARED_FILE}` to it", own.name)
        }
        None => "remove the hook".into(),
    }
}
