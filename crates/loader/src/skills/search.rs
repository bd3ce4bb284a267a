//! One agent's search for skills, step by step.

use std::collections::hash_map::Entry as Slot;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use instructd_proto::wire::profile::{Skill, SkillList};
use instructd_proto::wire::{AbsPath, Reason, Result, Scope, Skipped};

use super::folders::{Layout, Located};
use super::format::Format;
use super::scan::{self, Entry, Scan};
use super::{FILE, Rules, SameName, Subagent};
use crate::cause::Flaw;
use crate::syntax::frontmatter::Fields;
use crate::{Boundary, Cause, Causes, GlobStyle, Loader, Matcher};

/// An agent's skills, and the causes behind the messages.
pub struct Catalogue {
    pub list: SkillList,
    pub causes: Causes,
    /// Only a search that looks beyond finds them.
    pub subagents: Vec<Subagent>,
}

/// A skill that the agent has read.
pub struct Candidate {
    pub skill: Skill,
    pub real: PathBuf,
    pub fields: Fields,
    pub folder: Rc<Located>,
    losses: Vec<(Flaw, Skipped)>,
    /// It is here only to take its name, until [`Search::choose`].
    is_refused: bool,
}

pub struct Search<'l, 'a> {
    pub loader: &'l mut Loader<'a>,
    /// As the rules give them. The agent's settings may change both before [`Self::read`].
    pub folders: Vec<Located>,
    pub format: Format,
    pub skills: Vec<Candidate>,
    pub subagents: Vec<Subagent>,
    /// Whether to list the skills that lie where the agent does not look.
    pub looks_beyond: bool,
    /// Whether the project's skills are left out for lack of trust.
    pub lacks_trust: bool,
    pub(super) agent: &'static str,
    pub(super) rules: &'static Rules,
    own: Option<PathBuf>,
    pub(super) skipped: Vec<Skipped>,
    causes: Causes,
}

impl<'l, 'a> Search<'l, 'a> {
    /// `agent` is for the messages, and `own` is its folder in the user's home.
    pub fn new(
        loader: &'l mut Loader<'a>,
        agent: &'static str,
        own: Option<PathBuf>,
        rules: &'static Rules,
    ) -> Self {
        let (folders, skills, skipped, causes) = Default::default();
        let (top, format) = ((rules.top)(loader), rules.format);
        let (looks_beyond, lacks_trust) = (false, rules.needs_trust && !loader.place.trusted);
        let mut search = Self {
            loader,
            folders,
            format,
            skills,
            subagents: Vec::new(),
            looks_beyond,
            lacks_trust,
            agent,
            rules,
            own,
            skipped,
            causes,
        };
        search.locate(top);
        search
    }

    /// Finds the folders anew, for a project whose top is `top`.
    pub fn locate(&mut self, top: &Path) {
        let folders = self.rules.folders.iter();
        self.folders = folders.flat_map(|it| it.locate(self.loader, top, self.own.as_deref())).collect();
    }

    /// Does what the agent's rules say.
    pub fn run(&mut self) -> Result<()> {
        (self.rules.run)(self)
    }

    /// Adds a folder that a setting names. One out of its reach is listed, whether it exists or not.
    pub fn add_configured(&mut self, folder: Located) {
        if self.loader.leads_out(&folder.path, &folder.reach) {
            self.skip(None, Loader::untrusted(&folder.path));
        } else {
            self.folders.push(folder);
        }
    }

    /// Reads the skills in `folders`.
    pub fn read(&mut self) {
        let lookup = self.loader.lookup;
        let present = self.folders.iter().filter_map(|it| Some((lookup.real_path(&it.path)?, it.clone())));
        let present: Vec<_> = present.collect();
        if self.looks_beyond {
            let broken = self.folders.iter().filter_map(|it| scan::broken_link(lookup, &it.path));
            self.skipped.extend(broken);
        }
        // A walk upward can pass through the home folder.
        let personal = present.iter().filter(|(_, it)| it.scope != Scope::Project);
        let personal: HashSet<_> = personal.map(|(real, _)| real.clone()).collect();
        let mut seen = HashSet::default();
        for (real, folder) in present {
            let is_project = folder.scope == Scope::Project;
            if is_project && personal.contains(&real) || !seen.insert(real.clone()) {
                continue;
            }
            if is_project && self.lacks_trust && !self.looks_beyond {
                self.skip(None, untrusted(&folder.path));
            } else if folder.reach.allows(&real) {
                self.read_folder(&folder.into());
            } else {
                self.skip(None, Loader::untrusted(&folder.path));
            }
        }
    }

