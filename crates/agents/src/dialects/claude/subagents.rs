//! Claude Code's subagents, and what each starts with.

use std::path::Path;

use foldhash::HashSet;
use instructd_loader::skills::{
    Absence, Base, Candidate, Folder, Located, Loose, MissingSkill, Search, Subagent, folder, git_root_or_top,
};
use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::text::with_line_feeds;
use instructd_proto::wire::Scope;

use super::plugins::{AGENTS, Plugin, Plugins};
use super::setup::Setup;
use super::text;

const IN_PROJECT: Folder = folder(Base::Upward, ".claude/agents").with_hidden().loose(Loose::Commands);
/// A subagent can preload these too.
const BUILT_IN_SKILLS: [&str; 13] = [
    "claude-api",
    "code-review",
    "dataviz",
    "fewer-permission-prompts",
    "init",
    "keybindings-help",
    "loop",
    "plugin-authoring",
    "run",
    "security-review",
    "simplify",
    "update-config",
    "workflow-authoring",
];

/// Of two with one name, a project's wins over a personal one.
pub(super) fn find(search: &Search<'_, '_>, setup: &Setup, plugins: &Plugins) -> Vec<Subagent> {
    let (loader, own) = (&*search.loader, setup.personal.as_deref());
    let declared =
        [IN_PROJECT, AGENTS].into_iter().flat_map(|it| it.locate(loader, git_root_or_top(loader), own));
    let managed = IN_PROJECT.within(loader, &setup.managed, Scope::Managed);
    let plain = [managed]
        .into_iter()
        .chain(declared)
        .filter(|it| !setup.is_bare && setup.source_off(it.scope).is_none());
    let packaged = plugins
        .all
        .iter()
        .flat_map(|plugin| plugin.places(AGENTS).into_iter().map(move |it| (it, Some(plugin))));
    let (mut all, mut names) = (Vec::new(), HashSet::default());
    for (folder, plugin) in plain.map(|it| (it, None)).chain(packaged) {
        let found = search
            .files_in(&folder)
            .into_iter()
            .filter_map(|path| read(search, plugins, &folder, plugin, &path));
        all.extend(found.filter(|it| names.insert(it.name.clone())));
    }
    all
}

/// A file without a name or a description is no subagent.
fn read(
    search: &Search<'_, '_>,
    plugins: &Plugins,
    folder: &Located,
    plugin: Option<&Plugin>,
    path: &Path,
) -> Option<Subagent> {
    let file = search.loader.read_unlisted(path, &folder.reach).ok()?;
    let whole = with_line_feeds(&file.bytes).ok()?;
    let document = frontmatter::split(&whole);
    let (head, body) = (document.head?, document.body);
    let fields = text::fields(head).ok()?;
    let prefix = plugin.map(|it| format!("{}:", it.name)).unwrap_or_default();
    let name = prefix + fields.text("name")?;
    let has_skill_tool = |key| words(&fields, key).iter().any(|it| it == "*" || it.starts_with("Skill"));
    let mut subagent = Subagent {
        entry: format!("- {name}: {}", fields.text("description")?),
        name,
        path: path.to_owned(),
        prompt: body.trim().to_owned(),
        gets_instructions: !fields.is_true("omitClaudeMd"),
        gets_skill_list: (fields.get("tools").is_none() || has_skill_tool("tools"))
            && !has_skill_tool("disallowedTools"),
        preloads: Vec::new(),
        missing: Vec::new(),
    };
    for name in words(&fields, "skills") {
        let cause = match skill_called(&search.skills, &name).map(|it| &it.skill) {
            Some(skill) if skill.in_catalogue => {
                subagent.preloads.push(skill.path.to_path_buf());
                continue;
            }
            Some(skill) if skill.disable_model_invocation => Absence::Manual,
            Some(_) => Absence::AwaitsRead,
            None if BUILT_IN_SKILLS.contains(&name.as_str()) => continue,
            None if plugins.lacks_one || name.contains(':') => Absence::NotInstalled,
            None => Absence::Unknown,
        };
        let mut from_key = whole.lines().zip(1..).skip_while(|(line, _)| !line.starts_with("skills"));
        let line = from_key.find(|(line, _)| line.contains(&name)).map(|(_, number)| number);
        subagent.missing.push(MissingSkill { name, line, cause });
    }
    Some(subagent)
}

/// Those of a list, or of a text that commas or spaces part.
fn words(fields: &Fields, key: &str) -> Vec<String> {
    fields.patterns(key).iter().flat_map(|it| it.split_whitespace()).map(String::from).collect()
}

/// By the name of its folder or the one in its frontmatter, with or without its plugin's.
fn skill_called<'s>(skills: &'s [Candidate], name: &str) -> Option<&'s Candidate> {
    let is_also_called = |it: &&Candidate| {
        let (prefix, own) = it.skill.name.rsplit_once(':').unwrap_or(("", &it.skill.name));
        let bare = name.strip_prefix(prefix).and_then(|rest| rest.strip_prefix(':')).unwrap_or(name);
        bare == own || Some(bare) == it.fields.text("name")
    };
    skills.iter().find(|it| it.skill.name == name).or_else(|| skills.iter().find(is_also_called))
}
