//! What the server is started with.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::doctor::DoctorParams;
use instructd_proto::wire::{AbsPath, Dialect, Env, Query};
use instructd_vfs::FileSystem;

pub struct Settings {
    /// The files as they are saved.
    pub disk: Arc<dyn FileSystem>,
    pub host: Arc<Host>,
    pub env: Env,
    /// Default: those of the team's file, else all.
    pub dialects: Option<Vec<Dialect>>,
    /// `instructd` itself, to run `sync`.
    pub program: PathBuf,
}

impl Settings {
    pub(crate) fn query(&self, cwd: &Path) -> Query {
        Query::at(AbsPath::assert(cwd), None, self.env.clone(), None)
    }

    pub(crate) fn doctor_params(&self, cwd: &Path) -> DoctorParams {
        let mut params = DoctorParams::new(AbsPath::assert(cwd));
        (params.env, params.dialects) = (self.env.clone(), self.dialects.clone());
        params
    }
}
