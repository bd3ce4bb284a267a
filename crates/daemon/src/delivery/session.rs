//! What one model's context holds, of its agent's own files and of ours. Only hashes: text is never stored.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use foldhash::HashSet as Paths;
use instructd_context::{Expected, KnownSections, Offered, Present, ReceivedText, When};
use instructd_loader::path_text;
use instructd_loader::state::Stored;
use instructd_proto::wire::hook::{Change, Delegation, Part};
use instructd_proto::wire::{AbsPath, Query, limits};
use instructd_text::is_extended_by;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub folder: Option<AbsPath>,
    root: Option<AbsPath>,
    /// Only the reads and mentions that brought something. The others would make each event cost more.
    reads: Vec<PathBuf>,
    mentions: Vec<PathBuf>,
    /// The files that only touches have brought on which the agent loads nothing by itself.
    #[serde(default, with = "path_text::exact_keys")]
    unloaded: BTreeMap<PathBuf, ()>,
    /// False until the agent's start is in `own`.
    has_start: bool,
    #[serde(with = "path_text::exact_keys")]
    pub(super) own: BTreeMap<PathBuf, Loaded>,
    /// A file that two folders import is sent for each.
    #[serde(with = "path_text::exact_keys")]
    pub(super) sent: BTreeMap<PathBuf, Vec<Sent>>,
    /// A hash of each file or description that the model was only told of.
    #[serde(with = "path_text::exact_keys")]
    pub(super) named: BTreeMap<PathBuf, u64>,
    /// For each file that a read has brought, a number that is larger the later that was.
    #[serde(with = "path_text::exact_keys")]
    pub(super) last_read: BTreeMap<PathBuf, u64>,
    /// The last event with a change, and which of its parts have come.
    round: Option<(u32, Vec<u8>)>,
    /// While this stands for subagents: how many of them run, and the session that has called them.
    caller: Option<(u32, Box<Self>)>,
}

impl Stored for Session {
    const FORMAT: u32 = 2;
}

/// A file as it was when the agent loaded it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    pub received: ReceivedText,
    /// False for a file that we would never send, such as a personal one.
    is_followed: bool,
    /// Whether the model was told that this text is out of date.
    is_withdrawn: bool,
    /// What sync had copied into it, each as a text of its original.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    copies: Vec<Loaded>,
}

/// A session, beside the files as they are now.
#[derive(Default)]
pub struct Review<'s> {
    /// What the model has that still holds.
    pub has: KnownSections,
    /// Each file of which it has a text that does not.
    pub outdated: Vec<(&'s Path, &'s ReceivedText)>,
    /// By the real path of an original, the file in force that has a copy of it.
    pub copied_to: HashMap<&'s Path, &'s Path>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub received: ReceivedText,
    /// The size of the latest text, without what was said around it.
    pub text_bytes: usize,
    /// Of a text that comes in parts, and is not in `held` before its last.
    pub progress: Option<Progress>,
    pub is_lost_on_resume: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The hashes of the file, and of the text that is sent of it.
    pub file: u64,
    pub text: u64,
    /// How many parts were sent, and where in the text the next one begins.
    pub parts: u32,
    pub offset: usize,
}

/// A file that comes with a read.
pub struct Brought {
    pub path: PathBuf,
    pub real: PathBuf,
    is_import: bool,
}

impl Brought {
    pub fn among(expected: &Expected) -> impl Iterator<Item = Self> {
        let on_read = expected.offered.iter().filter(|it| it.when != When::Start);
        on_read.map(|it| Self {
            path: it.path.clone(),
            real: it.real.clone(),
            is_import: it.origin != it.path,
        })
    }
}

/// What a text tells the model, to be booked once it is out.
#[derive(Default)]
pub struct Receipt {
    /// The files whose earlier text no longer counts.
    pub withdrawn: Vec<PathBuf>,
    pub sent: Vec<(PathBuf, Sent)>,
    pub named: Vec<(PathBuf, u64)>,
}

impl Session {
    /// Returns whether that has changed anything.
    pub fn delegate(&mut self, delegation: Delegation) -> bool {
        match (delegation, self.caller.take()) {
            (Delegation::Begins, None) => self.caller = Some((1, Box::new(std::mem::take(self)))),
            (Delegation::Begins, Some((count, caller))) => self.caller = Some((count + 1, caller)),
            (Delegation::Ends, Some((count @ 2.., caller))) => self.caller = Some((count - 1, caller)),
            (_, Some((_, caller))) => *self = *caller,
            (_, None) => return false,
        }
        true
    }

