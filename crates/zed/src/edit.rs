//! Changes profiles in Zed's `settings.json`, and nothing else in it.

use std::collections::BTreeMap;
use std::path::Path;

use heck::ToKebabCase;
use instructd_loader::jsonc::{self, CstObject};
use instructd_loader::{Environment, Host};
use instructd_proto::wire::profile::{
    Profile, ProfileCreateParams, ProfileDeleteParams, ProfileList, ProfileListParams, ProfileUpdateParams,
    Switches,
};
use instructd_proto::wire::{Env, Error, ErrorKind, Result};
use instructd_vfs::{View, atomic};
use serde_json::{Value, json};

use super::profiles;
use super::settings::{self, OLD_SECTION, SECTION, Settings};
use crate::layers::{self, Layers};

pub fn create(host: &Host, params: ProfileCreateParams) -> Result<Profile> {
    let (name, id) = (params.name.trim(), params.name.to_kebab_case());
    if id.is_empty() {
        return Err(Error::param("name", "it needs a letter or a digit"));
    }
    let holds = |after: &Settings| after.profile("name", &id).is_ok();
    let after = change(host, &params.env, holds, |settings, top| {
        if settings.profile("name", &id).is_ok() {
            return Err(Error::new(ErrorKind::Refused, format!("there is a profile {id:?} already")));
        }
        let blank = Profile::default();
        let base = params.fork.as_ref().map_or(Ok(&blank), |base| settings.profile("fork", base))?;
        let mut entry = json!({
            "name": name,
            "tools": base.tools,
            "enable_all_context_servers": base.enable_all_context_servers,
            "context_servers": base.context_servers,
        });
        if let Some(model) = &base.default_model {
            entry["default_model"] = json!(model);
        }
        put(top, &[section(top), "profiles", &id], Some(entry));
        Ok(())
    })?;
    after.profile("name", &id).cloned()
}

pub fn update(host: &Host, params: ProfileUpdateParams) -> Result<Profile> {
    if params.name.as_ref().is_some_and(|name| name.trim().is_empty()) {
        return Err(Error::param("name", "it is blank"));
    }
    if params.default_model.iter().flatten().any(|model| !settings::is_model(model)) {
        return Err(Error::param("default_model", "it needs a `provider` and a `model`"));
    }
    let holds = |after: &Settings| is_in_force(&params, after);
    let after = change(host, &params.env, holds, |settings, top| {
        let profile = settings.profile("id", &params.id)?;
        let entry = [section(top), "profiles", &params.id];
        let set = |keys: &[&str], value: Option<Value>| {
            // Zed requires a name in each entry, also in one that changes a built-in profile.
            if value.is_some() && find(top, &entry).is_none_or(|entry| entry.get("name").is_none()) {
                put(top, &[&entry[..], &["name"]].concat(), Some(json!(profile.name)));
            }
            put(top, &[&entry[..], keys].concat(), value);
        };
        let switch = |owner: &[&str], switches: &Switches| {
            for (tool, on) in switches {
                set(&[owner, &["tools", tool]].concat(), on.map(Value::from));
            }
        };
        if let Some(name) = &params.name {
            set(&["name"], Some(name.trim().into()));
        }
        switch(&[], &params.tools);
        if let Some(all) = params.enable_all_context_servers {
            set(&["enable_all_context_servers"], Some(all.into()));
        }
        for (server, switches) in &params.context_servers {
            switch(&["context_servers", server], &switches.tools);
        }
        if let Some(model) = &params.default_model {
            set(&["default_model"], model.clone().map(Value::Object));
        }
        if params.make_default {
            put(top, &[section(top), "default_profile"], Some(json!(params.id)));
        }
        Ok(())
    })?;
    after.profile("id", &params.id).cloned()
}

