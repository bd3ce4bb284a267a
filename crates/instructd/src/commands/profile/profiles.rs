//! `profile`.

use std::io::Write;

use anyhow::Result;
use clap::{Args, Subcommand};
use instructd_loader::Host;
use instructd_proto::wire::Skipped;
use instructd_proto::wire::profile::{
    McpTools, Model, ProfileCreateParams, ProfileDeleteParams, ProfileListParams, ProfileResolveParams,
    ProfileUpdateParams,
};
use instructd_vfs::View;
use instructd_zed::{edit, profiles};
use serde::Serialize;

use super::{WorktreeArgs, describe, show};
use crate::args::usual_env;
use crate::terminal::{self, BAD, Plain};

#[derive(Args)]
pub struct Profiles {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the RPC result
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Compare the profiles in a table (the default)
    List,
    /// Show which tools reach the model here, and why the others do not
    #[command(visible_alias = "resolve")]
    Show(Show),
    /// Add a profile, whose id is its name in kebab case
    Create {
        name: String,
        /// Start from a copy of this profile
        #[arg(long, visible_alias = "from", value_name = "ID")]
        fork: Option<String>,
    },
    /// Change a profile
    Update(Update),
    /// Remove a profile that is not built in
    Delete { id: String },
}

#[derive(Args)]
struct Show {
    /// The profile [default: agent.default_profile in Zed's settings, else write]
    id: Option<String>,
    /// Keep the profile in an untrusted worktree, as when the user picks it for a thread
    #[arg(long)]
    explicit: bool,
    /// The tools that the client has; an MCP tool is mcp:SERVER:TOOL [default: all that the profile names]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// The model's provider [default: one that supports every tool]
    #[arg(long)]
    provider: Option<String>,
    /// Zed's feature flags that are on [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    flags: Option<Vec<String>>,
    #[command(flatten)]
    worktree: WorktreeArgs,
}

#[derive(Args)]
#[command(override_usage = "instructd profile update <ID> <OPTIONS>")]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
struct Update {
    id: String,
    /// Turn tools on; an MCP tool is mcp:SERVER:TOOL
    #[arg(long, group = "change", value_name = "TOOLS", value_delimiter = ',')]
    enable: Vec<String>,
    /// Turn tools off
    #[arg(long, group = "change", value_name = "TOOLS", value_delimiter = ',')]
    disable: Vec<String>,
    /// Remove these tools' switches from the settings
    #[arg(long, group = "change", value_name = "TOOLS", value_delimiter = ',')]
    unset: Vec<String>,
    /// Whether MCP tools without a switch of their own are on
    #[arg(long, group = "change", value_name = "BOOL")]
    all_mcp: Option<bool>,
    /// The name that Zed shows; the id stays
    #[arg(long, group = "change")]
    name: Option<String>,
    /// The model that a thread takes with this profile
    #[arg(long, group = "change", value_name = "PROVIDER/MODEL", value_parser = model)]
    model: Option<Model>,
    /// Remove the profile's model
    #[arg(long, group = "change", conflicts_with = "model")]
    no_model: bool,
    /// Make it the default profile
    #[arg(long, group = "change")]
    default: bool,
}

impl Profiles {
    /// Returns whether the settings are sound.
    pub fn run(self, host: &Host) -> Result<bool> {
        let (view, env) = (View::default(), usual_env());
        let problem = match self.action.unwrap_or(Action::List) {
            Action::List => {
                let list = profiles::list(&view, host, ProfileListParams { cwd: None, env })?;
                if self.json {
                    terminal::print_json(&list)?
                } else {
                    show::table(&list)?
                }
                list.problem
            }
            Action::Show(args) => {
                let profile = profiles::resolve(&view, host, args.into_params()?)?;
                if self.json {
                    terminal::print_json(&profile)?
                } else {
                    show::resolved(&profile)?
                }
                profile.problem
            }
            Action::Create { name, fork } => {
                let profile = edit::create(host, ProfileCreateParams { cwd: None, env, name, fork })?;
                done(self.json, &profile, format!("created {}", profile.id))?
            }
            Action::Update(args) => {
                let profile = edit::update(host, args.into_params())?;
                done(self.json, &profile, format!("updated {}", profile.id))?
            }
            Action::Delete { id } => {
                let list = edit::delete(host, ProfileDeleteParams { cwd: None, env, id: id.clone() })?;
                done(self.json, &list, format!("deleted {id}; the default is {}", list.default_profile))?
            }
        };
        if let Some(problem) = &problem {
            anstream::eprintln!("{BAD}error:{BAD:#} {}", describe(host, problem));
        }
        Ok(problem.is_none())
    }
}

/// Reports an edit, which leaves no problem behind.
fn done(json: bool, result: &impl Serialize, message: String) -> Result<Option<Skipped>> {
    if json {
        terminal::print_json(result)?
    } else {
        writeln!(terminal::stdout(), "{}", Plain::line(message))?
    }
    Ok(None)
}

impl Show {
    fn into_params(self) -> Result<ProfileResolveParams> {
        let (mut tools, mut mcp_tools) = (Vec::new(), McpTools::new());
        for tool in self.tools.iter().flatten() {
            match mcp_tool(tool) {
                Some((server, tool)) => mcp_tools.entry(server.into()).or_default().push(tool.into()),
                None => tools.push(tool.clone()),
            }
        }
        Ok(ProfileResolveParams {
            cwd: self.worktree.cwd()?,
            root: self.worktree.root()?,
            env: usual_env(),
            trusted: self.worktree.trust.value(),
            profile: self.id,
            explicit: Some(self.explicit),
            tools: self.tools.is_some().then_some(tools),
            mcp_tools: Some(mcp_tools),
            provider: self.provider,
            flags: self.flags,
        })
    }
}

impl Update {
    fn into_params(self) -> ProfileUpdateParams {
        let mut params = ProfileUpdateParams {
            env: usual_env(),
            id: self.id,
            name: self.name,
            enable_all_context_servers: self.all_mcp,
            default_model: (self.no_model || self.model.is_some()).then_some(self.model),
            make_default: self.default,
            ..ProfileUpdateParams::default()
        };
        // Of two switches for one tool, the stricter is set last.
        for (tools, switch) in [(self.enable, Some(true)), (self.unset, None), (self.disable, Some(false))] {
            for tool in tools.into_iter().filter(|tool| !tool.is_empty()) {
                match mcp_tool(&tool) {
                    Some((server, tool)) => params
                        .context_servers
                        .entry(server.into())
                        .or_default()
                        .tools
                        .insert(tool.into(), switch),
                    None => params.tools.insert(tool, switch),
                };
            }
        }
        params
    }
}

fn mcp_tool(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix("mcp:")?.split_once(':')
}

fn model(text: &str) -> Result<Model, &'static str> {
    let parts = text.split_once('/').filter(|(provider, model)| !provider.is_empty() && !model.is_empty());
    let (provider, model) = parts.ok_or("expected PROVIDER/MODEL")?;
    Ok(Model::from_iter([("provider".into(), provider.into()), ("model".into(), model.into())]))
}
