//! The skills that Zed passes over, and those that hide something.

use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Dialect, Reason, Skipped};

use super::characters;
use super::loss::{Loss, Weight};
use super::site::Site;
use crate::view::View;
use crate::zed_agent::skills;

pub(super) fn bad(site: &Site<'_>) -> Vec<Loss> {
    if !site.dialects.contains(&Dialect::Zed) {
        return Vec::new();
    }
    let loss = |entry: Skipped| {
        let (code, weight) = match entry.reason {
            // Several agents share the folder and its format.
            Reason::InvalidSkill if entry.path.starts_with(&site.root) => (Code::BadSkill, Weight::Always),
            Reason::Untrusted => (Code::Unchecked, Weight::Never),
            Reason::Shadowed => return None,
            _ => (Code::BadSkill, Weight::IfUsed),
        };
        let loss = Loss::new(code, &entry.path, entry.message).line(entry.line).weight(weight);
        let loss = if entry.reason == Reason::OverBudget { loss.keyed(&site.root) } else { loss };
        Some(Loss { dialect: Some(Dialect::Zed), ..loss })
    };
    let list = skills::inspect(&View::default(), &site.env(), &site.place);
    let texts = list.skills.iter().filter_map(|it| Some((&it.path, site.text(&View::default(), &it.path)?)));
    let hidden = texts.filter_map(|(path, text)| characters::scan(path, &text));
    let hidden = hidden.flat_map(|loss| loss.for_each([Dialect::Zed]));
    list.skipped.into_iter().filter_map(loss).chain(hidden).collect()
}
