//! Claude Code: managed, personal and project files at the start, and more as files are read.

mod agents_md;
mod checkout;
mod excludes;
mod files;
mod mode;
mod reads;
mod report;
mod settings;
mod setup;
pub(super) mod text;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use instructd_proto::{Result, Scope, Source, Why};

use self::files::{Entry, Pass};
use self::mode::Mode;
use self::setup::Setup;
use self::text::Text;
use super::Rules;
use crate::loader::Loader;

pub const RULES: Rules = Rules {
    agent: "Claude Code",
    env: &setup::ENV,
    template: include_str!("../../../templates/claude.hbs"),
    load,
};

/// One run of the agent.
struct Session<'s, 'a> {
    loader: &'s mut Loader<'a>,
    setup: &'s Setup,
    /// The real path, which is all that the agent knows.
    cwd: &'a Path,
    /// Every read walks the same files again, so these keep what was found: by real path, and by folder.
    texts: HashMap<PathBuf, Rc<Text>>,
    rule_files: HashMap<PathBuf, Rc<[PathBuf]>>,
    /// The names of all that the model has.
    sent: HashSet<PathBuf>,
    /// What the model got at the start.
    opening: Vec<Entry>,
    /// The `CLAUDE.md` that turns every `AGENTS.md` off.
    rival: Option<PathBuf>,
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let setup = Setup::read(loader)?;
    let cwd = &loader.place.real_cwd;
    let (texts, rule_files, sent) = Default::default();
    let mut session =
        Session { loader, setup: &setup, cwd, texts, rule_files, sent, opening: Vec::new(), rival: None };
    session.start();
    session.mentions_and_reads();
    report::settle(&mut session);
    Ok(())
}

impl<'a> Session<'_, 'a> {
    fn start(&mut self) {
        let setup = self.setup;
        let mut pass = Pass::at_start();
        for entry in self.file(&mut pass, &setup.managed.join("CLAUDE.md"), Scope::Managed, &setup.managed) {
            self.send(&entry, entry.source());
        }
        if let Some((file, text)) = &setup.managed_text {
            let source = Source::new(Some(file), Scope::Managed).key("claudeMd").because(Why::Setting, None);
            self.loader.push(source.text(text.trim()));
        }
        let mut entries = self.unscoped_rules(&mut pass, &setup.managed, Scope::Managed);
        if let Some(personal) = &setup.personal {
            entries.extend(self.file(&mut pass, &personal.join("CLAUDE.md"), Scope::Personal, personal));
            entries.extend(self.unscoped_rules(&mut pass, personal, Scope::Personal));
        }
        for folder in self.folders_to_cwd() {
            entries.extend(self.project_folder(&mut pass, folder));
        }
        pass.in_added_folder = true;
        for folder in &setup.added_folders {
            entries.extend(self.project_folder(&mut pass, folder));
        }
        if let Mode::ManagedOnly(cause) = &setup.mode {
            for entry in entries.extract_if(.., |entry| entry.scope != Scope::Managed) {
                self.loader.skip(cause.skips(&entry.path));
            }
        }
        self.add_agents_md(&mut entries);
        for entry in &entries {
            self.send(entry, entry.source());
        }
        self.opening = entries;
    }

    fn project_folder(&mut self, pass: &mut Pass, folder: &Path) -> Vec<Entry> {
        self.loader.visit(folder);
        let mut entries = self.file(pass, &folder.join("CLAUDE.md"), Scope::Project, folder);
        entries.extend(self.file(pass, &folder.join(".claude/CLAUDE.md"), Scope::Project, folder));
        entries.extend(self.unscoped_rules(pass, folder, Scope::Project));
        entries.extend(self.file(pass, &folder.join("CLAUDE.local.md"), Scope::Local, folder));
        entries
    }

    /// Outermost first, and without the file system's root.
    fn folders_to_cwd(&self) -> Vec<&'a Path> {
        crate::loader::walk::down(Path::new("/"), self.cwd).split_off(1)
    }

    fn send(&mut self, entry: &Entry, source: Source) {
        if self.sent.insert(entry.name.clone()) {
            self.loader.push(source);
        }
    }
}
