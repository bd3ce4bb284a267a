//! Gives each agent the least by which it gets the shared files: nothing, a link, a setting or an import.

use std::path::{Path, PathBuf};

use instructd_agents::names::{self, SHARED_FILE};
use instructd_agents::{Agent, FileSpec, OnRead};
use instructd_context::{Extent, Snapshot, When};
use instructd_loader::syntax::markdown;
use instructd_text::opens_with_a_title;
use instructd_vfs::atomic::Content;

use super::draft::{Draft, FileEdit, Page, content_at};
use super::plan::Bridge;
use super::trial::Trial;
use crate::sync::{Means, hosts, setting};
use crate::{import_line, path_between};

#[derive(Clone, Copy)]
enum Way {
    Nothing,
    Link(&'static FileSpec),
    Setting,
    Import(&'static FileSpec),
}

/// The fields are in the order of their weight.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    harms: usize,
    lacking: usize,
    awaiting_approval: usize,
    repeated_bytes: usize,
}

pub struct Bridging<'a> {
    pub trial: &'a Trial<'a>,
    /// The files that tidy must not change. A folder whose shared file is among them gets no bridge.
    pub untouchable: &'a [PathBuf],
    /// The files after the moves, as a teammate has them. No bridge changes which shared files apply.
    pub moved: &'a Snapshot,
}

