//! What to do about a finding. Each change is tried first, and one that costs an agent a line is not advised.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use instructd_agents::{Agent, names, team};
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::doctor::{Code, Edit, Exception, Fix, Severity};

use instructd_context::{Extent, Question, Snapshot, inventory};
use instructd_plan::fixes::edits;
use instructd_plan::fixes::step::{Step, Way};
use instructd_plan::fixes::trial::{self, Cost};

use super::Group;
use super::cures::Cures;
use crate::checks;
use crate::loss::Loss;
use crate::survey::Survey;

/// With more files than this, the team's file should rather ignore the finding.
const LINES_OF_ONLY: usize = 4;
/// A name that more agents than this look for does not tell whom a file is for.
const FEW_SEEKERS: usize = 3;

pub struct Advisor<'a> {
    survey: &'a Survey<'a>,
    snapshot: &'a Snapshot,
    cures: &'a Cures,
}

impl<'a> Advisor<'a> {
    pub fn new(survey: &'a Survey<'a>, cures: &'a Cures) -> Self {
        Self { survey, snapshot: survey.snapshot, cures }
    }

    pub fn fix(&self, group: &Group) -> Fix {
        let (snapshot, check) = (self.snapshot, checks::of(group.code()));
        let usual = (check.advice)(snapshot, &group.losses[0]);
        let (edits, withheld) = self.edits(group);
        let words = self.words_for_imports(&edits).unwrap_or_else(|| usual.clone());
        let by_edits = Way { is_automatic: true, ..Way::new(words, edits.into_iter().map(Step::Edit)) };
        let by_edits = Some(by_edits).filter(|way| !way.steps.is_empty());
        let by_hand = (check.ways)(snapshot, &group.losses).into_iter();
        let by_hand = by_hand.filter(|way| snapshot.team.links != Some(false) || !way.makes_a_link());
        let by_hand = by_hand.filter(|way| !self.ends_where_git_ignores(way, &group.losses[0].path));

        let mut first_cost = None;
        let way = by_edits.into_iter().chain(by_hand).find_map(|way| {
            self.made_harmless(way).map_err(|cost| first_cost = first_cost.take().or(Some(cost))).ok()
        });
        let Way { words, steps, is_automatic } = way.unwrap_or_else(|| match first_cost {
            Some((agent, path)) => {
                let cost = format!("{} lines of {}", agent.name, snapshot.show(&path));
                Way::new(format!("copy what is missing by hand, since the usual fix would cost {cost}"), [])
            }
            None => Way::new(usual, []),
        });
        let hidden = self.hidden_by(&steps).unwrap_or_default();
        // `--fix` does all of a way, or none of it.
        let edits = steps.into_iter().map(|step| if let Step::Edit(edit) = step { Some(edit) } else { None });
        let edits = edits.collect::<Option<Vec<_>>>().filter(|_| is_automatic);
        let edits = edits.filter(|edits| edits.iter().all(|edit| self.can_make(edit, edits)));
        let command =
            self.cures.advice(snapshot, group).map(|words| format!("; or let {words}")).unwrap_or_default();
        Fix { message: words + &hidden + &withheld + &command, edits: edits.unwrap_or_default() }
    }

    /// Whether it would put the team's text, or a link to it, where no teammate gets it.
    fn ends_where_git_ignores(&self, way: &Way, source: &Path) -> bool {
        let (clone, view) = (self.snapshot.clean_clone(&self.snapshot.root), self.snapshot.view());
        let mut new = way.steps.iter().flat_map(Step::paths).filter(|path| !view.exists(path));
        !clone.is_ignored(source, false)
            && new.any(|path| clone.is_ignored(path, false) || clone.is_ignored(path, true))
    }

    /// An agent's usual advice names its usual file, so an import in a rule needs words of its own.
    fn words_for_imports(&self, edits: &[Edit]) -> Option<String> {
        let in_a_rule = |edit: &Edit| match edit {
            Edit::Append { path, line } if names::is_rule(path) => {
                Some(format!("add the line `{line}` to {}", self.snapshot.show(path)))
            }
            _ => None,
        };
        Some(
            edits.iter().find_map(in_a_rule)?
                + if edits.len() > 1 { ", and likewise in the other folders" } else { "" },
        )
    }

