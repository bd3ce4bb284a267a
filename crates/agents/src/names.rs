//! The names that count as instruction files, gathered from what each agent declares.

use std::path::Path;
use std::sync::LazyLock;

use instructd_loader::rule::RuleFormat;
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::{GlobBase, GlobStyle, GlobSyntax, hidden, text};
use instructd_text::{Document, Names};

use crate::agent::{Agent, FileSpec, Finder, Role, file, folder_among, hidden_steps, rules, steps, tail};
use crate::registry::AGENTS;

/// Files for an editor that no dialect predicts: Cline's extension. Only `universal` speaks for them.
const UNPREDICTED: [FileSpec; 2] = [
    file(".clinerules"),
    rules(
        ".clinerules",
        &RuleFormat {
            endings: &[".md", ".markdown", ".txt"],
            keys: &["paths"],
            globs: GlobStyle { syntax: GlobSyntax::Shell, base: GlobBase::Either },
            ..RuleFormat::PLAIN
        },
    ),
];

/// The order in which `universal` gives these. Other names follow, in the registry's order.
const ORDER: &str = "AGENTS.override.md AGENTS.md AGENT.md CLAUDE.md .claude/CLAUDE.md .claude/AGENTS.md \
    GEMINI.md CONTEXT.md .github/copilot-instructions.md .rules .cursorrules .windsurfrules .claude/rules \
    .cursor/rules .github/instructions .windsurf/rules .clinerules CLAUDE.local.md";

/// The file that is for every agent.
pub const SHARED_FILE: &str = "AGENTS.md";

/// A file or a rule folder, and who looks for it.
pub struct Name {
    /// As its owner declares it.
    pub spec: &'static FileSpec,
    /// The agent that it is written for.
    pub owner: Option<&'static Agent>,
    /// Whether it is written for an editor that no dialect predicts.
    pub is_unpredicted: bool,
    /// Each agent that looks for it, with how that agent declares it.
    pub seekers: Vec<(&'static Agent, &'static FileSpec)>,
}

impl Name {
    /// The further letter cases in which an agent looks for it.
    pub fn other_spellings(&self) -> impl Iterator<Item = &'static str> {
        self.seekers.iter().filter_map(|(_, spec)| spec.other_spelling)
    }

    /// Whether it is one file, with the team's instructions.
    pub fn is_shared_file(&self) -> bool {
        !self.spec.is_folder() && self.spec.role == Role::Shared
    }

    /// How the agents that read it find its imports, where that is not as Markdown has it.
    pub(crate) fn finders(&self) -> Vec<Finder> {
        let importing = self.seekers.iter().filter(|(_, spec)| spec.has_imports);
        importing.filter_map(|(agent, _)| agent.imports.finder()).collect()
    }
}

/// The files, and then the rule folders.
pub fn all() -> &'static [Name] {
    static NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| {
        let unpredicted = UNPREDICTED.iter();
        let mut names: Vec<Name> = unpredicted
            .map(|spec| Name { spec, owner: None, is_unpredicted: true, seekers: Vec::new() })
            .collect();
        for (agent, spec) in AGENTS.iter().flat_map(|agent| agent.files.iter().map(|spec| (*agent, spec))) {
            let is_same = |it: &Name| (it.spec.name, it.spec.is_folder()) == (spec.name, spec.is_folder());
            let at = names.iter().position(is_same).unwrap_or_else(|| {
                names.push(Name { spec, owner: None, is_unpredicted: false, seekers: Vec::new() });
                names.len() - 1
            });
            let name = &mut names[at];
            name.seekers.push((agent, spec));
            if spec.is_own && name.owner.is_none() {
                name.owner = Some(agent);
                name.spec = if name.is_unpredicted { name.spec } else { spec };
            }
        }
        let place = |name: &str| ORDER.split(' ').position(|known| known == name).unwrap_or(usize::MAX);
        names.sort_by_key(|name| (name.spec.is_folder(), place(name.spec.name)));
        names
    });
    &NAMES
}

