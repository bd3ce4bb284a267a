//! Takes one session through one event. All of this may wait for the file system.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use foldhash::HashSet;
use instructd_context::{Documents, Expected};
use instructd_loader::Host;
use instructd_proto::wire::hook::Occasion;
use instructd_proto::wire::{Query, Result};
use instructd_vfs::Recall;
use lru::LruCache;

use super::due::{Due, DueFile};
use super::earlier::{EarlierReads, has_reads, without_reads};
use super::journal::{self, Journal};
use super::memo::Memo;
use super::session::{Brought, Receipt, Session};
use super::{switch, wording};
use crate::store::Store;

const LIVE_SESSIONS: NonZeroUsize = NonZeroUsize::new(128).unwrap();

pub struct Sessions {
    host: Arc<Host>,
    store: Store<Session>,
    journal: Journal,
    /// These count before what is stored, so a full disk repeats no text.
    live: Mutex<LruCache<String, Arc<Mutex<Option<Live>>>>>,
    /// `None` where the user has switched the hooks off.
    expected: Memo<Option<Expected>>,
    met: Memo<HashSet<PathBuf>>,
}

struct Live {
    session: Session,
    /// Nothing is due while the files stay as they are in this.
    settled: Weak<Option<Expected>>,
    has_waiting: bool,
    earlier: Option<EarlierReads>,
}

struct Lookup {
    /// The query that `current` answers.
    asked: Query,
    current: Arc<Option<Expected>>,
    /// What this event's own reads bring.
    brought: Arc<HashSet<PathBuf>>,
}

pub struct Ask {
    /// `None` for a text that serves one request.
    pub id: Option<String>,
    pub parent: Option<String>,
    pub query: Query,
    pub occasion: Occasion,
}

/// What to book once a text is out.
pub struct Pending {
    id: Option<String>,
    agent: String,
    root: PathBuf,
    receipt: Receipt,
}

impl Sessions {
    pub fn new(host: Arc<Host>) -> Self {
        Self {
            store: Store::new(host.state_dir.join("sessions")),
            journal: Journal::of(&host),
            live: Mutex::new(LruCache::new(LIVE_SESSIONS)),
            expected: Memo::new(|expected| expected.as_ref().map_or(0, Expected::bytes)),
            met: Memo::new(|paths| paths.iter().map(|path| path.as_os_str().len()).sum()),
            host,
        }
    }

    pub fn offer(&self, ask: Ask) -> Result<Option<(String, Pending)>> {
        let Ask { id, parent, mut query, occasion } = ask;
        let agent = query.dialect.as_ref().map(ToString::to_string).unwrap_or_default();
        let slot = id.as_deref().map(|id| self.slot(id)).unwrap_or_default();
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = slot.is_none();
        let live = match &mut *slot {
            Some(live) => live,
            None => slot.insert(Live::of(self.open(id.as_deref(), parent.as_deref()))),
        };
        if id.is_some() && (is_new || occasion.change.is_some()) {
            self.journal.note_event(&agent);
        }
        if let Some(folder) = live.session.folder.clone().filter(|_| occasion.keeps_folder) {
            query.cwd = folder;
        }
        let mut is_changed = is_new || occasion.change.is_some();
        let outcome = self.advance(live, &query, &occasion, &mut is_changed);
        if let Some(id) = id.as_deref().filter(|_| is_changed) {
            self.save(id, &live.session);
        }
        Ok(outcome?.map(|(text, root, receipt)| (text, Pending { id, agent, root, receipt })))
    }

    fn advance(
        &self,
        live: &mut Live,
        query: &Query,
        occasion: &Occasion,
        is_changed: &mut bool,
    ) -> Result<Option<(String, PathBuf, Receipt)>> {
        let session = &mut live.session;
        *is_changed |= occasion.delegation.is_some_and(|delegation| session.delegate(delegation));
        session.enter(query, occasion.change, occasion.part);
        let is_undisturbed = occasion.change.is_none() && occasion.delegation.is_none();
        live.earlier.take_if(|earlier| !(is_undisturbed && earlier.hold_for(query)));
        let Lookup { asked, current, brought } =
            self.look_up(session, &mut live.earlier, query, occasion, is_changed)?;
        let Some(expected) = &*current else { return Ok(None) };
        let on_read = Vec::from_iter(Brought::among(expected));
        let of_earlier = live.earlier.iter().flat_map(|it| &it.brought);
        let of_later =
            on_read.iter().filter(|file| live.earlier.iter().all(|it| !it.met.contains(&file.path)));
        session.visit(of_earlier.chain(of_later).filter(|it| brought.contains(&it.path)));

        let is_settled = !*is_changed && Weak::ptr_eq(&live.settled, &Arc::downgrade(&current));
        if is_settled && (!live.has_waiting || brought.is_empty()) {
            return Ok(None);
        }
        if occasion.only_reads {
            session.reload_start();
        }
        *is_changed |= session.take_down(expected);
        let mut due = Due::of(session, expected, &brought, occasion.only_reads, live.earlier.is_none());
        let shown = due.take_shown(&occasion.shown);
        *is_changed |= !shown.sent.is_empty();
        session.book(shown);
        live.settled = if due.is_empty() { Arc::downgrade(&current) } else { Weak::new() };
        live.has_waiting = due.has_waiting;
        // The reads that the next event has to ask about. `None` stands for all.
        let later = match due.is_done_with_earlier_reads(expected) && has_reads(&asked) {
            true if due.files.iter().any(DueFile::is_on_read) => Some(query.clone()),
            true => Some(without_reads(query)),
            false => live.earlier.is_some().then(|| asked.clone()),
        };
        let (known, record) = (live.earlier.take(), self.expected.record(&asked, &current));
        live.earlier =
            later.zip(record).map(|(later, it)| EarlierReads::extended(known, expected, it, later));
        Ok(wording::compose(&due, occasion)
            .map(|(text, receipt)| (text, expected.real_root.clone(), receipt)))
    }

