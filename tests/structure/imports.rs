//! The paths that a file names, outside its tests.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, Macro, Meta, UseTree};

#[derive(Default)]
pub struct Imports {
    pub paths: Vec<Vec<String>>,
    /// What each name of a `use` stands for.
    pub names: BTreeMap<String, Vec<String>>,
}

impl Imports {
    pub fn of(text: &str) -> Self {
        let mut imports = Self::default();
        imports.visit_file(&syn::parse_file(text).unwrap());
        imports
    }

    fn add(&mut self, mut path: Vec<String>, tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add(path, &step.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|it| self.add(path.clone(), it)),
            UseTree::Glob(_) => return self.paths.push(path),
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        path.push(name.to_string());
        self.names.insert(alias.to_string(), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Imports {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &Macro) {
        static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+( :: \w+)+").unwrap());
        let tokens = call.tokens.to_string();
        self.paths
            .extend(PATH.find_iter(&tokens).map(|it| it.as_str().split(" :: ").map(String::from).collect()));
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        let is_for_tests = |meta: &Meta| matches!(meta, Meta::List(it) if it.tokens.to_string() == "test");
        if !item.attrs.iter().any(|it| is_for_tests(&it.meta)) {
            visit::visit_item_mod(self, item);
        }
    }
}