/// The name that the file at `path` bears, or whose rule folder holds it. Letter case is ignored.
pub fn of(path: &Path) -> Option<&'static Name> {
    let steps = Vec::from_iter(hidden_steps(path));
    let holds =
        |name: &&Name| name.spec.is_folder() && steps.iter().any(|step| ends_with(step, name.spec.name));
    let named =
        || all().iter().filter(|name| ends_with(path, name.spec.name)).max_by_key(|it| it.spec.name.len());
    all().iter().find(holds).or_else(named)
}

/// Whether `path` lies in a folder of rules.
pub fn is_rule(path: &Path) -> bool {
    let folders = || all().iter().filter(|name| name.spec.is_folder());
    hidden_steps(path).skip(1).any(|step| folders().any(|name| ends_with(step, name.spec.name)))
}

/// The agent that the file at `path` is written for.
pub fn owner(path: &Path) -> Option<&'static Agent> {
    of(path)?.owner
}

/// What the file at `path` is, if it is no standing instruction. `head` is its frontmatter.
pub fn special(path: &Path, head: &str) -> Option<&'static str> {
    let is_in = |place: &&str| steps(path).any(|step| ends_with(step, place));
    let mut kinds = AGENTS.iter().flat_map(|agent| agent.special).filter(|it| it.places.iter().any(is_in));
    kinds.find(|it| (it.is_one)(&Fields::loose(head).0)).map(|it| it.kind)
}

/// The sections of `body`, which is the text of the file at the real path `real`.
pub fn parse(body: &str, real: &Path) -> Document {
    static KNOWN: LazyLock<[Vec<String>; 2]> = LazyLock::new(|| {
        let files = all()
            .iter()
            .filter(|name| !name.spec.is_folder())
            .flat_map(|name| name.spec.name.rsplit('/').next());
        [
            files.map(str::to_lowercase).collect(),
            AGENTS.iter().flat_map(|agent| agent.spoken_names()).collect(),
        ]
    });
    let visible = hidden::removed(&text::unify_line_ends(body));
    Document::parse(&visible, real, Names { files: &KNOWN[0], agents: &KNOWN[1] })
}

/// Whether the file at `path` is written for an editor that no dialect predicts.
pub fn is_unpredicted(path: &Path) -> bool {
    of(path).is_some_and(|name| name.is_unpredicted)
}

/// Whether `path` has a name that is mostly not meant for an agent.
pub fn is_last_resort(path: &Path) -> bool {
    of(path).is_some_and(|name| name.spec.role == Role::LastResort)
}

/// Whether `path` has a name that is a file to one agent, and a folder of rules to another.
pub fn is_file_or_folder(path: &Path) -> bool {
    let is = |is_folder: bool| {
        all().iter().any(|it| it.spec.is_folder() == is_folder && path.ends_with(it.spec.name))
    };
    is(true) && is(false)
}

/// The folder that the file at `path` applies to.
pub fn folder_of(path: &Path) -> &Path {
    folder_among(all().iter().map(|name| name.spec), path).0
}

/// Whether a path inside a worktree bears one of the names. In the root any letter case counts; below it,
/// `docs/agents.md` is a page about agents.
pub fn is_instruction_path(relative: &Path) -> bool {
    all().iter().any(|name @ Name { spec, .. }| {
        let is_named = |path: &Path| {
            path.ends_with(spec.name)
                || name.other_spellings().any(|other| path.ends_with(other))
                || spec.role != Role::LastResort && path.as_os_str().eq_ignore_ascii_case(spec.name)
        };
        if spec.is_folder() { relative.ancestors().skip(1).any(is_named) } else { is_named(relative) }
    })
}

/// Like `Path::ends_with`, in any letter case.
pub fn ends_with(path: &Path, suffix: &str) -> bool {
    tail(path, suffix.len()).is_some_and(|tail| tail.eq_ignore_ascii_case(suffix.as_bytes()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_folder_of_rules_is_hidden() {
        assert!(super::all().iter().all(|it| !it.spec.is_folder() || it.spec.name.starts_with('.')));
    }
}
