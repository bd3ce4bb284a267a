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
            Reason::Untrusted => (Code::Unchecked, Weight::Never),
            Reason::Shadowed => return None,
            _ => (Code::BadSkill, Weight::IfUsed),
        };
        let loss = Loss::new(code, &entry.path, entry.message).line(entry.line).weight(weight);
        let loss = if entry.reason == Reason::OverBudget { loss.keyed(&site.root) } else { loss };
        Some(Loss { dialect: Some(Dialect::Zed), ..loss })
    };
    let list = skills::inspect(&View::default(), &site.env(), &site.place);
    // Other agents read the same folder, and may load a skill that Zed does not.
    let paths = list.skills.iter().map(|it| &it.path).chain(list.skipped.iter().map(|it| &it.path));
    let texts = paths.filter_map(|path| Some((path, site.text(&View::default(), path)?)));
    let hidden = texts.filter_map(|(path, text)| characters::scan(path, &text));
    let hidden = hidden.flat_map(|loss| loss.for_each([Dialect::Zed]));
    list.skipped.iter().cloned().filter_map(loss).chain(hidden).collect()
}
