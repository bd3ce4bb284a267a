//! The files that something else names, and that a rename would take from it.

use std::collections::HashSet;
use std::path::PathBuf;

use instructd_proto::wire::doctor::{Edit, Finding};

use super::site::Site;
use super::survey::Survey;
use super::walk::Tree;
use crate::syntax::markdown;
use crate::view::View;

/// Takes back each rename that would break a symlink, an import or a setting.
pub(super) fn protect(site: &Site<'_>, tree: &Tree, survey: &Survey, findings: &mut [Finding]) {
    let mut targets = None;
    for fix in findings.iter_mut().flat_map(|finding| &mut finding.fix) {
        let planned = fix.edits.len();
        fix.edits.retain(|edit| {
            let Edit::Rename { path, .. } = edit else { return true };
            let targets = targets.get_or_insert_with(|| named(site, tree, survey));
            !path.ancestors().any(|step| targets.contains(step))
        });
        if fix.edits.len() < planned {
            fix.message += ", and correct the link, import or setting that leads to it";
        }
    }
}

/// Real paths, of files and of linked folders.
fn named(site: &Site<'_>, tree: &Tree, survey: &Survey) -> HashSet<PathBuf> {
    let links = tree.unexplored.iter().map(|path| site.root.join(path));
    let links = links.filter_map(|path| View::default().real_path(&path).filter(|real| *real != path));
    // Also the files of the agents that were not asked.
    let files = survey.folders.iter().flat_map(|folder| &folder.files).map(|(path, _)| path);
    let imports = files.chain(survey.files_read()).flat_map(|file| {
        let view = View::default();
        let text = site.text(&view, file).unwrap_or_default();
        let imports = markdown::imports(&text).into_iter();
        imports.filter_map(|it| view.real_path(&file.with_file_name(it.target))).collect::<Vec<_>>()
    });
    let all = links.chain(imports).chain(survey.listed.iter().cloned());
    all.filter(|path| path.starts_with(&site.root) && *path != site.root).collect()
}
