//! `claudeMdExcludes`: globs on absolute paths, added up over all settings.

use std::path::Path;

use instructd_loader::Loader;
use instructd_loader::syntax::glob::Globs;
use instructd_proto::limits::SETTING_VALUES;
use instructd_proto::wire::{Reason, Skipped};

use super::settings::Layer;
use super::veto::Veto;

const KEY: &str = "claudeMdExcludes";

pub(super) struct Excludes(Vec<List>);

struct List {
    globs: Globs,
    /// Excludes all that it does not match.
    is_negated: bool,
    /// A path matches itself, even with brackets in it.
    literals: Vec<String>,
    cause: Veto,
}

impl Excludes {
    pub fn of(loader: &mut Loader<'_>, layers: &[Layer]) -> Self {
        let mut lists = Vec::new();
        for layer in layers {
            let (negated, plain): (Vec<&str>, Vec<&str>) =
                layer.strings(&[KEY]).partition(|it| it.starts_with('!'));
            let mut plain: Vec<String> = plain.iter().map(|pattern| pattern.replace('\\', "/")).collect();
            plain.extend(plain.clone().iter().filter_map(|pattern| under_real_path(loader, pattern)));
            let cause = Veto::new(Reason::Excluded, format!("{KEY} leaves it out")).setting(layer, KEY);
            let mut problems = Vec::from_iter(
                (negated.len() > SETTING_VALUES)
                    .then(|| format!("more than the limit of {SETTING_VALUES} patterns start with `!`")),
            );
            let negated =
                negated.iter().take(SETTING_VALUES).map(|pattern| (vec![pattern[1..].to_owned()], true));
            for (patterns, is_negated) in negated.chain((!plain.is_empty()).then_some((plain, false))) {
                let globs = Globs::paths(&patterns);
                problems.extend(globs.problems.iter().map(ToString::to_string));
                lists.push(List { globs, is_negated, literals: patterns, cause: cause.clone() });
            }
            for message in problems {
                let path = layer.path.as_deref().unwrap_or(&loader.place.cwd);
                loader
                    .skip(Skipped::new(path, Reason::InvalidGlob, message).key(KEY).line(layer.line_of(KEY)));
            }
        }
        Self(lists)
    }

    pub fn cause(&self, path: &Path) -> Option<&Veto> {
        let matches = |list: &List| {
            list.globs.matches(path) || list.literals.iter().any(|it| path.as_os_str() == &**it)
        };
        self.0.iter().find(|list| matches(list) != list.is_negated).map(|list| &list.cause)
    }
}

/// An absolute pattern also counts with the symlinks of its fixed folders resolved.
fn under_real_path(loader: &Loader<'_>, pattern: &str) -> Option<String> {
    let fixed = &pattern[..pattern.find(['*', '?', '{', '[']).unwrap_or(pattern.len())];
    let folder = Path::new(fixed).parent().filter(|folder| folder.is_absolute())?;
    let real = loader.lookup.real_path(folder).filter(|real| real != folder)?;
    Some(format!("{}{}", real.to_str()?, &pattern[folder.as_os_str().len()..]))
}