    /// Takes note of where the agent is, and of what became of its context.
    pub fn enter(&mut self, query: &Query, change: Option<Change>, part: Option<Part>) {
        // One worktree can lie inside another, where its files would pass for nested ones.
        if self.root != query.root {
            (self.reads, self.mentions, self.own, self.has_start) = Default::default();
        }
        (self.folder, self.root) = (Some(query.cwd.clone()), query.root.clone());
        let Some(change) = change.filter(|_| self.begins_a_round(part)) else { return };
        if change != Change::Loaded {
            (self.sent, self.named) = Default::default();
        }
        match change {
            Change::Loaded => {
                // What was only named then may be gone too, and costs little to name again.
                if self.sent.values().flatten().any(|sent| sent.is_lost_on_resume) {
                    self.named.clear();
                }
                self.sent.values_mut().for_each(|all| all.retain(|sent| !sent.is_lost_on_resume));
                self.reload_start();
            }
            Change::Compacted => self.own.values_mut().for_each(Loaded::compact),
            Change::Cleared => (self.reads, self.mentions, self.own, self.has_start) = Default::default(),
            _ => (self.own, self.has_start) = Default::default(),
        }
    }

    fn begins_a_round(&mut self, part: Option<Part>) -> bool {
        match (&mut self.round, part) {
            (Some((event, seen)), Some(part)) if *event == part.event && !seen.contains(&part.number) => {
                seen.push(part.number);
                false
            }
            (round, part) => {
                *round = part.map(|part| (part.event, vec![part.number]));
                true
            }
        }
    }

    pub fn reload_start(&mut self) {
        self.own.retain(|_, own| own.received.when != When::Start);
        self.has_start = false;
    }

    /// `query` with this session's reads in place of its own.
    pub fn query(&self, query: &Query) -> Query {
        let mut query = query.clone();
        (query.paths, query.mentions) = (self.reads.clone(), self.mentions.clone());
        query
    }

    /// Past the limit the oldest go, so that a long session can go on. Returns whether all have stayed.
    pub fn remember(&mut self, query: &Query) -> bool {
        let mut has_all = true;
        for (known, paths) in [(&mut self.reads, &query.paths), (&mut self.mentions, &query.mentions)] {
            let mut seen: HashSet<_> = known.iter().map(|path| path.as_os_str()).collect();
            let paths = Vec::from_iter(paths.iter().map(|path| query.cwd.join(path)));
            let new = Vec::from_iter(paths.iter().filter(|path| seen.insert(path.as_os_str())).cloned());
            known.extend(new);
            has_all &= known.drain(..known.len().saturating_sub(limits::QUERY_PATHS)).len() == 0;
        }
        has_all
    }

    /// Takes note of the files that a touch has brought, of which `known` had come before. Returns whether the agent
    /// may now load one that it has passed over so far.
    pub fn notice(&mut self, brought: &Paths<PathBuf>, known: &Paths<PathBuf>, is_noticed: bool) -> bool {
        let before = self.unloaded.len();
        if is_noticed {
            brought.iter().for_each(|path| _ = self.unloaded.remove(path));
        } else {
            self.unloaded.extend(brought.difference(known).map(|path| (path.clone(), ())));
        }
        self.unloaded.len() < before
    }

    /// Takes down what the agent has just loaded, and returns whether there was any. A file that has come to
    /// apply from the start since then is not among it.
    pub fn take_down(&mut self, expected: &Expected) -> bool {
        let mut is_changed = !self.has_start;
        for own in expected.own.iter().filter(|own| !self.has_start || own.received.when != When::Start) {
            let is_passed_over = own.received.when != When::Start && self.unloaded.contains_key(&own.path);
            if !self.own.contains_key(&own.path) && !is_passed_over {
                let copy = |copy: &ReceivedText| {
                    Loaded::new(
                        copy.clone(),
                        copy.real != own.received.real && expected.follows(&copy.real),
                        Vec::new(),
                    )
                };
                let (is_followed, copies) =
                    (expected.follows(&own.received.real), own.copies.iter().map(copy).collect());
                self.own.insert(own.path.clone(), Loaded::new(own.received.clone(), is_followed, copies));
                is_changed = true;
            }
        }
        self.has_start = true;
        is_changed
    }

