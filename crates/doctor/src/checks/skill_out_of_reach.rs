//! A skill that lies where an agent does not look.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_agents::Agent;
use instructd_loader::skills::{FILE, Flaw};
use instructd_loader::{Boundary, Cause};
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Scope, Skipped};

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::Survey;
use crate::survey::skills::SkillRun;
use instructd_context::SkillFolder;
use instructd_context::Snapshot;
use instructd_plan::fixes::step::{Step, Way};
use instructd_plan::path_between;

pub static CHECK: Check = Check { surveyed, ways, may_be_meant: true, ..Check::of(CODE, advice) };

const CODE: Code = Code::SkillOutOfReach;
/// The one that most agents read.
const SHARED_FOLDER: &str = ".agents/skills";

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let (snapshot, mut losses) = (survey.snapshot, Vec::new());
    let (strays, view) = (strays(survey), snapshot.view());
    let manual = survey.skills.iter().flat_map(SkillRun::skills).filter(|it| it.disable_model_invocation);
    let manual: HashSet<PathBuf> = manual.map(|it| snapshot.identity(&view, &it.path)).collect();
    // In another agent's folder, its model might call such a skill unasked. So sync leaves it where it is.
    let tempered = |loss: Loss| {
        let is_unread = loss.key.detail == Detail::Cause(None);
        if is_unread && manual.contains(&snapshot.identity(&view, &loss.path)) {
            loss.weight(Weight::Never)
        } else {
            loss
        }
    };
    for run in &survey.skills {
        let has = Holdings::of(snapshot, run);
        let in_folders = run.skipped().filter_map(|entry| loss(snapshot, run, &has, entry));
        let strays = strays.iter().filter(|it| run.folder == snapshot.root && !has.a_copy_of(snapshot, it));
        let all = in_folders.chain(strays.filter_map(|path| stray(snapshot, run.agent, path)));
        losses.extend(all.map(|loss| tempered(loss).of(run.agent)));
    }
    losses
}

/// The skills that an agent finds, even if it then refuses them: another finding tells of that.
struct Holdings<'r> {
    files: HashSet<PathBuf>,
    /// Those of the project's skills, and of their folders.
    names: HashSet<&'r OsStr>,
}

impl<'r> Holdings<'r> {
    fn of(snapshot: &Snapshot, run: &'r SkillRun) -> Self {
        let view = snapshot.view();
        let unsought = [Reason::NotRead, Reason::TooDeep, Reason::OutOfReach];
        let refused = run.skipped().filter(|it| !unsought.contains(&it.reason)).map(|it| &*it.path);
        let paths = run.skills().map(|it| &*it.path).chain(refused);
        let folders = paths.clone().filter(|it| it.starts_with(&snapshot.root)).filter_map(name_of);
        let named = run.skills().filter(|it| it.scope == Scope::Project).map(|it| OsStr::new(&it.name));
        Self {
            files: paths.map(|it| snapshot.identity(&view, it)).collect(),
            names: folders.chain(named).collect(),
        }
    }

    fn the_file(&self, snapshot: &Snapshot, path: &Path) -> bool {
        self.files.contains(&snapshot.identity(&snapshot.view(), path))
    }

    fn a_copy_of(&self, snapshot: &Snapshot, path: &Path) -> bool {
        name_of(path).is_some_and(|name| self.names.contains(name)) || self.the_file(snapshot, path)
    }
}

/// Such a skill, `PLUGIN/skills/NAME/SKILL.md`, is for those who install the plugin.
fn is_of_a_plugin(snapshot: &Snapshot, path: &Path) -> bool {
    let mut marks = instructd_agents::all().filter_map(|agent| agent.skills?.plugin_mark);
    let skills = path.ancestors().nth(2).filter(|it| it.ends_with("skills"));
    let plugin = skills.and_then(Path::parent).filter(|it| it.starts_with(&snapshot.root));
    plugin.is_some_and(|plugin| marks.any(|mark| snapshot.view().is_folder(&plugin.join(mark))))
}

/// That of the folder of the skill with this file.
fn name_of(path: &Path) -> Option<&OsStr> {
    path.parent()?.file_name()
}

