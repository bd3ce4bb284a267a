//! The skills in folders that only other agents read.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_proto::wire::{Reason, Scope, Skipped};

use super::folders::{Layout, Located};
use super::scan::{Entry, Scan};
use super::search::Search;
use crate::{Boundary, Cause};

impl Search<'_, '_> {
    /// Lists each skill in `folders` that the agent has not met, under this or another name.
    pub fn list_elsewhere(&mut self, folders: &[Located]) {
        let lookup = self.loader.lookup;
        let own = self.folders.iter().map(|folder| &*folder.path);
        let paths = self.skipped.iter().map(|entry| &*entry.path).chain(own);
        let met = paths.filter_map(|path| lookup.real_path(path));
        let mut met: HashSet<PathBuf> = met.chain(self.skills.iter().map(|it| it.real.clone())).collect();
        for folder in folders {
            if !lookup
                .real_path(&folder.path)
                .is_some_and(|real| folder.reach.allows(&real) && met.insert(real))
            {
                continue;
            }
            let (loader, agent) = (&*self.loader, self.agent);
            for entry in
                (Scan { loader, agent, folder, layout: Layout::GROUPS, looks_beyond: false }).entries()
            {
                match entry {
                    Entry::Reached(path) if lookup.real_path(&path).is_some_and(|real| met.insert(real)) => {
                        self.list_unread(folder, &path);
                    }
                    Entry::Missed(_, entry) if entry.reason == Reason::TooBroad => self.skip(None, entry),
                    _ => {}
                }
            }
        }
    }

    fn list_unread(&mut self, folder: &Located, path: &Path) {
        let (agent, name) = (self.agent, folder.declared.path);
        let is_project = folder.scope == Scope::Project;
        if is_project && self.rules.doubtful_folders.contains(&name) {
            let message = format!("it is not known whether {agent} reads skills in {name}");
            return self.skip(Some(Cause::NotKnown), Skipped::new(path, Reason::NotRead, message));
        }
        if !is_project || self.rules.project_folders().all(|own| own != name) {
            let name = if is_project { Path::new(name) } else { &folder.path };
            let message = format!("{agent} reads no skills in {}", name.display());
            return self.skip(None, Skipped::new(path, Reason::NotRead, message));
        }
        let reads_in =
            |giver: &Path| self.folders.iter().any(|it| it.scope == Scope::Project && it.giver == giver);
        let place = self.loader.place;
        let (boundary, place) = if !place.real_cwd.starts_with(&folder.giver) && reads_in(&place.real_cwd) {
            (Boundary::BelowStart, "below or beside the folder in which it starts")
        } else if reads_in(&place.real_cwd) {
            (Boundary::AboveStart, "this far above the folder in which it starts")
        } else {
            (Boundary::RootOnly, "outside the project's root")
        };
        let entry = Skipped::new(path, Reason::OutOfReach, format!("{agent} reads no {name} {place}"));
        self.skip(Some(Cause::Beyond(boundary)), entry);
    }
}
