//! A settings file or value that cannot be used: an agent's, or our own.

use instructd_agents::config::Config;
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use crate::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::run::Run;
use crate::survey::Survey;

pub static CHECK: Check = Check {
    is_error: true,
    skipped,
    surveyed: misspelled_codes,
    ..Check::of(Code::InvalidSettings, |_, _| "correct the setting".into())
};

pub fn unknown_code(name: &str) -> String {
    format!("`{name}` is not the code of any finding")
}

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let loss = run.if_skipped(entry, Reason::InvalidSettings, Code::InvalidSettings)?;
    let host = run.worktree.host;
    let is_ours = entry.path.starts_with(&host.config_dir) || entry.path.starts_with(&host.state_dir);
    let loss = loss.other(entry.by.as_deref()).detail(Detail::Place(entry.key.clone(), entry.line));
    Some(loss.weight(if is_ours { Weight::Always } else { Weight::IfUsed }))
}

fn misspelled_codes(survey: &Survey<'_>) -> Vec<Loss> {
    let path = Config::path(survey.worktree.host);
    let loss = |name: &String| {
        let loss = Loss::new(Code::InvalidSettings, &path, unknown_code(name));
        loss.detail(Detail::Setting(name.clone())).weight(Weight::Always)
    };
    survey.worktree.config.doctor.ignore.iter().filter(|name| Code::named(name).is_none()).map(loss).collect()
}
