//! What to do about a finding. Each change is tried first, and one that costs an agent a line is not advised.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use instructd_agents::{Agent, names, team};
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::doctor::{Code, Edit, Exception, Fix, Severity};

use crate::findings::Group;
use crate::loss::Loss;
use crate::step::{self, Step, Way};
use crate::survey::Survey;
use crate::trial::{Cost, Extent, Trial};
use crate::usage::Usage;
use crate::worktree::Worktree;
use crate::{checks, edits, inventory};

/// With more files than this, the team's file should rather ignore the finding.
const LINES_OF_ONLY: usize = 4;
/// A name that more agents than this look for does not tell whom a file is for.
const FEW_SEEKERS: usize = 3;

pub struct Advisor<'a> {
    survey: &'a Survey<'a>,
    worktree: &'a Worktree<'a>,
    usage: &'a Usage,
    trial: Trial<'a>,
}

impl<'a> Advisor<'a> {
    pub fn new(survey: &'a Survey<'a>, usage: &'a Usage) -> Self {
        Self { survey, worktree: survey.worktree, usage, trial: Trial::new(survey, Extent::OneOfEachKind) }
    }

    pub fn fix(&self, group: &Group) -> Fix {
        let (worktree, check) = (self.worktree, checks::of(group.code()));
        let usual = (check.advice)(worktree, &group.losses[0]);
        let (edits, withheld) = self.edits(group);
        let by_edits = Way { is_automatic: true, ..Way::new(&usual, edits.into_iter().map(Step::Edit)) };
        let by_edits = Some(by_edits).filter(|way| !way.steps.is_empty());
        let by_hand = (check.ways)(worktree, &group.losses).into_iter();
        let by_hand = by_hand.filter(|way| worktree.team.links != Some(false) || !way.makes_a_link());

        let mut first_cost = None;
        let way = by_edits.into_iter().chain(by_hand).find_map(|way| {
            self.made_harmless(way).map_err(|cost| first_cost = first_cost.take().or(Some(cost))).ok()
        });
        let Way { words, steps, is_automatic } = way.unwrap_or_else(|| match first_cost {
            Some((agent, path)) => {
                let cost = format!("{} lines of {}", agent.name, worktree.show(&path));
                Way::new(format!("copy what is missing by hand, since the usual fix would cost {cost}"), [])
            }
            None => Way::new(usual, []),
        });
        let hidden = self.hidden_by(&steps).unwrap_or_default();
        // `--fix` does all of a way, or none of it.
        let edits = steps.into_iter().map(|step| if let Step::Edit(edit) = step { Some(edit) } else { None });
        let edits = edits.collect::<Option<Vec<_>>>().filter(|_| is_automatic);
        let edits = edits.filter(|edits| edits.iter().all(|edit| self.can_make(edit, edits)));
        Fix { message: words + &hidden + &withheld, edits: edits.unwrap_or_default() }
    }

    /// An import of the shared file says that the importer's own text is for its agent alone.
    fn hidden_by(&self, steps: &[Step]) -> Option<String> {
        let (worktree, view) = (self.worktree, self.worktree.view());
        let hides = |step: &Step| {
            let Step::Edit(Edit::Append { path, line }) = step else { return None };
            let lacks_some = |agent: &&&Agent| {
                let answer = || Some(worktree.ask(&view, agent, names::folder_of(path), &[]).ok()?.answer);
                let has = |answer| worktree.sections_in(&view, &answer);
                names::owner(path) != Some(**agent)
                    && answer().map(has).is_some_and(|has| {
                        worktree.sections_for(&view, path, agent).iter().any(|it| !has.has(it))
                    })
            };
            let agents = worktree.agents.iter().filter(|agent| agent.is_real() && self.usage.has(agent));
            let agent = agents
                .filter(|_| line.ends_with(inventory::SHARED_FILE) && view.exists(path))
                .find(lacks_some)?;
            Some(format!(
                " (the hook and sync then keep the text of {} from {}, so move what all agents need to {})",
                worktree.show(path),
                agent.name,
                inventory::SHARED_FILE
            ))
        };
        steps.iter().find_map(hides)
    }

    /// What the team's file would have to say, if this is a difference that they may want.
    pub fn if_meant(&self, group: &Group) -> Option<Exception> {
        let (worktree, first) = (self.worktree, &group.losses[0]);
        let quoted = |path: &Path| Some(toml::Value::from(path.strip_prefix(&worktree.root).ok()?.to_str()?));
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
        Some(Exception::new(AbsPath::assert(worktree.root.join(team::FILE_NAME)), text))
    }

    /// Whom the file at `path` seems to be for: its owner, else those in use that get it, else the few that could.
    fn readers(&self, path: &Path, losers: &[&Agent]) -> Option<Vec<&'static Agent>> {
        let identity = self.worktree.identity(&self.worktree.view(), path);
        let in_use = self.survey.readers(&identity).filter(|agent| self.usage.has(agent)).collect();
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
        let (worktree, code) = (self.worktree, group.code());
        // A workaround that fails is mended by doing what it meant to.
        let is_own = |loss: &&Loss| loss.code == code || code == Code::OutdatedWorkaround;
        let own = group.losses.iter().filter(is_own).filter(|loss| {
            group.severity != Severity::Note
                && loss.agent.is_some()
                && !inventory::is_vendored(&worktree.root, &loss.path)
        });
        let proposed: BTreeSet<Edit> =
            own.filter_map(|it| (checks::of(it.code).edit)(worktree, it)).collect();
        let mut edits = Vec::from_iter(proposed.into_iter().filter(|edit| edits::is_safe(worktree, edit)));
        let remark = edits::withhold(worktree, &mut edits)
            .map(|(path, cause)| format!(" (`--fix` leaves out {}: {cause})", worktree.show(&path)));
        (edits, remark.unwrap_or_default())
    }

    /// Whether `--fix` may make `edit`, as one of `all`.
    fn can_make(&self, edit: &Edit, all: &[Edit]) -> bool {
        let follows_a_rename = || {
            let mut renames = all.iter().take_while(|other| matches!(other, Edit::Rename { .. }));
            renames
                .any(|other| matches!(other, Edit::Rename { to, .. } if Some(&**to) == edits::target(edit)))
        };
        edits::is_safe(self.worktree, edit) && edits::obstacle(self.worktree, edit).is_none()
            || follows_a_rename()
    }

    /// `way`, with a further step if it needs one to cost nothing. Else the first thing that it costs.
    fn made_harmless(&self, way: Way) -> Result<Way, Cost> {
        let costs = |way: &Way| self.trial.costs(&step::lay_over(self.worktree, &way.steps), &way.steps);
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
            format!("{}, and add the line `{line}` to {}{others}", way.words, self.worktree.show(path));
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
        let named = files.iter().all(is_beside).then(|| files.iter().map(|path| self.worktree.show(path)))?;
        let (named, target) = (Vec::from_iter(named).join(" and "), self.worktree.show(into));
        let words =
            format!("{}, and copy the text of {named} into {target}, or {} loses it", way.words, agent.name);
        Some(way.extended(words, files.iter().map(|from| Step::copy(from, into))))
    }
}
