//! Carries what an edit changes in a part of the worktree over to the findings of the whole.
//!
//! The part lacks findings of the whole, and may have some that the rest explains away. So its findings are
//! never shown as they are: only the difference between those before the edit and those after it counts.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use instructd_proto::wire::doctor::{Code, Finding, Range};
use instructd_proto::wire::{AbsPath, Dialect};

pub struct Difference<'w> {
    whole: &'w [Finding],
    before: Vec<Finding>,
    /// For each finding of `before`, the one of `whole` in its place.
    counterparts: HashMap<Identity, Option<&'w Finding>>,
}

/// What stays the same while a finding moves to another line, or a figure in its message changes.
type Identity = (Code, AbsPath, Vec<AbsPath>, Vec<Dialect>);
type Place<'f> = (Code, &'f Path, Option<Range>);

fn identity(finding: &Finding) -> Identity {
    (finding.code, finding.path.clone(), finding.related.clone(), finding.dialects.clone())
}

fn place(finding: &Finding) -> Place<'_> {
    (finding.code, &finding.path, finding.range)
}

fn gists(findings: &[Finding]) -> HashSet<(Place<'_>, &str, &[Dialect])> {
    findings.iter().map(|it| (place(it), &*it.message, &*it.dialects)).collect()
}

impl<'w> Difference<'w> {
    /// `whole` and `before` are both from before the edit.
    pub fn new(whole: &'w [Finding], before: Vec<Finding>) -> Self {
        let mut by_place: HashMap<Place<'_>, Vec<&Finding>> = HashMap::default();
        whole.iter().for_each(|finding| by_place.entry(place(finding)).or_default().push(finding));
        let counterpart = |finding: &Finding| {
            let rivals = by_place.get(&place(finding))?.iter().copied();
            rivals.max_by_key(|it| (it.message == finding.message, it.dialects == finding.dialects))
        };
        let counterparts = before.iter().map(|it| (identity(it), counterpart(it))).collect();
        Self { whole, before, counterparts }
    }

    pub fn is_new(&self, finding: &Finding) -> bool {
        !self.counterparts.contains_key(&identity(finding))
    }

    /// Of `after`, only the new findings need to have advice.
    pub fn carry_over(&self, after: Vec<Finding>) -> Vec<Finding> {
        let (old, new) = (gists(&self.before), gists(&after));
        let touched: HashSet<Place<'_>> = old.symmetric_difference(&new).map(|gist| gist.0).collect();
        let renewed = after.iter().filter(|it| touched.contains(&place(it))).filter_map(|finding| {
            let mut finding = finding.clone();
            if let Some(counterpart) = self.counterparts.get(&identity(&finding)) {
                let known = (*counterpart)?;
                (finding.fix, finding.if_meant) = (known.fix.clone(), known.if_meant.clone());
            }
            Some(finding)
        });
        self.whole.iter().filter(|it| !touched.contains(&place(it))).cloned().chain(renewed).collect()
    }
}
