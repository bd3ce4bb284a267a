//! Files that look like rules, in an agent's own folder but not where it looks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use instructd_agents::{Agent, names};
use instructd_vfs::Kind;

use crate::survey::Survey;

/// What people and generators call a folder or a file of rules.
const RULE_WORDS: [&str; 6] = ["rules", "rule", "instructions", "instruction", "memories", "guidelines"];
/// These hold other things in Markdown, or whole projects.
const OTHER_FOLDERS: &str = "agent agents chatmodes command commands extensions plans plugin plugins prompts skill skills workflows worktrees";

pub struct Stray {
    pub path: PathBuf,
    /// The agent in whose folder it lies.
    pub agent: &'static Agent,
    /// The folder that it was meant to apply to. None for a personal one.
    pub folder: Option<PathBuf>,
}

/// Whether an agent loads one after all is for the caller to ask.
pub fn find(survey: &Survey<'_>) -> Vec<Stray> {
    let snapshot = survey.snapshot;
    let in_project =
        survey.tree.notable.iter().filter_map(|relative| {
            // The outermost one counts: what lies within a skill or a worktree is no rule.
            let mut steps = relative.iter().enumerate();
            let (depth, agent) = steps.find_map(|(at, name)| Some((at, *OWNERS.get(name.to_str()?)?)))?;
            let folder = snapshot.root.iter().chain(relative.iter().take(depth)).collect::<PathBuf>();
            let is_ours = survey.tree.marked.contains_key(&folder);
            (is_ours && looks_like_a_rule(&PathBuf::from_iter(relative.iter().skip(depth + 1))))
                .then(|| Stray { path: snapshot.root.join(relative), agent, folder: Some(folder) })
        });
    let view = snapshot.view();
    let personal = snapshot.agents.iter().flat_map(|agent| {
        let folders = snapshot.home_of(agent).into_iter().flat_map(|home| RULE_WORDS.map(|it| home.join(it)));
        let files = folders.flat_map(|folder| {
            let entries = view.list(&folder).unwrap_or_default();
            Vec::from_iter(entries.iter().filter(|it| it.1 != Kind::Folder).map(|it| folder.join(&it.0)))
        });
        files.filter(|path| is_a_page(path)).map(|path| Stray { path, agent, folder: None })
    });
    in_project.chain(personal).filter(|stray| snapshot.agents.contains(&stray.agent)).collect()
}

/// Each hidden folder, with the first agent that keeps its files or settings there.
static OWNERS: LazyLock<BTreeMap<&str, &Agent>> = LazyLock::new(|| {
    let mut owners = BTreeMap::new();
    for agent in instructd_agents::all() {
        let own = agent.files.iter().filter(|spec| spec.is_own).map(|spec| spec.name);
        let tops = own.chain(agent.settings.iter().copied()).filter_map(|path| path.split('/').next());
        for top in tops.filter(|top| top.starts_with('.')) {
            owners.entry(top).or_insert(agent);
        }
    }
    owners
});

/// `within` is its path from the agent's folder.
fn looks_like_a_rule(within: &Path) -> bool {
    let name = within.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let first = within.iter().next().unwrap_or_default().to_string_lossy().to_lowercase();
    let formats = names::all().iter().filter_map(|name| name.spec.format);
    let mut own_endings =
        formats.flat_map(|format| format.endings).filter(|it| ![".md", ".txt"].contains(it));
    let has_a_known_name = || {
        let files = names::all().iter().filter(|name| name.is_shared_file() && name.spec.name.contains('/'));
        files.into_iter().any(|it| Path::new(it.spec.name).file_name() == within.file_name())
    };
    is_a_page(within)
        && !OTHER_FOLDERS.split(' ').any(|other| first == other)
        && (RULE_WORDS.contains(&first.split('.').next().unwrap_or_default())
            || own_endings.any(|ending| name.ends_with(ending))
            || has_a_known_name())
}

fn is_a_page(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "md" || ending == "mdc")
        && path.file_stem().is_some_and(|stem| !stem.eq_ignore_ascii_case("readme"))
}
