//! Moves Zed's old rules to the personal `AGENTS.md` and to skills. What is there already is left alone,
//! so a second run changes nothing.

mod library;
mod lmdb;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use instructd_loader::syntax::frontmatter;
use instructd_loader::text::{self, without_crlf};
use instructd_loader::{Environment, Host};
use instructd_proto::wire::{AbsPath, Env, Error, ErrorKind, Result, limits};
use instructd_vfs::{Fault, View, atomic};
use serde::Serialize;

use super::skills;
use crate::layers;
use library::Rule;

/// Read besides the variables that dialects usually read.
pub const ENV: [&str; 1] = ["FLATPAK_XDG_DATA_HOME"];

const UNTITLED: &str = "Untitled rule";

#[derive(Serialize)]
pub struct Plan {
    pub library: AbsPath,
    pub steps: Vec<Step>,
    /// Entries that cannot be read, and skills that Zed will not load.
    pub problems: Vec<String>,
    pub written: bool,
}

#[derive(Serialize)]
pub struct Step {
    pub title: String,
    pub action: Action,
    pub path: AbsPath,
    /// The section to append, or the whole of the new file.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Append,
    Create,
    /// It is there already.
    Keep,
}

pub fn plan(view: &View, host: &Host, env: &Env, library: Option<AbsPath>) -> Result<Plan> {
    let env = Environment::new(env, host);
    let needs_home = || Error::param("env", "HOME is needed to find Zed's folders");
    let (home, config) = env.home().zip(layers::config_dir(&env)).ok_or_else(needs_home)?;
    let library = library.unwrap_or_else(|| {
        let data =
            env.path(ENV[0]).or_else(|| env.path("XDG_DATA_HOME")).unwrap_or(home.join(".local/share"));
        let folder = if cfg!(target_os = "macos") { config.clone() } else { data.join("zed") };
        AbsPath::assert(folder.join("prompts/prompts-library-db.0.mdb"))
    });
    let library::Library { rules, mut problems } = library::read(&library)?;
    let (always, on_request): (Vec<_>, Vec<_>) = rules.iter().partition(|rule| rule.default || rule.built_in);

    let mut steps = sections(view, &config.join("AGENTS.md"), &always)?;
    let mut planned = HashMap::new();
    for rule in on_request {
        let step = skill(view, &home.join(skills::FOLDER), rule, &mut planned)?;
        if step.action == Action::Create && step.text.len() > skills::FILE_BYTES {
            problems.push(format!("{}: Zed loads no skill over {} KiB", step.path, skills::FILE_BYTES >> 10));
        }
        steps.push(step);
    }
    Ok(Plan { library, steps, problems, written: false })
}

impl Plan {
    pub fn write(&mut self) -> Result<()> {
        let of = |action: Action| self.steps.iter().filter(move |step| step.action == action);
        of(Action::Append)
            .take(1)
            .chain(of(Action::Create))
            .try_for_each(|step| atomic::check(&step.path))?;
        if let Some(Step { path, .. }) = of(Action::Append).next() {
            atomic::update(path, |bytes| {
                let before =
                    text::strict(bytes.unwrap_or_default()).map_err(|cause| atomic::unusable(path, cause))?;
                let mut file = Instructions::new(before);
                for step in of(Action::Append) {
                    file.add(&step.text);
                }
                file.check_size(path).map(|()| Some(file.text.into_bytes()))
            })?;
        }
        for Step { path, text, .. } in of(Action::Create) {
            atomic::update(path, |bytes| match bytes {
                Some(bytes) if bytes != text.as_bytes() => Err(Error::new(
                    ErrorKind::Refused,
                    format!("{path} has appeared meanwhile; run this again"),
                )),
                _ => Ok(Some(text.clone().into_bytes())),
            })?;
        }
        self.written = true;
        Ok(())
    }
}

/// The personal `AGENTS.md`, as sections are added to it.
struct Instructions {
    text: String,
    /// With LF line ends, and one before and after.
    lines: String,
    line_end: &'static str,
}

impl Instructions {
    fn new(text: &str) -> Self {
        let lines = format!("\n{}\n", without_crlf(text.trim_start_matches('\u{feff}')));
        Self { text: text.into(), lines, line_end: if text.contains("\r\n") { "\r\n" } else { "\n" } }
    }

