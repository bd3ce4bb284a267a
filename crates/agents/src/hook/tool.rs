//! An agent's tools, and the files that a call of one touches.

use instructd_proto::limits;
use path_clean::PathClean;
use serde_json::Value;

use super::touch::Touch;
use super::{Event, Incoming, patch, shell};

/// A tool that touches files. Several may have one name, where its input comes in several forms.
pub struct Tool {
    pub name: &'static str,
    action: Action,
    /// Where its input has the file, the patch or the command: keys with dots between them, or none for the
    /// input itself. A list on the way stands for each of its items.
    field: &'static str,
    /// The field with the folder that it runs in, if that need not be the event's.
    folder: Option<&'static str>,
    /// The model has seen all of a file of up to this size, unless the call was for a part of it.
    shown_bytes: usize,
    /// Whether the agent then loads its own files, as its dialect does for a read.
    loads: fn(&Incoming<'_>) -> bool,
}

enum Action {
    Read,
    Write,
    Patch,
    Run,
}

impl Tool {
    const fn new(name: &'static str, action: Action, field: &'static str) -> Self {
        Self { name, action, field, folder: None, shown_bytes: 0, loads: |_| false }
    }

    pub(crate) const fn reads(name: &'static str, file: &'static str) -> Self {
        Self::new(name, Action::Read, file)
    }

    /// It edits or creates the file.
    pub(crate) const fn writes(name: &'static str, file: &'static str) -> Self {
        Self::new(name, Action::Write, file)
    }

    pub(crate) const fn patches(name: &'static str, patch: &'static str) -> Self {
        Self::new(name, Action::Patch, patch)
    }

    pub(crate) const fn runs(name: &'static str, command: &'static str) -> Self {
        Self::new(name, Action::Run, command)
    }

    pub(crate) const fn in_folder(self, field: &'static str) -> Self {
        Self { folder: Some(field), ..self }
    }

    pub(crate) const fn showing(self, shown_bytes: usize) -> Self {
        Self { shown_bytes, ..self }
    }

    pub(crate) const fn loading(self) -> Self {
        self.loading_if(|_| true)
    }

    pub(crate) const fn loading_if(self, loads: fn(&Incoming<'_>) -> bool) -> Self {
        Self { loads, ..self }
    }

    /// What one `text` of the field touches, and whether the model has seen all of that.
    fn touches(&self, incoming: &Incoming<'_>, text: &str) -> (Vec<Touch>, bool) {
        let input = &incoming.fields.tool_input;
        let folder = self.folder.and_then(|field| input[field].as_str()).unwrap_or_default();
        let cwd = incoming.fields.cwd.join(folder).clean();
        match self.action {
            Action::Read if incoming.view.is_folder(&cwd.join(text)) => (Vec::new(), false),
            Action::Read => {
                // Any other value may ask for a part of the file.
                let is_whole = count_values(input) == texts(input, self.field).len();
                (vec![Touch::Read(cwd.join(text).clean())], is_whole)
            }
            Action::Write => (vec![Touch::Written(cwd.join(text).clean())], true),
            Action::Patch => (patch::touches(text, &cwd).collect(), false),
            Action::Run => (shell::touches(incoming.view, text, &cwd), shell::is_plain_cat(text)),
        }
    }
}

impl Incoming<'_> {
    /// Adds the files that the event's tool has touched. `None` if there are none, so that the daemon is not asked.
    pub(crate) fn add_touches(&self, event: &mut Event, tools: &[Tool]) -> Option<()> {
        let name = self.fields.tool_name.as_deref().unwrap_or_default();
        for tool in tools.iter().filter(|tool| tool.name == name) {
            for text in texts(&self.fields.tool_input, tool.field) {
                let (touches, is_whole) = tool.touches(self, text);
                let is_noticed = !touches.is_empty() && (tool.loads)(self);
                for touch in touches.into_iter().take(limits::QUERY_PATHS - event.paths.len()) {
                    let (Touch::Read(path) | Touch::Written(path)) = &touch;
                    self.add_if_shown(event, path, if is_whole { tool.shown_bytes } else { 0 });
                    event.occasion.written.extend(matches!(touch, Touch::Written(_)).then(|| path.clone()));
                    event.occasion.unnoticed.extend((!is_noticed).then(|| path.clone()));
                    event.paths.push(path.clone());
                }
            }
        }
        (!event.paths.is_empty()).then_some(())
    }
}

fn count_values(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(members) => members.values().map(count_values).sum(),
        _ => usize::from(!value.is_null()),
    }
}

fn texts<'v>(value: &'v Value, field: &str) -> Vec<&'v str> {
    let (key, rest) = field.split_once('.').unwrap_or((field, ""));
    match value {
        Value::Array(items) => items.iter().flat_map(|item| texts(item, field)).collect(),
        Value::Object(members) => members.get(key).map(|member| texts(member, rest)).unwrap_or_default(),
        Value::String(text) if field.is_empty() => vec![text],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_leads_through_lists_and_may_be_the_input_itself() {
        let input = json!({"edits": [{"path": "a"}, {"path": ["b", 1]}, "c"], "path": "d"});
        assert_eq!([texts(&input, "edits.path"), texts(&input, "path")], [vec!["a", "b"], vec!["d"]]);
        assert_eq!([texts(&json!("e"), ""), texts(&json!("e"), "path")], [vec!["e"], vec![]]);
    }
}
