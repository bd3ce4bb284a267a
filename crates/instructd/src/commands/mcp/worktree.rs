//! The one worktree that a model may ask about, and the way to the daemon.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use instructd_client::{Client, Endpoint, Error, Follower};
use instructd_loader::{Host, place};
use instructd_proto::wire::instructions::{RenderParams, RenderPrompt, SubscribeParams};
use instructd_proto::wire::{AbsPath, Dialect, Method, PromptOptions, Query, limits};
use instructd_vfs::View;

use crate::args;
use crate::commands::resolve;

const NEEDS_A_PATH: &str = "this server was started in no project, so give `path`: the absolute path of the project, or of a file in it";

#[derive(Clone)]
pub struct Worktree {
    /// Set by the user alone. Its `cwd` is a real path.
    pub query: Query,
    /// A real path.
    pub root: AbsPath,
    /// The agent that is given only what it lacks.
    pub reader: Option<Dialect>,
    /// Some editors start a server in `/` or in the home folder, and tell it of no project.
    is_outside_any_project: bool,
    endpoint: Endpoint,
}

impl Worktree {
    /// Also returns the present prompt, if one can be made. No daemon is started before it is needed.
    pub fn open(
        dir: Option<&Path>,
        dialect: Dialect,
        reader: Option<Dialect>,
    ) -> Result<(Self, Option<String>)> {
        let (host, endpoint) = (Host::from_process()?, args::endpoint()?);
        let cwd = AbsPath::assert(real(&args::folder(dir)?));
        let is_outside_any_project = dir.is_none() && real(&host.home).starts_with(&cwd);
        let mut query = Query::at(cwd, None, args::usual_env(), None);
        query.dialect = Some(dialect);
        let root = resolve::answer(&host, &mut query, None)?.root;
        let prompt = resolve::answer(&host, &mut query, Some(&PromptOptions::default()));
        match endpoint.retire_older() {
            // It is going down by itself.
            Ok(_) | Err(Error::Connection(_)) => {}
            Err(error) => return Err(error.into()),
        }
        Ok((
            Self { query, root, reader, is_outside_any_project, endpoint },
            prompt.ok().and_then(|answer| answer.prompt),
        ))
    }

    /// The worktree in which a model's `path` counts, and that path confined to it.
    pub fn locate(&self, path: Option<&Path>) -> Result<(Self, Option<AbsPath>)> {
        let limit = limits::PATH_BYTES;
        let is_too_long = path.is_some_and(|path| path.as_os_str().len() > limit);
        ensure!(!is_too_long, "the path is longer than the limit of {limit} bytes");
        let worktree = if self.is_outside_any_project { self.repository_of(path)? } else { self.clone() };
        let path = path.map(|path| worktree.confine(path)).transpose()?;
        Ok((worktree, path))
    }

    /// With the home folder as the root, a cloned repository's imports could reach all of the user's files.
    fn repository_of(&self, path: Option<&Path>) -> Result<Self> {
        let path = path.filter(|path| path.is_absolute()).context(NEEDS_A_PATH)?;
        let (view, host) = (View::default(), Host::from_process()?);
        // By its folder, since a link to a file can lead into another repository.
        let named = real(if path.is_dir() { path } else { path.parent().unwrap_or(path) });
        let root_of = |it: &Path| place::locate(&view, &host, &Query::new(AbsPath::assert(it))).ok();
        let root = named.ancestors().find_map(root_of).map(|place| place.real_root);
        let root = root.filter(|root| root.join(".git").exists() && !real(&host.home).starts_with(root));
        let root =
            AbsPath::assert(root.with_context(|| format!("{} is in no git repository", path.display()))?);
        let mut query = self.query.clone();
        query.cwd = root.clone();
        Ok(Self { query, root, ..self.clone() })
    }

    /// A model's path as an absolute one in a real folder, unless it leads out of the worktree.
    fn confine(&self, given: &Path) -> Result<AbsPath> {
        let joined = self.query.cwd.join(given);
        let target = real(&joined);
        // A link to a file keeps its own name, which decides what an agent does with it.
        let named = match (joined.parent(), joined.file_name()) {
            (Some(folder), Some(name)) if !target.is_dir() => real(folder).join(name),
            _ => target.clone(),
        };
        let is_inside = |path: &Path| path.starts_with(&self.root);
        ensure!(
            is_inside(&target) && is_inside(&named),
            "{} is outside the worktree {}",
            given.display(),
            self.root
        );
        Ok(AbsPath::assert(named))
    }

    pub async fn prompt(&self, query: Query) -> Result<String> {
        Ok(self.call::<RenderPrompt>(RenderParams::of(query)).await?.prompt)
    }

    pub fn follow(&self) -> Follower {
        let mut params = SubscribeParams::of(self.query.clone());
        params.prompt = Some(PromptOptions::default());
        Follower::of(self.endpoint.clone(), params)
    }

    /// For calls that only read, and so can be made again if the daemon ends meanwhile.
    pub async fn call<M: Method<Params: Clone>>(&self, params: M::Params) -> Result<M::Result> {
        let once = |params| async move { Client::connect(&self.endpoint).await?.call::<M>(params).await };
        match once(params.clone()).await {
            Err(Error::Connection(_)) => Ok(once(params).await?),
            result => Ok(result?),
        }
    }
}

/// Follows links and `..` as the kernel does. Parts that do not exist are taken as they are written.
fn real(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut folder, part| {
        if part == Component::ParentDir {
            folder.pop();
            return folder;
        }
        let next = folder.join(part);
        if next.is_symlink() { next.canonicalize().unwrap_or(next) } else { next }
    })
}
