//! Files on which no dialect has a verdict, since no agent looks for them.

use std::collections::HashSet;
use std::path::Path;

use instructd_proto::wire::Dialect;
use instructd_proto::wire::doctor::Code;

use super::inventory::{Folder, Misnamed};
use super::loss::{Loss, Weight};
use super::site::Site;
use super::survey::Survey;
use super::{agents, copies};
use crate::names::FILES;
use crate::view::View;

pub(super) fn find(site: &Site<'_>, survey: &Survey) -> Vec<Loss> {
    let judged: HashSet<&Path> = survey.losses.iter().map(|loss| loss.path.as_path()).collect();
    let mut losses = Vec::new();
    for folder in &survey.folders {
        let search = Search { site, survey, folder, view: View::default() };
        losses.extend(folder.misnamed.iter().flat_map(|file| search.misnamed(file)));
        // Every other name gets a verdict wherever it stands.
        let only_in_root = |name: &str| FILES.contains(&name) && agents::seeking(name) == [Dialect::Zed];
        let strays = folder.files.iter().filter(|(path, name)| {
            folder.path != site.root
                && only_in_root(name)
                && !agents::is_unpredicted(path)
                && !judged.contains(&**path)
        });
        losses.extend(strays.flat_map(|(path, name)| search.stray(path, name)));
    }
    losses
}

struct Search<'a> {
    site: &'a Site<'a>,
    survey: &'a Survey,
    folder: &'a Folder,
    view: View,
}

impl Search<'_> {
    fn misnamed(&self, Misnamed { path, name, code }: &Misnamed) -> Vec<Loss> {
        let affected = self.affected(path, name);
        // Copilot CLI takes any letter case. If another agent gets the file, something points to it.
        let is_pointed_to = self.readers(path).any(|it| !matches!(it, Dialect::Copilot | Dialect::Universal));
        // That serves no agent that looks only for the root's AGENTS.md.
        let is_missed = *name == "AGENTS.md"
            && self.folder.path == self.site.root
            && !self.view.exists(&self.site.root.join(name));
        let is_harmless = if is_pointed_to { !is_missed } else { self.is_said_elsewhere(path) };
        if affected.is_empty() || is_harmless {
            return Vec::new();
        }
        let message = match code {
            Code::WrongCase => format!("agents look for {name}, in exactly that letter case"),
            Code::WrongExtension => format!("agents look for {name}, with exactly that ending"),
            _ => format!("no agent looks for it there, only for {name}"),
        };
        let loss = Loss::new(*code, path, message).other(Some(&self.folder.path.join(name)));
        let is_for_some = is_pointed_to || agents::owner(Path::new(name)).is_some();
        let weight = if is_for_some { Weight::IfUsed } else { Weight::Always };
        loss.weight(weight).for_each(affected)
    }

    fn stray(&self, path: &Path, name: &str) -> Vec<Loss> {
        let affected = self.affected(path, name);
        if affected.is_empty() || self.readers(path).next().is_some() || self.is_said_elsewhere(path) {
            return Vec::new();
        }
        let message = format!("no agent loads it: only Zed reads {name}, and only in the root");
        Loss::new(Code::NeverLoaded, path, message).weight(Weight::Always).for_each(affected)
    }

    fn readers(&self, path: &Path) -> impl Iterator<Item = Dialect> {
        self.survey.readers(&self.site.identity(&self.view, path))
    }

    /// The agents that would load it under `name`, and do not.
    fn affected(&self, path: &Path, name: &str) -> Vec<Dialect> {
        let is_affected =
            |it: &Dialect| self.site.dialects.contains(it) && !self.readers(path).any(|reader| reader == *it);
        agents::seeking(name).iter().copied().filter(is_affected).collect()
    }

    /// Whether it has no line that the folder's loaded files lack.
    fn is_said_elsewhere(&self, path: &Path) -> bool {
        let loaded = self.folder.files.iter().filter(|(other, _)| self.readers(other).next().is_some());
        let texts: Vec<_> = loaded.filter_map(|(other, _)| self.site.text(&self.view, other)).collect();
        let said: HashSet<&str> = texts.iter().flat_map(|text| copies::lines(text)).collect();
        match self.site.text(&self.view, path) {
            Some(text) => {
                copies::lines(&text).all(|line| said.contains(line))
                    && (!said.is_empty() || text.trim().is_empty())
            }
            None => path.file_name().is_some_and(|name| name == ".rules"),
        }
    }
}
