//! What a read or a mention of a file brings in.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use instructd_loader::text::utf16_length;
use instructd_loader::walk;
use instructd_proto::wire::{Reason, Scope, Why};
use instructd_vfs::Follow;

use super::checkout::InnerWorktree;
use super::files::{Entry, Pass};
use super::veto::Veto;
use super::{Session, text};

/// What the default model gets of a file that comes on a read.
const NESTED_CHARS: usize = 150_000;
const NOT_TEXT: [&str; 7] = ["gif", "ipynb", "jpeg", "jpg", "pdf", "png", "webp"];

/// Rules with `paths`, by the folder that these start at.
type ScopedRules = Rc<[(PathBuf, Vec<Entry>)]>;

/// The rules outside the nested folders, which every read is matched against.
#[derive(Default)]
pub(super) struct OuterRules {
    /// The managed and personal ones, with the pass that has met them.
    first: Option<(Rc<Pass>, ScopedRules)>,
    /// Those of `cwd` and above, with the pass that has met them after `first` alone.
    usual: Option<(Pass, ScopedRules)>,
    /// The same where a nested folder has met one of them first, by the nested folders that have given files before them.
    last: HashMap<Vec<PathBuf>, ScopedRules>,
    /// The same by a folder that was read in before, where the nested folders have no rule with `paths`.
    /// These rules are all that another file there can bring.
    by_folder: HashMap<PathBuf, ScopedRules>,
}

impl Session<'_, '_> {
    pub(super) fn mentions(&mut self) {
        let (place, lookup) = (self.loader.place, self.loader.lookup);
        let files = place.mentions.iter().filter(|path| !lookup.is_folder(path));
        files.clone().for_each(|file| self.plugin_sees(file, false));
        files.for_each(|file| self.nested_files(file));
    }

    pub(super) fn reads(&mut self) {
        for file in &self.loader.place.paths {
            self.nested_files(file);
            let is_text = file
                .extension()
                .is_none_or(|it| !NOT_TEXT.iter().any(|other| it.eq_ignore_ascii_case(other)));
            self.plugin_sees(file, is_text);
        }
    }

    fn plugin_sees(&mut self, file: &Path, is_text_read: bool) {
        if file.starts_with(self.cwd) {
            let message = "in this version of Claude Code only the read of a text file brings it in";
            let unnoticed = self.setup.has_first_plugin && !is_text_read;
            self.nested_agents_md(
                file,
                unnoticed.then(|| Veto::new(Reason::Unsupported, message).key("version")),
            );
        } else if let Ok(rest) = file.strip_prefix(&self.loader.place.cwd) {
            let message = "Claude Code misses it when a file is read through a symlink to its working folder";
            self.nested_agents_md(&self.cwd.join(rest), Some(Veto::new(Reason::Unsupported, message)));
        }
    }

    fn nested_files(&mut self, trigger: &Path) {
        let Some(file) = &self.in_a_working_folder(trigger) else { return };
        let worktree = InnerWorktree::around(file, self.cwd);
        // Outside such a worktree, its files stand for the same paths of the checkout.
        let in_checkout = &worktree.as_ref().map_or_else(|| file.clone(), |it| it.to_checkout(file));
        let (_, first) = self.first_rules();
        let mut found = self.all_matching(&first, in_checkout);
        let (nested, last) = self.descend(file, worktree.as_ref(), in_checkout);
        found.extend(nested);
        found.extend(self.all_matching(&last, in_checkout));
        for (entry, why) in found {
            let twin = worktree.as_ref().map(|it| it.to_checkout(&entry.name));
            let is_twin =
                |old: &Entry| Some(&old.name) == twin.as_ref() && old.text.trimmed() == entry.text.trimmed();
            if !self.sent.contains(&entry.name) && (twin.is_none() || !self.opening.iter().any(is_twin)) {
                self.send_nested(&entry, why, trigger);
            }
        }
    }

    /// What the folders between `cwd` and `file` bring, and the outer rules that are left after them.
    fn descend(
        &mut self,
        file: &Path,
        worktree: Option<&InnerWorktree<'_>>,
        in_checkout: &Path,
    ) -> (Vec<(Entry, Why)>, ScopedRules) {
        let deepest = walk::existing_parent(self.loader.lookup, file);
        if let Some(last) = self.outer_rules.by_folder.get(deepest).filter(|_| worktree.is_none()) {
            return (Vec::new(), Rc::clone(last));
        }
        let mut pass = Pass::clone(&self.first_rules().0);
        let (mut found, mut givers, mut has_scoped) = (Vec::new(), Vec::new(), false);
        let bottom = worktree.map_or_else(|| deepest.to_owned(), |it| it.to_checkout(deepest));
        let folders = walk::down(self.cwd, &bottom).into_iter().skip(1);
        for folder in folders.take_while(|folder| in_checkout.starts_with(folder)) {
            let mapped = worktree.and_then(|it| it.to_worktree(folder));
            let (folder, file) = mapped.as_deref().map_or((folder, in_checkout), |folder| (folder, file));
            let met = pass.files_met();
            let (entries, scoped) = self.nested_folder(&mut pass, folder);
            found.extend(entries.into_iter().map(|entry| (entry, Why::Nested)));
            found.extend(matching(&scoped, folder, file));
            has_scoped |= !scoped.is_empty();
            givers.extend((pass.files_met() > met).then(|| folder.to_owned()));
        }
        let last = self.last_rules(&mut pass, givers);
        if !has_scoped && worktree.is_none() {
            self.outer_rules.by_folder.insert(deepest.to_owned(), Rc::clone(&last));
        }
        (found, last)
    }