fn loss(snapshot: &Snapshot, run: &SkillRun, has: &Holdings<'_>, entry: &Skipped) -> Option<Loss> {
    let (path, cause) = (&*entry.path, run.catalogue.causes.of(entry));
    let folder = SkillFolder::around(&snapshot.root, path);
    let weight = match (entry.reason, cause) {
        (_, Some(Cause::Beyond(Boundary::Subfolder) | Cause::Flawed(Flaw::Nested)))
            if is_of_a_plugin(snapshot, path) =>
        {
            return None;
        }
        (_, Some(Cause::Beyond(Boundary::Subfolder | Boundary::Linked))) => Weight::IfUsed,
        // Which agents get a personal skill is its user's choice.
        _ if folder.is_none() => return None,
        // Such a file may be an example, or put away on purpose.
        (_, Some(Cause::Beyond(Boundary::Hidden) | Cause::Flawed(Flaw::Nested))) => Weight::IfNamed,
        (Reason::NotRead, None) | (Reason::OutOfReach, _) if !has.a_copy_of(snapshot, path) => Weight::IfUsed,
        (_, Some(Cause::NotKnown)) if !has.a_copy_of(snapshot, path) => Weight::Never,
        _ => return None,
    };
    // Any number of subfolders can have a folder of this name, and that is one cause.
    let name = folder.and_then(|it| it.path.strip_prefix(it.giver).ok());
    let loss =
        Loss::new(CODE, path, &entry.message).keyed(&name.map_or(path.into(), |it| snapshot.root.join(it)));
    (!has.the_file(snapshot, path)).then(|| loss.detail(Detail::Cause(cause.cloned())).weight(weight))
}

/// Each `SKILL.md` near the root that lies in no folder of skills, and to which none has a link.
fn strays(survey: &Survey<'_>) -> Vec<PathBuf> {
    const DEEPEST: usize = 4;
    let (snapshot, view) = (survey.snapshot, survey.snapshot.view());
    let met = survey
        .skills
        .iter()
        .flat_map(|run| run.skills().map(|it| &it.path).chain(run.skipped().map(|it| &it.path)));
    let met: HashSet<_> = met.map(|path| snapshot.identity(&view, path)).collect();
    let is_stray = |path: &PathBuf| {
        path.ends_with(FILE)
            && snapshot.relative(path).iter().count() <= DEEPEST
            && SkillFolder::around(&snapshot.root, path).is_none()
            && view.is_file(path)
            && !met.contains(path)
            && !is_of_a_plugin(snapshot, path)
    };
    survey.tree.skill_files(&snapshot.root).filter(is_stray).collect()
}

fn stray(snapshot: &Snapshot, agent: &Agent, path: &Path) -> Option<Loss> {
    let names = Vec::from_iter(snapshot.relative(path).iter().map(|it| it.to_string_lossy().to_lowercase()));
    let is_own = |top: &str| {
        let tops = agent
            .skills
            .into_iter()
            .flat_map(|it| it.project_folders())
            .filter_map(|it| it.split('/').next());
        tops.into_iter().any(|own| own.trim_end_matches('s') == top.trim_end_matches('s'))
    };
    let weight = match &Vec::from_iter(names.iter().map(String::as_str))[..] {
        [top, "skill" | "skills", _, _] | [top, _, _] | [top, _] if is_own(top) => Weight::IfUsed,
        // The project may publish these, or keep them for an agent that we do not know.
        ["skills", _, _] => Weight::Never,
        [top, "skills", _, _] if top.starts_with('.') => Weight::Never,
        _ => return None,
    };
    let folder = path.ancestors().nth(2.min(names.len() - 1))?;
    let message = format!("{} reads no skills in the folder {}", agent.name, snapshot.show(folder));
    Some(Loss::new(CODE, path, message).keyed(folder).detail(Detail::Cause(None)).weight(weight))
}