    /// An import of the shared file says that the importer's own text is for its agent alone.
    fn hidden_by(&self, steps: &[Step]) -> Option<String> {
        let (snapshot, view) = (self.snapshot, self.snapshot.view());
        let hides = |step: &Step| {
            let Step::Edit(Edit::Append { path, line }) = step else { return None };
            let lacks_some = |agent: &&&'static Agent| {
                let context = || snapshot.gets(&Question::at_start(agent, names::folder_of(path))).ok();
                names::owner(path) != Some(**agent)
                    && context().is_some_and(|it| {
                        snapshot.sections_for(path, agent).iter().any(|section| !it.sections().has(section))
                    })
            };
            let agents = self.survey.in_use.iter().filter(|agent| agent.is_real());
            let agent = agents
                .filter(|_| line.ends_with(inventory::SHARED_FILE) && view.exists(path))
                .find(lacks_some)?;
            Some(format!(
                " (the hook and sync then keep the text of {} from {}, so move what all agents need to {})",
                snapshot.show(path),
                agent.name,
                inventory::SHARED_FILE
            ))
        };
        steps.iter().find_map(hides)
    }

    /// What the team's file would have to say, if this is a difference that they may want.
    pub fn if_meant(&self, group: &Group) -> Option<Exception> {
        let (snapshot, first) = (self.snapshot, &group.losses[0]);
        let quoted = |path: &Path| Some(toml::Value::from(path.strip_prefix(&snapshot.root).ok()?.to_str()?));
        let mut losers: BTreeMap<&Path, Vec<&Agent>> = BTreeMap::new();
        for loss in &group.losses {
            losers.entry(&loss.path).or_default().extend(loss.agent.filter(|_| loss.code != Code::Drifted));
        }
        let line = |(path, losers): (&&Path, &Vec<&Agent>)| {
            let ids = Vec::from_iter(self.readers(path, losers)?.iter().map(|agent| agent.id));
            Some(format!("{} = {}\n", quoted(path)?, toml::Value::from(ids)))
        };
        let by_only = || {
            let is_a_difference = matches!(group.code(), Code::Shadowed | Code::NotRead | Code::Drifted);
            let lines = (is_a_difference && losers.len() <= LINES_OF_ONLY).then(|| losers.iter().map(line));
            Some(format!("[only]\n{}", lines?.collect::<Option<String>>()?))
        };
        let by_ignore = || {
            let path = quoted(&first.path).or_else(|| quoted(&first.key.path))?;
            Some(format!("[[ignore]]\ncode = \"{}\"\npath = {path}\n", group.code().name()))
        };
        let may_be_meant = checks::of(group.code()).may_be_meant && group.severity != Severity::Note;
        let text = may_be_meant.then(|| by_only().or_else(by_ignore))??;
        Some(Exception::new(AbsPath::assert(snapshot.root.join(team::FILE_NAME)), text))
    }

    /// Whom the file at `path` seems to be for: its owner, else those in use that get it, else the few that could.
    fn readers(&self, path: &Path, losers: &[&Agent]) -> Option<Vec<&'static Agent>> {
        let identity = self.snapshot.identity(&self.snapshot.view(), path);
        let in_use =
            self.survey.readers(&identity).filter(|agent| self.survey.in_use.contains(agent)).collect();
        let seekers = names::of(path).map(|name| &name.seekers).filter(|all| all.len() <= FEW_SEEKERS);
        let seekers = seekers.into_iter().flatten().map(|(agent, _)| *agent).collect();
        [Vec::from_iter(names::owner(path)), in_use, seekers].into_iter().find_map(
            |mut agents: Vec<&Agent>| {
                agents.retain(|agent| agent.is_real() && !losers.contains(agent));
                (!agents.is_empty()).then_some(agents)
            },
        )
    }

    /// The edits that the checks propose, and a remark on one that would be refused.
    fn edits(&self, group: &Group) -> (Vec<Edit>, String) {
        let (snapshot, code) = (self.snapshot, group.code());
        // A workaround that fails is mended by doing what it meant to.
        let is_own = |loss: &&Loss| loss.code == code || code == Code::OutdatedWorkaround;
        let own = group.losses.iter().filter(is_own).filter(|loss| {
            group.severity != Severity::Note
                && loss.agent.is_some()
                && !inventory::is_vendored(&snapshot.root, &loss.path)
        });
        // Of the files that could take an import, `--fix` chooses the one that sync would.
        let edit = |loss: &Loss| match (checks::of(loss.code).edit)(snapshot, loss)? {
            usual @ Edit::Append { .. } => self.cures.import_for(snapshot, loss).or(Some(usual)),
            other => Some(other),
        };
        let proposed: BTreeSet<Edit> = own.filter_map(edit).collect();
        let mut edits = Vec::from_iter(proposed.into_iter().filter(|edit| edits::is_safe(snapshot, edit)));
        let remark = edits::withhold(snapshot, &mut edits)
            .map(|(path, cause)| format!(" (`--fix` leaves out {}: {cause})", snapshot.show(&path)));
        (edits, remark.unwrap_or_default())
    }

    /// Whether `--fix` may make `edit`, as one of `all`.
    fn can_make(&self, edit: &Edit, all: &[Edit]) -> bool {
        let follows_a_rename = || {
            let mut renames = all.iter().take_while(|other| matches!(other, Edit::Rename { .. }));
            renames
                .any(|other| matches!(other, Edit::Rename { to, .. } if Some(&**to) == edits::target(edit)))
        };
        edits::is_safe(self.snapshot, edit) && edits::obstacle(self.snapshot, edit).is_none()
            || follows_a_rename()
    }

    /// `way`, with a further step if it needs one to cost nothing. Else the first thing that it costs.
    fn made_harmless(&self, way: Way) -> Result<Way, Cost> {
        let costs = |way: &Way| trial::costs(self.snapshot, &way.steps, Extent::Sample);
        let lost = if way.steps.is_empty() { BTreeSet::new() } else { costs(&way) };
        let Some(first) = lost.first().cloned() else { return Ok(way) };
        let longer = [self.with_imports(&way, &lost), self.with_copies(&way, &lost)];
        longer.into_iter().flatten().find(|way| costs(way).is_empty()).ok_or(first)
    }

    fn with_imports(&self, way: &Way, lost: &BTreeSet<Cost>) -> Option<Way> {
        // Other agents may read that file too, so one of them with imports is enough.
        let import = |(agent, path): &Cost| edits::import(agent.importers().next()?, path);
        let imports: BTreeSet<Edit> = lost.iter().filter_map(import).collect();
        let Edit::Append { path, line } = imports.first()? else { return None };
        let others = if imports.len() > 1 { ", and likewise in the other folders" } else { "" };
        let words =
            format!("{}, and add the line `{line}` to {}{others}", way.words, self.snapshot.show(path));
        Some(way.extended(words, imports.iter().cloned().map(Step::Edit)))
    }

    fn with_copies(&self, way: &Way, lost: &BTreeSet<Cost>) -> Option<Way> {
        let (into, (agent, _)) = (way.steps.iter().find_map(Step::destination)?, lost.first()?);
        let files: BTreeSet<&Path> = lost.iter().map(|(_, path)| &**path).collect();
        // A file of another folder, or a rule, would apply to other work there.
        let is_beside = |path: &&Path| {
            names::folder_of(path) == names::folder_of(into)
                && names::of(path).is_some_and(|it| it.is_shared_file())
        };
        let named = files.iter().all(is_beside).then(|| files.iter().map(|path| self.snapshot.show(path)))?;
        let (named, target) = (Vec::from_iter(named).join(" and "), self.snapshot.show(into));
        let words =
            format!("{}, and copy the text of {named} into {target}, or {} loses it", way.words, agent.name);
        Some(way.extended(words, files.iter().map(|from| Step::copy(from, into))))
    }
}
