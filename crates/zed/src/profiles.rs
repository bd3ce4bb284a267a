//! Which profile is in force, and which tools it lets through.

use std::collections::BTreeSet;

use instructd_loader::place::Place;
use instructd_loader::{Environment, Host};
use instructd_proto::wire::profile::{
    FilterStep, McpTools, Profile, ProfileList, ProfileListParams, ProfileResolveParams, RemovedTool,
    ResolvedProfile,
};
use instructd_proto::wire::{Env, Query, Reason, Result, Skipped};
use instructd_vfs::View;

use super::built_in::{self, MINIMAL};
use super::settings::Settings;

/// What a client asks for and has; see `ProfileResolveParams`.
#[derive(Default)]
pub struct Choice<'a> {
    pub profile: Option<&'a str>,
    pub explicit: bool,
    pub trusted: bool,
    pub tools: Option<&'a [String]>,
    pub mcp_tools: Option<&'a McpTools>,
    pub provider: Option<&'a str>,
    pub flags: Option<&'a [String]>,
}

pub fn list(view: &View, host: &Host, params: ProfileListParams) -> Result<ProfileList> {
    Ok(match Settings::load(view, &Environment::new(&params.env, host)) {
        Ok(settings) => {
            let problem = missing_default(&settings);
            let default_profile = if problem.is_some() { MINIMAL } else { settings.default_id() }.into();
            ProfileList { default_profile, profiles: settings.profiles, problem }
        }
        Err(problem) => ProfileList {
            default_profile: MINIMAL.into(),
            profiles: vec![built_in::minimal()],
            problem: Some(*problem),
        },
    })
}

pub fn resolve(view: &View, host: &Host, params: ProfileResolveParams) -> Result<ResolvedProfile> {
    let query = Query::at(params.cwd, params.root, params.env, params.trusted);
    let env = Environment::new(&query.env, host);
    let place = Place::of(view, host, &env, &query)?;
    let choice = Choice {
        profile: params.profile.as_deref(),
        explicit: params.explicit.unwrap_or_default(),
        trusted: place.trusted,
        tools: params.tools.as_deref(),
        mcp_tools: params.mcp_tools.as_ref(),
        provider: params.provider.as_deref(),
        flags: params.flags.as_deref(),
    };
    let resolved = choose(view, &env, &choice)?;
    Ok(ResolvedProfile { problem: resolved.problem.or(place.trust_fault), ..resolved })
}

/// Fails if there is no such profile. Broken settings cannot tell, and give it no tools anyway.
pub fn require(view: &View, host: &Host, env: &Env, id: &str) -> Result<()> {
    let settings = Settings::load(view, &Environment::new(env, host));
    settings.map_or(Ok(()), |settings| settings.profile("profile", id).map(drop))
}

pub fn choose(view: &View, env: &Environment<'_>, choice: &Choice<'_>) -> Result<ResolvedProfile> {
    let dropped = |problem: Option<Skipped>| ResolvedProfile {
        downgraded: true,
        problem,
        ..filter(&built_in::minimal(), choice)
    };
    let settings = match Settings::load(view, env) {
        Ok(settings) => settings,
        Err(problem) => return Ok(dropped(Some(*problem))),
    };
    if let Some(problem) = missing_default(&settings).filter(|_| choice.profile.is_none()) {
        return Ok(dropped(Some(problem)));
    }
    let profile = settings.profile("profile", choice.profile.unwrap_or(settings.default_id()))?;
    let is_unmodified = |profile: &Profile| built_in::profiles().contains(profile);
    let drops = !choice.trusted
        && !choice.explicit
        && profile.id != MINIMAL
        && is_unmodified(profile)
        && is_unmodified(settings.profile("profile", MINIMAL)?);
    Ok(if drops { dropped(None) } else { filter(profile, choice) })
}

fn missing_default(settings: &Settings) -> Option<Skipped> {
    let id = settings.default_profile.as_ref()?;
    let error = settings.profile("default_profile", &id.value).err()?;
    Some(
        Skipped::new(&id.origin.path, Reason::InvalidSettings, error.message)
            .key("agent.default_profile")
            .line(id.origin.line),
    )
}

fn filter(profile: &Profile, choice: &Choice<'_>) -> ResolvedProfile {
    let offered: BTreeSet<&str> = match choice.tools {
        Some(tools) => tools.iter().map(|tool| built_in::canonical(tool)).collect(),
        None => profile.tools.keys().map(|tool| built_in::canonical(tool)).collect(),
    };
    let wanted = profile.tools.iter().filter(|(_, on)| **on).map(|(tool, _)| built_in::canonical(tool));
    let (mut tools, mut removed) = (Vec::new(), Vec::new());
    for tool in wanted.chain(offered.iter().copied()).collect::<BTreeSet<_>>() {
        match obstacle(tool, offered.contains(tool), profile, choice) {
            None => tools.push(tool.to_owned()),
            Some((step, message)) => removed.push(RemovedTool { tool: tool.into(), step, message }),
        }
    }
    let mut mcp_tools = McpTools::new();
    for (server, names) in choice.mcp_tools.into_iter().flatten() {
        for name in names.iter().collect::<BTreeSet<_>>() {
            let switch = profile.context_servers.get(server).and_then(|it| it.tools.get(name).copied());
            if switch.unwrap_or(profile.enable_all_context_servers) {
                mcp_tools.entry(server.clone()).or_default().push(name.clone());
            } else {
                let (tool, message) = (format!("mcp:{server}:{name}"), not_on(profile, switch.is_some()));
                removed.push(RemovedTool { tool, step: FilterStep::Profile, message });
            }
        }
    }
    ResolvedProfile {
        id: profile.id.clone(),
        name: profile.name.clone(),
        downgraded: false,
        trusted: choice.trusted,
        tools,
        mcp_tools,
        default_model: profile.default_model.clone(),
        removed,
        problem: None,
    }
}

/// The first step that keeps a tool from the model.
fn obstacle(
    tool: &str,
    offered: bool,
    profile: &Profile,
    choice: &Choice<'_>,
) -> Option<(FilterStep, String)> {
    let is_other_provider = |sole: &&str| choice.provider.is_some_and(|provider| provider != *sole);
    let is_off = |flag: &&str| choice.flags.is_some_and(|flags| !flags.iter().any(|it| it == flag));
    let switch = profile.tools.get(tool);
    if !offered {
        Some((FilterStep::Client, "the client does not have it".into()))
    } else if !choice.trusted && built_in::needs_trust(tool) {
        Some((FilterStep::Trust, "the worktree is not trusted".into()))
    } else if let Some(sole) = built_in::sole_provider(tool).filter(is_other_provider) {
        Some((FilterStep::Provider, format!("only the provider {sole} supports it")))
    } else if switch != Some(&true) {
        Some((FilterStep::Profile, not_on(profile, switch.is_some())))
    } else {
        let flag = built_in::feature_flag(tool).filter(is_off)?;
        Some((FilterStep::FeatureFlag, format!("the feature flag {flag} is off")))
    }
}

fn not_on(profile: &Profile, is_named: bool) -> String {
    format!("the profile {} {}", profile.id, if is_named { "turns it off" } else { "does not turn it on" })
}
