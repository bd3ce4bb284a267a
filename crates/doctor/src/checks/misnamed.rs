//! What the checks of a wrong name share. No dialect has a verdict on such a file, since no agent looks for it.

use std::path::Path;

use instructd_agents::Agent;
use instructd_agents::names::{self, Name};
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::doctor::{Code, Edit};
use instructd_text::SectionSet;
use instructd_vfs::View;

use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use instructd_context::Snapshot;
use instructd_context::inventory::{Folder, Misnamed, SHARED_FILE};
use instructd_plan::fixes::step::{Step, Way};

/// The losses by the files that are misnamed in this way. `message` takes the right name.
pub fn find(survey: &Survey<'_>, code: Code, message: fn(&str) -> String) -> Vec<Loss> {
    let mut losses = Vec::new();
    for folder in survey.folders {
        for Misnamed { path, name, .. } in folder.misnamed.iter().filter(|file| file.code == code) {
            let file = Unsought::new(survey, folder, path);
            let right = folder.path.join(name.spec.name);
            // If an agent that minds letter case gets the file, something points to it.
            let is_pointed_to = file.readers.iter().any(|agent| !agent.ignores_case);
            // That serves no agent that looks only for the root's shared file.
            let is_missed = right == survey.snapshot.root.join(SHARED_FILE) && !file.view.exists(&right);
            let is_harmless = if is_pointed_to { !is_missed } else { file.is_said_elsewhere() };
            let weight = if is_pointed_to || name.owner.is_some() { Weight::IfUsed } else { Weight::Always };
            let loss = Loss::new(code, path, message(name.spec.name)).other(Some(&right)).weight(weight);
            losses.extend(file.affected(name).filter(|_| !is_harmless).map(|agent| loss.clone().of(agent)));
        }
    }
    losses
}

pub fn advice(snapshot: &Snapshot, right: Option<&Path>) -> String {
    match right {
        Some(name) => format!("rename it to {}", snapshot.show(name)),
        None => format!("move its text into an {SHARED_FILE} in the same folder"),
    }
}

/// To give the file at `path` the name `right`, or its text to the file that has that name.
pub fn ways(snapshot: &Snapshot, path: &Path, right: Option<&Path>) -> Vec<Way> {
    let (view, shared) = (snapshot.view(), names::folder_of(path).join(SHARED_FILE));
    let to = right.unwrap_or(&shared);
    // Where letter case does not matter, the right name opens the file itself.
    let is_taken = view
        .spellings(to.parent().unwrap_or(to), &to.file_name().unwrap_or_default().to_string_lossy())
        .iter()
        .any(|name| Some(&**name) == to.file_name());
    let words = |verb: &str| format!("{verb} its text into {}", snapshot.show(to));
    if view.is_folder(path) {
        return Vec::new();
    }
    let moved = if is_taken || right.is_none() {
        Way::new(words("move"), [Step::copy(path, to), Step::Remove(path.into())])
    } else {
        Way::new(advice(snapshot, right), [Step::Move { from: path.into(), to: to.into() }])
    };
    vec![moved, Way::new(words("copy"), [Step::copy(path, to)])]
}

/// Only within a folder, since the file's imports start there.
pub fn rename(path: &Path, to: &Path) -> Option<Edit> {
    (to.parent() == path.parent())
        .then(|| Edit::Rename { path: AbsPath::assert(path), to: AbsPath::assert(to) })
}

/// A file in a place where no agent looks.
pub struct Unsought<'a> {
    survey: &'a Survey<'a>,
    folder: &'a Folder,
    path: &'a Path,
    pub view: View,
    pub readers: Vec<&'static Agent>,
}

impl<'a> Unsought<'a> {
    pub fn new(survey: &'a Survey<'a>, folder: &'a Folder, path: &'a Path) -> Self {
        let view = survey.snapshot.view();
        let readers = survey.readers(&survey.snapshot.identity(&view, path)).collect();
        Self { survey, folder, path, view, readers }
    }

    /// The agents that would load it under `name`, and do not.
    pub fn affected(&self, name: &'static Name) -> impl Iterator<Item = &'static Agent> {
        let seekers = name.seekers.iter().map(|(agent, _)| *agent);
        seekers.filter(|agent| self.survey.snapshot.agents.contains(agent) && !self.readers.contains(agent))
    }

    /// Whether it has no section that the folder's loaded files lack.
    pub fn is_said_elsewhere(&self) -> bool {
        let snapshot = self.survey.snapshot;
        let is_loaded =
            |file: &Path| self.survey.readers(&snapshot.identity(&self.view, file)).next().is_some();
        let loaded = self.folder.files.iter().filter(|(other, _)| is_loaded(other));
        let texts: Vec<_> = loaded.filter_map(|(other, _)| snapshot.file_text(&self.view, other)).collect();
        let said: SectionSet = texts.iter().flat_map(|text| text.identities()).collect();
        let is_blank = || snapshot.text(&self.view, self.path).is_some_and(|text| text.trim().is_empty());
        snapshot.file_text(&self.view, self.path).is_some_and(|text| {
            text.identities().all(|section| said.has(section)) && (!texts.is_empty() || is_blank())
        })
    }
}
