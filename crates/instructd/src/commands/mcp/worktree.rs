//! A worktree that a model may ask about, and the way to the daemon.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use instructd_client::{Client, Endpoint, Error, Follower};
use instructd_loader::Host;
use instructd_proto::wire::instructions::{RenderParams, RenderPrompt, SubscribeParams};
use instructd_proto::wire::{AbsPath, Dialect, Method, PromptOptions, Query};

use crate::args;
use crate::commands::resolve;

#[derive(Clone)]
pub struct Worktree {
    /// Set by the user alone. Its `cwd` is a real path.
    pub query: Query,
    /// A real path.
    pub root: AbsPath,
    /// The agent that is given only what it lacks.
    pub reader: Option<Dialect>,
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
        let mut query = Query::at(cwd, None, args::usual_env(), None);
        query.dialect = Some(dialect);
        let root = resolve::answer(&host, &mut query, None)?.root;
        let prompt = resolve::answer(&host, &mut query, Some(&PromptOptions::default()));
        match endpoint.retire_older() {
            // It is going down by itself.
            Ok(_) | Err(Error::Connection(_)) => {}
            Err(error) => return Err(error.into()),
        }
        Ok((Self { query, root, reader, endpoint }, prompt.ok().and_then(|answer| answer.prompt)))
    }

    /// The worktree around another folder, with the same choices of the user.
    pub fn at(&self, folder: &Path) -> Result<Self> {
        let mut query = self.query.clone();
        query.cwd = AbsPath::assert(real(folder));
        let root = resolve::answer(&Host::from_process()?, &mut query, None)?.root;
        Ok(Self { query, root, ..self.clone() })
    }

    /// A model's path as an absolute one in a real folder, unless it leads out of the worktree.
    pub fn confine(&self, given: &Path) -> Result<AbsPath> {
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
pub fn real(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut folder, part| {
        if part == Component::ParentDir {
            folder.pop();
            return folder;
        }
        let next = folder.join(part);
        if next.is_symlink() { next.canonicalize().unwrap_or(next) } else { next }
    })
}
