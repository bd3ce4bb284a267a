//! Where a query is asked: its folders, and whether the worktree is trusted.

use std::path::{Path, PathBuf};

use instructd_proto::wire::{Error, Query, Reason, Result, Skipped, limits};
use instructd_vfs::{Fault, Kind, View};
use path_clean::PathClean;

use crate::environment::Environment;
use crate::host::Host;
use crate::trust;

#[derive(Clone, Debug)]
pub struct Place {
    /// As the client spells it.
    pub cwd: PathBuf,
    pub real_cwd: PathBuf,
    /// Whether `cwd` is spelled through the worktree, and a symlink there takes it outside.
    pub cwd_leads_out: bool,
    /// As the client spells it; the real path if the client named none.
    pub root: PathBuf,
    pub real_root: PathBuf,
    pub trusted: bool,
    /// Absolute, without `.` and `..`, in the query's order.
    pub paths: Vec<PathBuf>,
    pub mentions: Vec<PathBuf>,
    /// What is wrong with the trust file, which then trusts nothing.
    pub trust_fault: Option<Skipped>,
}

impl Place {
    pub fn of(view: &View, host: &Host, env: &Environment<'_>, query: &Query) -> Result<Self> {
        let (cwd, real_cwd) = folder(view, "cwd", &query.cwd)?;
        let (root, real_root) = match &query.root {
            Some(root) => folder(view, "root", root)?,
            None => {
                let root = default_root(view, env, &real_cwd);
                (root.to_owned(), root.to_owned())
            }
        };
        let (trusted, trust_fault) =
            match query.trusted.map_or_else(|| trust::is_trusted(view, host, &real_root), Ok) {
                Ok(trusted) => (trusted, None),
                Err(error) => {
                    (false, Some(Skipped::new(&trust::path(host), Reason::InvalidSettings, error.message)))
                }
            };
        let (paths, mentions) =
            (absolute(&cwd, "paths", &query.paths)?, absolute(&cwd, "mentions", &query.mentions)?);
        let is_inside = |path: &Path| view.real_path(path).is_some_and(|real| real.starts_with(&real_root));
        let cwd_leads_out = !real_cwd.starts_with(&real_root)
            && query
                .cwd
                .ancestors()
                .any(|step| view.link_target(step).is_some() && step.parent().is_some_and(is_inside));
        Ok(Self { cwd, real_cwd, cwd_leads_out, root, real_root, trusted, paths, mentions, trust_fault })
    }
}

/// The place of a query, for a caller that reads no variables of its own.
pub fn locate(view: &View, host: &Host, query: &Query) -> Result<Place> {
    Place::of(view, host, &Environment::new(&query.env, host), query)
}

/// The path as spelled and the real one, of a folder that a param names.
fn folder(view: &View, field: &str, path: &Path) -> Result<(PathBuf, PathBuf)> {
    check_length(field, path)?;
    let found =
        view.find(path).and_then(|it| if it.kind == Kind::Folder { Ok(it) } else { Err(Fault::NotAFolder) });
    let real = found.map_err(|fault| Error::param(field, format!("{}: {fault}", path.display())))?.real;
    // After a symlink, `..` leads elsewhere than it reads.
    let spelled = Some(path.clean()).filter(|clean| view.real_path(clean).as_ref() == Some(&real));
    Ok((spelled.unwrap_or_else(|| real.clone()), real))
}

/// A home folder that is kept in git must not become the root of all that lies in it.
fn default_root<'a>(view: &View, env: &Environment<'_>, real_cwd: &'a Path) -> &'a Path {
    let home = env.home().map(|home| view.real_path(&home).unwrap_or(home));
    (real_cwd.ancestors())
        .take_while(|folder| home.as_ref().is_none_or(|home| !home.starts_with(folder)))
        .find(|folder| view.exists(&folder.join(".git")))
        .unwrap_or(real_cwd)
}

fn absolute(cwd: &Path, field: &str, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if paths.len() > limits::QUERY_PATHS {
        return Err(Error::param(field, format!("more than the limit of {} paths", limits::QUERY_PATHS)));
    }
    paths.iter().map(|path| check_length(field, path).map(|()| cwd.join(path).clean())).collect()
}

pub fn check_length(field: &str, path: &Path) -> Result<()> {
    if path.as_os_str().len() > limits::PATH_BYTES {
        return Err(Error::param(
            field,
            format!("a path is longer than the limit of {} bytes", limits::PATH_BYTES),
        ));
    }
    Ok(())
}
