//! Turns what a dialect has gathered into an answer.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use instructd_proto::wire::{AbsPath, Answer, Dialect, Reason, Skipped, Source, limits};
use instructd_vfs::Kind;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::Loader;
use crate::cause::Causes;

/// An answer with its texts and no revision yet, and the causes behind its messages.
pub struct Prediction {
    pub answer: Answer,
    pub causes: Causes,
}

impl Loader<'_> {
    pub fn finish(mut self, dialect: Dialect) -> Prediction {
        let mut seen = HashSet::default();
        self.skipped.retain(|entry| seen.insert(entry.clone()));
        let fits = bound_size(&mut self.sources);
        identify(&mut self.sources);
        let too_broad = self.skipped.iter().any(|entry| entry.reason == Reason::TooBroad);
        let mut answer = Answer::new(dialect, AbsPath::assert(&self.place.root));
        answer.trusted = self.place.trusted;
        answer.complete = fits && !too_broad && !self.lookup.0.is_exhausted();
        (answer.sources, answer.skipped, answer.env_read) =
            (self.sources, self.skipped, self.env.names_read());
        Prediction { answer, causes: self.causes }
    }

    /// Lists as `not_read` each of `names` in a visited folder that has no verdict yet.
    pub fn list_unread(&mut self, agent: &str, names: &[(&str, Kind)]) {
        let sources =
            self.sources.iter().flat_map(|it| it.path.iter().chain(&it.real_path).chain(&it.imports));
        let judged = sources.chain(self.skipped.iter().map(|entry| &entry.path));
        // A folder of rules has a verdict once a file in it has one.
        let mut judged: HashSet<&Path> = judged.flat_map(|path| path.ancestors()).collect();
        let mut unread = Vec::new();
        let mut folders = HashSet::default();
        for folder in
            self.visited.iter().filter(|folder| folders.insert(*folder) && self.lookup.is_folder(folder))
        {
            let paths = names.iter().map(|(name, kind)| (folder.join(name), kind));
            let present =
                paths.filter(|(path, kind)| self.lookup.find(path).is_ok_and(|it| it.kind == **kind));
            unread.extend(present.map(|(path, _)| path));
        }
        let message = format!("{agent} does not read it");
        let unread = unread.iter().filter(|path| judged.insert(path));
        let entries: Vec<_> = unread.map(|path| Skipped::new(path, Reason::NotRead, &message)).collect();
        self.skipped.extend(entries);
    }
}

/// One file can load many times, so the view's limit on reading does not bound an answer.
fn bound_size(sources: &mut [Source]) -> bool {
    let mut total = 0;
    for source in sources {
        total += source.bytes;
        if total > limits::ANSWER_BYTES && source.bytes > 0 {
            let cause = format!("it passes the limit of {} MiB for one answer", limits::ANSWER_BYTES >> 20);
            *source = std::mem::replace(source, Source::new(None, source.scope)).failed(cause);
        }
    }
    total <= limits::ANSWER_BYTES
}

fn identify(sources: &mut [Source]) {
    let mut uses: HashMap<String, usize> = HashMap::default();
    for source in sources {
        let path = source.path.as_ref().map(ToString::to_string).unwrap_or_default();
        let name = source.key.as_ref().map_or_else(|| path.clone(), |key| format!("{path}#{key}"));
        let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        source.id = if *count == 1 { name } else { format!("{count}:{name}") };
        source.digest = source.content.as_ref().map(|text| digest(text));
    }
}

/// The `digest` of a source with this text.
pub fn digest(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

/// Sets the revision, after leaving the texts out if `content` is false.
pub fn seal(mut answer: Answer, content: Option<bool>) -> Answer {
    // Each source's digest stands for its text.
    let texts: Vec<_> = answer.sources.iter_mut().map(|source| source.content.take()).collect();
    let mut hasher = Xxh3Default::new();
    hasher.update(&serde_json::to_vec(&answer).expect("an answer is plain data"));
    hasher.update(&[u8::from(content != Some(false))]);
    answer.revision = format!("{:032x}", hasher.digest128());
    if content != Some(false) {
        answer.sources.iter_mut().zip(texts).for_each(|(source, text)| source.content = text);
    }
    answer
}
