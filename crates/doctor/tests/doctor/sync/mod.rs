//! What sync plans, judged by what the dialects then predict.

mod agreement;
mod bridges;
mod limits;
mod meaning;
mod merges;
mod output;
mod promises;
mod tidy;
mod tidy_promises;
mod unchecked_agents;
mod unfollowed_links;
mod with_the_doctor;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use instructd_context::Snapshot;
use instructd_doctor::{Overview, SyncAdvice};
use instructd_plan::sync::{self, Plan, SyncParams};
use instructd_proto::wire::{AbsPath, Dialect, Query, Result};
use instructd_vfs::atomic::Content;
use instructd_vfs::{FileSystem, Kind, View};

use crate::support::{Files, ROOT, Repo, dialects, host, locate, repo, show};

const AGENTS: (&str, &str) = ("AGENTS.md", "Use tabs.\n");
const CLAUDE: (&str, &str) = ("CLAUDE.md", "Plan first.\n");
const SCOPED: (&str, &str) = (".cursor/rules/sql.mdc", "---\nglobs: *.sql\n---\nName each index.\n");
const SKILL: (&str, &str) =
    (".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Cuts a release.\n---\nTag it.\n");

/// A repository whose team's file names `team` and has these further lines.
fn team(team: &str, lines: &str, files: Files) -> Repo {
    let agents = Vec::from_iter(team.split(','));
    repo(files).with(&[(".instructd.toml", &format!("version = 1\nagents = {agents:?}\n{lines}\n"))])
}

fn synced(agents: &str, files: Files) -> Repo {
    team(agents, "", files).sync()
}

impl Repo {
    fn try_plan(&self, added: &str) -> Result<Plan> {
        let dialects = dialects(added).filter(|_| !added.is_empty()).unwrap_or_default();
        let params = SyncParams { cwd: AbsPath::assert(ROOT), env: Default::default(), dialects };
        sync::plan(Arc::new(self.files.clone()), &host(), &params)
    }

    fn plan(&self) -> Plan {
        self.try_plan("").unwrap()
    }

    fn overview(&self) -> Overview {
        instructd_doctor::overview(Arc::new(self.files.clone()), &host(), &self.params, &|_| {}, &|_| false)
            .unwrap()
    }

    /// The repository after `doctor --fix --write`.
    fn fixed(&self) -> Self {
        let repair =
            instructd_doctor::repair(Arc::new(self.files.clone()), &host(), &self.params, &|_| {}).unwrap();
        let mut repo = self.clone();
        for change in repair.changes {
            change.renamed_from.iter().for_each(|path| repo.files.remove(path));
            repo.files.write(&change.path, change.after);
        }
        repo
    }

    fn removal(&self) -> Plan {
        let params = SyncParams { cwd: AbsPath::assert(ROOT), env: Default::default(), dialects: Vec::new() };
        sync::removal(Arc::new(self.files.clone()), &host(), &params).unwrap()
    }

    fn after(&self, plan: &Plan) -> Self {
        assert!(plan.edited.is_empty());
        self.after_batch(&plan.batch)
    }

    fn try_tidy(&self, added: &str, preferred: &[&str]) -> Result<instructd_plan::tidy::Plan> {
        let (dialects, preferred) = (
            dialects(added).filter(|_| !added.is_empty()).unwrap_or_default(),
            Vec::from_iter(preferred.iter().map(|it| locate(it))),
        );
        let here = Snapshot::new(
            Arc::new(self.files.clone()),
            &host(),
            Query::new(AbsPath::assert(ROOT)),
            Default::default(),
        )?;
        let here = here.laid_out(instructd_context::scan::scan(&here, &here.root, &|_| {}));
        instructd_plan::tidy::plan(
            &here,
            &instructd_plan::tidy::Request {
                dialects: &dialects,
                preferred: &preferred,
                searched: Some(&self.files),
            },
        )
    }

    /// The repository after `tidy --write`. A second run must find nothing to do.
    #[track_caller]
    fn tidy(&self) -> Self {
        let tidied = self.after_batch(&self.try_tidy("", &[]).unwrap().batch);
        let again =
            Vec::from_iter(tidied.try_tidy("", &[]).unwrap().batch.swaps.iter().map(|swap| show(&swap.path)));
        assert_eq!(again, [""; 0], "{:#?}", tidied.contents());
        tidied
    }

