//! Opens a worktree's history with the user's config and trust, for the methods and the commands alike.

use instructd_agents::config::Config;
use instructd_agents::{loadable, names};
use instructd_history::{History, Progress, Retention, Settings};
use instructd_loader::{Host, trust};
use instructd_proto::wire::{AbsPath, Result};
use instructd_vfs::View;

pub fn with_history<T>(
    host: &Host,
    root: &AbsPath,
    progress: &(dyn Fn(Progress) + Sync),
    call: impl FnOnce(&History) -> Result<T>,
) -> Result<T> {
    let view = View::default();
    let real_root = view.real_path(root);
    let settings = Settings {
        state: &host.state_dir,
        home: Some(&host.home),
        retention: match Config::load(&view, host) {
            (Config { checkpoints, .. }, None) => {
                Ok(Retention { keep: checkpoints.keep, days: checkpoints.days })
            }
            (_, Some(_)) => Err(format!("{} has an error", Config::path(host).display())),
        },
        trusted: real_root.as_ref().is_some_and(|real| trust::is_trusted(&view, host, real) == Ok(true)),
        is_instruction: &names::is_instruction_path,
        loadable: &|files, read| {
            loadable::among(real_root.as_deref().unwrap_or(root), &host.home, files, read)
        },
        progress,
    };
    call(&History::open(root, settings)?)
}

/// That of this process, with the means for the doctor to ask git about renames.
pub fn host_with_history() -> Result<Host> {
    let mut host = Host::from_process()?;
    host.fates = Some(|host, root, paths| {
        let fates = with_history(host, &AbsPath::assert(root), &|_| {}, |history| Ok(history.fates(paths)));
        fates.unwrap_or_else(|_| vec![Default::default(); paths.len()])
    });
    Ok(host)
}
