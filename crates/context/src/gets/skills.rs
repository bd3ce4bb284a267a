//! The list of skills that a model is sent.

use foldhash::HashMap;
use instructd_proto::wire::profile::{Skill, SkillList};
use instructd_text::tokens;

/// One entry of the list.
pub struct ListedSkill<'l> {
    pub skill: &'l Skill,
    /// Of its name and its description. Agents differ in what they put around those.
    pub tokens: usize,
    /// An earlier entry that says the same.
    pub repeats: Option<&'l Skill>,
}

impl ListedSkill<'_> {
    pub(crate) fn tokens_of(skill: &Skill) -> usize {
        tokens(&format!("- {}: {}", skill.name, skill.description))
    }
}

pub fn listed_skills(list: &SkillList) -> Vec<ListedSkill<'_>> {
    let mut firsts: HashMap<(&str, &str), &Skill> = HashMap::default();
    let listed = list.skills.iter().filter(|it| it.in_catalogue).map(|skill| {
        // An agent tells two skills of one name apart by a prefix, as in `web:test`.
        let name = skill.name.rsplit(':').next().unwrap_or_default();
        let first = *firsts.entry((name, &skill.description)).or_insert(skill);
        ListedSkill {
            skill,
            tokens: ListedSkill::tokens_of(skill),
            repeats: Some(first).filter(|it| !std::ptr::eq(*it, skill) && !skill.description.is_empty()),
        }
    });
    listed.collect()
}
