//! Adds items to a list in a JSON settings file, and takes them out again.

use std::path::Path;

use instructd_loader::jsonc::{self, CstNode, CstObject};

use super::lock::Items;

/// What a new settings file starts as.
pub const BLANK: &str = "{}\n";

/// `text` with `items` in the list at `key`. `None` if that is no list, or if the change could not be undone
/// byte for byte.
pub fn add(text: &str, key: &[&str], items: Vec<String>) -> Option<(String, Items)> {
    let (last, outer) = key.split_last()?;
    let mut new_keys = 0;
    let after = edited(text, |top| {
        let mut object = top.clone();
        for name in outer {
            new_keys += usize::from(object.get(name).is_none());
            object = object.object_value_or_create(name)?;
        }
        new_keys += usize::from(object.get(last).is_none());
        let list = object.array_value_or_create(last)?;
        if list.elements().iter().any(|element| is_one_of(element, &items)) {
            return None;
        }
        if items.len() > 1 && list.elements().is_empty() {
            list.ensure_multiline();
        }
        items.iter().for_each(|item| drop(list.append(item.as_str().into())));
        Some(())
    })?;
    let added = Items { key: key.iter().map(ToString::to_string).collect(), items, new_keys };
    (remove(&after, &added)? == text).then_some((after, added))
}

/// `text` without the items, and without the keys that were made for them if nothing else is there.
/// `None` if it is not JSON.
pub fn remove(text: &str, added: &Items) -> Option<String> {
    edited(text, |top| {
        remove_within(top, &added.key, added);
        Some(())
    })
}

/// Whether the list in `text` has each of the items.
pub fn has_all(text: &str, added: &Items) -> bool {
    let has_all = |top: &CstObject| {
        let (last, outer) = added.key.split_last()?;
        let list = outer.iter().try_fold(top.clone(), |it, name| it.object_value(name))?.array_value(last)?;
        let has = |item| list.elements().iter().any(|element| is_one_of(element, std::slice::from_ref(item)));
        added.items.iter().all(has).then_some(())
    };
    edited(text, has_all).is_some()
}

pub fn is_blank(text: &str) -> bool {
    text.split_whitespace().collect::<String>() == BLANK.trim()
}

fn remove_within(object: &CstObject, key: &[String], added: &Items) -> Option<()> {
    let (name, rest) = key.split_first()?;
    let is_empty = if rest.is_empty() {
        let list = object.array_value(name)?;
        list.elements().into_iter().filter(|it| is_one_of(it, &added.items)).for_each(CstNode::remove);
        list.elements().is_empty()
    } else {
        let inner = object.object_value(name)?;
        remove_within(&inner, rest, added)?;
        inner.properties().is_empty()
    };
    if is_empty && key.len() <= added.new_keys {
        object.get(name)?.remove();
    }
    Some(())
}

fn is_one_of(element: &CstNode, items: &[String]) -> bool {
    element.as_string_lit().and_then(|it| it.decoded_value().ok()).is_some_and(|item| items.contains(&item))
}

fn edited(text: &str, change: impl FnOnce(&CstObject) -> Option<()>) -> Option<String> {
    let mut done = None;
    let texts = jsonc::apply(Path::new(""), Some(text.as_bytes()), |_, top| {
        done = change(top);
        Ok(())
    });
    let Some((_, after)) = done.and(texts.ok())? else { return Some(text.to_owned()) };
    let is_one_line = !text.trim().contains('\n') && !is_blank(text);
    Some(if is_one_line { on_one_line(&after, text) } else { after })
}

/// The tree spreads a new list over lines, which could not be undone. This lays `json` out as `model` is.
fn on_one_line(json: &str, model: &str) -> String {
    let (mut line, padding) = (String::new(), if model.contains("{ ") { " " } else { "" });
    for part in json.trim_end().lines().map(str::trim) {
        line += match (line.chars().last(), part.chars().next()) {
            (None | Some('['), _) | (_, Some(']')) => "",
            (Some('{'), _) | (_, Some('}')) => padding,
            _ => " ",
        };
        line += part;
    }
    line + &model[model.trim_end().len()..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_are_added_to_each_usual_layout_and_taken_out_without_a_trace() {
        for text in [
            BLANK,
            "{}",
            "{\"model\": \"m\"}",
            "{ \"model\": \"m\" }\n",
            "{\"a\": {\"list\": [\"x\"]}}",
            "{\"a\": {\"list\": []}}",
            "{\n  \"model\": \"m\"\n}\n",
            "\u{feff}{\r\n\t// Ours\r\n\t\"model\": \"m\",\r\n}\r\n",
            "{\n  \"a\": {\n    \"list\": [\"x\"] // Kept\n  }\n}\n",
            "{\n  \"a\": {\n    \"list\": [\n      \"x\"\n    ]\n  }\n}\n",
            "{\n  \"a\": {\n    \"list\": []\n  }\n}\n",
        ] {
            let (after, added) = add(text, &["a", "list"], vec!["b.md".into(), "c.md".into()]).expect(text);
            assert!(has_all(&after, &added) && !has_all(text, &added), "{after}");
            assert_eq!(remove(&after, &added).unwrap(), text);
        }
    }

    #[test]
    fn what_is_no_list_is_left_alone() {
        for text in ["{\"list\": \"x\"}", "[]", "{\"list\": [", "{\"list\": [\"b.md\"]}"] {
            assert!(add(text, &["list"], vec!["b.md".into()]).is_none(), "{text}");
        }
    }
}
