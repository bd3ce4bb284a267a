//! A setting, a flag or a variable that turns files off.

use std::path::Path;

use instructd_loader::Loader;
use instructd_proto::wire::{AbsPath, Reason, Skipped};

use super::settings::Layer;

/// One reason for leaving out any number of files.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Veto(Skipped);

impl Veto {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self(Skipped::new(Path::new("/"), reason, message))
    }

    pub fn by(self, file: Option<&Path>) -> Self {
        Self(Skipped { by: file.map(AbsPath::assert), ..self.0 })
    }

    pub fn key(self, key: &str) -> Self {
        Self(self.0.key(key))
    }

    pub fn setting(self, layer: &Layer, key: &str) -> Self {
        Self(self.0.key(key).line(layer.line_of(key))).by(layer.path.as_deref())
    }

    pub fn skips(&self, path: &Path) -> Skipped {
        Skipped { path: AbsPath::assert(path), ..self.0.clone() }
    }
}

/// The cause, if the variable `name` is on. The `env` of the settings overrides the process's.
pub(super) fn switch(
    loader: &Loader<'_>,
    layers: &[Layer],
    name: &str,
    reason: Reason,
    what: &str,
) -> Option<Veto> {
    let cause = Veto::new(reason, format!("{name} turns off {what}")).key(name);
    let (value, cause) = match layers.iter().rev().find_map(|layer| Some((layer, layer.get(&["env", name])?)))
    {
        Some((layer, value)) => {
            (value.as_str().map_or_else(|| value.to_string(), String::from), cause.setting(layer, name))
        }
        None => (loader.env.get(name)?.to_owned(), cause),
    };
    ["1", "true", "yes", "on"].iter().any(|on| value.trim().eq_ignore_ascii_case(on)).then_some(cause)
}
