//! Tells what has changed in a submodule or a nested repository, which no checkpoint of the worktree holds.

use gix::bstr::{BStr, BString};
use instructd_proto::wire::Result;

use super::Scan;
use crate::listing::LeftOut;
use crate::repository::Repository;
use crate::{History, disk};

impl History<'_> {
    /// The files of the repository in `folder` that were written or removed after `moment`, by their paths
    /// from our root. That repository's own ignore rules count, and no file is read.
    pub(crate) fn touched_in(&self, folder: &BStr, moment: i64) -> Result<Vec<BString>> {
        let inner = History {
            root: self.absolute(folder),
            real_root: self.real_root.join(disk::as_path(folder)),
            stores: self.stores.clone(),
            settings: self.settings.clone(),
        };
        let repository = Repository::open(&inner);
        let scan = Scan { asked: Some(moment), as_git: true, ..Scan::new(&inner, &repository, None) };
        let survey = scan.survey()?;
        let late = scan.late_paths(&survey.findings)?;
        let mut touched: Vec<_> = late.files.iter().map(|path| disk::join(folder, path)).collect();
        for (path, node) in survey.into_snapshot() {
            if node.left_out().is_some_and(LeftOut::is_repository) {
                touched.extend(self.touched_in(disk::join(folder, &path).as_ref(), moment)?);
            }
        }
        Ok(touched)
    }
}
