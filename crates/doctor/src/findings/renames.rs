//! The files that something else names, and that a rename would take from it.

use std::collections::HashSet;
use std::path::PathBuf;

use instructd_loader::syntax::markdown;
use instructd_proto::wire::doctor::{Edit, Finding};

use crate::survey::Survey;

/// Takes back the edits of each fix whose rename would break a symlink, an import or a setting.
pub fn withhold_breaking(survey: &Survey<'_>, findings: &mut [Finding]) {
    let mut targets = None;
    for fix in findings.iter_mut().flat_map(|finding| &mut finding.fix) {
        let breaks = |edit: &Edit| {
            let Edit::Rename { path, .. } = edit else { return false };
            let targets = targets.get_or_insert_with(|| named(survey));
            path.ancestors().any(|step| targets.contains(step))
        };
        if fix.edits.iter().any(breaks) {
            // The other edits may be meant for the new name.
            fix.edits.clear();
            fix.message += ", and correct the link, import or setting that leads to it";
        }
    }
}

/// Real paths, of files and of linked folders.
fn named(survey: &Survey<'_>) -> HashSet<PathBuf> {
    let snapshot = survey.snapshot;
    let links = survey.tree.unexplored.iter().map(|path| snapshot.root.join(path));
    let links = links.filter_map(|path| snapshot.view().real_path(&path).filter(|real| *real != path));
    let as_text = snapshot.links_as_text().iter().map(|(link, target)| link.with_file_name(target));
    let links = links.chain(as_text.filter_map(|target| snapshot.view().real_path(&target)));
    // Also the files of the agents that were not asked.
    let imports = survey.files_named().chain(survey.files_read()).flat_map(|file| {
        let view = snapshot.view();
        let text = snapshot.text(&view, file).unwrap_or_default();
        let imports = markdown::imports(&text).into_iter();
        imports.filter_map(|it| view.real_path(&file.with_file_name(it.target))).collect::<Vec<_>>()
    });
    let all = links.chain(imports).chain(survey.listed.iter().cloned());
    all.filter(|path| path.starts_with(&snapshot.root) && *path != snapshot.root).collect()
}
