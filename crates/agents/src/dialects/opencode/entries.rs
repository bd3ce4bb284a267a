//! From an entry of `instructions` to its files.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use instructd_loader::glob_search::{Pattern, Search};
use instructd_loader::settings_file::{self, Origin};
use instructd_loader::{Boundary, Cause, Opened, Reach};
use instructd_proto::wire::{Reason, Scope, Skipped, Why, limits};
use regex::{Captures, Regex};

use super::session::Session;

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{(env|file):([^}]+)\}").expect("a valid pattern"));

pub(super) struct Entry {
    /// As written, so that no message quotes a variable's value.
    pub text: String,
    pub origin: Origin,
    pub line: Option<usize>,
}

/// What the entries of one answer may still spend.
struct Allowance {
    /// Looked at on disk.
    names: usize,
    /// Of globs, which are compiled a part at a time.
    parts: usize,
}

/// Why an entry gives nothing, or not all.
type Failure = (Reason, String);

impl Session<'_, '_> {
    pub(super) fn follow(&mut self, entries: &[Entry]) {
        let mut left = Allowance { names: limits::ANSWER_PROBES, parts: limits::IMPORTS };
        for entry in entries {
            let Err((reason, cause)) = self.take_entry(entry, &mut left) else {
                continue;
            };
            let config = entry.origin.file.as_ref().unwrap_or(&self.loader.place.cwd);
            let message = format!("the entry `{:.200}` is skipped: {cause}", entry.text);
            let skipped = Skipped::new(config, reason, message).key("instructions").line(entry.line);
            self.loader.skip_for(Cause::Entry(entry.text.clone()), skipped);
            if left.names == 0 || left.parts == 0 {
                break;
            }
        }
    }

    fn take_entry(&mut self, entry: &Entry, left: &mut Allowance) -> Result<(), Failure> {
        let Origin { file: config, scope, reach } = &entry.origin;
        let agent = self.variant.agent.name;
        left.parts = left.parts.saturating_sub(1);
        let text = self.substitute(entry)?;
        if text.starts_with("https://") || text.starts_with("http://") {
            return Err((Reason::Remote, format!("{agent} fetches it, and instructd fetches nothing")));
        }
        let (bases, glob, hidden) = self.bases(&text);
        let pattern = Pattern::new(glob, hidden).map_err(|problem| (Reason::InvalidGlob, problem.message))?;
        left.parts = left.parts.saturating_sub(pattern.weight());
        if left.parts == 0 {
            let cause = format!("from here on the entries pass the limit of {} path parts", limits::IMPORTS);
            return Err((Reason::TooBroad, cause));
        }
        let verdicts = self.loader.skipped.len();
        let mut search = Search::new(&pattern, reach, &mut left.names);
        let is_users = *scope != Scope::Project && (!hidden || self.no_project.is_some());
        let mut matched = false;
        for base in &bases {
            // Each folder above would be listed as untrusted, though the entry has found its file.
            if matched && self.loader.leads_out(base, reach) {
                continue;
            }
            for path in
                search.run(self.loader, base).map_err(|cause| (Reason::TooBroad, cause.to_string()))?
            {
                let in_worktree = path.starts_with(&self.loader.place.real_root);
                let scope = if in_worktree { Scope::Project } else { *scope };
                self.take(&path, scope, &self.loader.narrow(reach, &path), Why::Setting, config.as_deref());
                self.named_by_user.extend(is_users.then_some(path));
                matched = true;
            }
        }
        // Only a look that costs no listing is worth making for a hint.
        if let Some(config) = config.as_deref().filter(|_| hidden && pattern.is_literal())
            && let Some(folder) = config.parent().filter(|folder| !bases.iter().any(|base| base == folder))
            && let Some(beside) = search.run(self.loader, folder).ok().and_then(|mut found| found.pop_first())
            && !self.taken.contains(&beside)
        {
            let message =
                format!("{agent} looks for a relative entry from where it starts, not beside its config");
            let skipped = Skipped::new(&beside, Reason::OutOfReach, message).line(entry.line);
            self.loader
                .skip_for(Cause::Beyond(Boundary::Outside), entry.origin.causes(skipped, "instructions"));
        }
        let is_explained = matched || self.loader.skipped.len() > verdicts;
        if is_explained { Ok(()) } else { Err((Reason::NoMatch, "it matches no file".into())) }
    }

    /// The folders in which to try `entry`, its glob, and whether that matches dot files.
    fn bases<'e>(&self, entry: &'e str) -> (Vec<PathBuf>, &'e str, bool) {
        match entry.rsplit_once('/').filter(|_| entry.starts_with('/') || entry.starts_with("~/")) {
            Some((folder, name)) => (
                vec![settings_file::locate(folder, Path::new("/"), self.loader.env.home().as_deref())],
                name,
                false,
            ),
            None if self.no_project.is_some() => (self.config_dir.iter().cloned().collect(), entry, true),
            None => (self.folders.iter().map(PathBuf::from).collect(), entry, true),
        }
    }

    fn substitute(&mut self, entry: &Entry) -> Result<String, Failure> {
        let mut text = String::new();
        let mut copied = 0;
        for found in VARIABLE.captures_iter(&entry.text) {
            text += &entry.text[copied..found.get_match().start()];
            text += &self.value(&entry.origin, &found)?;
            copied = found.get_match().end();
            if text.len().max(copied) > limits::PATH_BYTES {
                break;
            }
        }
        text += &entry.text[copied..];
        if text.len().max(entry.text.len()) > limits::PATH_BYTES {
            return Err((
                Reason::InvalidGlob,
                format!("it is longer than the limit of {} bytes", limits::PATH_BYTES),
            ));
        }
        Ok(text)
    }

    fn value(&mut self, origin: &Origin, variable: &Captures<'_>) -> Result<String, Failure> {
        if origin.reach != Reach::Anywhere {
            return Err((
                Reason::Untrusted,
                "its variables are expanded only after `instructd trust`".into(),
            ));
        }
        if &variable[1] == "env" {
            return Ok(self.loader.env.get(&variable[2]).unwrap_or_default().to_owned());
        }
        let base = origin.file.as_deref().and_then(Path::parent).unwrap_or(&self.loader.place.real_cwd);
        let path = settings_file::locate(&variable[2], base, self.loader.env.home().as_deref());
        match self.loader.open(&path, &self.loader.narrow(&origin.reach, &path)) {
            Opened::File(file) => Ok(String::from_utf8_lossy(&file.bytes).trim().to_owned()),
            Opened::Untrusted => Err((Reason::Untrusted, "its file leads out of the worktree".into())),
            _ => Err((
                Reason::InvalidSettings,
                format!("its file cannot be read, so {}", self.variant.if_broken),
            )),
        }
    }
}
