//! Claude Code: managed, personal and project files at the start, and more as files are read.

mod accidental_losses;
mod agents_md;
mod checkout;
mod excludes;
mod files;
mod hook;
mod mode;
mod plugins;
mod reads;
mod report;
mod settings;
mod setup;
mod shell_reads;
mod skills;
mod subagents;
mod text;
mod veto;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use instructd_loader::Loader;
use instructd_loader::rule::RuleFormat;
use instructd_proto::wire::{Reason, Result, Scope, Source, Why};

use self::files::{Entry, Pass};
use self::mode::Mode;
use self::setup::Setup;
use self::text::Text;
use self::veto::Veto;
use crate::agent::{Agent, Evidence, Home, Hooks, Imports, Load, OnRead, Role, file, rules};

pub static AGENT: Agent = Agent {
    id: "claude",
    name: "Claude Code",
    evidence: Evidence::Recorded("2.1.358"),
    home: Home::Movable { variable: setup::CONFIG_DIR, folder: ".claude" },
    variables: &setup::VARIABLES,
    files: &[
        file("CLAUDE.md").own().with_imports(),
        file(".claude/CLAUDE.md").own().with_imports(),
        rules(".claude/rules", &RuleFormat { keys: &["paths"], globs: text::GLOBS, ..RuleFormat::PLAIN })
            .own()
            .with_imports(),
        file("CLAUDE.local.md").own().with_imports().role(Role::Local),
        file("AGENTS.md").with_imports(),
        file(".claude/AGENTS.md").own().with_imports(),
    ],
    settings: &[".claude"],
    preventions: &[(mode::KEY, Reason::Shadowed), (mode::OLD_KEY, Reason::Shadowed)],
    remedies: &[
        (Reason::Shadowed, "add the line `@AGENTS.md` to a CLAUDE.md beside each AGENTS.md"),
        (
            Reason::NeedsApproval,
            "approve external imports when Claude Code asks, or use a symlink in place of the import",
        ),
        (
            Reason::IgnoredSetting,
            "move it to the settings in which it counts: for the mode, ~/.claude/settings.json",
        ),
    ],
    on_read: OnRead::CutFiles,
    imports: Imports::AtInMarkdown,
    on_purpose: accidental_losses::on_purpose,
    beyond: Some(accidental_losses::keep_only_accidental_losses),
    hooks: Some(Hooks {
        project: &[".claude/settings.json", ".claude/settings.local.json"],
        personal: "settings.json",
        at_start: "SessionStart",
    }),
    hook_point: Some(&hook::POINT),
    skills: Some(&skills::RULES),
    template: include_str!("../../../templates/claude.hbs"),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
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
    outer_rules: reads::OuterRules,
    /// What the model gets at the start.
    opening: Vec<Entry>,
    /// The names of what was sent. The agent and its plugin each keep their own list.
    sent: HashSet<PathBuf>,
    sent_by_plugin: HashSet<PathBuf>,
    /// Where the plugin has gone down to, and what hindered it. A second time brings nothing.
    searched_by_plugin: HashSet<(PathBuf, Option<Veto>)>,
    /// The `CLAUDE.md` that turns every `AGENTS.md` off.
    rival: Option<PathBuf>,
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let setup = Setup::read(loader)?;
    run(loader, &setup);
    Ok(())
}

fn run(loader: &mut Loader<'_>, setup: &Setup) {
    let mut session = Session {
        cwd: &loader.place.real_cwd,
        loader,
        setup,
        texts: HashMap::default(),
        rule_files: HashMap::default(),
        outer_rules: reads::OuterRules::default(),
        opening: Vec::new(),
        sent: HashSet::default(),
        sent_by_plugin: HashSet::default(),
        searched_by_plugin: HashSet::default(),
        rival: None,
    };
    session.opening = session.find_opening();
    if setup.has_first_plugin {
        session.send_opening();
        session.mentions();
    } else {
        // What the first prompt's mentions bring stands first, and the opening may repeat it.
        session.mentions();
        session.send_opening();
    }
    session.reads();
    report::settle(&mut session);
}

impl<'a> Session<'_, 'a> {
    fn find_opening(&mut self) -> Vec<Entry> {
        let setup = self.setup;
        let mut pass = Pass::at_start();
        let mut entries =
            self.file(&mut pass, &setup.managed.join("CLAUDE.md"), Scope::Managed, &setup.managed);
        entries.extend(self.unscoped_rules(&mut pass, &setup.managed, Scope::Managed));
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
        entries
    }

    fn send_opening(&mut self) {
        let entries = &self.opening;
        let mut sources: Vec<Source> = entries.iter().map(Entry::source).collect();
        if let Some((file, text)) = &self.setup.managed_text {
            let source = Source::new(Some(file), Scope::Managed).key("claudeMd").because(Why::Setting, None);
            let managed_file = self.setup.managed.join("CLAUDE.md");
            let after_it = entries.iter().take_while(|entry| entry.origin == managed_file).count();
            sources.insert(after_it, source.text(text.trim()));
        }
        self.loader.sources.extend(sources);
        self.sent.extend(entries.iter().map(|entry| entry.name.clone()));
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
        instructd_loader::walk::down(Path::new("/"), self.cwd).split_off(1)
    }

    /// Sends what a read or a mention has brought.
    fn attach(&mut self, entry: &Entry, source: Source) {
        match &self.setup.nested_off {
            Some(cause) => self.loader.skip(cause.skips(&entry.path)),
            None => self.loader.push(source),
        }
    }
}
