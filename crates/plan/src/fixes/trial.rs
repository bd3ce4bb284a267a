//! Asks the agents before and after a fix, to see whether one of them would lose a line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_agents::Agent;
use instructd_context::{Extent, Question, SkillFolder, Snapshot};
use instructd_proto::wire::doctor::Edit;

use super::step::{self, Step};

/// A file of which an agent would no longer get each line.
pub type Cost = (&'static Agent, PathBuf);

/// What `steps` would cost.
pub fn costs(before: &Snapshot, steps: &[Step], extent: Extent) -> BTreeSet<Cost> {
    // A corrected path changes a line, and is no loss of it.
    let steps = steps.iter().filter(|step| !matches!(step, Step::Edit(Edit::Repoint { .. })));
    let steps = &Vec::from_iter(steps.cloned());
    if steps.is_empty() {
        return BTreeSet::new();
    }
    let (after, changed) = (step::lay_over(before, steps), || steps.iter().flat_map(Step::paths));
    let agents = crate::watched(before, &before.agents);
    // Such a file held only a path, and that is no line to keep.
    let mended = steps.iter().filter(|step| matches!(step, Step::Edit(Edit::Prepend { .. })));
    let mended: HashSet<&Path> = mended.flat_map(Step::paths).collect();
    let impacts = before.impact(&after, &before.questions_near(&agents, changed(), extent));
    let lost = impacts.into_iter().flat_map(|it| it.lost.into_iter().map(move |path| (it.asked.agent, path)));
    let mut costs: BTreeSet<Cost> = lost.filter(|(_, path)| !mended.contains(&**path)).collect();
    for giver in
        BTreeSet::from_iter(changed().filter_map(|it| Some(SkillFolder::around(&before.root, it)?.giver)))
    {
        for agent in &agents {
            let lost = before.skills_lost(&after, &Question::at_work(agent, &before.root, giver));
            costs.extend(lost.into_iter().map(|path| (*agent, path)));
        }
    }
    costs
}
