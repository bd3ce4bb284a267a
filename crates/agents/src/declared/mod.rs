//! Loads the files that an agent declares: all of them by itself, or step by step for a dialect with code.

mod page;
pub mod references;

use std::path::{Path, PathBuf};

use instructd_loader::rule::{Rule, RuleFormat};
use instructd_loader::workspace::{Stop, Workspace};
use instructd_loader::{AsSource, Boundary, Loader, NoOptions, Reach, text};
use instructd_proto::wire::{Reason, Result, Scope, Skipped, Why};

use crate::agent::{Agent, FileSpec, Load, Role};
pub use page::Page;

/// Fills `loader` with what `agent` loads.
pub fn load(agent: &Agent, loader: &mut Loader<'_>) -> Result<()> {
    if let Load::Custom(load) = agent.load {
        return load(loader);
    }
    let workspace = Workspace::of(loader);
    let mut reader = Reader::new(agent, loader, &workspace)?;
    for site in reader.sites(workspace.root) {
        for spec in agent.files {
            for path in reader.paths(spec, &site) {
                if spec.is_root_only && site.stop.folder != workspace.root {
                    if reader.loader.lookup.is_file(&path) {
                        let message = format!("{} reads it only in the workspace's root", agent.name);
                        reader.loader.out_of_reach(&path, Boundary::RootOnly, message);
                    }
                } else if let Some(page) = reader.take(&path, spec, &site) {
                    reader.loader.push(page.into_source());
                }
            }
        }
    }
    Ok(())
}

/// A folder that gives instructions: the user's home, or one of the workspace.
pub struct Site<'w> {
    pub stop: Stop<'w>,
    pub scope: Scope,
    pub reach: Reach,
}

impl<'w> Site<'w> {
    pub fn personal(home: &'w Path) -> Self {
        let stop = Stop { folder: home, why: Why::Start, by: None };
        Self { stop, scope: Scope::Personal, reach: Reach::Anywhere }
    }
}

/// For an agent that has no options, and stays inside its workspace.
pub struct Reader<'r, 'a> {
    pub agent: &'r Agent,
    pub loader: &'r mut Loader<'a>,
    pub workspace: &'r Workspace<'a>,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(agent: &'r Agent, loader: &'r mut Loader<'a>, workspace: &'r Workspace<'a>) -> Result<Self> {
        let NoOptions {} = loader.options()?;
        Ok(Self { agent, loader, workspace })
    }

    /// Visits each folder from the root down to `start`, and then down to each file that is read.
    pub fn sites(&mut self, start: &'r Path) -> Vec<Site<'r>> {
        let site = |stop: Stop<'r>| {
            self.loader.visit(stop.folder);
            Site { stop, scope: Scope::Project, reach: self.loader.reach(stop.folder) }
        };
        self.workspace.folders(start).into_iter().map(site).collect()
    }

    /// The file of `spec` if there is one, or its rules at any depth. A rule with another ending is listed.
    pub fn paths(&mut self, spec: &FileSpec, site: &Site<'_>) -> Vec<PathBuf> {
        let (top, lookup) = (site.stop.folder.join(spec.name), self.loader.lookup);
        let Some(RuleFormat { endings, .. }) = spec.format else {
            return Vec::from_iter(
                Some(top).filter(|it| lookup.exists(it) || lookup.link_target(it).is_some()),
            );
        };
        let mut paths = self.loader.files_below(&top, &site.reach);
        let is_other = |path: &mut PathBuf| !endings.iter().any(|it| path.to_string_lossy().ends_with(it));
        for path in paths.extract_if(.., is_other).filter(|path| lookup.is_file(path)) {
            let message =
                format!("{} reads only rules that end in {}", self.agent.name, endings.join(" or "));
            self.loader.skip(Skipped::new(&path, Reason::WrongExtension, message));
        }
        paths
    }

    /// The file at `path`, unless it is a rule that does not apply now.
    pub fn take(&mut self, path: &Path, spec: &FileSpec, site: &Site<'_>) -> Option<Page> {
        let scope = if spec.role == Role::Local { Scope::Local } else { site.scope };
        let page = self.open(path, scope, site)?;
        match spec.format {
            Some(format) => self.admit(Rule::of(format, &page.document()), page, site),
            None => Some(page),
        }
    }

    pub fn open(&mut self, path: &Path, scope: Scope, site: &Site<'_>) -> Option<Page> {
        let file = self.loader.read(path, scope, &site.reach)?;
        let source = file.source(scope).because(site.stop.why, site.stop.by);
        match text::with_line_feeds(&file.bytes) {
            Ok(text) => Some(Page::new(file, source, text)),
            Err(cause) => {
                let source = self.loader.undecodable(source, cause);
                self.loader.push(source);
                None
            }
        }
    }

    /// `page` without its frontmatter, if its `rule` applies now.
    pub fn admit(&mut self, rule: Rule, mut page: Page, site: &Site<'_>) -> Option<Page> {
        let folder = if site.scope == Scope::Personal { self.workspace.root } else { site.stop.folder };
        page.source = rule.admit(self.loader, page.source, folder, self.workspace)?;
        Some(page.without_frontmatter())
    }

    /// Lists `path` as one of which it is not known whether the agent reads it.
    pub fn doubt(&mut self, path: &Path) {
        let message = format!("it is not known whether {} reads it", self.agent.name);
        self.loader.doubt(Skipped::new(path, Reason::NotRead, message));
    }
}
