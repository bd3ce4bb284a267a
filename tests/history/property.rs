//! Random changes, then a rewind, then its undo. Git itself says what is ignored.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::{Config, RngSeed};

use super::project::{Item, Project, Tree};

/// An `Index` picks one of the paths that exist by then.
#[derive(Clone, Debug)]
enum Change {
    Create(PathBuf, &'static [u8]),
    Edit(Index, &'static [u8]),
    Remove(Index),
    Move(Index, PathBuf),
    Folder(PathBuf),
    Symlink(PathBuf, &'static str),
    HardLink(Index, PathBuf),
    Chmod(Index, u32),
    Ignore(&'static str, Vec<&'static str>),
}

fn path() -> impl Strategy<Value = PathBuf> {
    let folder = select(vec!["", "", "a", "b", "a/b", "build", "build/a"]);
    let name = select(vec!["a", "b", "c", "build", "x.log", "AGENTS.md"]);
    (folder, name).prop_map(|(folder, name)| Path::new(folder).join(name))
}

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let bytes = || select(vec![&b""[..], b"one\n", b"two\n", b"one\r\n", b"\0\xff"]);
    let rules = subsequence(vec!["*.log", "build/", "/a", "c", "*.md", "b/*", "!x.log", ".gitignore"], 0..4);
    let change = prop_oneof![
        5 => (path(), bytes()).prop_map(|(path, bytes)| Change::Create(path, bytes)),
        3 => (any::<Index>(), bytes()).prop_map(|(which, bytes)| Change::Edit(which, bytes)),
        1 => any::<Index>().prop_map(Change::Remove),
        2 => (any::<Index>(), path()).prop_map(|(which, to)| Change::Move(which, to)),
        1 => path().prop_map(Change::Folder),
        2 => (path(), select(vec!["a", "c", "x.log", "nowhere"])).prop_map(|(path, to)| Change::Symlink(path, to)),
        3 => (any::<Index>(), path()).prop_map(|(which, to)| Change::HardLink(which, to)),
        2 => (any::<Index>(), select(vec![0o600, 0o664, 0o755, 0o640])).prop_map(|(which, mode)| Change::Chmod(which, mode)),
        2 => (select(vec![".gitignore", ".gitignore", "a/.gitignore"]), rules).prop_map(|(at, rules)| Change::Ignore(at, rules)),
    ];
    proptest::collection::vec(change, 1..16)
}

fn apply(project: &Project, change: &Change) -> Option<()> {
    let tree = project.tree();
    let pick = |which: &Index, fits: fn(&Item) -> bool| {
        let paths: Vec<_> = tree.iter().filter(|(_, item)| fits(item)).map(|(path, _)| path).collect();
        (!paths.is_empty()).then(|| project.path(which.get(&paths)))
    };
    let is_file = |item: &Item| matches!(item, Item::File { .. });
    let remove = |path: &Path| fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).ok();
    // Clears the way, so that files, links and folders take each other's places.
    let vacate = |path: &Path| {
        let in_the_way =
            |above: &&Path| tree.get(*above).is_some_and(|item| !matches!(item, Item::Folder { .. }));
        remove(&project.path(path.ancestors().find(in_the_way).unwrap_or(path)));
        fs::create_dir_all(project.path(path).parent().unwrap()).unwrap();
        project.path(path)
    };
    match change {
        Change::Create(path, bytes) => fs::write(vacate(path), bytes),
        Change::Edit(which, bytes) => fs::write(pick(which, is_file)?, bytes),
        Change::Remove(which) => return remove(&pick(which, |_| true)?),
        Change::Move(which, to) => fs::rename(pick(which, |_| true)?, vacate(to)),
        Change::Folder(path) => fs::create_dir(vacate(path)),
        Change::Symlink(path, target) => std::os::unix::fs::symlink(target, vacate(path)),
        Change::HardLink(which, to) => fs::hard_link(pick(which, is_file)?, vacate(to)),
        Change::Chmod(which, mode) => {
            let path = pick(which, |item| !matches!(item, Item::Link(_)))?;
            fs::set_permissions(
                &path,
                fs::Permissions::from_mode(if path.is_dir() { mode | 0o700 } else { *mode }),
            )
        }
        Change::Ignore(path, rules) => fs::write(vacate(Path::new(path)), rules.join("\n")),
    }
    .ok()
}

struct State {
    tree: Tree,
    /// Ignored by git, and no instruction file.
    unheld: BTreeSet<PathBuf>,
    /// Pairs of names of one file.
    hard_links: BTreeSet<(PathBuf, PathBuf)>,
}

impl State {
    fn of(project: &Project) -> Self {
        let tree = project.tree();
        let ignored = project.program("git").args(["check-ignore", "--"]).args(tree.keys()).output().unwrap();
        let is_instruction =
            |path: &PathBuf| path.ends_with("AGENTS.md") && !matches!(tree[path], Item::Folder { .. });
        let ignored = String::from_utf8(ignored.stdout).unwrap();
        let unheld = ignored.lines().map(PathBuf::from).filter(|path| !is_instruction(path)).collect();
        let pairs = tree.keys().flat_map(|a| tree.keys().map(move |b| (a.clone(), b.clone())));
        let hard_links = pairs.filter(|(a, b)| a < b && project.inode(a) == project.inode(b)).collect();
        Self { tree, unheld, hard_links }
    }