impl Bridging<'_> {
    /// `draft` with the bridges for `agent`. Those that it has already stay, unless others do better.
    pub fn best(&self, draft: Draft, agent: &'static Agent) -> (Draft, Vec<Bridge>) {
        let (cost, lacking) = self.cost(&draft, &draft, agent);
        let old = self.present_bridges(&draft, agent);
        if cost == Cost::default() || lacking.is_empty() && old.is_empty() {
            return (draft, Vec::new());
        }
        let usual = agent.importers().next().filter(|_| self.trial.baseline.may_link()).map(Way::Link);
        let ways = Vec::from_iter(
            [Way::Nothing]
                .into_iter()
                .chain(usual)
                .chain(agent.file_list.as_ref().map(|_| Way::Setting))
                .chain(agent.importers().map(Way::Import)),
        );
        let bare = draft.with(old.iter().map(|path| (path.clone(), None)));
        let removed = Vec::from_iter(old.iter().map(|path| Bridge::new(path, agent, None)));
        let starts = [(&draft, &[][..]), (&bare, &removed[..])];
        let mut best = (cost, draft.clone(), Vec::new());
        for (way, (start, removed)) in ways
            .iter()
            .flat_map(|way| starts.iter().take(1 + usize::from(!old.is_empty())).map(move |it| (way, it)))
        {
            let (after, mut bridges) = self.laid(start, agent, *way);
            bridges.extend(removed.iter().filter(|it| content_at(&after.files, &it.path).is_none()).cloned());
            bridges.retain(|it| content_at(&after.files, &it.path) != content_at(&draft.files, &it.path));
            let Some((cost, _)) = (!bridges.is_empty()).then(|| self.cost(&draft, &after, agent)) else {
                continue;
            };
            // A bridge that works is not exchanged for one that only saves a question.
            let is_a_gain = Cost { awaiting_approval: 0, ..cost } < Cost { awaiting_approval: 0, ..best.0 }
                || !best.2.is_empty();
            if cost < best.0 && is_a_gain {
                best = (cost, after, bridges);
            }
            if best.0 == Cost::default() {
                break;
            }
        }
        let (cost, draft, mut bridges) = best;
        if bridges.is_empty() || cost.lacking == 0 {
            return (draft, bridges);
        }
        // Another way may serve the folders that this one could not.
        let (draft, more) = self.best(draft, agent);
        bridges.retain(|it| more.iter().all(|later| later.path != it.path));
        bridges.extend(more);
        (draft, bridges)
    }

    /// A bridge in one folder can turn off the shared files below it, so this goes on until none is new.
    fn laid(&self, draft: &Draft, agent: &'static Agent, way: Way) -> (Draft, Vec<Bridge>) {
        let (mut draft, mut bridges) = (draft.clone(), Vec::<Bridge>::new());
        loop {
            let folders =
                if matches!(way, Way::Nothing) { Vec::new() } else { self.lacking(&draft, agent).0 };
            let mut new =
                Vec::from_iter(folders.iter().filter_map(|folder| self.bridge(&draft, agent, way, folder)));
            new.retain(|((path, _), _)| bridges.iter().all(|it| *it.path != **path));
            new.dedup_by(|a, b| a.0.0 == b.0.0);
            if new.is_empty() {
                return (draft, bridges);
            }
            bridges.extend(new.iter().map(|((path, _), means)| Bridge::new(path, agent, Some(*means))));
            draft = draft.with(new.into_iter().map(|(edit, _)| edit));
        }
    }

    fn bridge(&self, draft: &Draft, agent: &Agent, way: Way, folder: &Path) -> Option<(FileEdit, Means)> {
        let (baseline, view, shared) = (self.trial.baseline, draft.files.view(), folder.join(SHARED_FILE));
        let host = |path: PathBuf| {
            let real = if view.exists(&path) {
                hosts::editable(baseline, &view, &path)
            } else {
                hosts::free(baseline, &view, &path)
            };
            real.filter(|real| *real == path && !self.untouchable.contains(real))
        };
        let (path, content, means) = match way {
            Way::Nothing => return None,
            Way::Link(spec) => {
                let path = host(folder.join(spec.name)).filter(|path| !view.exists(path))?;
                (path.clone(), Content::Link(path_between(&path, &shared)), Means::Link)
            }
            Way::Import(spec) => {
                let path = host(folder.join(spec.name))?;
                let (page, line) =
                    (Page::read(&draft.files, &path).unwrap_or_default(), import_line(&path, &shared));
                let is_there = markdown::imports(&page.body)
                    .iter()
                    .any(|it| path.with_file_name(&it.target) == path.with_file_name(&line[1..]));
                let body = if page.body.trim().is_empty() {
                    format!("{line}\n")
                } else {
                    format!("{line}\n\n{}", titled(&page.body, &path))
                };
                (path, Some(page.saved_with(&body)).filter(|_| !is_there)?, Means::Import)
            }
            Way::Setting => {
                let list = agent.file_list.as_ref().filter(|list| !list.has_globs)?;
                let paths = Vec::from_iter(
                    list.settings
                        .iter()
                        .filter(|name| !name.ends_with(".toml"))
                        .map(|name| draft.files.root.join(name)),
                );
                let path = host(paths.iter().find(|path| view.exists(path)).or(paths.first())?.clone())?;
                let text = view
                    .read(&path)
                    .map_or(Ok(setting::BLANK.into()), |file| String::from_utf8(file.bytes.to_vec()))
                    .ok()?;
                // The list takes the place of the agent's usual name, which its users' own files have too.
                let items = [SHARED_FILE]
                    .into_iter()
                    .chain(agent.importers().next().map(|spec| spec.name))
                    .map(Into::into);
                let added = setting::add(&text, list.key, items.collect())
                    .or_else(|| setting::add(&text, list.key, vec![SHARED_FILE.into()]));
                (path, Content::File(added?.0.into_bytes()), Means::Setting)
            }
        };
        Some(((path, Some(content)), means))
    }

    /// The agent's own files that do nothing but link to the shared file beside them, or import it.
    fn present_bridges(&self, draft: &Draft, agent: &Agent) -> Vec<PathBuf> {
        let (files, view) = (&draft.files, draft.files.view());
        let own = files
            .folders()
            .iter()
            .flat_map(|it| &it.files)
            .filter(|(_, name)| name.is_shared_file() && name.owner == Some(agent));
        let is_a_bridge = |path: &&PathBuf| {
            let shared = names::folder_of(path).join(SHARED_FILE);
            let Some(real) = view.real_path(&shared).filter(|_| !self.untouchable.contains(&shared)) else {
                return false;
            };
            let is_it = |file: &Path| view.real_path(file).as_ref() == Some(&real);
            let imports_it = |page: Page| {
                page.body.trim().strip_prefix('@').is_some_and(|target| is_it(&path.with_file_name(target)))
            };
            // The shared file may itself be a link that leads through this one.
            let leads_here = view.link_target(&shared).is_some_and(|to| shared.with_file_name(to) == **path);
            !leads_here
                && if view.link_target(path).is_some() {
                    is_it(path)
                } else {
                    Page::read(files, path).is_some_and(imports_it)
                }
        };
        own.map(|(path, _)| path)
            .filter(|path| !files.team.is_excluded(path, false))
            .filter(is_a_bridge)
            .cloned()
            .collect()
    }

    /// The folders whose shared file the agent lacks though it could load it, and how often that only awaits approval.
    fn lacking(&self, draft: &Draft, agent: &'static Agent) -> (Vec<PathBuf>, Cost) {
        let mut lacks = self.moved.lacks_in(&self.trial.as_a_teammate_has(&draft.files), agent);
        lacks.retain(|it| it.path.ends_with(SHARED_FILE) && !self.untouchable.contains(&it.path));
        lacks.retain(|it| it.when == When::Start || agent.on_read != OnRead::Nothing);
        let awaiting_approval = lacks.extract_if(.., |it| it.awaits_approval).count();
        let mut folders = Vec::from_iter(lacks.iter().map(|it| names::folder_of(&it.path).to_owned()));
        folders.sort();
        folders.dedup();
        (folders, Cost { lacking: lacks.len(), awaiting_approval, ..Cost::default() })
    }

    fn cost(&self, before: &Draft, after: &Draft, agent: &'static Agent) -> (Cost, Vec<PathBuf>) {
        let ((folders, cost), files) = (self.lacking(after, agent), &before.files);
        let changed = after
            .edits
            .iter()
            .filter(|(path, content)| before.edits.get(*path) != Some(content))
            .map(|it| &**it.0);
        let others = Vec::from_iter(self.trial.watched.iter().copied().filter(|it| *it != agent));
        let changed = Vec::from_iter(changed);
        let questions = if changed.is_empty() {
            Vec::new()
        } else {
            files.questions_near(&others, changed, Extent::Sample)
        };
        let harms = files
            .impact(&after.files, &questions)
            .iter()
            .filter(|it| !it.lost.is_empty() || it.is_cut_earlier)
            .count();
        let starts = files.questions_near(self.trial.team, [&*files.root], Extent::Sample);
        let repeated =
            files.in_parallel(&starts, |asked| after.files.gets(asked).map_or(0, |it| it.repeated_bytes()));
        let linkless = self.trial.team.iter().filter(|it| !it.follows_links && **it != agent);
        let lacking = cost.lacking + linkless.map(|it| self.lacking(after, it).1.lacking).sum::<usize>();
        (Cost { harms, lacking, repeated_bytes: repeated.iter().sum(), ..cost }, folders)
    }
}

/// Some agents put an import's text in its place, and `text` must not come to stand under its last heading.
fn titled(text: &str, path: &Path) -> String {
    let only_imports = text.split_whitespace().all(|word| word.starts_with('@'));
    let title = format!("# {}\n\n", path.file_name().unwrap_or_default().display());
    if only_imports || opens_with_a_title(text) { text.to_owned() } else { title + text }
}
