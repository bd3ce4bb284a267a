//! A fix as a unified diff.

use instructd_loader::text;
use instructd_vfs::atomic::Change;

use crate::patch;
use crate::terminal::Paths;

pub fn text(change: &Change, paths: &Paths<'_>) -> String {
    let new = paths.show(&change.path);
    let old = change.renamed_from.as_ref().map_or_else(|| new.clone(), |path| paths.show(path));
    let mut diff = format!("diff --git a/{old} b/{new}\n");
    if old != new {
        diff += &format!("rename from {old}\nrename to {new}\n");
    }
    let before = change.before.as_deref().unwrap_or_default();
    if before != change.after {
        if text::strict(before).is_err() {
            diff += "the same text, in UTF-8 instead of UTF-16\n";
        }
        let from = if change.before.is_some() {
            format!("a/{old}")
        } else {
            diff += "new file mode 100644\n";
            "/dev/null".to_owned()
        };
        let [before, after] = [before, &change.after].map(|bytes| text::by_mark(bytes).unwrap_or_default());
        diff += &instructd_history::unified(Some([&from, &format!("b/{new}")]), &before, &after);
    }
    patch::coloured(diff.lines()) + "\n"
}