    /// The files that the agent takes from a place that a plugin names: a folder, a skill's own folder or a file.
    pub fn files_in(&self, folder: &Located) -> Vec<PathBuf> {
        let (loader, own) = (&*self.loader, folder.path.join(FILE));
        if !loader.lookup.real_path(&folder.path).is_some_and(|real| folder.reach.allows(&real)) {
            return Vec::new();
        }
        if let Some(file) = [&folder.path, &own].into_iter().find(|it| loader.lookup.is_file(it)) {
            return vec![file.clone()];
        }
        let scan = Scan { loader, agent: self.agent, folder, layout: Layout::FLAT, looks_beyond: false };
        let reached = |entry| if let Entry::Reached(path) = entry { Some(path) } else { None };
        scan.entries().into_iter().filter_map(reached).collect()
    }

    /// Adds the skills of [such a place](Self::files_in), and returns them.
    pub fn read_named(&mut self, folder: Located) -> &mut [Candidate] {
        let (folder, known) = (Rc::new(folder), self.skills.len());
        for path in self.files_in(&folder) {
            if let Some(Entry::Missed(cause, entry)) = self.take(&folder, &path) {
                self.skip(cause, entry);
            }
        }
        &mut self.skills[known..]
    }

    /// Drops each skill for which `cause` gives an entry.
    pub fn turn_off(&mut self, mut cause: impl FnMut(&mut Loader<'a>, &Candidate) -> Option<Skipped>) {
        self.skills.retain(|skill| cause(self.loader, skill).map(|entry| self.skipped.push(entry)).is_none());
    }

    /// Leaves to the user each skill for which `is_manual` holds.
    pub fn make_manual(&mut self, is_manual: impl Fn(&Loader<'_>, &Candidate) -> bool) {
        self.skills.iter_mut().filter(|it| is_manual(self.loader, it)).for_each(Candidate::make_manual);
    }

    /// Keeps one of each file, and of each name.
    pub fn choose(&mut self) {
        let same_name = self.rules.same_name;
        let mut files: HashMap<PathBuf, AbsPath> = HashMap::default();
        let mut places: HashMap<String, usize> = HashMap::default();
        for mut new in std::mem::take(&mut self.skills) {
            let first = files.entry(new.real.clone()).or_insert_with(|| new.skill.path.clone());
            if *first != new.skill.path && same_name != SameName::Project {
                let entry = Skipped::new(&new.skill.path, Reason::Duplicate, "it is the same file").by(first);
                self.skipped.push(entry);
                continue;
            }
            match places.entry((self.rules.name_key)(&new.skill.name)) {
                Slot::Occupied(place) if same_name != SameName::Both => {
                    let kept = &mut self.skills[*place.get()];
                    let overrides = (kept.skill.scope, new.skill.scope) == (Scope::Personal, Scope::Project);
                    if same_name == SameName::Last || same_name == SameName::Project && overrides {
                        std::mem::swap(kept, &mut new);
                    }
                    let entry =
                        Skipped::new(&new.skill.path, Reason::Shadowed, "another skill has the same name");
                    self.skipped.extend((!new.is_refused).then(|| entry.by(&kept.skill.path)));
                }
                slot => {
                    slot.or_insert(self.skills.len());
                    self.skills.push(new);
                }
            }
        }
        self.skills.retain(|it| !it.is_refused);
    }

    /// Keeps each skill with `paths` from the model until a read matches them. They start at its `base`.
    pub fn await_paths(&mut self, style: GlobStyle, base: impl Fn(&Candidate) -> PathBuf) {
        let (lookup, place) = (self.loader.lookup, self.loader.place);
        let reads = place.mentions.iter().chain(&place.paths);
        let mut real_reads = None;
        for candidate in self.skills.iter_mut().filter(|it| it.skill.in_catalogue) {
            let globs = Matcher::new(candidate.fields.patterns("paths"), style);
            if globs.is_unlimited {
                continue;
            }
            let reads: &Vec<_> = real_reads.get_or_insert_with(|| {
                reads.clone().map(|it| lookup.destination(it, instructd_vfs::Follow::AllButLast)).collect()
            });
            let base = base(candidate);
            let matches = |file: &PathBuf| globs.matches(file, &base, &base);
            if !(self.loader.may_match(reads.len()) && reads.iter().any(matches)) {
                candidate.skill.in_catalogue = false;
                let message = "the model is told of it once it reads a file that its `paths` match";
                let entry = Skipped::new(&candidate.skill.path, Reason::OnRead, message).globs(globs.written);
                self.causes.of_skipped.insert(entry.clone(), Cause::Waits(style));
                self.skipped.push(entry);
            }
        }
    }

    /// Lets `fit` bring the skills that the model is told of within a budget, and lists each that it changes.
    /// `budget` names it, such as "15,000 characters".
    pub fn spend(&mut self, budget: &str, fit: impl FnOnce(&mut [&mut Candidate])) {
        let mut offered: Vec<_> = self.skills.iter_mut().filter(|it| it.skill.in_catalogue).collect();
        let lengths: Vec<_> = offered.iter().map(|it| it.skill.description.len()).collect();
        fit(&mut offered);
        for (Candidate { skill, .. }, length) in offered.into_iter().zip(lengths) {
            let effect = match skill.description.len() {
                _ if !skill.in_catalogue => "",
                kept if kept == length => continue,
                0 => ", so the model gets only its name",
                _ => ", so its description is cut",
            };
            let message = format!("the prompt's {budget} for skills are used up{effect}");
            self.skipped.push(Skipped::new(&skill.path, Reason::OverBudget, message));
        }
    }

    pub fn finish(mut self) -> Catalogue {
        let mut skills = Vec::new();
        for Candidate { skill, losses, .. } in std::mem::take(&mut self.skills) {
            for (flaw, entry) in losses.into_iter().filter(|_| skill.in_catalogue) {
                self.skip(Some(Cause::Flawed(flaw)), entry);
            }
            skills.push(skill);
        }
        // A plugin that lies among skills has its own deeper than the agent looks for others.
        let found: HashSet<&AbsPath> = skills.iter().map(|it| &it.path).collect();
        self.skipped.retain(|entry| {
            let cause = self.causes.of(entry);
            !(matches!(cause, Some(Cause::Beyond(Boundary::Subfolder) | Cause::Flawed(Flaw::Nested)))
                && found.contains(&entry.path))
        });
        // What else reading the settings has listed is about instruction files.
        let of_settings = self.loader.skipped.drain(..);
        self.skipped.extend(of_settings.filter(|entry| {
            matches!(entry.reason, Reason::InvalidSettings | Reason::Untrusted | Reason::TooBroad)
        }));
        if self.loader.lookup.0.is_exhausted() {
            let message = "its skills pass the limit on what is read for one answer, so some are missing";
            self.skipped.push(Skipped::new(&self.loader.place.root, Reason::TooBroad, message));
        }
        Catalogue {
            list: SkillList { skills, skipped: self.skipped },
            causes: self.causes,
            subagents: self.subagents,
        }
    }

    pub(super) fn skip(&mut self, cause: Option<Cause>, entry: Skipped) {
        self.causes.of_skipped.extend(cause.map(|cause| (entry.clone(), cause)));
        self.skipped.push(entry);
    }

    fn read_folder(&mut self, folder: &Rc<Located>) {
        let Self { agent, looks_beyond, .. } = *self;
        for entry in
            (Scan { loader: self.loader, agent, folder, layout: self.rules.layout, looks_beyond }).entries()
        {
            let missed = match entry {
                Entry::Reached(path) => self.take(folder, &path),
                missed => Some(missed),
            };
            if let Some(Entry::Missed(cause, entry)) = missed {
                self.skip(cause, entry);
            }
        }
    }

    /// Adds the skill at `path`, or says why not.
    fn take(&mut self, folder: &Rc<Located>, path: &Path) -> Option<Entry> {
        if self.lacks_trust && folder.scope == Scope::Project {
            return Some(Entry::Missed(None, untrusted(path)));
        }
        if self.loader.lookup.real_path(path).is_some_and(|real| !folder.reach.allows(&real)) {
            return Some(Entry::Missed(None, Loader::untrusted(path)));
        }
        let file = match self.loader.read_unlisted(path, &folder.reach) {
            Ok(file) => file,
            Err(fault) => return Some(scan::unreadable(path, fault)),
        };
        let (format, by_path) = match self.rules.flat_format.filter(|_| !path.ends_with(FILE)) {
            Some(flat) => (flat, path.file_stem().unwrap_or_default().to_string_lossy().into_owned()),
            None => (self.format, name_by_path(folder, path)),
        };
        let parse = |format: Format| format.parse(self.agent, &by_path, &file.bytes);
        let (parsed, refusal) = match parse(format) {
            Ok(parsed) => (parsed, None),
            // Any other Markdown file may lie among skills.
            Err((Flaw::NoFrontmatter | Flaw::NoDescription, _)) if !path.ends_with(FILE) => return None,
            Err((flaw, problem)) => {
                let entry = Skipped::new(path, Reason::InvalidSkill, problem.message).line(problem.line);
                let refusal = Some(Entry::Missed(Some(Cause::Flawed(flaw)), entry));
                match self.rules.refused_take_names.then(|| parse(format.lenient())) {
                    Some(Ok(parsed)) => (parsed, refusal),
                    _ => return refusal,
                }
            }
        };
        let losses = parsed.losses.into_iter().map(|(flaw, problem)| {
            let reason = match flaw {
                Flaw::LongDescription => Reason::TooLarge,
                Flaw::NotManual => Reason::IgnoredSetting,
                _ => Reason::InvalidFrontmatter,
            };
            (flaw, Skipped::new(path, reason, problem.message).line(problem.line))
        });
        let skill = Skill {
            name: parsed.name,
            description: parsed.description,
            path: AbsPath::assert(path),
            scope: folder.scope,
            disable_model_invocation: parsed.is_manual,
            in_catalogue: !parsed.is_manual,
        };
        self.skills.push(Candidate {
            skill,
            real: file.real,
            fields: parsed.fields,
            folder: folder.clone(),
            losses: losses.collect(),
            is_refused: refusal.is_some(),
        });
        refusal
    }
}

impl Candidate {
    /// Leaves it to the user to call on it.
    pub fn make_manual(&mut self) {
        (self.skill.disable_model_invocation, self.skill.in_catalogue) = (true, false);
    }

    /// The entry for this skill, turned off by the setting `key`.
    pub fn disabled(&self, key: &str) -> Skipped {
        Skipped::new(&self.skill.path, Reason::Disabled, format!("`{key}` turns it off")).key(key)
    }
}

fn untrusted(path: &Path) -> Skipped {
    Skipped::new(path, Reason::Untrusted, "a worktree's skills load only after `instructd trust`")
}

/// A skill is called after its folder, and the command `git/pr.md` is `git:pr`.
fn name_by_path(folder: &Located, path: &Path) -> String {
    let parent = path.parent().unwrap_or(path);
    if !folder.declared.holds_commands() {
        return parent.file_name().unwrap_or_default().to_string_lossy().into_owned();
    }
    let named = if path.ends_with(FILE) { parent.to_owned() } else { path.with_extension("") };
    let inside = named.strip_prefix(&folder.path).ok().filter(|it| !it.as_os_str().is_empty());
    inside.map(Path::as_os_str).or(named.file_name()).unwrap_or_default().to_string_lossy().replace('/', ":")
}