    /// What is expected after this event's reads. Drops `earlier` if it cannot stand in for the reads before.
    fn look_up(
        &self,
        session: &mut Session,
        earlier: &mut Option<EarlierReads>,
        query: &Query,
        occasion: &Occasion,
        is_changed: &mut bool,
    ) -> Result<Lookup> {
        let known = earlier.as_ref().map_or_else(|| session.query(query), |it| it.later.clone());
        let current = self.expected_for(&known, Recall::default)?;
        let Some(expected) = current.as_ref().as_ref().filter(|_| has_reads(query)) else {
            return Ok(Lookup { asked: known, current, brought: Arc::default() });
        };
        let recall = || self.expected.recall(&known);
        let brought =
            self.met.get(query, recall, |view| instructd_context::met_on_reads(view, &self.host, query))?;
        let met = earlier.as_ref().map_or(&expected.met, |it| &it.met);
        let is_noticed = query.paths.len() + query.mentions.len() > occasion.unnoticed.len();
        if !session.notice(&brought, met, is_noticed) && brought.is_subset(met) {
            return Ok(Lookup { asked: known, current, brought });
        }
        *is_changed = true;
        let has_all_reads = session.remember(query);
        // It is put back only if it can serve, so an error leaves none that lacks this event's reads.
        let stand_in = earlier.take().filter(|_| has_all_reads);
        let mut asked = stand_in.as_ref().map_or_else(|| session.query(query), |it| it.later_with(query));
        let mut current = self.expected_for(&asked, recall)?;
        match (stand_in, &*current) {
            (Some(stand_in), Some(expected)) if stand_in.bear_on(expected, session) => {
                asked = session.query(query);
                current = self.expected_for(&asked, recall)?;
            }
            (stand_in, _) => *earlier = stand_in,
        }
        // The answer for a start serves the next session too.
        if asked != known && has_reads(&known) {
            self.expected.forget(&known);
        }
        Ok(Lookup { asked, current, brought })
    }

    pub fn confirm(&self, Pending { id, agent, root, receipt }: Pending) {
        let slot = id.as_deref().map(|id| self.slot(id)).unwrap_or_default();
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let live = slot
            .get_or_insert_with(|| Live::of(id.as_deref().and_then(|id| self.load(id)).unwrap_or_default()));
        let paths: Vec<PathBuf> = receipt.sent.iter().map(|(path, _)| path.clone()).collect();
        let listed = Vec::from_iter(receipt.named.iter().map(|(path, _)| journal::File::listed(path)));
        live.session.book(receipt);
        let sizes = paths.iter().map(|path| {
            journal::File::new(path, live.session.sent[path].iter().map(|it| it.text_bytes).sum())
        });
        self.journal.note_delivery(&agent, &root, id.as_deref(), sizes.chain(listed).collect());
        id.inspect(|id| self.save(id, &live.session));
    }

    fn expected_for(&self, query: &Query, recall: impl FnOnce() -> Recall) -> Result<Arc<Option<Expected>>> {
        self.expected.get(query, recall, |view| {
            let is_off = switch::is_off(view, &self.host, query)?;
            (!is_off).then(|| Expected::of(view, &self.host, query, &Documents::default())).transpose()
        })
    }

    fn slot(&self, id: &str) -> Arc<Mutex<Option<Live>>> {
        self.live.lock().unwrap().get_or_insert_ref(id, Arc::default).clone()
    }

    fn open(&self, id: Option<&str>, parent: Option<&str>) -> Session {
        let Some(id) = id else { return Session::default() };
        let inherited = || {
            let parent = parent.filter(|parent| *parent != id)?;
            let slot = self.live.lock().unwrap().peek(parent).cloned();
            let live = slot.and_then(|slot| Some(slot.try_lock().ok()?.as_ref()?.session.clone()));
            live.or_else(|| self.load(parent))
        };
        self.load(id).or_else(inherited).unwrap_or_default()
    }

    /// A session that cannot be read begins again, which only repeats some text.
    fn load(&self, id: &str) -> Option<Session> {
        self.store.load(id).inspect_err(|error| tracing::warn!("{:?}", error.message)).ok()?
    }

    fn save(&self, id: &str, session: &Session) {
        let _ = self.store.save(id, session).inspect_err(|error| tracing::warn!("{:?}", error.message));
    }

    #[cfg(test)]
    pub fn most_reads_asked_about(&self) -> usize {
        self.expected.queries().iter().map(|query| query.paths.len()).max().unwrap_or_default()
    }

    pub fn clear(&self) {
        self.expected.clear();
        self.met.clear();
        self.live.lock().unwrap().clear();
    }
}

impl Live {
    fn of(session: Session) -> Self {
        Self { session, settled: Weak::new(), has_waiting: false, earlier: None }
    }
}