/// The folder of skills in which the agent of `loss` would find its skill.
fn destination(snapshot: &Snapshot, loss: &Loss) -> Option<PathBuf> {
    let folder = SkillFolder::around(&snapshot.root, &loss.path);
    let giver = match loss.key.detail {
        Detail::Cause(None | Some(Cause::NotKnown)) => folder.map_or(&*snapshot.root, |it| it.giver),
        Detail::Cause(Some(Cause::Beyond(Boundary::AboveStart))) => &snapshot.cwd,
        Detail::Cause(Some(Cause::Beyond(Boundary::RootOnly | Boundary::BelowStart))) => &snapshot.root,
        _ => return folder.map(|it| it.path.to_owned()),
    };
    let own = || loss.agent.and_then(|it| it.skills).into_iter().flat_map(|it| it.project_folders());
    Some(giver.join(own().find(|name| *name == SHARED_FOLDER).or_else(|| own().next())?))
}

fn advice(snapshot: &Snapshot, loss: &Loss) -> String {
    match destination(snapshot, loss) {
        _ if loss.is_by_a_link() && snapshot.team.links != Some(false) => {
            "link the skill's folder, and not its SKILL.md".into()
        }
        _ if loss.is_by_a_link() => "put the file itself in the place of the link".into(),
        Some(to) => format!("put it directly in {}, under a name that is free there", snapshot.show(&to)),
        None => "put it directly in its folder of skills, as NAME/SKILL.md".into(),
    }
}

fn ways(snapshot: &Snapshot, losses: &[Loss]) -> Vec<Way> {
    let (view, first) = (snapshot.view(), &losses[0]);
    let Some(to) = destination(snapshot, first).filter(|_| !first.is_by_a_link()) else { return Vec::new() };
    let folder_of = |loss: &Loss| {
        SkillFolder::around(&snapshot.root, &loss.path).map_or(&*loss.key.path, |it| it.path).to_owned()
    };
    let from = &folder_of(first);
    let own = losses.iter().filter(|it| it.agent == first.agent);
    let (here, elsewhere): (Vec<_>, Vec<_>) = own.partition(|it| folder_of(it) == *from);
    let files: BTreeSet<&Path> = here.iter().map(|it| &*it.path).collect();
    let moves =
        Vec::from_iter(files.iter().filter_map(|file| Some((*file, to.join(name_of(file)?).join(FILE)))));
    let targets: BTreeSet<_> = moves.iter().map(|(_, target)| target).collect();
    if targets.len() < moves.len() || targets.iter().any(|it| view.exists(it)) {
        return Vec::new();
    }
    let each = |step: fn(PathBuf, PathBuf) -> Step| {
        moves.iter().map(move |(file, target)| step(file.to_path_buf(), target.clone()))
    };
    let shown = snapshot.show(&to);
    let which = if moves.len() == 1 { "the skill's folder" } else { "each skill's folder" };
    let is_unread = first.key.detail == Detail::Cause(None);
    let mut ways = Vec::new();
    if to == *from {
        let steps = each(|from, to| Step::Move { from, to });
        let is_hidden = first.key.detail == Detail::Cause(Some(Cause::Beyond(Boundary::Hidden)));
        let name = if is_hidden { ", under a name without a dot" } else { "" };
        ways.push(Way::new(format!("move {which} directly into {shown}{name}"), steps));
    } else if !view.exists(&to) && view.link_target(&to).is_none() && !to.starts_with(from) && is_unread {
        ways.push(Way::new(
            format!("make {shown} a symlink to {}", path_between(&to, from).display()),
            [Step::link(&to, from)],
        ));
    } else {
        let steps = each(|file, target| {
            Step::link(target.parent().unwrap_or(&target), file.parent().unwrap_or(&file))
        });
        ways.push(Way::new(format!("add a symlink to {which} in {shown}"), steps));
    }
    ways.push(Way::new(format!("copy {which} into {shown}"), each(|from, to| Step::Duplicate { from, to })));
    for way in ways.iter_mut().filter(|_| !elsewhere.is_empty()) {
        way.words += ", and likewise for the other folders";
    }
    let crowded = "shorten the descriptions or rename the skill first, since it would crowd out another one";
    ways.push(Way::new(format!("to have it in {shown}, {crowded}"), []));
    ways
}
