//! Which files one glob of a rule matches, for each agent that waits for it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use instructd_agents::{Agent, names};
use instructd_loader::syntax::frontmatter;
use instructd_loader::{GlobStyle, Matcher};
use instructd_proto::wire::Result;

use super::inspector::Inspector;
use super::readers::{Fate, Reader};
use instructd_context::{Arrival, Portion};

pub struct GlobMatches {
    /// The bytes of the glob.
    pub span: Range<usize>,
    /// One glob, or all of the rule's if that one only takes files away.
    pub globs: Vec<String>,
    /// The agents that agree, with their files from the root, sorted.
    pub verdicts: Vec<(Vec<&'static Agent>, Vec<PathBuf>)>,
}

impl Inspector<'_> {
    /// For the glob at the byte `offset` of `text`, the text of the rule at `path`.
    pub fn glob_at(&self, path: &Path, text: &str, offset: usize) -> Result<Option<GlobMatches>> {
        let head = &text[..text.len() - frontmatter::split(text).body.len()];
        if offset >= head.len() {
            return Ok(None);
        }
        let mut found: Option<GlobMatches> = None;
        let mut by_style: BTreeMap<GlobStyle, Vec<PathBuf>> = BTreeMap::new();
        for Reader { agent, fate } in self.readers(path)? {
            let Fate::Gets(Portion { arrival: Arrival::ByGlobs(globs), globs: Some(style), .. }) = fate
            else {
                continue;
            };
            let spans =
                globs.iter().flat_map(|glob| head.match_indices(glob).map(|(at, it)| at..at + it.len()));
            let Some(span) = spans.filter(|span| span.contains(&offset)).max_by_key(Range::len) else {
                continue;
            };
            let globs =
                if head[span.clone()].starts_with('!') { globs } else { vec![head[span.clone()].to_owned()] };
            let found = found.get_or_insert(GlobMatches { span: span.clone(), globs, verdicts: Vec::new() });
            if found.span != span {
                continue;
            }
            let files = by_style
                .entry(style)
                .or_insert_with(|| self.matches(path, &Matcher::new(found.globs.clone(), style)));
            match found.verdicts.iter_mut().find(|(_, known)| known == files) {
                Some((agents, _)) => agents.push(agent),
                None => found.verdicts.push((vec![agent], files.clone())),
            }
        }
        Ok(found)
    }

    fn matches(&self, rule: &Path, matcher: &Matcher) -> Vec<PathBuf> {
        let root = self.root();
        let folder = Some(names::folder_of(rule)).filter(|it| it.starts_with(root)).unwrap_or(root);
        let files =
            self.checkup.examination.snapshot.tree().files().map(|file| root.join(OsStr::from_bytes(file)));
        let matching = files.filter(|file| file.starts_with(folder) && matcher.matches(file, folder, root));
        let mut files = Vec::from_iter(matching.map(|file| self.snapshot.relative(&file).to_owned()));
        files.sort();
        files
    }
}
