//! Our server in one agent's list of MCP servers.

use std::path::{Path, PathBuf};

use anyhow::Result;
use instructd_agents::{Agent, McpSetting};
use instructd_loader::jsonc::{self, CstObject};
use instructd_loader::{Environment, Host, whole_env};
use instructd_proto::wire;
use instructd_vfs::atomic;
use serde_json::Value;

use crate::addition::Addition;
use crate::home::home_of;
use crate::json;
use crate::program::{self, PROGRAM};

pub struct McpEntry {
    agent: &'static Agent,
    setting: &'static McpSetting,
    path: PathBuf,
}

/// Who has put a server of ours into a list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Connect,
    User,
}

impl McpEntry {
    /// In the file that has it, else in one that exists, else in a new one.
    pub fn of(agent: &'static Agent, setting: &'static McpSetting) -> Result<Self> {
        let (env, host) = (whole_env(), Host::from_process()?);
        let files = (setting.files)(&Environment::new(&env, &host), &home_of(agent)?);
        let choices = files.into_iter().map(|path| Self::at(agent, setting, path));
        Ok(choices.min_by_key(|it| (it.author().is_none(), !it.path.exists())).expect("a setting has a file"))
    }

    pub fn at(agent: &'static Agent, setting: &'static McpSetting, path: PathBuf) -> Self {
        Self { agent, setting, path }
    }

    /// `None` if the file has no such server, or cannot be read.
    pub fn author(&self) -> Option<Author> {
        let mut author = None;
        jsonc::apply(&self.path, atomic::read(&self.path).ok()?.as_deref(), |_, settings| {
            author = settings.object_value(self.setting.key).and_then(|servers| self.author_in(&servers));
            Ok(())
        })
        .ok()?;
        author
    }

    pub fn is_ignored_for_its_syntax(&self) -> bool {
        !self.setting.allows_comments && json::is_loose(&self.path)
    }

    fn args(&self) -> [&str; 3] {
        ["mcp", "--for", self.agent.id]
    }

    fn author_in(&self, servers: &CstObject) -> Option<Author> {
        let servers = servers.to_serde_value()?;
        let runs_us =
            |server: &Value| matches!(words(server)[..], [first, "mcp", ..] if program::is_us(first));
        match servers.get(PROGRAM) {
            // The program may have had any name.
            Some(it) if words(it).get(1..) == Some(&self.args()) => Some(Author::Connect),
            Some(_) => Some(Author::User),
            None => servers.as_object()?.values().any(runs_us).then_some(Author::User),
        }
    }
}

/// The program and the arguments of a server, in any agent's form.
fn words(server: &Value) -> Vec<&str> {
    let server = server.get("transport").filter(|it| it.is_object()).unwrap_or(server);
    let parts = [&server["command"], &server["args"]].into_iter();
    let words = parts.flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice));
    words.filter_map(Value::as_str).collect()
}

impl Addition for McpEntry {
    fn path(&self) -> &Path {
        &self.path
    }

    fn owner(&self) -> Option<&'static Agent> {
        Some(self.agent)
    }

    fn with_ours(&self, text: Option<&str>, program: &str) -> wire::Result<Option<String>> {
        let (key, wanted) = (self.setting.key, (self.setting.entry)(program, &self.args()));
        json::edited(&self.path, text, |settings| {
            let servers = json::object_at(&self.path, settings, key)?;
            match (self.author_in(&servers), servers.object_value(PROGRAM)) {
                (None, _) => _ = servers.append(PROGRAM, jsonc::input(&wanted)),
                // The program may have moved. What the user or the agent has added to the entry stays.
                (Some(Author::Connect), Some(entry)) => {
                    let is_current = entry.to_serde_value().is_some_and(|it| words(&it) == words(&wanted));
                    let command = entry.object_value("transport").unwrap_or(entry).get("command");
                    if let Some(command) = command.filter(|_| !is_current) {
                        command.set_value(jsonc::input(&wanted["command"]));
                    }
                }
                _ => {}
            }
            Ok(())
        })
    }

    fn without_ours(&self, text: &str) -> wire::Result<Option<String>> {
        json::edited(&self.path, Some(text), |settings| {
            let servers = settings.object_value(self.setting.key);
            if let Some(servers) = servers.filter(|it| self.author_in(it) == Some(Author::Connect)) {
                servers.get(PROGRAM).into_iter().for_each(|entry| entry.remove());
                settings
                    .get(self.setting.key)
                    .filter(|_| json::is_bare(&servers))
                    .into_iter()
                    .for_each(|it| it.remove());
            }
            Ok(())
        })
    }
}
