//! Finds a template and its partials, and refuses one that could overflow the stack or never end.

use std::collections::HashMap;
use std::rc::Rc;

use handlebars::Handlebars;
use handlebars::template::{Parameter, Template, TemplateElement};
use instructd_loader::{Host, text};
use instructd_proto::wire::{Error, Result, limits};
use instructd_vfs::{Fault, View};

use super::broken;
use crate::by_name;

/// Lets a user's template build on the built-in one that it replaces.
const BUILT_IN: &str = "builtin/";

pub(super) fn register(
    registry: &mut Handlebars<'static>,
    view: &View,
    host: &Host,
    name: &str,
) -> Result<()> {
    let mut templates = Templates { registry, view, host, compiled: HashMap::new(), elements: 0 };
    let top = templates.get(name)?.ok_or_else(|| {
        let folder = host.config_dir.join("templates");
        Error::param("template", format!("{name:?} is not built in, and not in {}", folder.display()))
    })?;
    templates.measure(name, &top, 0, 0)
}

struct Templates<'a> {
    registry: &'a mut Handlebars<'static>,
    view: &'a View,
    host: &'a Host,
    compiled: HashMap<String, Rc<Template>>,
    elements: usize,
}

impl Templates<'_> {
    fn get(&mut self, name: &str) -> Result<Option<Rc<Template>>> {
        if !self.compiled.contains_key(name) {
            let Some(source) = self.source(name)? else { return Ok(None) };
            if written_depth(&source) > limits::TEMPLATE_DEPTH {
                return Err(too_deep(name));
            }
            if tag_bytes(&source) > limits::TEMPLATE_TAG_BYTES {
                let limit = limits::TEMPLATE_TAG_BYTES >> 10;
                return Err(broken(name, format!("its tags pass the limit of {limit} KiB; use partials")));
            }
            self.registry.register_template_string(name, source).map_err(|error| {
                let line = error.pos().map(|(line, _)| format!("line {line}: ")).unwrap_or_default();
                broken(name, format!("{line}{}", error.reason()))
            })?;
            self.compiled
                .extend(self.registry.get_template(name).map(|it| (name.to_owned(), Rc::new(it.clone()))));
        }
        Ok(self.compiled.get(name).cloned())
    }

    fn source(&self, name: &str) -> Result<Option<String>> {
        let built_in = |name: &str| by_name::all().find(|it| it.id == name).map(|it| it.template.to_owned());
        if let Some(name) = name.strip_prefix(BUILT_IN) {
            return Ok(built_in(name));
        }
        if name.contains('/') {
            return Ok(None);
        }
        match self.view.read(&self.host.config_dir.join(format!("templates/{name}.hbs"))) {
            Ok(file) if file.bytes.len() > limits::TEMPLATE_BYTES => Err(broken(
                name,
                format!("it is larger than the limit of {} KiB", limits::TEMPLATE_BYTES >> 10),
            )),
            Ok(file) => text::with_line_feeds(&file.bytes).map(Some).map_err(|cause| broken(name, cause)),
            Err(Fault::Absent) => Ok(built_in(name)),
            Err(fault) => Err(broken(name, fault)),
        }
    }

    /// Walks a template as rendering could, through every branch and partial.
    fn measure(&mut self, name: &str, template: &Template, depth: usize, loops: usize) -> Result<()> {
        self.elements += 1 + template.elements.len();
        if depth > limits::TEMPLATE_DEPTH {
            return Err(too_deep(name));
        } else if loops > limits::TEMPLATE_LOOPS {
            return Err(broken(
                name,
                format!("its loops nest deeper than the limit of {}", limits::TEMPLATE_LOOPS),
            ));
        } else if self.elements > limits::TEMPLATE_ELEMENTS {
            return Err(broken(
                name,
                format!("it grows past the limit of {} elements", limits::TEMPLATE_ELEMENTS),
            ));
        }
        for element in &template.elements {
            match element {
                TemplateElement::HelperBlock(block) => {
                    let loops = loops + usize::from(block.name.as_name() == Some("each"));
                    for branch in block.template.iter().chain(&block.inverse) {
                        self.measure(name, branch, depth + 1, loops)?;
                    }
                }
                TemplateElement::PartialExpression(partial)
                    if !matches!(partial.name, Parameter::Subexpression(_)) =>
                {
                    let other = partial.name.as_name().unwrap_or_default();
                    let found =
                        self.get(other)?.ok_or_else(|| broken(name, format!("no partial {other:?}")))?;
                    self.measure(other, &found, depth + 1, loops)?;
                }
                TemplateElement::PartialExpression(_)
                | TemplateElement::PartialBlock(_)
                | TemplateElement::DecoratorBlock(_)
                | TemplateElement::DecoratorExpression(_) => {
                    return Err(broken(name, "a partial must be a template of its own, named as {{> NAME}}"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn too_deep(name: &str) -> Error {
    let limit = limits::TEMPLATE_DEPTH;
    broken(name, format!("it nests deeper than the limit of {limit}; do partials include each other?"))
}

/// How deep blocks and brackets nest. Parsing and copying a template recurse, so this comes before them.
fn written_depth(source: &str) -> usize {
    // For each open block, the depth around it.
    let mut around = Vec::new();
    let (mut depth, mut deepest) = (0, 0);
    for tag in tags(source) {
        // Each `{{else if …}}` puts the rest of its block one level down.
        let is_chained = ["else", "^"].iter().any(|word| tag.starts_with(word) && tag != *word);
        if tag.starts_with('#') {
            around.push(depth);
            depth += 1;
        } else if tag.starts_with('/') {
            depth = around.pop().unwrap_or(0);
        } else if is_chained {
            depth += 1;
        }
        deepest = deepest.max(depth + tag.matches(['(', '[', '{']).count());
    }
    deepest
}

/// The size of all tags, with only the braces of a comment.
fn tag_bytes(source: &str) -> usize {
    source.matches("{{").count() * "{{}}".len() + tags(source).iter().map(|tag| tag.len()).sum::<usize>()
}

/// What stands in each `{{…}}` that is neither escaped nor a comment.
fn tags(mut source: &str) -> Vec<&str> {
    let mut tags = Vec::new();
    while let Some((before, rest)) = source.split_once("{{") {
        source = rest;
        if before.ends_with('\\') && !before.ends_with(r"\\") {
            continue;
        }
        let long_comment = rest.starts_with("!--").then(|| rest.split_once("--}}")).flatten();
        let (tag, after) = long_comment.or_else(|| rest.split_once("}}")).unwrap_or((rest, ""));
        source = after;
        if !tag.starts_with('!') {
            tags.push(tag.trim_matches(|c: char| c == '~' || c.is_ascii_whitespace()));
        }
    }
    tags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_counted_as_the_parser_nests() {
        for (source, depth) in [
            ("{{#if a}}{{else}}{{/if}}{{#if a}}{{^}}{{/if}}{{#if a}}{{~else~}}{{/if}}", 1),
            ("{{#if a}}{{else if b}}{{^if c}}{{/if}}{{#if a}}{{/if}}", 3),
            ("{{~#if a}}{{\n#if (not b)}}", 3),
            ("{{#if a}}{{!-- {{/if}} --}}{{! (( }}{{#if b}}", 2),
            (r"\{{#if a}} \{{#if a}} \\{{#if a}}", 1),
        ] {
            assert_eq!(written_depth(source), depth, "{source}");
        }
    }
}
