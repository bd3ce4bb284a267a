//! Codex's skills, and how it shares its budget among their descriptions.

use std::path::Path;

use instructd_loader::skills::{
    self, Base, Candidate, Description, Encoding, Format, Layout, Limit, Name, Rules, SameName, Search,
    folder,
};
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::syntax::yaml;
use instructd_loader::{Loader, settings_file};
use instructd_proto::wire::{Result, Scope, Skipped};

use super::AGENT;
use super::config::Config;

pub static RULES: Rules = Rules {
    folders: &[
        folder(Base::Upward, ".codex/skills"),
        folder(Base::Upward, ".agents/skills"),
        folder(Base::Own, "skills"),
        folder(Base::Home, ".agents/skills"),
    ],
    top: skills::git_root_or_cwd,
    layout: Layout { depth: 6, linked_files: false, ..Layout::ANYWHERE },
    format: Format {
        encoding: Encoding::Plain,
        fields: |head| {
            skills::quoting(head, Fields::strict, |it| {
                it.contains(": ") || it.starts_with(['[', '{', '@', '`'])
            })
        },
        name: Name::FieldOrPath,
        check: |name, _| {
            if name.chars().count() > 64 { Err(("name", "has over 64 characters")) } else { Ok(()) }
        },
        description: Description { is_one_line: true, limit: Limit::Chars(1024), ..Description::WHOLE },
        has_manual_skills: false,
        ..Format::DEFAULTS
    },
    same_name: SameName::Both,
    is_manual_for_all: is_only_explicit,
    run,
    ..Rules::DEFAULTS
};

/// In tokens, of a model that it does not know and of its default one.
const WINDOW: usize = 272_000;
const PERCENT_OF_WINDOW: usize = 2;
const BYTES_PER_TOKEN: usize = 4;
/// Its built-in skills come first: the bytes of each line without a description, and those of the description.
const BUILT_IN: [(usize, usize); 4] = [(41, 570), (47, 624), (51, 106), (55, 225)];

fn run(search: &mut Search<'_, '_>) -> Result<()> {
    let home = AGENT.home.of(search.loader);
    let config = Config::load(search.loader, home.as_deref())?;
    search.locate(&config.root);
    let etc = search.loader.env.etc();
    search.folders.push(folder(Base::Own, "codex/skills").within(search.loader, &etc, Scope::Managed));
    search.read();
    search.turn_off(|loader, it| turned_off(loader, &config, it));
    search.choose();
    search.make_manual(is_only_explicit);
    let rank = |scope: Scope| [Scope::Managed, Scope::Project].iter().take_while(|it| **it != scope).count();
    search
        .skills
        .sort_by_cached_key(|it| (rank(it.skill.scope), it.skill.name.clone(), it.skill.path.to_path_buf()));
    let window = config.get(|layer| layer.model_context_window).map_or(WINDOW, |(window, _)| window);
    let budget = window.saturating_mul(PERCENT_OF_WINDOW) / 100;
    search.spend(&format!("{budget} tokens"), |offered| fit(offered, budget));
    Ok(())
}

/// The last entry that names the skill, or its file, decides.
fn turned_off(loader: &Loader<'_>, config: &Config, it: &Candidate) -> Option<Skipped> {
    let (entry, origin) = config
        .skill_entries()
        .filter(|(entry, origin)| {
            let base = origin.file.as_deref().and_then(Path::parent).unwrap_or(&loader.place.real_cwd);
            let path = entry["path"]
                .as_str()
                .map(|it| settings_file::locate(it, base, loader.env.home().as_deref()));
            entry["name"] == it.skill.name
                || path.and_then(|it| loader.lookup.real_path(&it)).as_ref() == Some(&it.real)
        })
        .last()?;
    (entry["enabled"] == false).then(|| origin.causes(it.disabled("skills.config"), "skills.config"))
}

fn is_only_explicit(loader: &Loader<'_>, it: &Candidate) -> bool {
    let file = loader.read_unlisted(&it.skill.path.with_file_name("agents/openai.yaml"), &it.folder.reach);
    let values = file.ok().and_then(|file| yaml::parse(&String::from_utf8_lossy(&file.bytes)).ok());
    values.is_some_and(|values| values["policy"]["allow_implicit_invocation"] == false)
}

/// A line of the catalogue, while its description grows.
struct Line {
    bytes: usize,
    /// The size of each character that is not in yet, the next one last.
    waiting: Vec<usize>,
    taken: usize,
    is_listed: bool,
}

impl Line {
    fn new(bytes: usize, waiting: Vec<usize>) -> Self {
        Self { bytes, waiting, taken: 0, is_listed: true }
    }

    /// Codex writes a folder of skills as `r1`, `r2` and so on.
    fn of(Candidate { skill, folder, .. }: &Candidate) -> Self {
        let path = skill.path.strip_prefix(&folder.path).unwrap_or(&skill.path).as_os_str();
        let bytes = "- : (file: r1/)\n".len() + skill.name.len() + path.len();
        Self::new(bytes, skill.description.chars().rev().map(char::len_utf8).collect())
    }

    /// Takes the next character, if `room` has the tokens for it.
    fn grow(&mut self, room: &mut usize) -> bool {
        let Some(&size) = self.waiting.last() else { return false };
        let bytes = self.bytes + size + usize::from(self.taken == 0);
        let Some(rest) = room.checked_sub(tokens(bytes) - tokens(self.bytes)) else { return false };
        (*room, self.bytes, self.taken) = (rest, bytes, self.taken + size);
        self.waiting.pop();
        true
    }
}

fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

/// Each line that fits is listed. If all do, their descriptions take turns to grow by one character.
fn fit(offered: &mut [&mut Candidate], mut room: usize) {
    let built_in = BUILT_IN.map(|(line, description)| Line::new(line, vec![1; description]));
    let mut lines: Vec<_> = built_in.into_iter().chain(offered.iter().map(|it| Line::of(it))).collect();
    for line in &mut lines {
        line.is_listed = room.checked_sub(tokens(line.bytes)).map(|rest| room = rest).is_some();
    }
    if lines.iter().all(|line| line.is_listed) {
        let mut growing: Vec<_> = lines.iter_mut().collect();
        while !growing.is_empty() {
            growing.retain_mut(|line| line.grow(&mut room));
        }
    }
    for (Candidate { skill, .. }, line) in
        offered.iter_mut().map(|it| &mut **it).zip(&lines[BUILT_IN.len()..])
    {
        skill.in_catalogue = line.is_listed;
        if line.is_listed {
            skill.description.truncate(line.taken);
        }
    }
}