    fn add(&mut self, section: &str) -> Action {
        let whole_lines = format!("\n{section}\n");
        if self.lines.contains(&whole_lines) {
            return Action::Keep;
        }
        while !self.text.is_empty() && !self.text.ends_with(&self.line_end.repeat(2)) {
            self.text.push_str(self.line_end);
        }
        self.text.push_str(&whole_lines[1..].replace('\n', self.line_end));
        self.lines.push_str(&whole_lines);
        Action::Append
    }

    fn check_size(&self, path: &Path) -> Result<()> {
        if self.text.len() > limits::FILE_BYTES {
            return Err(atomic::unusable(
                path,
                format!("it would pass the limit of {} MiB", limits::FILE_BYTES >> 20),
            ));
        }
        Ok(())
    }
}

fn title(rule: &Rule) -> &str {
    if rule.title.is_empty() { UNTITLED } else { &rule.title }
}

fn sections(view: &View, path: &Path, rules: &[&Rule]) -> Result<Vec<Step>> {
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let mut file = match view.read(path) {
        Ok(file) => {
            Instructions::new(text::strict(&file.bytes).map_err(|cause| atomic::unusable(path, cause))?)
        }
        Err(Fault::Absent | Fault::Dangling) => Instructions::new(""),
        Err(fault) => return Err(atomic::unusable(path, fault)),
    };
    let step = |rule: &&Rule| {
        let text = format!("## {}\n\n{}", title(rule), rule.body).trim_end().to_owned();
        Step { title: title(rule).into(), action: file.add(&text), path: AbsPath::assert(path), text }
    };
    let steps = rules.iter().map(step).collect();
    file.check_size(path).map(|()| steps)
}

/// Finds the first name that is free, or holds this rule already. `planned` has the bodies of earlier steps.
fn skill<'a>(
    view: &View,
    folder: &Path,
    rule: &'a Rule,
    planned: &mut HashMap<PathBuf, &'a str>,
) -> Result<Step> {
    let slug =
        Some(slug(&rule.title)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| self::slug(UNTITLED));
    let mut number = 0;
    loop {
        number += 1;
        let suffix = if number == 1 { String::new() } else { format!("-{number}") };
        let stem = slug[..slug.len().min(skills::NAME_CHARS - suffix.len())].trim_end_matches('-');
        let name = format!("{stem}{suffix}");
        let path = folder.join(&name).join(skills::FILE);
        let action = match planned.get(&path) {
            Some(body) => (*body == rule.body).then_some(Action::Keep),
            None => vacancy(view, folder, &name, &rule.body)?,
        };
        let Some(action) = action else { continue };
        planned.insert(path.clone(), &rule.body);
        // A JSON string is YAML too, whatever the title holds.
        let description = serde_json::Value::from(title(rule).chars().take(200).collect::<String>());
        let head = format!("name: {name}\ndescription: {description}\ndisable-model-invocation: true");
        let text = format!("---\n{head}\n---\n\n{}", rule.body).trim_end().to_owned() + "\n";
        return Ok(Step { title: title(rule).into(), action, path: AbsPath::assert(path), text });
    }
}

/// What to do about the skill `name`; nothing if other text has taken it.
fn vacancy(view: &View, folder: &Path, name: &str, body: &str) -> Result<Option<Action>> {
    match view.find(&folder.join(name)) {
        Err(Fault::Absent) => return Ok(view.spellings(folder, name).is_empty().then_some(Action::Create)),
        Err(fault @ (Fault::Io(_) | Fault::OverLimit)) => return Err(Error::io(folder, fault)),
        _ => {}
    }
    let Ok(file) = view.read(&folder.join(name).join(skills::FILE)) else {
        return Ok(view.list(&folder.join(name)).is_ok_and(|it| it.is_empty()).then_some(Action::Create));
    };
    // Only the body is compared, so a skill that Zed's own migration wrote counts too.
    let holds_it = |text: &str| without_crlf(frontmatter::split(text).body).trim() == body;
    Ok(text::by_mark(&file.bytes).is_ok_and(|text| holds_it(&text)).then_some(Action::Keep))
}

/// As Zed makes it: spaces and hyphens part words, `&` is one, and other signs vanish.
fn slug(title: &str) -> String {
    let spelled = title.replace('&', " and ").to_ascii_lowercase();
    let words = spelled.split([' ', '-']).map(|word| word.replace(|c: char| !c.is_ascii_alphanumeric(), ""));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
