//! The keys of Zed's settings that decide on tools, merged over all layers and with old names migrated.

use std::collections::{BTreeMap, HashMap};

use instructd_loader::Environment;
use instructd_loader::syntax::Problem;
use instructd_proto::wire::profile::{Decision, Model, Profile};
use instructd_proto::wire::{Error, ErrorKind, Skipped};
use instructd_vfs::View;

use super::built_in;
use crate::layers::{self, Layers};
use crate::node::{Node, Set};

pub const SECTION: &str = "agent";
/// The earlier name of `SECTION`.
pub const OLD_SECTION: &str = "assistant";

#[derive(Clone)]
pub struct Settings {
    pub default_profile: Option<Set<String>>,
    /// The built-in ones first.
    pub profiles: Vec<Profile>,
    pub default_decision: Option<Set<Decision>>,
    pub tool_rules: HashMap<String, ToolRules>,
}

#[derive(Clone, Default)]
pub struct ToolRules {
    pub default: Option<Set<Decision>>,
    pub deny: Vec<Set<Pattern>>,
    pub confirm: Vec<Set<Pattern>>,
    pub allow: Vec<Set<Pattern>>,
}

#[derive(Clone)]
pub struct Pattern {
    pub text: String,
    pub case_sensitive: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let profiles = built_in::profiles().into();
        Self { default_profile: None, profiles, default_decision: None, tool_rules: HashMap::new() }
    }
}

impl Settings {
    pub fn load(view: &View, env: &Environment<'_>) -> Result<Self, Box<Skipped>> {
        let mut settings = Self::default();
        let Some(files) = Layers::of(env) else { return Ok(settings) };
        let read =
            layers::read(|path| view.read(path), &files.global, |top| settings.merge(top)).and_then(|()| {
                layers::read(
                    |path| view.read(path),
                    &files.user,
                    |top| files.each_of_user(top, |layer| settings.merge(layer)),
                )
            });
        read.map(|()| settings).map_err(|mut problem| {
            problem.message.insert_str(0, "no tool is allowed until this is mended: ");
            problem
        })
    }

    /// Lays one layer over the earlier ones. Its values win, but its patterns only add to theirs.
    pub fn merge(&mut self, layer: Node<'_>) -> Result<(), Problem> {
        let Some(agent) = layer.get(SECTION)?.or(layer.get(OLD_SECTION)?) else { return Ok(()) };
        if let Some(id) = agent.read("default_profile", |node| Ok(node.set(node.text()?)))? {
            self.default_profile = Some(id);
        }
        let earlier: HashMap<String, usize> = self.profiles.iter().map(|it| it.id.clone()).zip(0..).collect();
        for node in agent.members_of("profiles")? {
            let index = earlier.get(node.key).copied().unwrap_or(self.profiles.len());
            if index == self.profiles.len() {
                self.profiles.push(Profile {
                    id: node.key.into(),
                    name: node.key.into(),
                    ..Profile::default()
                });
            }
            merge_profile(&mut self.profiles[index], node)?;
        }
        let allows_all = agent.read("always_allow_tool_actions", |node| Ok(node.set(node.switch()?)))?;
        if let Some(Set { value: true, origin }) = allows_all {
            self.default_decision = Some(Set { value: Decision::Allow, origin });
        }
        if let Some(permissions) = agent.get("tool_permissions")? {
            merge_default(&mut self.default_decision, permissions)?;
            for node in tools(permissions)? {
                merge_rules(self.tool_rules.entry(node.key.into()).or_default(), node)?;
            }
        }
        Ok(())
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

fn merge_profile(profile: &mut Profile, node: Node<'_>) -> Result<(), Problem> {
    if let Some(name) = node.read("name", Node::text)? {
        profile.name = name;
    }
    profile.tools.extend(switches(tools(node)?)?);
    if let Some(all) = node.read("enable_all_context_servers", Node::switch)? {
        profile.enable_all_context_servers = all;
    }
    for server in node.members_of("context_servers")? {
        profile
            .context_servers
            .entry(server.key.into())
            .or_default()
            .tools
            .extend(switches(server.members_of("tools")?)?);
    }
    if let Some(model) = node.read("default_model", model)? {
        profile.default_model.get_or_insert_default().extend(model);
    }
    Ok(())
}

/// The members of `tools`, under today's names. As in Zed, the old name wins where both are given.
fn tools(owner: Node<'_>) -> Result<Vec<Node<'_>>, Problem> {
    const OLD: &str = "web_search";
    const NEW: &str = "search_web";
    let mut tools = owner.members_of("tools")?;
    if tools.iter().any(|tool| tool.key == OLD) {
        tools.retain(|tool| tool.key != NEW);
        tools.iter_mut().filter(|tool| tool.key == OLD).for_each(|tool| tool.key = NEW);
    }
    Ok(tools)
}

fn switches(tools: Vec<Node<'_>>) -> Result<BTreeMap<String, bool>, Problem> {
    tools.into_iter().map(|tool| Ok((tool.key.into(), tool.switch()?))).collect()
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

/// `default_mode` is the earlier name of `default`.
fn merge_default(default: &mut Option<Set<Decision>>, owner: Node<'_>) -> Result<(), Problem> {
    if let Some(node) = owner.get("default")?.or(owner.get("default_mode")?) {
        *default = Some(decision(node)?);
    }
    Ok(())
}

fn merge_rules(rules: &mut ToolRules, node: Node<'_>) -> Result<(), Problem> {
    let list = |key: &str| node.read(key, patterns).map(Option::unwrap_or_default);
    merge_default(&mut rules.default, node)?;
    rules.deny.extend(list("always_deny")?);
    rules.confirm.extend(list("always_confirm")?);
    rules.allow.extend(list("always_allow")?);
    Ok(())
}

fn patterns(list: Node<'_>) -> Result<Vec<Set<Pattern>>, Problem> {
    const SHAPE: &str = r#"must be a list of {"pattern": …}"#;
    let pattern = |node: Node<'_>| {
        node.value.as_object().ok_or_else(|| node.wrong(SHAPE))?;
        Ok(node.set(Pattern {
            text: node.read("pattern", Node::text)?.unwrap_or_default(),
            case_sensitive: node.read("case_sensitive", Node::switch)?.unwrap_or_default(),
        }))
    };
    list.items().ok_or_else(|| list.wrong(SHAPE))?.map(pattern).collect()
}
