//! The bridges that an agent may honour, from what it declares. Only its dialect can say whether it does.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_agents::{Agent, FileList, FileSpec, OnRead, Role, names};
use instructd_loader::rule::{RuleFormat, RuleTime};
use instructd_loader::{hidden, skills};
use instructd_vfs::View;

use super::baseline::Baseline;
use super::draft::{Bridge, Draft, Form};
use super::lock::Kind;
use super::need::{Need, Timing};
use super::{copy, found, hosts};
use instructd_context::inventory::SHARED_FILE;

/// The name, in a folder of rules, of the file that holds our imports and pointers.
const OWN_RULE: &str = "instructd";
/// How many numbers are tried after a name that is taken.
const NAMESAKES: usize = 9;

#[derive(Clone, Copy)]
pub enum Way {
    Import(&'static FileSpec),
    List(&'static FileList),
    Link(&'static FileSpec),
    /// A file in the agent's own frontmatter. If it is exclusive, other agents are told to pass it over.
    Rule {
        spec: &'static FileSpec,
        is_exclusive: bool,
    },
    Block(&'static FileSpec),
    /// Both in this folder of skills.
    LinkedSkill(&'static str),
    Stub(&'static str),
}

impl Way {
    pub fn is_a_copy(self) -> bool {
        matches!(self, Self::Rule { .. } | Self::Block(_) | Self::Stub(_))
    }
}

pub struct Builder<'a> {
    pub baseline: &'a Baseline,
    pub draft: &'a Draft,
    pub team: &'a [&'static Agent],
    pub agent: &'static Agent,
    view: View,
}

impl<'a> Builder<'a> {
    pub fn new(
        baseline: &'a Baseline,
        draft: &'a Draft,
        team: &'a [&'static Agent],
        agent: &'static Agent,
    ) -> Self {
        Self { baseline, draft, team, agent, view: draft.files.view() }
    }

    /// The folder of rules in which people keep the agent's, else its usual one.
    fn own_rules(&self) -> Option<&'static FileSpec> {
        let (view, root) = (self.baseline.snapshot.view(), self.baseline.root());
        let mut own = self.agent.files.iter().filter(|spec| spec.is_own && spec.is_folder());
        own.find(|spec| !found::files_below(&view, &root.join(spec.name)).is_empty())
            .or(self.agent.own_rules())
    }

    /// The ways to try for `need`, the best first.
    pub fn ways(&self, need: &Need) -> Vec<Way> {
        let (agent, may_link) = (self.agent, self.baseline.may_link());
        let rules = self.own_rules().into_iter();
        let rules = rules.flat_map(|spec| [false, true].map(|is_exclusive| Way::Rule { spec, is_exclusive }));
        let folder = match &need.timing {
            Timing::Start => self.baseline.root(),
            Timing::InFolder(_) | Timing::ForFiles(_) if agent.on_read == OnRead::Nothing => {
                return Vec::new();
            }
            Timing::InFolder(folder) => folder,
            Timing::ForFiles(_) => {
                return self
                    .own_rules()
                    .filter(|_| may_link)
                    .map(Way::Link)
                    .into_iter()
                    .chain(rules)
                    .collect();
            }
            Timing::OnRequest { .. } => return rules.collect(),
            Timing::Skill { .. } => {
                let of = |agent: &Agent| agent.skills.into_iter().flat_map(skills::Rules::project_folders);
                let reads = |agent: &Agent, folder: &str| of(agent).any(|it| it == folder);
                let mut folders = Vec::from_iter(of(agent));
                // One stub should serve as many agents as it can.
                folders.sort_by_key(|folder| {
                    let in_team = self.team.iter().filter(|it| reads(it, folder)).count();
                    Reverse((in_team, instructd_agents::all().filter(|it| reads(it, folder)).count()))
                });
                let links = folders.iter().copied().filter(|_| may_link).map(Way::LinkedSkill);
                return links.chain(folders.iter().copied().map(Way::Stub)).collect();
            }
        };
        let hosts = self.hosts(folder);
        let can_import =
            |spec: &&&FileSpec| spec.is_own && spec.has_imports && agent.importers().next().is_some();
        let imports = hosts.iter().filter(can_import).map(|spec| Way::Import(spec));
        // A link bears no mark of ours, and so would pass for a sign of an agent that the team does not use.
        let is_a_false_sign = |spec: &FileSpec| {
            self.baseline.snapshot.team.agents.is_empty()
                && instructd_agents::all().any(|it| it.sign == Some(spec.name) && !self.team.contains(&it))
        };
        let links =
            hosts.iter().filter(|spec| may_link && !is_a_false_sign(spec)).map(|spec| Way::Link(spec));
        let files = hosts.iter().filter(|spec| !spec.is_folder());
        let blocks = files.map(|spec| Way::Block(spec));
        imports
            .chain(agent.file_list.as_ref().map(Way::List))
            .chain(links)
            .chain(rules)
            .chain(blocks)
            .collect()
    }

    /// The agent's files in `folder` that could hold a block: those that exist, and then those that could be made.
    pub fn hosts(&self, folder: &Path) -> Vec<&'static FileSpec> {
        let agent = self.agent;
        let is_read = |spec: &&FileSpec| folder == self.baseline.root() || !spec.is_root_only;
        let real = |spec: &FileSpec| self.view.real_path(&folder.join(spec.name));
        let shared = agent.files.iter().filter(|spec| !spec.is_folder() && spec.role != Role::Local);
        let (mut hosts, absent): (Vec<&FileSpec>, Vec<&FileSpec>) =
            shared.filter(is_read).partition(|spec| real(spec).is_some());
        hosts.sort_by_key(|spec| {
            (!real(spec).is_some_and(|it| self.draft.pieces.contains_key(&it)), !spec.is_own)
        });
        let is_usual =
            |spec: &&FileSpec| spec.name == agent.importers().next().map_or(SHARED_FILE, |it| it.name);
        // The shared file may be a link that the agent does not follow.
        let is_its_own_shared_file =
            |spec: &&FileSpec| spec.is_own && spec.name.ends_with(SHARED_FILE) && agent.own_rules().is_none();
        hosts.extend(absent.iter().copied().filter(is_usual).chain(self.own_rules().filter(is_read)));
        hosts.extend(absent.into_iter().filter(is_its_own_shared_file));
        hosts
    }

    /// The real path of the file for `spec` that takes our block, and its frontmatter if it is all ours.
    pub fn host(&self, folder: &Path, spec: &FileSpec) -> Option<(PathBuf, Option<String>)> {
        let (path, head) = match spec.format {
            Some(format) => {
                let name = format!("{OWN_RULE}{}", format.endings[0]);
                (folder.join(spec.name).join(name), Some(format.head(RuleTime::Always)?))
            }
            None => (folder.join(spec.name), None),
        };
        let planned = self.view.real_path(&path).and_then(|real| self.draft.pieces.get_key_value(&real));
        let real = match planned {
            Some((real, piece)) => {
                let is_a_copy =
                    piece.kind == Kind::File && matches!(piece.bridges[0].form, Form::Copy(_) | Form::Stub);
                (piece.bridges[0].head == head && !is_a_copy).then(|| real.clone())
            }
            None if head.is_none() && self.view.exists(&path) => {
                hosts::editable(self.baseline, &self.view, &path)
            }
            None => hosts::free(self.baseline, &self.view, &path),
        };
        Some((real?, head))
    }

    /// The bridge for each of `needs` that can go this way.
    pub fn bridges(&self, way: Way, needs: &[&Need]) -> Vec<Bridge> {
        let mut taken = HashSet::default();
        needs.iter().filter_map(|need| self.bridge(way, need, &mut taken)).collect()
    }

    /// `taken` has the names, in lower case, of the new files of other bridges.
    fn bridge(&self, way: Way, need: &Need, taken: &mut HashSet<String>) -> Option<Bridge> {
        let (baseline, view, root) = (self.baseline, &self.view, self.baseline.root());
        let name = hosts::name_of(baseline, &need.real)?;
        if !way.is_a_copy()
            && (need.is_disputed
                || need.frame.is_some()
                || !need.kept_headings.is_empty()
                || !copy::may_be_loaded(baseline, view, &need.real, self.agent))
        {
            return None;
        }
        if way.is_a_copy() && need.has_its_importer {
            return None;
        }
        let copied = |file: &Path| {
            let text = copy::moved(baseline, view, &need.text, &need.real, file)?;
            Some(Form::Copy(need.frame.iter().fold(text, |text, frame| format!("{frame}\n\n{text}"))))
        };
        let mut claim = |path: &Path| {
            hosts::free(baseline, view, path)
                .filter(|real| taken.insert(real.to_string_lossy().to_lowercase()))
        };
        let (form, file, head) = match way {
            Way::Import(spec) => {
                let (file, head) = self.host(need.folder(root)?, spec)?;
                (Form::Import, file, head)
            }
            Way::Block(spec) => {
                let (file, head) = self.host(need.folder(root)?, spec)?;
                (copied(&file)?, file, head)
            }
            Way::List(list) => (item(list, need, name)?, self.settings_file(list)?, None),
            Way::Link(spec) => {
                let folder = need.folder(root).unwrap_or(root);
                let names = spec.format.map(|format| rule_names(format, need, folder));
                let names = names.map_or(vec![spec.name.into()], |it| {
                    it.map(|name| Path::new(spec.name).join(name)).collect()
                });
                (Form::Link(need.real.clone()), names.iter().find_map(|it| claim(&folder.join(it)))?, None)
            }
            Way::Rule { spec, is_exclusive } => {
                let (folder, head) = self.rule_head(spec, need, is_exclusive)?;
                let mut names = rule_names(spec.format?, need, folder);
                let file = names.find_map(|name| claim(&folder.join(spec.name).join(name)))?;
                (copied(&file)?, file, Some(head))
            }
            Way::LinkedSkill(folder) => {
                let own =
                    need.real.parent().filter(|own| *own != root && need.real.ends_with(skills::FILE))?;
                (
                    Form::Link(own.to_owned()),
                    claim(&root.join(folder).join(need.path.parent()?.file_name()?))?,
                    None,
                )
            }
            Way::Stub(folder) => {
                let head = need.text.strip_suffix('\n').filter(|head| hidden::removed(head) == **head)?;
                let own = claim(&root.join(folder).join(need.path.parent()?.file_name()?))?;
                let file = hosts::free(baseline, view, &own.join(skills::FILE))?;
                (Form::Stub, file, Some(head.to_owned()))
            }
        };
        (file != need.real).then(|| Bridge {
            file,
            head,
            source: need.real.clone(),
            timing: need.timing.clone(),
            agent: self.agent,
            form,
        })
    }

    /// The folder whose rules take a copy of `need`, and the copy's frontmatter.
    fn rule_head<'n>(
        &'n self,
        spec: &FileSpec,
        need: &'n Need,
        is_exclusive: bool,
    ) -> Option<(&'n Path, String)> {
        let (root, format) = (self.baseline.root(), spec.format?);
        let (folder, head) = match &need.timing {
            Timing::Start => (root, format.head(RuleTime::Always)?),
            Timing::InFolder(folder) if !spec.is_root_only => (&**folder, format.head(RuleTime::Always)?),
            Timing::InFolder(folder) => {
                let glob = instructd_context::all_below(self.baseline.snapshot.relative(folder))?;
                (root, format.head(RuleTime::ForFiles(&[glob]))?)
            }
            Timing::ForFiles(scope) if scope.exceptions.is_empty() => {
                (root, format.head(RuleTime::ForFiles(&scope.globs))?)
            }
            Timing::OnRequest { description }
                if names::is_rule(&need.path) && names::folder_of(&need.path) == root =>
            {
                let name = need.path.file_name()?.to_str()?.split('.').next()?;
                (root, format.head(RuleTime::OnRequest { name, description })?)
            }
            _ => return None,
        };
        if !is_exclusive {
            return Some((folder, head));
        }
        let shares_it =
            |other: &&&Agent| **other != self.agent && other.files.iter().any(|it| it.name == spec.name);
        let lines = Vec::from_iter(self.team.iter().filter(shares_it).filter_map(|other| other.rule_opt_out));
        (!lines.is_empty()).then(|| (folder, format!("{head}\n{}", lines.join("\n")).trim_start().to_owned()))
    }