    /// Takes note of the files that a read has just brought. An import goes with its importer.
    pub fn visit<'b>(&mut self, brought: impl Iterator<Item = &'b Brought>) {
        let mut now = self.last_read.values().max().copied().unwrap_or_default();
        for file in brought {
            now += u64::from(!file.is_import);
            self.last_read.insert(file.path.clone(), now);
        }
    }

    /// Unless `expected` is for all reads, a file that it lacks is taken to be as it was.
    pub fn review(&self, expected: &Expected, has_all_reads: bool) -> Review<'_> {
        let holds =
            |received: &ReceivedText, progress: Option<Progress>| match expected.present(&received.real) {
                Present::Applies(now) => {
                    is_extended_by(&received.sections, now.identities())
                        && progress.is_none_or(|it| it.file == now.hash())
                }
                Present::Unknown => true,
                Present::Gone => !has_all_reads || received.sections.is_empty() && progress.is_none(),
            };
        let own = || self.own.iter().filter(|(_, own)| !own.is_withdrawn);
        let loaded = own().flat_map(|(_, own)| own.copies.iter().chain([own]));
        let followed = loaded.filter(|it| it.is_followed && !it.is_withdrawn).map(|it| &it.received);
        // The new text of a file takes the place of all that the model has of it: its own, a copy, and ours.
        let texts = followed
            .map(|received| (received, None))
            .chain(self.sent.values().flatten().map(|it| (&it.received, it.progress)));
        let replaced: HashSet<&Path> =
            texts.filter(|(received, progress)| !holds(received, *progress)).map(|it| &*it.0.real).collect();
        let is_void =
            |it: &Loaded| it.is_withdrawn || it.is_followed && replaced.contains(&*it.received.real);

        let mut review = Review::default();
        for (path, own) in own() {
            for copy in own.copies.iter().filter(|copy| !copy.is_withdrawn) {
                review.outdated.extend(is_void(copy).then_some((&*copy.received.real, &copy.received)));
                review.copied_to.extend((!is_void(own)).then_some((&*copy.received.real, &**path)));
            }
            if is_void(own) {
                review.outdated.push((path, &own.received));
            } else {
                review.has.add_own(&own.received);
                own.copies
                    .iter()
                    .filter(|copy| !is_void(copy))
                    .for_each(|copy| review.has.add(&copy.received));
            }
        }
        for (path, Sent { received, .. }) in
            self.sent.iter().flat_map(|(path, all)| all.iter().map(move |it| (path, it)))
        {
            if replaced.contains(&*received.real) {
                review.outdated.push((path, received));
            } else {
                review.has.add(received);
            }
        }
        review
    }

    /// What was sent of `file` before.
    pub fn sent_of(&self, file: &Offered) -> Option<&Sent> {
        self.sent.get(&file.path)?.iter().find(|sent| sent.received.when == file.when)
    }

    pub fn book(&mut self, receipt: Receipt) {
        for path in &receipt.withdrawn {
            self.sent.remove(path);
            self.own.get_mut(path).into_iter().for_each(|own| own.is_withdrawn = true);
        }
        let copies = self.own.values_mut().flat_map(|own| &mut own.copies);
        copies.for_each(|copy| copy.is_withdrawn |= receipt.withdrawn.contains(&copy.received.real));
        for (path, mut sent) in receipt.sent {
            self.named.remove(&path);
            let all = self.sent.entry(path).or_default();
            sent.is_lost_on_resume |= all
                .extract_if(.., |it| it.received.when == sent.received.when)
                .any(|it| it.is_lost_on_resume);
            all.push(sent);
        }
        self.named.extend(receipt.named);
    }
}

impl Loaded {
    fn new(received: ReceivedText, is_followed: bool, copies: Vec<Self>) -> Self {
        Self { received, is_followed, is_withdrawn: false, copies }
    }

    /// The agent keeps its start, and does not load again what came on a read.
    fn compact(&mut self) {
        self.is_withdrawn = false;
        self.copies.iter_mut().for_each(Self::compact);
        if self.received.when != When::Start {
            (self.received.sections, self.received.is_cut) = Default::default();
        }
    }
}
