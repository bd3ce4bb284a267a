//! The manual is true: its examples run as they stand, and its links lead somewhere.

mod example;
mod examples;
mod links;
mod output;
mod picture;

use std::fs;
use std::path::{Path, PathBuf};

const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    #[track_caller]
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self { path, text }
    }

    fn all() -> Vec<Self> {
        let mut paths = ["README.md", "AGENTS.md", "editors/vscode/README.md"].map(in_project).to_vec();
        let mut folders = vec![in_project("docs")];
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else if is_markdown(&path) {
                    paths.push(path);
                }
            }
        }
        paths.sort();
        paths.into_iter().map(Self::read).collect()
    }

    /// Where a relative link on this page leads.
    fn beside(&self, relative: &str) -> PathBuf {
        self.path.parent().unwrap().join(relative)
    }

    /// `docs/page.md:LINE` for an offset in the text.
    fn place(&self, offset: usize) -> String {
        let name = self.path.strip_prefix(PROJECT).unwrap().display();
        format!("{name}:{}", self.text[..offset].matches('\n').count() + 1)
    }
}

fn in_project(relative: &str) -> PathBuf {
    Path::new(PROJECT).join(relative)
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "md")
}