    fn settings_file(&self, list: &FileList) -> Option<PathBuf> {
        let paths = list
            .settings
            .iter()
            .filter(|name| !name.ends_with(".toml"))
            .map(|it| self.baseline.root().join(it));
        match paths.clone().find(|path| self.view.exists(path)) {
            Some(present) => hosts::editable(self.baseline, &self.view, &present),
            None => hosts::free(self.baseline, &self.view, &paths.clone().next()?),
        }
    }
}

fn item(list: &'static FileList, need: &Need, name: &str) -> Option<Form> {
    let item = match (list.has_globs, &need.timing) {
        (true, Timing::Start) => name,
        (false, _) => name.rsplit('/').next()?,
        _ => return None,
    };
    (globset::escape(item) == item).then(|| Form::Item { key: list.key, item: item.to_owned() })
}

/// The names for a rule in `folder` that stands for `need`, the best first.
fn rule_names(format: &RuleFormat, need: &Need, folder: &Path) -> impl Iterator<Item = String> + use<> {
    let name = need.path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_start_matches('.').split('.').next().unwrap_or_default();
    // On macOS, a rule called `agents.md` would be an `AGENTS.md`.
    let is_known_by_name = names::is_instruction_path(Path::new(&*name)) || !names::is_rule(&need.path);
    let stem = if is_known_by_name { format!("from-{}", stem.to_lowercase()) } else { stem.to_owned() };
    let own_folder = need.folder(folder).unwrap_or_else(|| names::folder_of(&need.path));
    let way = own_folder
        .strip_prefix(folder)
        .ok()
        .filter(|_| need.folder(folder).is_some() || names::is_rule(&need.path));
    let words = way.unwrap_or(Path::new("")).join(stem).to_string_lossy().into_owned();
    let words = words.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-");
    let (words, ending) = (words.trim_start_matches('-').to_owned(), format.endings[0]);
    let numbers = [String::new()].into_iter().chain((2..=NAMESAKES).map(|number| format!("-{number}")));
    numbers.map(move |number| format!("{words}{number}{ending}"))
}
