//! A skill that an agent finds, but refuses or offers only in part.

use std::path::Path;

use instructd_loader::Cause;
use instructd_loader::skills::Flaw;
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::Survey;
use crate::survey::skills::SkillRun;
use instructd_context::SkillFolder;
use instructd_context::Snapshot;

pub static CHECK: Check = Check { surveyed, ..Check::of(Code::BadSkill, advice) };

const BUDGET: &str = "budget";

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let of_run = |run: &SkillRun| {
        let losses = run.skipped().filter_map(|entry| loss(survey.snapshot, run, entry));
        Vec::from_iter(losses.map(|loss| loss.of(run.agent)))
    };
    survey.skills.iter().flat_map(of_run).collect()
}

fn loss(snapshot: &Snapshot, run: &SkillRun, entry: &Skipped) -> Option<Loss> {
    let (view, cause) = (snapshot.view(), run.catalogue.causes.of(entry));
    // A file with several names has one flaw.
    let real = snapshot.identity(&view, &entry.path);
    let path = if SkillFolder::around(&snapshot.root, &real).is_some() { &real } else { &*entry.path };
    let loss = |code: Code| Loss::new(code, path, &entry.message).line(entry.line);
    let flawed = || loss(Code::BadSkill).keyed(&real).detail(Detail::Cause(cause.cloned()));
    let dangles = |path: &&Path| view.link_target(path).is_some() && view.real_path(path).is_none();
    let dangling = || entry.path.ancestors().take(2).find(dangles);
    let is_ours = entry.path.starts_with(&snapshot.root);
    Some(match (entry.reason, cause) {
        (_, Some(Cause::Flawed(Flaw::Nested))) => return None,
        (_, Some(Cause::Flawed(Flaw::Flat))) => flawed().keyed(real.parent()?),
        (Reason::InvalidSkill, _) => match dangling() {
            Some(link) => Loss::new(Code::BrokenLink, link, &entry.message),
            None => flawed(),
        },
        // Only the agent's user can mend that.
        (_, Some(Cause::Flawed(Flaw::NotManual))) if is_ours => {
            flawed().keyed(&snapshot.root).weight(Weight::IfNamed)
        }
        // The model is still told of it.
        (_, Some(Cause::Flawed(_))) if is_ours => flawed(),
        (Reason::OverBudget, _) => {
            loss(Code::BadSkill).keyed(&snapshot.root).detail(Detail::Setting(BUDGET.into()))
        }
        (Reason::Shadowed, _) if is_ours => shadowed(snapshot, entry)?,
        (Reason::Disabled, _) if is_ours => {
            let (by, loss) = (entry.by.as_deref(), Loss::new(Code::TurnedOff, path, &entry.message));
            loss.other(by)
                .keyed(by.unwrap_or(&snapshot.root))
                .detail(Detail::setting_of(entry))
                .weight(Weight::Never)
        }
        (Reason::BrokenLink, _) => Loss::new(Code::BrokenLink, &entry.path, &entry.message),
        (Reason::Unreadable, _) => loss(Code::Unreadable),
        (Reason::Untrusted | Reason::TooBroad, _) => loss(Code::Unchecked).weight(Weight::Never),
        _ => return None,
    })
}

/// A skill of the same name in another folder of the project is a copy, or is meant to take its place.
fn shadowed(snapshot: &Snapshot, entry: &Skipped) -> Option<Loss> {
    let (view, by) = (snapshot.view(), entry.by.as_deref()?);
    let folder = |path| SkillFolder::around(&snapshot.root, path).map(|it| it.path);
    let is_rival = !by.starts_with(&snapshot.root) || folder(by) == folder(&entry.path);
    let message = format!("the model is told of {} instead, which has the same name", snapshot.show(by));
    // The search has read both, so trust allows it.
    let bytes = |path: &Path| view.read(path).ok().map(|file| file.bytes);
    (is_rival && bytes(by) != bytes(&entry.path))
        .then(|| Loss::new(Code::BadSkill, &entry.path, message).other(Some(by)))
}

fn advice(_: &Snapshot, loss: &Loss) -> String {
    let flaw = match &loss.key.detail {
        Detail::Cause(Some(Cause::Flawed(flaw))) => flaw,
        Detail::Setting(_) => {
            return "shorten the longest descriptions, or remove skills that nobody uses".into();
        }
        _ => return "give one of the two another name".into(),
    };
    let advice = match flaw {
        Flaw::Flat | Flaw::Nested => "move it into a folder of its own, as NAME/SKILL.md",
        Flaw::Spelling => "rename it to SKILL.md",
        Flaw::Unreadable => "make it a file that can be read",
        Flaw::TooLarge => "move parts of it to other files in its folder",
        Flaw::Undecodable | Flaw::ByteOrderMark => "save it as UTF-8, without a byte-order mark",
        Flaw::BlankStart => "remove what stands before the first `---`",
        Flaw::NoFrontmatter | Flaw::NoName | Flaw::NoDescription => {
            "give SKILL.md frontmatter with a `name` in lower case and a `description`"
        }
        Flaw::NoBody => "write the skill's instructions below its frontmatter",
        Flaw::Yaml => "correct the YAML; a value that holds `: ` or starts with `[` needs quotes",
        Flaw::LongDescription => "shorten the description, and move the rest into the text",
        Flaw::NotManual => {
            "turn the skill off in this agent's settings, if its model must not use it unasked"
        }
        Flaw::Value(key) => return format!("correct the value of `{key}`"),
    };
    advice.into()
}