    fn has_instructions_below(&self, folder: &Path) -> bool {
        let is_instruction = |path: &PathBuf| path.ends_with("AGENTS.md") && !self.unheld.contains(path);
        self.tree.keys().any(|path| path != folder && path.starts_with(folder) && is_instruction(path))
    }

    fn hard_links_among(&self, counts: impl Fn(&Path) -> bool) -> Vec<&(PathBuf, PathBuf)> {
        self.hard_links.iter().filter(|(a, b)| counts(a) && counts(b)).collect()
    }
}

/// The rewound tree is the first one exactly, except that what no checkpoint holds is still there.
fn check_rewound(first: &State, second: &State, rewound: &State) {
    let unknown_then = |path: &Path| path.ancestors().any(|above| first.unheld.contains(above));
    let must_stay = |path: &Path| match (first.tree.get(path), &second.tree[path]) {
        _ if first.unheld.contains(path) => !first.has_instructions_below(path),
        (None, _) if path.ends_with("AGENTS.md") && !second.unheld.contains(path) => false,
        (None, _) if second.has_instructions_below(path) => false,
        (None, _) => unknown_then(path) || second.unheld.contains(path),
        (Some(_), _) => false,
    };
    for (path, item) in second.tree.iter().filter(|(path, _)| must_stay(path)) {
        assert!(rewound.tree.contains_key(path), "{path:?} was removed");
        let has_other_names = second.hard_links.iter().any(|(a, b)| a == path || b == path);
        assert!(has_other_names || rewound.tree[path] == *item, "{path:?} was changed");
    }

    let may_stay = |path: &Path| {
        unknown_then(path) || (second.tree.keys()).any(|p| p.starts_with(path) && second.unheld.contains(p))
    };
    let is_folder = |state: &State, path: &Path| matches!(state.tree.get(path), Some(Item::Folder { .. }));
    let comes_back = |path: &Path| {
        let folder_in_the_way = !is_folder(first, path) && is_folder(second, path) && may_stay(path);
        first.tree.contains_key(path) && !first.unheld.contains(path) && !folder_in_the_way
    };
    for (path, item) in first.tree.iter().filter(|(path, _)| comes_back(path)) {
        assert_eq!(rewound.tree.get(path), Some(item), "{path:?} did not come back");
    }
    for path in rewound.tree.keys().filter(|path| !first.tree.contains_key(*path)) {
        assert!(second.tree.contains_key(path) && may_stay(path), "{path:?} is left over");
    }
    assert_eq!(rewound.hard_links_among(comes_back), first.hard_links_among(comes_back));
}

/// `PROPTEST_CASES` asks for a longer run.
fn config() -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { 64 };
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn rewind_and_undo_give_back_both_trees(before in changes(), after in changes()) {
        let project = Project::plain(&[]);
        project.git("init -q --template=");
        before.iter().for_each(|change| _ = apply(&project, change));
        let first = State::of(&project);
        project.checkpoint();
        after.iter().for_each(|change| _ = apply(&project, change));
        let second = State::of(&project);

        let planned = project.rewound("rewind latest --dry-run");
        let rewound = project.rewound("rewind latest");
        assert_eq!((&planned["restored"], &planned["skipped"]), (&rewound["restored"], &rewound["skipped"]));
        let third = State::of(&project);
        check_rewound(&first, &second, &third);
        let is_lost = |(path, item): (&PathBuf, &Item)| {
            let in_ignored_folder = path.parent().is_some_and(|folder| first.unheld.contains(folder));
            !matches!(item, Item::Folder { .. }) && !in_ignored_folder && third.tree.get(path) != Some(item)
        };
        // An ignored path is judged by its times, so it may count though it ends up as it was.
        let is_lost = first.tree.iter().any(is_lost);
        if is_lost || first.unheld.is_empty() {
            assert_eq!(rewound["incomplete"], is_lost, "{rewound}");
        }

        // The same goes for one that the rewind took a hard link from.
        project.rewound(&format!("rewind {}", rewound["undo"].as_str().unwrap()));
        let undone = State::of(&project);
        assert_eq!(undone.tree, second.tree);
        let held = |path: &Path| !second.unheld.contains(path);
        assert_eq!(undone.hard_links_among(held), second.hard_links_among(held));
    }
}
