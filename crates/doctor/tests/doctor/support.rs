//! A repository in memory, and what the doctor says of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::doctor::{DoctorParams, Finding, Severity};
use instructd_proto::wire::{AbsPath, Dialect};
use instructd_vfs::Memory;
use path_clean::PathClean;

pub const ROOT: &str = "/src/shop";

pub type Files<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone)]
pub struct Repo {
    pub files: Memory,
    pub params: DoctorParams,
}

pub fn host() -> Host {
    Host::with_folders(Path::new("/home/user"), Path::new("/etc"))
}

/// A path is in the repository, or with `~/` in the home folder.
pub fn locate(path: &str) -> PathBuf {
    path.strip_prefix("~/").map_or_else(|| Path::new(ROOT).join(path), |rest| host().home.join(rest)).clean()
}

pub fn show(path: &Path) -> String {
    let in_home = || path.strip_prefix(host().home).map(|rest| Path::new("~").join(rest));
    path.strip_prefix(ROOT)
        .map(Path::to_owned)
        .or_else(|_| in_home())
        .unwrap_or(path.into())
        .display()
        .to_string()
}

pub fn dialects(names: &str) -> Option<Vec<Dialect>> {
    Some(names.split(',').map(Dialect::new).collect())
}

pub fn repo(files: Files) -> Repo {
    let params = DoctorParams::new(AbsPath::assert(ROOT));
    Repo { files: Memory::default(), params }.with_git_in(".").with(&[("~/", "")]).with(files)
}

impl Repo {
    /// A text of `-> TARGET` makes a symlink, and a path that ends in `/` a folder.
    pub fn with(mut self, files: Files) -> Self {
        for (path, text) in files {
            match text.strip_prefix("-> ") {
                Some(target) => self.files.link(&locate(path), target),
                None if path.ends_with('/') => self.files.make_folder(&locate(path)),
                None => self.files.write(&locate(path), *text),
            }
        }
        self
    }

    pub fn with_git_in(self, folder: &str) -> Self {
        let [head, objects, refs] = ["HEAD", "objects/", "refs/"].map(|name| format!("{folder}/.git/{name}"));
        self.with(&[(&head, "ref: refs/heads/main\n"), (&objects, ""), (&refs, "")])
    }

    pub fn asking(mut self, names: &str) -> Self {
        self.params.dialects = dialects(names);
        self
    }

    pub fn run_in(mut self, folder: &str) -> Self {
        self.params.cwd = AbsPath::assert(locate(folder));
        self
    }

    pub fn findings(&self) -> Vec<Finding> {
        let files = Arc::new(self.files.clone());
        instructd_doctor::diagnose(files, &host(), &self.params, &|_| {}).unwrap().findings
    }

    /// The warnings and errors, each as `code path`.
    pub fn grave(&self) -> Vec<String> {
        self.findings().iter().filter(|it| it.severity != Severity::Note).map(summary).collect()
    }

    /// The finding that is summed up as `wanted`, of any severity.
    #[track_caller]
    pub fn finding(&self, wanted: &str) -> Finding {
        let findings = self.findings();
        let found = findings.iter().find(|it| summary(it) == wanted);
        found.unwrap_or_else(|| panic!("no `{wanted}` in {findings:#?}")).clone()
    }

    /// `wanted` is the only warning, and its message or its fix has these words.
    #[track_caller]
    pub fn warns(&self, wanted: &str, words: &str) {
        assert_eq!(self.grave(), [wanted]);
        let finding = self.finding(wanted);
        let text = format!("{}\n{}", finding.message, finding.fix.unwrap().message);
        assert!(text.contains(words), "{text}");
    }

    /// Not even a note.
    #[track_caller]
    pub fn has_no_finding(&self) {
        assert_eq!(Vec::from_iter(self.findings().iter().map(summary)), [""; 0]);
    }

    #[track_caller]
    pub fn is_quiet(&self) {
        assert_eq!(self.grave(), [""; 0], "{:#?}", self.findings());
    }
}

pub fn summary(finding: &Finding) -> String {
    format!("{} {}", finding.code.name(), show(&finding.path))
}
