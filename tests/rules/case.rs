//! A case of `tests/cases/`, as types. The README there gives the format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use instructd_proto::wire::profile::SkillList;
use instructd_proto::wire::{AbsPath, Answer, Dialect, Env, Query, Reason, State};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub dialect: Dialect,
    pub about: String,
    pub subject: Option<Subject>,
    pub source: String,
    files: Map<String, Value>,
    cwd: PathBuf,
    #[serde(default)]
    pub cwd_through_symlink: bool,
    #[serde(default)]
    env: Env,
    #[serde(default)]
    options: Map<String, Value>,
    #[serde(default)]
    mentions: Vec<PathBuf>,
    #[serde(default)]
    pub reads: Vec<PathBuf>,
    trusted: Option<bool>,
    pub expect: Option<Expect>,
    pub call: Option<Call>,
    #[serde(default)]
    pub result: Map<String, Value>,
    /// The folder that the case's paths start at.
    #[serde(skip)]
    pub root: PathBuf,
}

/// What the markers stand in, where that is not instruction files.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Skills,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    pub start: Vec<String>,
    pub reads: Vec<Vec<String>>,
    #[serde(default)]
    pub states: BTreeMap<PathBuf, State>,
    #[serde(default)]
    pub skipped: BTreeMap<PathBuf, Reason>,
    /// Each skill that the model is told of at the start, with the characters of its description.
    pub lengths: Option<BTreeMap<String, usize>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub method: String,
    pub params: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Body {
    Json(Value),
    Base64(String),
    Repeat(Vec<(String, usize)>),
    Symlink(PathBuf),
    Git(bool),
    Dir(bool),
    #[serde(untagged)]
    Text(String),
}

/// What stands at a path of a case's tree.
pub enum Node {
    File(Vec<u8>),
    Folder,
    Link(PathBuf),
}

impl Case {
    /// The cases of `file`, for a tree at `root`.
    pub fn all_in(file: &Path, root: &Path) -> Vec<Self> {
        let text = std::fs::read_to_string(file).unwrap().replace("{root}", root.to_str().unwrap());
        let cases: Vec<Self> =
            serde_json::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        cases.into_iter().map(|case| Self { root: root.to_owned(), ..case }).collect()
    }

    pub fn cwd(&self) -> PathBuf {
        self.root.join(&self.cwd)
    }

    /// All that must be made, in order. The folders above a path are implied.
    pub fn tree(&self) -> Vec<(PathBuf, Node)> {
        let mut tree = vec![(self.root.join("home"), Node::Folder)];
        if !self.cwd_through_symlink {
            tree.push((self.cwd(), Node::Folder));
        }
        for (name, body) in &self.files {
            let path = self.root.join(name);
            let node = match Body::deserialize(body).unwrap_or_else(|_| panic!("{name} has no known body")) {
                Body::Text(text) => Node::File(text.into()),
                Body::Json(value) => Node::File(format!("{value:#}\n").into()),
                Body::Base64(text) => Node::File(BASE64_STANDARD.decode(text).unwrap()),
                Body::Repeat(parts) => {
                    Node::File(parts.iter().flat_map(|(text, n)| text.repeat(*n).into_bytes()).collect())
                }
                Body::Symlink(target) => Node::Link(target),
                Body::Git(true) => {
                    tree.extend(["objects", "refs"].map(|name| (path.join(name), Node::Folder)));
                    tree.push((path.join("HEAD"), Node::File("ref: refs/heads/main\n".into())));
                    Node::Folder
                }
                Body::Dir(true) => Node::Folder,
                Body::Git(false) | Body::Dir(false) => continue,
            };
            tree.push((path, node));
        }
        tree
    }

    /// The query after the first `reads` reads.
    pub fn query(&self, reads: usize) -> Query {
        let absolute = |paths: &[PathBuf]| paths.iter().map(|path| self.root.join(path)).collect();
        let mut query = Query::new(AbsPath::assert(self.cwd()));
        query.root = (self.dialect.name() == "zed").then(|| query.cwd.clone());
        query.dialect = Some(self.dialect.clone());
        query.trusted = self.trusted.or(Some(true));
        query.paths = absolute(&self.reads[..reads]);
        query.mentions = absolute(&self.mentions);
        query.options = self.options.clone();
        query.env = self.env.clone();
        query
    }

    /// Asserts that `resolve` gives what the case expects, at the start and after each read.
    /// Returns the markers after the last one.
    pub fn check(&self, expect: &Expect, mut resolve: impl FnMut(&Query) -> Answer) -> Vec<String> {
        let rule = format!("{} ({})", self.about, self.source);
        let answer = resolve(&self.query(0));
        let mut seen = loaded(&answer);
        assert_eq!(seen, expect.start, "at the start: {rule}");
        for (name, state) in &expect.states {
            let path = self.root.join(name);
            let source = answer.sources.iter().rfind(|it| it.path.as_deref() == Some(&path));
            assert_eq!(source.map(|it| it.state), Some(*state), "{name:?}: {rule}");
        }
        for (name, reason) in &expect.skipped {
            let entry = answer.skipped.iter().rfind(|it| *it.path == self.root.join(name));
            assert_eq!(entry.map(|it| it.reason), Some(*reason), "{name:?}: {rule}");
        }
        assert_eq!(expect.reads.len(), self.reads.len(), "each read needs its list of markers");
        for (step, (read, wanted)) in self.reads.iter().zip(&expect.reads).enumerate() {
            let mut before = std::mem::replace(&mut seen, loaded(&resolve(&self.query(step + 1))));
            let mut added = seen.clone();
            added
                .retain(|new| before.iter().position(|old| old == new).map(|at| before.remove(at)).is_none());
            assert_eq!(added, *wanted, "after the read of {read:?}: {rule}");
        }
        seen
    }

    /// The same for skills, in any order.
    pub fn check_skills(&self, expect: &Expect, list: impl Fn(&Query) -> SkillList) {
        let rule = format!("{} ({})", self.about, self.source);
        let mut wanted = expect.start.clone();
        for step in 0..=self.reads.len() {
            wanted.extend(step.checked_sub(1).into_iter().flat_map(|read| expect.reads[read].clone()));
            let offered = list(&self.query(step)).skills.into_iter().filter(|skill| skill.in_catalogue);
            let mut seen: Vec<_> = offered.flat_map(|skill| markers(&skill.description)).collect();
            seen.sort();
            wanted.sort();
            assert_eq!(seen, wanted, "after {step} reads: {rule}");
        }
        let SkillList { skills, skipped } = list(&self.query(0));
        for (name, reason) in &expect.skipped {
            let entry = skipped.iter().rfind(|it| *it.path == self.root.join(name));
            assert_eq!(entry.map(|it| it.reason), Some(*reason), "{name:?}: {rule}");
        }
        if let Some(wanted) = &expect.lengths {
            let offered = skills.into_iter().filter(|it| it.in_catalogue);
            let lengths: BTreeMap<_, _> =
                offered.map(|it| (it.name, it.description.chars().count())).collect();
            assert_eq!(lengths, *wanted, "{rule}");
        }
    }
}

pub fn markers(text: &str) -> Vec<String> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new("MARK_[a-z0-9_]*[a-z0-9]").unwrap());
    MARKER.find_iter(text).map(|found| found.as_str().to_owned()).collect()
}

/// The markers that reach the model.
pub fn loaded(answer: &Answer) -> Vec<String> {
    answer.sources.iter().filter_map(|source| source.content.as_deref()).flat_map(markers).collect()
}
