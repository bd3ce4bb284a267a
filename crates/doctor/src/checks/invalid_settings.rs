//! A settings file or value that cannot be used: an agent's, or our own.

use instructd_agents::config::Config;
use instructd_agents::team;
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::Survey;
use crate::survey::run::Run;

pub static CHECK: Check = Check {
    is_error: true,
    skipped,
    surveyed: |survey| [misspelled_codes(survey), in_the_teams_file(survey)].concat(),
    ..Check::of(Code::InvalidSettings, |_, _| "correct the setting".into())
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let loss = run.if_skipped(entry, Reason::InvalidSettings, Code::InvalidSettings);
    let loss = loss.filter(|_| !run.snapshot.team.faults.contains(entry))?;
    let host = &run.snapshot.host;
    let is_ours = entry.path.starts_with(&host.config_dir) || entry.path.starts_with(&host.state_dir);
    let loss = loss.other(entry.by.as_deref()).detail(Detail::Place(entry.key.clone(), entry.line));
    Some(loss.weight(if is_ours { Weight::Always } else { Weight::IfUsed }))
}

fn misspelled_codes(survey: &Survey<'_>) -> Vec<Loss> {
    let path = Config::path(&survey.snapshot.host);
    let loss = |name: &String| {
        let loss = Loss::new(Code::InvalidSettings, &path, Code::parse(name).err()?);
        Some(loss.detail(Detail::Setting(name.clone())).weight(Weight::Always))
    };
    survey.snapshot.config.doctor.ignore.iter().filter_map(loss).collect()
}

fn in_the_teams_file(survey: &Survey<'_>) -> Vec<Loss> {
    let (snapshot, view) = (survey.snapshot, survey.snapshot.view());
    let mistakes = snapshot.team.faults.iter().enumerate().map(|(at, entry)| {
        Loss::new(Code::InvalidSettings, &entry.path, &entry.message)
            .line(entry.line)
            .detail(Detail::Place(None, Some(at)))
    });
    let is_read = view.exists(&snapshot.root.join(team::FILE_NAME));
    let misspelled =
        view.spellings(&snapshot.root, team::FILE_NAME).into_iter().filter(|_| !is_read).map(|name| {
            let message = format!("it is not read: its name must be {}, in lower case", team::FILE_NAME);
            Loss::new(Code::InvalidSettings, &snapshot.root.join(name), message)
        });
    mistakes.chain(misspelled).map(|loss| loss.weight(Weight::Always)).collect()
}
