//! How much of each source a conversation has been sent. Only hashes: instruction text is never stored.

use std::collections::{BTreeMap, HashMap, HashSet};

use instructd_proto::wire::conversation::{ConfirmParams, Removed, TextRef};
use instructd_proto::wire::{AbsPath, Answer, Source, State};
use serde::{Deserialize, Serialize};

/// Both maps go by a source's id.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    delivered: BTreeMap<String, Delivered>,
    /// The digest of each text that the client has put off.
    #[serde(default)]
    deferred: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Delivered {
    path: Option<AbsPath>,
    digest: String,
    /// Set while only the beginning of the text was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    so_far: Option<Progress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub bytes: usize,
    pub parts: u32,
}

/// Why a source has to be sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Debt {
    New,
    Changed,
    Begun(Progress),
}

impl Ledger {
    /// `None` if the conversation has this text in full, or the source has no text.
    pub fn debt(&self, source: &Source) -> Option<Debt> {
        let digest = source.digest.as_ref()?;
        match self.delivered.get(&source.id) {
            None => Some(Debt::New),
            Some(earlier) if earlier.digest != *digest => Some(Debt::Changed),
            Some(earlier) => earlier.so_far.map(Debt::Begun),
        }
    }

    pub fn is_deferred(&self, source: &Source) -> bool {
        source.digest.is_some() && self.deferred.get(&source.id) == source.digest.as_ref()
    }

    /// What was delivered and is not in `answer`.
    pub fn removed(&self, answer: &Answer) -> Vec<Removed> {
        // What the model has of a file that cannot be read just now still applies.
        let applying = answer.sources.iter().filter(|it| it.digest.is_some() || it.state == State::Error);
        let applying: HashSet<&String> = applying.map(|source| &source.id).collect();
        let reasons: HashMap<_, _> = answer.skipped.iter().map(|entry| (&entry.path, entry.reason)).collect();
        let gone = self.delivered.iter().filter(|(id, _)| !applying.contains(id));
        gone.map(|(id, Delivered { path, .. })| {
            let reason = path.as_ref().and_then(|path| reasons.get(path).copied());
            Removed { id: id.clone(), path: path.clone(), reason }
        })
        .collect()
    }

    pub fn book(&mut self, sent: TextRef) {
        let TextRef { id, path, digest, up_to, .. } = sent;
        let earlier = self.delivered.get(&id).filter(|it| it.digest == digest).and_then(|it| it.so_far);
        let so_far = up_to.map(|bytes| match earlier {
            // The same part was confirmed twice.
            Some(earlier) if earlier.bytes == bytes => earlier,
            _ => Progress { bytes, parts: earlier.map_or(1, |it| it.parts + 1) },
        });
        self.deferred.remove(&id);
        self.delivered.insert(id, Delivered { path, digest, so_far });
    }

    pub fn settle(&mut self, receipt: ConfirmParams) {
        receipt.removed.iter().for_each(|id| self.strike(id));
        self.deferred.extend(receipt.deferred.into_iter().map(|text| (text.id, text.digest)));
        receipt.sent.into_iter().for_each(|text| self.book(text));
    }

    pub fn strike(&mut self, id: &str) {
        self.delivered.remove(id);
    }

    /// Forgets that sources were put off once they are gone, so that they are new if they return.
    pub fn prune(&mut self, answer: &Answer) {
        let present: HashSet<&String> = answer.sources.iter().map(|source| &source.id).collect();
        self.deferred.retain(|id, _| present.contains(id));
    }
}
