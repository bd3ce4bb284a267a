//! Renders an answer as one prompt.

mod context;
mod templates;

use std::io;

use handlebars::{Handlebars, handlebars_helper, no_escape};
use instructd_loader::Host;
use instructd_proto::wire::{Answer, Error, ErrorKind, PromptOptions, Result, limits};
use instructd_vfs::View;
use serde_json::Value;

pub(crate) use context::Extras;

handlebars_helper!(contains: |list: Json, item: Json| list.as_array().is_some_and(|list| list.contains(item)));

pub(crate) fn render(
    view: &View,
    host: &Host,
    answer: &Answer,
    extras: &Extras,
    options: &PromptOptions,
) -> Result<String> {
    let name = options.template.as_deref().unwrap_or(answer.dialect.name());
    let mut registry = Handlebars::new();
    // Users' text stays as it is, also in a partial that stands indented.
    registry.register_escape_fn(no_escape);
    registry.set_prevent_indent(true);
    registry.register_helper("contains", Box::new(contains));
    // It would put instruction text into a log.
    registry.unregister_helper("log");
    templates::register(&mut registry, view, host, name)?;
    let mut context: Value = context::build(answer, extras, options);
    // Queries that differ only in the order of `vars` share a cached prompt.
    context["vars"].sort_all_objects();
    let mut output = Bounded(Vec::new());
    registry.render_to_write(name, &context, &mut output).map_err(|error| broken(name, error))?;
    String::from_utf8(output.0).map_err(|error| broken(name, error))
}

fn broken(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Template, format!("template {name}: {cause}"))
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > limits::ANSWER_BYTES {
            return Err(io::Error::other(format!(
                "its output passes the limit of {} MiB",
                limits::ANSWER_BYTES >> 20
            )));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