    /// The path that the agent works with, if `file` lies in its working folders by name and in fact.
    fn in_a_working_folder(&self, file: &Path) -> Option<PathBuf> {
        let lookup = self.loader.lookup;
        let is_inside =
            |path: &Path| self.setup.working_folders.iter().any(|folder| path.starts_with(folder));
        if !is_inside(file) || !is_inside(&lookup.destination(file, Follow::Existing)) {
            return None;
        }
        Some(if file.starts_with(self.cwd) {
            file.to_owned()
        } else {
            lookup.destination(file, Follow::AllButLast)
        })
    }

    /// What `folder` gives on any read, and its rules with `paths`.
    fn nested_folder(&mut self, pass: &mut Pass, folder: &Path) -> (Vec<Entry>, Vec<Entry>) {
        self.loader.visit(folder);
        let mut entries = self.file(pass, &folder.join("CLAUDE.md"), Scope::Project, folder);
        entries.extend(self.file(pass, &folder.join(".claude/CLAUDE.md"), Scope::Project, folder));
        entries.extend(self.file(pass, &folder.join("CLAUDE.local.md"), Scope::Local, folder));
        let mut scoped = self.rules(pass, folder, Scope::Project);
        entries.extend(scoped.extract_if(.., |rule| rule.text.paths.is_none()));
        (entries, scoped)
    }

    fn all_matching(&mut self, rules: &ScopedRules, file: &Path) -> Vec<(Entry, Why)> {
        let affordable = rules.iter().filter(|(_, rules)| self.loader.may_match(rules.len()));
        affordable.flat_map(|(base, rules)| matching(rules, base, file)).collect()
    }

    fn first_rules(&mut self) -> (Rc<Pass>, ScopedRules) {
        if let Some(known) = &self.outer_rules.first {
            return known.clone();
        }
        let (setup, mut pass) = (self.setup, Pass::default());
        let mut rules = self.rules(&mut pass, &setup.managed, Scope::Managed);
        if let Some(personal) = &setup.personal {
            rules.extend(self.rules(&mut pass, personal, Scope::Personal));
        }
        self.outer_rules.first.insert((pass.into(), [(self.cwd.to_owned(), rules)].into())).clone()
    }

    fn last_rules(&mut self, pass: &mut Pass, givers: Vec<PathBuf>) -> ScopedRules {
        let (first, _) = self.first_rules();
        let usual = self.outer_rules.usual.take().unwrap_or_else(|| {
            let mut pass = Pass::clone(&first);
            let rules = self.rules_down_to_cwd(&mut pass);
            (pass, rules)
        });
        let (usual_pass, usual_rules) = self.outer_rules.usual.insert(usual);
        if !pass.files_since(&first).any(|file| usual_pass.has_met(file)) {
            return Rc::clone(usual_rules);
        }
        if let Some(known) = self.outer_rules.last.get(&givers) {
            return Rc::clone(known);
        }
        let rules = self.rules_down_to_cwd(pass);
        Rc::clone(self.outer_rules.last.entry(givers).or_insert(rules))
    }

    fn rules_down_to_cwd(&mut self, pass: &mut Pass) -> ScopedRules {
        let folders = self.folders_to_cwd().into_iter();
        folders.map(|folder| (folder.to_owned(), self.rules(pass, folder, Scope::Project))).collect()
    }

    fn send_nested(&mut self, entry: &Entry, why: Why, trigger: &Path) {
        let mut source = entry.source_with(&entry.text.content, why, Some(trigger));
        if entry.scope != Scope::Managed && utf16_length(entry.text.trimmed()) > NESTED_CHARS {
            let cause = format!("Claude Code sends {NESTED_CHARS} characters of a file that comes on a read");
            source = text::cut(source, entry.text.trimmed(), (0, NESTED_CHARS), &cause);
        }
        self.sent.insert(entry.name.clone());
        self.attach(entry, source);
    }
}

fn matching(rules: &[Entry], base: &Path, file: &Path) -> Vec<(Entry, Why)> {
    let matches = |rule: &&Entry| rule.text.paths.as_ref().is_some_and(|it| it.matches(file, base, base));
    rules.iter().filter(matches).map(|rule| (rule.clone(), Why::Glob)).collect()
}
