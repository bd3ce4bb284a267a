//! The keys of Zed's `settings.json` that decide on tools.
//!
//! They are read from the syntax tree, which gives each rule and each fault its line.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_proto::wire::profile::{Decision, Model, Profile};
use instructd_proto::wire::{Error, ErrorKind, Reason, Skipped, limits};
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, parse_to_ast};

use super::built_in;
use crate::dialect::zed;
use crate::environment::Environment;
use crate::jsonc;
use crate::syntax::Problem;
use crate::text::{self, Lines};
use crate::view::{Fault, View};

/// A value, and the line that sets it.
#[derive(Clone)]
pub struct Set<T> {
    pub value: T,
    pub line: usize,
}

pub struct Settings {
    pub default_profile: Option<Set<String>>,
    /// The built-in ones first.
    pub profiles: Vec<Profile>,
    pub default_decision: Option<Set<Decision>>,
    pub tool_rules: HashMap<String, ToolRules>,
}

#[derive(Default)]
pub struct ToolRules {
    pub default: Option<Set<Decision>>,
    pub deny: Vec<Pattern>,
    pub confirm: Vec<Pattern>,
    pub allow: Vec<Pattern>,
}

pub struct Pattern {
    pub text: String,
    pub case_sensitive: bool,
    pub line: usize,
}

pub fn path(env: &Environment<'_>) -> Option<PathBuf> {
    Some(zed::config_dir(env)?.join("settings.json"))
}

impl Default for Settings {
    fn default() -> Self {
        let profiles = built_in::profiles().into();
        Self { default_profile: None, profiles, default_decision: None, tool_rules: HashMap::new() }
    }
}

impl Settings {
    pub fn load(view: &View, path: Option<&Path>) -> Result<Self, Box<Skipped>> {
        let Some(path) = path else { return Ok(Self::default()) };
        let parsed = match view.read(path) {
            Ok(file) => text::strict(&file.bytes)
                .map_err(|cause| Problem { message: cause.to_string(), line: cause.line })
                .and_then(|text| Self::parse(text.trim_start_matches('\u{feff}'))),
            Err(Fault::Absent | Fault::Dangling) => Ok(Self::default()),
            Err(fault) => Err(Problem { message: fault.to_string(), line: None }),
        };
        parsed.map_err(|Problem { message, line }| {
            let message = format!("no tool is allowed until this is mended: {message}");
            Skipped::new(path, Reason::InvalidSettings, message).line(line).into()
        })
    }

    pub fn parse(text: &str) -> Result<Self, Problem> {
        if text.len() > limits::SETTINGS_BYTES {
            let message = format!("it is larger than the limit of {} MiB", limits::SETTINGS_BYTES >> 20);
            return Err(Problem { message, line: None });
        }
        let tree = parse_to_ast(text, &CollectOptions::default(), &jsonc::SYNTAX).map_err(|error| {
            Problem { message: error.kind().to_string(), line: Some(error.line_display()) }
        })?;
        let mut settings = Self::default();
        let Some(value) = &tree.value else { return Ok(settings) };
        let lines = Lines::of(text);
        let top = Node { key: "the file", value, lines: &lines };
        let Some(agent) = top.get("agent")? else { return Ok(settings) };

        settings.default_profile = agent.read("default_profile", |node| Ok(node.set(node.text()?)))?;
        for node in agent.members_of("profiles")? {
            match settings.profiles.iter_mut().take_while(|it| it.built_in).find(|it| it.id == node.key) {
                Some(built_in) => merge(built_in, node)?,
                None => {
                    let mut profile =
                        Profile { id: node.key.into(), name: node.key.into(), ..Profile::default() };
                    merge(&mut profile, node)?;
                    settings.profiles.push(profile);
                }
            }
        }
        if let Some(permissions) = agent.get("tool_permissions")? {
            settings.default_decision = permissions.read("default", decision)?;
            for node in permissions.members_of("tools")? {
                settings.tool_rules.insert(node.key.into(), tool_rules(node)?);
            }
        }
        Ok(settings)
    }

    pub fn default_id(&self) -> &str {
        self.default_profile.as_ref().map_or(built_in::DEFAULT, |id| &id.value)
    }

    /// The profile that the param `field` names.
    pub fn profile(&self, field: &str, id: &str) -> Result<&Profile, Error> {
        self.profiles.iter().find(|profile| profile.id == id).ok_or_else(|| {
            let known: Vec<&str> = self.profiles.iter().map(|profile| profile.id.as_str()).collect();
            let message = format!("no profile {id:?}; there are {}", known.join(", "));
            Error { field: Some(field.into()), ..Error::new(ErrorKind::NotFound, message) }
        })
    }
}

