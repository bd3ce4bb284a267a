//! Adds our `[[hooks]]` to an agent's TOML settings and removes them, and leaves all else there as it is.

use std::path::Path;

use instructd_agents::hook::{Placed, TIMEOUT};
use instructd_loader::text;
use instructd_proto::wire::Result;
use instructd_vfs::atomic::unusable;
use serde_json::json;
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, value};

use super::{Hooked, program_in};
use crate::program;

const KEY: &str = "hooks";

/// The text of the file at `path` after `change`. `None` if that changes nothing.
pub fn edited(
    path: &Path,
    text: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<()>,
) -> Result<Option<String>> {
    let mut settings = parse(path, text)?;
    let before = settings.to_string();
    change(&mut settings)?;
    let after = Some(settings.to_string()).filter(|after| *after != before);
    // The crate drops a byte-order mark, and ends its lines with LF.
    let mark = &text[..text.len() - text::without_mark(text).len()];
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(after.map(|after| format!("{mark}{}", text::without_crlf(&after).replace('\n', line_end))))
}

pub fn parse(path: &Path, text: &str) -> Result<DocumentMut> {
    let text = text::without_mark(text);
    text.parse().map_err(|error: toml_edit::TomlError| {
        let line = error.span().map_or(1, |span| text::line_at(text.as_bytes(), span.start));
        unusable(path, format!("line {line}: {}", error.message()))
    })
}

pub fn add(settings: &mut DocumentMut, hooked: Hooked, command: &str, path: &Path) -> Result<()> {
    let installed = placed(settings, hooked);
    for trigger in hooked.point.triggers {
        let Some(found) = installed.iter().find(|it| it.event == trigger.event) else {
            let fields = [
                ("event", value(trigger.event)),
                ("command", value(command)),
                ("timeout", value(i64::from(TIMEOUT))),
            ];
            append(settings, Table::from_iter(fields))
                .ok_or_else(|| unusable(path, "`hooks` is not a list"))?;
            continue;
        };
        if let Some(old) = settings[KEY][found.position.0]["command"]
            .as_value_mut()
            .filter(|it| it.as_str() != Some(command))
        {
            let comments = old.decor().clone();
            *old = command.into();
            *old.decor_mut() = comments;
        }
    }
    Ok(())
}

/// A comment above one of our tables stays in its place.
pub fn remove(settings: &mut DocumentMut, hooked: Hooked) {
    for index in placed(settings, hooked).into_iter().rev().map(|it| it.position.0) {
        match &mut settings[KEY] {
            Item::ArrayOfTables(tables) => {
                let table = tables.remove(index);
                if prefix(&table).contains('#') {
                    let mut heir = Heir { after: table.position(), first: None, comments: None };
                    heir.visit_document_mut(settings);
                    heir.comments = Some(format!("{}\n", prefix(&table).trim_end()));
                    heir.visit_document_mut(settings);
                    let rest = heir.comments.unwrap_or_default();
                    settings.set_trailing(rest + settings.trailing().as_str().unwrap_or_default());
                }
            }
            inline => drop(inline.as_array_mut().map(|items| items.remove(index))),
        }
    }
}

/// In one pass it finds the first table that stands `after` a position. In the next it puts `comments` above that.
struct Heir {
    after: Option<isize>,
    first: Option<isize>,
    comments: Option<String>,
}

impl VisitMut for Heir {
    fn visit_table_mut(&mut self, table: &mut Table) {
        if table.position() > self.after {
            self.first = self.first.into_iter().chain(table.position()).min();
            if let Some(comments) = self.comments.take_if(|_| table.position() == self.first) {
                let above = comments + prefix(table);
                table.decor_mut().set_prefix(above);
            }
        }
        visit_mut::visit_table_mut(self, table);
    }
}

fn prefix(table: &Table) -> &str {
    table.decor().prefix().and_then(|it| it.as_str()).unwrap_or_default()
}

pub fn placed(settings: &DocumentMut, hooked: Hooked) -> Vec<Placed> {
    let items = (0..).map_while(|index| Some((index, settings.get(KEY)?.get(index)?)));
    let ours = |(index, item): (usize, &Item)| {
        let text = |table: &dyn TableLike, key: &str| Some(table.get(key)?.as_str()?.to_owned());
        let (table, position) = (item.as_table_like()?, (index, 0));
        let command = text(table, "command")
            .filter(|it| program_in(it, hooked).is_some_and(|it| program::is_us(&it)))?;
        let (event, matcher) = (text(table, "event")?, text(table, "matcher"));
        Some(Placed { event, position, matcher, entry: json!({"command": command}) })
    };
    items.filter_map(ours).collect()
}

/// `None` if the key holds no list.
fn append(settings: &mut DocumentMut, mut table: Table) -> Option<()> {
    if settings.get(KEY).is_none_or(|it| it.is_array_of_tables()) {
        // A comment at the end of the file is about what stands above it, and a key there may be switched on again.
        let (above, is_first) = (settings.trailing().as_str().unwrap_or_default(), settings.is_empty());
        let gap = if is_first && above.is_empty() { "" } else { "\n" };
        table.decor_mut().set_prefix(format!("{above}{gap}"));
        table.set_position(Some(isize::MAX));
        settings.set_trailing("");
    }
    match settings.entry(KEY).or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(tables) => tables.push(table),
        inline => inline.as_array_mut()?.push(table.into_inline_table()),
    }
    Some(())
}