/// Whether each value that `params` sets is the one that Zed will use.
fn is_in_force(params: &ProfileUpdateParams, settings: &Settings) -> bool {
    let Ok(profile) = settings.profile("id", &params.id) else { return false };
    let are_set = |wanted: &Switches, present: Option<&BTreeMap<String, bool>>| {
        wanted.iter().all(|(tool, on)| on.is_none() || on.as_ref() == present.and_then(|it| it.get(tool)))
    };
    let mut model = params.default_model.iter().flatten().flatten();
    params.name.as_ref().is_none_or(|name| name.trim() == profile.name)
        && are_set(&params.tools, Some(&profile.tools))
        && params.enable_all_context_servers.is_none_or(|all| all == profile.enable_all_context_servers)
        && (params.context_servers.iter())
            .all(|(id, server)| are_set(&server.tools, profile.context_servers.get(id).map(|it| &it.tools)))
        && model.all(|(key, value)| profile.default_model.as_ref().and_then(|it| it.get(key)) == Some(value))
        && (!params.make_default || settings.default_id() == params.id)
}

pub fn delete(host: &Host, ProfileDeleteParams { cwd, env, id }: ProfileDeleteParams) -> Result<ProfileList> {
    let holds = |after: &Settings| after.profile("id", &id).is_err() && after.default_id() != id;
    change(host, &env, holds, |settings, top| {
        if settings.profile("id", &id)?.built_in {
            return Err(Error::new(ErrorKind::Refused, format!("{id} is built in, and cannot be deleted")));
        }
        put(top, &[section(top), "profiles", &id], None);
        if settings.default_id() == id {
            put(top, &[section(top), "default_profile"], Some(super::built_in::DEFAULT.into()));
        }
        Ok(())
    })?;
    profiles::list(&View::default(), host, ProfileListParams { cwd, env })
}

/// Applies `edit` to the file as it is at the moment of writing, and returns the new settings.
/// Nothing is written unless `holds` is true of them, since another layer may undo the edit.
fn change(
    host: &Host,
    env: &Env,
    holds: impl Fn(&Settings) -> bool,
    edit: impl Fn(&Settings, &CstObject) -> Result<()>,
) -> Result<Settings> {
    let files = Layers::of(&Environment::new(env, host));
    let files = files.ok_or_else(|| Error::param("env", "HOME is needed to find Zed's settings"))?;
    let unusable = |path: &Path, line: Option<usize>, message: String| {
        let line = line.map(|line| format!("line {line}: ")).unwrap_or_default();
        atomic::unusable(path, format!("{line}{message}"))
    };
    let mut global = Settings::default();
    layers::read(|path| View::default().read(path), &files.global, |top| global.merge(top))
        .map_err(|problem| unusable(&files.global, problem.line, problem.message))?;
    let parse = |text: &str| {
        let mut settings = global.clone();
        layers::parse(&files.user, text, |top| files.each_of_user(top, |layer| settings.merge(layer)))
            .map(|()| settings)
            .map_err(|problem| unusable(&files.user, problem.line, problem.message))
    };
    let mut after = Settings::default();
    jsonc::edit_with_text(&files.user, |text, top| {
        edit(&parse(text)?, top)?;
        after = parse(&top.to_string())?;
        if holds(&after) {
            return Ok(());
        }
        let cause = "a platform or release-channel block, an old name of the tool, or global_settings.json \
                     would undo this change; make it there";
        Err(Error::new(ErrorKind::Refused, format!("{} was left as it is: {cause}", files.user.display())))
    })?;
    Ok(after)
}

/// A new section would hide all that stands under the old name.
fn section(top: &CstObject) -> &'static str {
    if top.object_value(SECTION).is_none() && top.get(OLD_SECTION).is_some() { OLD_SECTION } else { SECTION }
}

fn find(top: &CstObject, keys: &[&str]) -> Option<CstObject> {
    keys.iter().try_fold(top.clone(), |object, key| object.object_value(key))
}

/// Sets the member that `keys` lead to, or removes it.
fn put(top: &CstObject, keys: &[&str], value: Option<Value>) {
    let Some((key, owners)) = keys.split_last() else { return };
    match (find(top, owners).and_then(|owner| owner.get(key)), value) {
        (Some(member), None) => member.remove(),
        (None, None) => {}
        (Some(member), Some(value)) => {
            if member.to_serde_value().as_ref() != Some(&value) {
                member.set_value(jsonc::input(&value));
            }
        }
        (None, Some(value)) => {
            let owner = owners.iter().fold(top.clone(), |object, key| object.object_value_or_set(key));
            owner.append(key, jsonc::input(&value));
        }
    }
}