fn merge(profile: &mut Profile, node: Node<'_>) -> Result<(), Problem> {
    if let Some(name) = node.read("name", Node::text)? {
        profile.name = name;
    }
    profile.tools.extend(switches(node)?);
    if let Some(all) = node.read("enable_all_context_servers", Node::switch)? {
        profile.enable_all_context_servers = all;
    }
    for server in node.members_of("context_servers")? {
        profile.context_servers.entry(server.key.into()).or_default().tools = switches(server)?;
    }
    profile.default_model = node.read("default_model", model)?;
    Ok(())
}

fn switches(owner: Node<'_>) -> Result<BTreeMap<String, bool>, Problem> {
    owner.members_of("tools")?.into_iter().map(|tool| Ok((tool.key.into(), tool.switch()?))).collect()
}

fn model(node: Node<'_>) -> Result<Model, Problem> {
    match node.value.clone().into() {
        serde_json::Value::Object(model) if is_model(&model) => Ok(model),
        _ => Err(node.wrong("must be an object with a `provider` and a `model`")),
    }
}

pub fn is_model(model: &Model) -> bool {
    ["provider", "model"].iter().all(|key| model.get(*key).is_some_and(serde_json::Value::is_string))
}

fn decision(node: Node<'_>) -> Result<Set<Decision>, Problem> {
    match node.text().as_deref() {
        Ok("allow") => Ok(node.set(Decision::Allow)),
        Ok("confirm") => Ok(node.set(Decision::Confirm)),
        Ok("deny") => Ok(node.set(Decision::Deny)),
        _ => Err(node.wrong(r#"must be "allow", "confirm" or "deny""#)),
    }
}

fn tool_rules(node: Node<'_>) -> Result<ToolRules, Problem> {
    let list = |key: &str| node.read(key, patterns).map(Option::unwrap_or_default);
    Ok(ToolRules {
        default: node.read("default", decision)?,
        deny: list("always_deny")?,
        confirm: list("always_confirm")?,
        allow: list("always_allow")?,
    })
}

fn patterns(list: Node<'_>) -> Result<Vec<Pattern>, Problem> {
    const SHAPE: &str = r#"must be a list of {"pattern": …}"#;
    let pattern = |value| {
        let node = Node { value, ..list };
        node.value.as_object().ok_or_else(|| node.wrong(SHAPE))?;
        Ok(Pattern {
            text: node.read("pattern", Node::text)?.unwrap_or_default(),
            case_sensitive: node.read("case_sensitive", Node::switch)?.unwrap_or_default(),
            line: node.line(),
        })
    };
    list.value.as_array().ok_or_else(|| list.wrong(SHAPE))?.elements.iter().map(pattern).collect()
}

#[derive(Clone, Copy)]
struct Node<'a> {
    key: &'a str,
    value: &'a Value<'a>,
    lines: &'a Lines,
}

impl<'a> Node<'a> {
    fn line(self) -> usize {
        self.lines.at(self.value.start())
    }

    fn set<T>(self, value: T) -> Set<T> {
        Set { value, line: self.line() }
    }

    fn wrong(self, fault: &str) -> Problem {
        Problem { message: format!("{} {fault}", self.key), line: Some(self.line()) }
    }

    fn text(self) -> Result<String, Problem> {
        self.value
            .as_string_lit()
            .map(|it| it.value.to_string())
            .ok_or_else(|| self.wrong("must be a string"))
    }

    fn switch(self) -> Result<bool, Problem> {
        self.value.as_boolean_lit().map(|it| it.value).ok_or_else(|| self.wrong("must be true or false"))
    }

    /// The members whose key is `wanted`. `null` is the same as leaving one out.
    fn members(self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Self>, Problem> {
        let object = self.value.as_object().ok_or_else(|| self.wrong("must be an object"))?;
        let (mut members, mut keys) = (Vec::new(), HashSet::new());
        for member in object.properties.iter().filter(|member| wanted(member.name.as_str())) {
            let node = Self { key: member.name.as_str(), value: &member.value, ..self };
            // Whichever of the two were taken, the other's rules would be lost without a word.
            if !keys.insert(node.key) {
                return Err(node.wrong("is given twice"));
            }
            members.extend(node.value.as_null_keyword().is_none().then_some(node));
        }
        Ok(members)
    }

    fn get(self, key: &str) -> Result<Option<Self>, Problem> {
        Ok(self.members(|other| other == key)?.pop())
    }

    fn read<T>(self, key: &str, read: impl FnOnce(Self) -> Result<T, Problem>) -> Result<Option<T>, Problem> {
        self.get(key)?.map(read).transpose()
    }

    fn members_of(self, key: &str) -> Result<Vec<Self>, Problem> {
        self.read(key, |node| node.members(|_| true)).map(Option::unwrap_or_default)
    }
}
