//! What stands in for a session's earlier reads, so that an event need not work out again what they bring.
//!
//! The model has had all that they bring. While their record is current, none of it can be due, and an event
//! asks only about the later reads. After any change it asks about all reads again.

use std::path::PathBuf;

use foldhash::HashSet;
use instructd_context::{Expected, ReceivedText, When};
use instructd_proto::wire::Query;
use instructd_vfs::Record;

use super::session::{Brought, Session};

pub struct EarlierReads {
    /// The session's query, with only the later reads.
    pub later: Query,
    /// As [`Expected::met`], for all reads.
    pub met: HashSet<PathBuf>,
    pub brought: Vec<Brought>,
    record: Record,
}

impl EarlierReads {
    /// Adds `expected`, which has `record`, to what is known. `later` has the reads that must stay in the query.
    pub fn extended(known: Option<Self>, expected: &Expected, record: Record, later: Query) -> Self {
        let (mut met, mut brought, record) = match known {
            Some(Self { met, brought, record: mut all, .. }) => {
                all.add(&record);
                (met, brought, all)
            }
            None => (HashSet::default(), Vec::new(), record),
        };
        brought.extend(Brought::among(expected).filter(|it| !met.contains(&it.path)));
        met.extend(expected.met.iter().cloned());
        Self { later, met, brought, record }
    }

    /// Whether the agent starts as it did, and no file has changed. That takes one `stat` for each.
    pub fn hold_for(&mut self, query: &Query) -> bool {
        without_reads(query) == without_reads(&self.later) && self.record.verify()
    }

    /// The query for the later reads, and those of `event`.
    pub fn later_with(&self, event: &Query) -> Query {
        let mut query = self.later.clone();
        query.paths.extend_from_slice(&event.paths);
        query.mentions.extend_from_slice(&event.mentions);
        query
    }

    /// Whether they bear on what the agent loads on the later reads, which `expected` is for. It may pass over a
    /// file that it has had under another name, or load a copy of one that only an earlier read has brought.
    pub fn bear_on(&self, expected: &Expected, session: &Session) -> bool {
        let is_repeat = |new: &ReceivedText| session.own.values().any(|it| it.received.real == new.real);
        let is_of_earlier = |new: &ReceivedText| {
            !expected.follows(&new.real) && self.brought.iter().any(|it| it.real == new.real)
        };
        let mut new = expected.own.iter().filter(|it| !session.own.contains_key(&it.path));
        new.any(|it| {
            it.received.when != When::Start && is_repeat(&it.received) || it.all_received().any(is_of_earlier)
        })
    }
}

pub fn has_reads(query: &Query) -> bool {
    !(query.paths.is_empty() && query.mentions.is_empty())
}

pub fn without_reads(query: &Query) -> Query {
    let mut query = query.clone();
    (query.paths, query.mentions) = Default::default();
    query
}
