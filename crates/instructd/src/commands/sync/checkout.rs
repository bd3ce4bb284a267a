//! What this checkout adds to a plan: personal files in its way, and what is staged for a commit.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::Result;
use instructd_loader::Host;
use instructd_plan::sync::{self, Action, Plan, SyncParams};
use instructd_proto::wire::{AbsPath, Error};

use super::Mode;
use crate::terminal::{Paths, Plain, paragraph, series};

/// The files that the commit which is being made lacks, or holds in another state than sync would give them.
/// There are none outside a pre-commit hook.
pub fn unstaged(host: &Host, params: &SyncParams, plan: &Plan) -> Result<Vec<PathBuf>> {
    // Git tells each hook of a commit which index it commits. `pre-commit run` takes the usual one.
    let index = env::var_os("GIT_INDEX_FILE").map(|file| plan.root.join(file));
    if index.is_none() && env::var_os("PRE_COMMIT").is_none() {
        return Ok(Vec::new());
    }
    let root = AbsPath::assert(&plan.root);
    let Some(tree) = instructd_history::staged_tree(&root, index.as_deref())? else { return Ok(Vec::new()) };
    let dialects = plan.agents.iter().map(|agent| agent.dialect.clone()).collect();
    let staged = sync::plan(tree.clone(), host, &SyncParams { cwd: root, env: params.env.clone(), dialects });
    if let Some((path, cause)) = tree.failure() {
        return Err(Error::io(path, cause).into());
    }
    let staged = staged?;
    let changed = staged.files.into_iter().filter(|file| file.action != Action::Keep).map(|file| file.path);
    Ok(changed.chain(staged.edited.into_iter().map(|edited| edited.path)).collect())
}

/// Removes a folder that holds only folders. It fails rather than remove a file.
pub fn remove_hollow(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_hollow(&entry.path())?;
        }
    }
    fs::remove_dir(folder)
}

/// A paragraph for each thing that the user has to see to.
pub fn remarks(
    plan: &Plan,
    unstaged: &[PathBuf],
    mode: Mode,
    paths: &Paths<'_>,
    width: usize,
) -> Vec<String> {
    let here = &plan.this_checkout;
    let remark = |files: &[PathBuf], words: &dyn Fn(String) -> String| {
        let names = series(&Vec::from_iter(files.iter().map(|path| paths.show(path))));
        (!files.is_empty()).then(|| paragraph(&Plain::line(words(names)).to_string(), "", "", width))
    };
    let ignored = remark(&here.ignored, &|names| {
        format!(
            "warning: your own settings make git ignore {names}, and `sync --check` fails in a clone without \
             sync's output. Add it with `git add --force`."
        )
    });
    let in_the_way = remark(&here.in_the_way, &|names| {
        format!(
            "Your team needs {names}, but a personal file or link of yours is in the way. Move it elsewhere, \
             or commit it. Sync writes nothing until then."
        )
    });
    let maybe_ours = remark(&here.maybe_ours, &|names| {
        let advice = match mode {
            Mode::Remove => {
                "Restore the lock from git and run this again, or take such a link or entry out by hand"
            }
            _ => {
                "It counts such a link or entry as yours, and `--remove` will leave it. If sync made it, delete \
                  it and run `instructd sync --write`"
            }
        };
        format!("Without .instructd.lock, sync cannot tell whether it made or added to {names}. {advice}.")
    });
    let unstaged = remark(unstaged, &|names| {
        format!(
            "Your files are in step, but what is staged for this commit is not: it needs a change to {names}. \
             Stage the output of sync together with its sources, with `git add`."
        )
    });
    [ignored, in_the_way, maybe_ours, unstaged].into_iter().flatten().collect()
}
