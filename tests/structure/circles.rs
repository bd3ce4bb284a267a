//! Modules that stand side by side must not import each other in a circle.
//!
//! A module counts with all that lies below it, and a name that is exported again counts where it is
//! defined. A module and its own parts may use each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::imports::Imports;
use crate::{CRATES, sources};

type Module = Vec<String>;

struct Crate(BTreeMap<Module, Imports>);

impl Crate {
    fn of(sources: Vec<(PathBuf, String)>) -> Self {
        let module = |path: &Path| -> Module {
            let names = path.with_extension("").into_os_string().into_string().unwrap();
            names.split('/').filter(|name| !["mod", "lib", "main"].contains(name)).map(String::from).collect()
        };
        let modules = sources.iter().map(|(path, text)| (module(path), Imports::of(text)));
        Self(modules.filter(|(module, _)| !module.contains(&"tests".into())).collect())
    }

    /// The module that defines what `path` names in `from`. Another crate's item counts as `from`'s own.
    fn definer(&self, from: &[String], path: &[String]) -> Module {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if index == 0 => break,
                _ => {
                    return self.0[&module]
                        .names
                        .get(name)
                        .map_or(module.clone(), |it| self.definer(&module, it));
                }
            }
        }
        module
    }

    /// Each import that is part of a circle.
    fn circles(&self) -> Vec<String> {
        let mut uses: BTreeMap<Module, BTreeSet<Module>> = BTreeMap::new();
        for (from, imports) in &self.0 {
            for to in imports.paths.iter().map(|path| self.definer(from, path)) {
                if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    uses.entry(from[..=fork].to_vec()).or_default().insert(to[..=fork].to_vec());
                }
            }
        }
        let leads_to = |start: &Module, goal: &Module| {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
            while let Some(module) = pending.pop() {
                pending.extend(uses.get(module).into_iter().flatten().filter(|it| seen.insert(*it)));
            }
            seen.contains(goal)
        };
        let pairs = uses.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
        let in_circles = pairs.filter(|(from, to)| leads_to(to, from));
        in_circles.map(|(from, to)| format!("{} uses {}", from.join("::"), to.join("::"))).collect()
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut found = Vec::new();
    for folder in std::fs::read_dir(CRATES).unwrap() {
        let name = folder.unwrap().file_name().into_string().unwrap();
        found.extend(Crate::of(sources(&name)).circles().iter().map(|it| format!("{name}: {it}")));
    }
    assert!(found.is_empty(), "move what they share into a module of its own:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_part_and_a_name_that_is_exported_again() {
    let files = [
        ("lib.rs", "pub use b::Thing;"),
        ("a/mod.rs", ""),
        ("a/part.rs", "use crate::Thing;"),
        ("b.rs", "fn f() { super::a::g() }"),
        ("c.rs", "use crate::{a, b};"),
    ];
    let circles = Crate::of(files.map(|(path, text)| (path.into(), text.into())).into()).circles();
    assert_eq!(circles, ["a uses b", "b uses a"]);
}
