//! Every skill in any agent's project folder, once, however it is written.

use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::skills::{
    Base, Candidate, Description, Encoding, Format, Frontmatter, Layout, Name, Rules, Search, folder,
};
use instructd_loader::{GlobBase, GlobStyle, GlobSyntax, Loader, Reach};
use instructd_proto::wire::{Reason, Result, Scope, Skipped};

use super::{AGENT, Options};
use crate::agent::Agent;
use crate::registry::AGENTS;
use crate::skill_folders::on_the_way;
use crate::team::{self, Team};

pub static RULES: Rules = Rules {
    // The one personal folder that is no agent's own. `run` adds the project's.
    folders: &[folder(Base::Home, ".agents/skills").with_hidden()],
    layout: Layout::ANYWHERE,
    format: Format {
        encoding: Encoding::ByMark,
        allows_blank_start: true,
        frontmatter: Frontmatter::Dispensable,
        name: Name::FieldOrPath,
        description: Description { fallback: Description::first_line, ..Description::WHOLE },
        ..Format::DEFAULTS
    },
    run,
    ..Rules::DEFAULTS
};

const GLOBS: GlobStyle = GlobStyle { syntax: GlobSyntax::Gitignore, base: GlobBase::Folder };

fn run(search: &mut Search<'_, '_>) -> Result<()> {
    let reader = search.loader.options::<Options>()?.reader()?;
    let team = Team::of(search.loader, &AGENT);
    search.loader.skipped.extend(team.faults.iter().cloned());
    search.folders.splice(0..0, on_the_way(search.loader));
    search.read();

    let mut ignored = None;
    search.turn_off(|loader, it| {
        let left_out = |key: &str, message: &str| {
            let entry = Skipped::new(&it.skill.path, Reason::Excluded, message);
            Some(entry.by(&loader.place.root.join(team::FILE_NAME)).key(key))
        };
        let paths = [&*it.skill.path, &it.real];
        if paths.iter().any(|path| team.is_excluded(path, false)) {
            left_out("exclude", "`exclude` in .instructd.toml names it")
        } else if paths.iter().any(|path| !team.is_meant_for(path, reader)) {
            left_out("only", "`[only]` in .instructd.toml keeps it for other agents")
        } else if is_anothers_personal(loader, &mut ignored, it, reader) {
            Some(Skipped::new(&it.skill.path, Reason::Excluded, "git ignores it, so it is personal"))
        } else {
            if_linked_to_ignored(loader, &mut ignored, it)
        }
    });
    search.choose();
    let rules = || AGENTS.iter().filter_map(|agent| agent.skills);
    search.make_manual(|loader, it| rules().any(|rules| (rules.is_manual_for_all)(loader, it)));
    search.await_paths(GLOBS, |it| it.folder.giver.clone());
    Ok(())
}

/// Whether git ignores it, and it lies in a folder of skills that `reader` does not know.
fn is_anothers_personal<'a>(
    loader: &Loader<'a>,
    ignored: &mut Option<IgnoredFiles<'a>>,
    Candidate { skill, real, folder, .. }: &Candidate,
    reader: &Agent,
) -> bool {
    let Loader { lookup, env, place, .. } = *loader;
    let mut own = reader.skills.into_iter().flat_map(Rules::project_folders);
    reader.is_real()
        && skill.scope == Scope::Project
        && !own.any(|name| folder.path.ends_with(name))
        && ignored.get_or_insert_with(|| IgnoredFiles::new(lookup, env, &place.real_root)).is_personal(real)
}

/// Without trust, a link passes on nothing that git ignores.
fn if_linked_to_ignored<'a>(
    loader: &Loader<'a>,
    ignored: &mut Option<IgnoredFiles<'a>>,
    Candidate { skill, real, folder, .. }: &Candidate,
) -> Option<Skipped> {
    let Loader { lookup, env, place, .. } = *loader;
    let is_linked = folder.reach != Reach::Anywhere && *skill.path != **real;
    let message =
        "git ignores the file that it leads to, which may hold secrets; `instructd trust` allows that";
    (is_linked
        && ignored.get_or_insert_with(|| IgnoredFiles::new(lookup, env, &place.real_root)).contains(real))
    .then(|| Skipped::new(&skill.path, Reason::Untrusted, message))
}
