//! Tells what has changed in a submodule or a nested repository, which no checkpoint of the worktree holds.

use gix::bstr::BStr;
use instructd_proto::wire::Result;

use super::Scan;
use crate::listing::{Late, LeftOut};
use crate::repository::Repository;
use crate::{History, disk};

impl History<'_> {
    /// What has changed after `moment` in the repository in `folder`, by its paths from our root. After
    /// `git rm` or `git mv`, only a folder's time tells. That repository's ignore rules count, and no file is read.
    pub(crate) fn touched_in(&self, folder: &BStr, moment: i64) -> Result<Late> {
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
        let [files, folders] = [late.files, late.folders]
            .map(|paths| paths.iter().map(|path| disk::join(folder, path).into()).collect());
        let mut touched = Late { files, folders };
        for (path, node) in survey.into_snapshot() {
            if node.left_out().is_some_and(LeftOut::is_repository) {
                let deeper = self.touched_in(disk::join(folder, &path).as_ref(), moment)?;
                touched.files.extend(deeper.files);
                touched.folders.extend(deeper.folders);
            }
        }
        Ok(touched)
    }
}