    fn after_batch(&self, batch: &instructd_vfs::atomic::Batch) -> Self {
        let mut repo = self.clone();
        for swap in &batch.swaps {
            match &swap.after {
                Some(Content::File(bytes)) => repo.files.write(&swap.path, &bytes[..]),
                Some(Content::Link(target)) => repo.files.link(&swap.path, target),
                None => {
                    repo.files.remove(&swap.path);
                    // A folder goes with its last file.
                    for folder in swap.path.ancestors().skip(1) {
                        if repo.files.list(folder).unwrap().is_empty()
                            && !batch.kept_folders.iter().any(|it| it == folder)
                        {
                            repo.files.remove(folder);
                        }
                    }
                }
            }
        }
        repo
    }

    /// The repository after `sync --write`. A second run must find nothing to do.
    #[track_caller]
    fn sync(&self) -> Self {
        let synced = self.after(&self.plan());
        assert_eq!(synced.would_change(), [""; 0], "{:#?}", synced.contents());
        synced
    }

    fn would_change(&self) -> Vec<String> {
        self.plan().batch.swaps.iter().map(|swap| show(&swap.path)).collect()
    }

    /// Each file, with its text or `-> TARGET`.
    fn contents(&self) -> BTreeMap<String, String> {
        let (view, mut found, mut folders) = (self.view(), BTreeMap::new(), vec![Path::new("/").to_owned()]);
        while let Some(folder) = folders.pop() {
            for (name, kind) in self.files.list(&folder).unwrap() {
                let path = folder.join(name);
                match kind {
                    Kind::Folder => folders.push(path),
                    Kind::Link => {
                        drop(found.insert(
                            show(&path),
                            format!("-> {}", view.link_target(&path).unwrap().display()),
                        ))
                    }
                    _ => drop(found.insert(
                        show(&path),
                        String::from_utf8_lossy(&view.read(&path).unwrap().bytes).into(),
                    )),
                }
            }
        }
        found
    }

    /// The files that the lock lists.
    fn outputs(&self) -> Vec<String> {
        let files = self.plan().files.into_iter().filter(|file| !file.carries.is_empty());
        files.map(|file| show(&file.path)).collect()
    }

    #[track_caller]
    fn text(&self, path: &str) -> String {
        self.contents().remove(path).unwrap_or_else(|| panic!("no {path} in {:#?}", self.contents()))
    }

    fn edited(&self, path: &str, old: &str, new: &str) -> Self {
        assert!(self.text(path).contains(old), "{}", self.text(path));
        self.clone().with(&[(path, &self.text(path).replace(old, new))])
    }

    fn view(&self) -> View {
        View::of(Arc::new(self.files.clone()))
    }

    fn query(&self, agent: &str, start: &str, reads: &[&str]) -> Query {
        let mut query = Query::new(AbsPath::assert(locate(start)));
        (query.dialect, query.paths) =
            (Some(Dialect::new(agent)), reads.iter().map(|it| locate(it)).collect());
        query
    }

    /// All that the model of `agent` gets.
    fn sent(&self, agent: &str, start: &str, reads: &[&str]) -> String {
        let answer = instructd_agents::predict(&self.view(), &host(), &self.query(agent, start, reads));
        answer
            .unwrap()
            .answer
            .sources
            .iter()
            .flat_map(|it| &it.content)
            .map(|text| format!("{text}\n"))
            .collect()
    }

    /// How often `agent` gets `words` if it starts in the root and reads these files.
    fn times(&self, agent: &str, reads: &[&str], words: &str) -> usize {
        self.sent(agent, ".", reads).matches(words).count()
    }

    fn skills(&self, agent: &str) -> Vec<String> {
        let mut query = self.query(agent, ".", &[]);
        query.trusted = Some(true);
        let skills = instructd_agents::skills(&self.view(), &host(), &query).unwrap().skills.into_iter();
        skills.filter(|it| it.in_catalogue).map(|it| format!("{}: {}", it.name, it.description)).collect()
    }
}
