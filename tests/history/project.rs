//! A scratch worktree, and the history commands run in it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::{BINARY, Ran, Sandbox};

pub struct Project {
    pub sandbox: Sandbox,
    pub home: PathBuf,
    pub root: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    File { mode: u32, bytes: Vec<u8> },
    Link(PathBuf),
    Folder { mode: u32 },
}

pub type Tree = BTreeMap<PathBuf, Item>;

impl Project {
    /// A folder without git.
    pub fn plain(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        let home = sandbox.path("home");
        let project = Self { sandbox, root: home.join("project"), home };
        fs::create_dir(&project.root).unwrap();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// A repository with these files committed on `main`, as far as they are not ignored.
    pub fn committed(files: &[(&str, &str)]) -> Self {
        let project = Self::plain(files);
        project.git("init -q -b main");
        project.commit();
        project
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).or_else(|_| fs::remove_dir_all(self.path(path))).unwrap();
    }

    pub fn symlink(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    pub fn hard_link(&self, path: &str, original: &str) {
        fs::hard_link(self.path(original), self.path(path)).unwrap();
    }

    pub fn chmod(&self, path: &str, mode: u32) {
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn inode(&self, path: impl AsRef<Path>) -> u64 {
        self.path(path).symlink_metadata().unwrap().ino()
    }

    pub fn configure(&self, toml: &str) {
        self.write("../.config/instructd/config.toml", toml);
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = self.sandbox.program(program);
        command.current_dir(&self.root).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn git(&self, args: &str) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
        succeeded(self.program("git").args(identity).args(args.split(' ')).output().unwrap())
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(args.split(' '));
        command
    }

    #[track_caller]
    pub fn run(&self, args: &str) -> String {
        succeeded(self.command(args).output().unwrap())
    }

    /// The message of a command that must exit with 1.
    #[track_caller]
    pub fn fail(&self, args: &str) -> String {
        Ran::from(self.command(args).output().unwrap()).failure(1)
    }

    #[track_caller]
    pub fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{args} --json"))).unwrap()
    }

    /// The result of a rewind, whose exit code must say whether it was complete.
    #[track_caller]
    pub fn rewound(&self, args: &str) -> Value {
        let output = self.command(args).arg("--json").output().unwrap();
        let rewound: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(output.status.code(), Some((rewound["incomplete"] == true).into()), "{rewound}");
        rewound
    }

    /// The result of a rewind that must exit with 1.
    #[track_caller]
    pub fn incomplete(&self, args: &str) -> Value {
        let rewound = self.rewound(args);
        assert_eq!(rewound["incomplete"], true, "{rewound}");
        rewound
    }

    #[track_caller]
    pub fn checkpoint(&self) -> String {
        self.json("checkpoint")["checkpoint"].as_str().unwrap().into()
    }

    /// Newest first.
    pub fn checkpoints(&self) -> Vec<String> {
        let list = self.json("checkpoint list");
        list["checkpoints"]
            .as_array()
            .unwrap()
            .iter()
            .map(|c| c["checkpoint"].as_str().unwrap().into())
            .collect()
    }

    #[track_caller]
    pub fn undo(&self, rewound: &Value) -> Value {
        self.json(&format!("rewind {}", rewound["undo"].as_str().unwrap()))
    }

    pub fn store(&self) -> PathBuf {
        self.json("checkpoint list")["store"].as_str().unwrap().into()
    }

    pub fn git_in_store(&self, args: &str) -> String {
        succeeded(
            self.program("git").arg("--git-dir").arg(self.store()).args(args.split(' ')).output().unwrap(),
        )
    }

    /// The relative paths of a list of paths, or of objects that have one, with any `reason` after a colon.
    pub fn paths(&self, list: &Value) -> Vec<String> {
        let describe = |item: &Value| {
            let path = Path::new(item.get("path").unwrap_or(item).as_str().unwrap());
            let path = path.strip_prefix(&self.root).unwrap().display();
            item["reason"].as_str().map_or(path.to_string(), |reason| format!("{path}: {reason}"))
        };
        list.as_array().unwrap().iter().map(describe).collect()
    }

    /// All in the worktree but its `.git`.
    pub fn tree(&self) -> Tree {
        tree(&self.root)
    }
}

pub fn tree(root: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            let mode = metadata.mode() & 0o7777;
            let item = if path == root.join(".git") {
                continue;
            } else if metadata.is_dir() {
                folders.push(path.clone());
                Item::Folder { mode }
            } else if metadata.is_symlink() {
                Item::Link(fs::read_link(&path).unwrap())
            } else {
                Item::File { mode, bytes: fs::read(&path).unwrap() }
            };
            tree.insert(path.strip_prefix(root).unwrap().to_owned(), item);
        }
    }
    tree
}

/// Bytes that do not compress.
pub fn noise(length: usize, seed: u64) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(seed), next).map(|state| (state >> 56) as u8).take(length).collect()
}

#[track_caller]
fn succeeded(output: Output) -> String {
    Ran::from(output).ok()
}
