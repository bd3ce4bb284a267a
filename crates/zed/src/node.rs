//! A value in one of Zed's settings files. The syntax tree gives each rule and each fault its line.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use instructd_loader::syntax::Problem;
use instructd_loader::text::Lines;
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

#[derive(Clone)]
pub struct Origin {
    pub path: Arc<Path>,
    pub line: usize,
}

/// A value, and the place that sets it.
#[derive(Clone)]
pub struct Set<T> {
    pub value: T,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub key: &'a str,
    pub value: &'a Value<'a>,
    path: &'a Arc<Path>,
    lines: &'a Lines,
}

impl<'a> Node<'a> {
    pub(super) fn top(value: &'a Value<'a>, path: &'a Arc<Path>, lines: &'a Lines) -> Self {
        Self { key: "the file", value, path, lines }
    }

    fn line(self) -> usize {
        self.lines.at(self.value.start())
    }

    pub fn set<T>(self, value: T) -> Set<T> {
        Set { value, origin: Origin { path: self.path.clone(), line: self.line() } }
    }

    pub fn wrong(self, fault: &str) -> Problem {
        Problem { message: format!("{} {fault}", self.key), line: Some(self.line()) }
    }

    pub fn text(self) -> Result<String, Problem> {
        self.value
            .as_string_lit()
            .map(|it| it.value.to_string())
            .ok_or_else(|| self.wrong("must be a string"))
    }

    /// The items of a list, each under the list's own key.
    pub fn items(self) -> Option<impl Iterator<Item = Self>> {
        Some(self.value.as_array()?.elements.iter().map(move |value| Self { value, ..self }))
    }

    pub fn texts(self) -> Result<Vec<String>, Problem> {
        let texts = self.items().and_then(|items| items.map(|item| item.text().ok()).collect());
        texts.ok_or_else(|| self.wrong("must be a list of strings"))
    }

    pub fn switch(self) -> Result<bool, Problem> {
        self.value.as_boolean_lit().map(|it| it.value).ok_or_else(|| self.wrong("must be true or false"))
    }

    /// The members whose key is `wanted`. `null` is the same as leaving one out.
    fn members(self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Self>, Problem> {
        let object = self.value.as_object().ok_or_else(|| self.wrong("must be an object"))?;
        let (mut members, mut keys) = (Vec::new(), HashSet::new());
        for member in object.properties.iter().filter(|member| wanted(member.name.as_str())) {
            let node = Self { key: member.name.as_str(), value: &member.value, ..self };
            // Whichever of the two were taken, the other's rules would be lost without a word.
            if !keys.insert(node.key) {
                return Err(node.wrong("is given twice"));
            }
            members.extend(node.value.as_null_keyword().is_none().then_some(node));
        }
        Ok(members)
    }

    pub fn get(self, key: &str) -> Result<Option<Self>, Problem> {
        Ok(self.members(|other| other == key)?.pop())
    }

    pub fn read<T>(
        self,
        key: &str,
        read: impl FnOnce(Self) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        self.get(key)?.map(read).transpose()
    }

    pub fn members_of(self, key: &str) -> Result<Vec<Self>, Problem> {
        self.read(key, |node| node.members(|_| true)).map(Option::unwrap_or_default)
    }
}
