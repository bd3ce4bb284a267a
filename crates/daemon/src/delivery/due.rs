//! What is due to a session, and in which order it should get it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use foldhash::HashSet as Paths;
use instructd_context::{Expected, Gap, Listed, ReceivedText, When};
use instructd_proto::limits;
use instructd_text::budget_bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::session::{Progress, Receipt, Review, Sent, Session};

/// What the opening sentence takes of a start, with the shortest list of the files that did not fit.
const OPENING_BYTES: usize = 128;
pub const LEAST_LIST_BYTES: usize = 160;
/// What a file's heading takes besides its path, and the same with a remark in it.
const HEADING_BYTES: [usize; 2] = [8, 200];
/// Each further event repeats the opening and some headings. That is at most one part in this many of its text.
const REPEATED_SHARE: usize = 16;

#[derive(Default)]
pub struct Due<'s> {
    /// First what this event's files bring, then the start, then other folders, the latest first.
    pub files: Vec<DueFile<'s>>,
    /// The files of which the model has a text that does not apply, and that nothing replaces. Each comes
    /// with the file that has a copy of it.
    pub gone: Vec<(PathBuf, Option<PathBuf>)>,
    pub listed: Vec<&'s Listed>,
    /// The team's file, if it holds the project's texts back and the model has not heard of that.
    pub held_back_by: Option<&'s PathBuf>,
    /// Whether something waits for a read.
    pub has_waiting: bool,
    /// What `max_tokens` leaves for naming the files that do not fit.
    pub spare_bytes: usize,
}

pub struct DueFile<'s> {
    pub gap: Gap<'s>,
    pub text: String,
    /// The paths by which the model has an older text of it.
    pub replaces: Vec<PathBuf>,
    /// The file in which the model has a copy of it by sync.
    pub copied_to: Option<PathBuf>,
    pub is_just_read: bool,
    /// What the model was sent of it before, if that still holds.
    earlier: Option<ReceivedText>,
    /// How far `text` has been sent.
    pub progress: Option<Progress>,
}

impl<'s> Due<'s> {
    /// `brought` is what this event's own files bring.
    pub fn of(
        session: &Session,
        expected: &'s Expected,
        brought: &Paths<PathBuf>,
        only_reads: bool,
        has_all_reads: bool,
    ) -> Self {
        let Review { has, outdated, copied_to } = session.review(expected, has_all_reads);
        let copy_of = |real: &Path| copied_to.get(real).map(|path| path.to_path_buf());
        let mut older: HashMap<&Path, Vec<PathBuf>> = HashMap::new();
        outdated
            .iter()
            .for_each(|(path, received)| older.entry(&received.real).or_default().push(path.to_path_buf()));
        let replaced: HashSet<&Path> = older.keys().copied().collect();

        let mut room =
            expected.max_bytes.saturating_sub(has.start_bytes() + OPENING_BYTES + LEAST_LIST_BYTES);
        let gaps = expected.gaps(has, |gap| match gap.file.when {
            When::Start => room.checked_sub(cost(gap, &gap.text())).map(|left| room = left).is_some(),
            _ => gap.text().len() <= limits::UNASKED_BYTES,
        });
        let mut due = Self::default();
        for gap in gaps {
            let (file, text, is_on_read) = (gap.file, gap.text(), gap.file.when != When::Start);
            let earlier = session.sent_of(file).filter(|_| !replaced.contains(&*file.real));
            let file = DueFile {
                replaces: older.remove(&*file.real).unwrap_or_default(),
                copied_to: copy_of(&file.real),
                is_just_read: is_on_read && brought.contains(&file.path),
                progress: earlier.and_then(|it| it.progress).filter(|it| it.text == xxh3_64(text.as_bytes())),
                earlier: earlier.map(|sent| sent.received.clone()),
                gap,
                text,
            };
            let is_named =
                file.replaces.is_empty() && session.named.get(&file.gap.file.path) == Some(&file.digest());
            if is_named && !(file.is_just_read && file.gap.fits) && (is_on_read || !file.gap.fits) {
                due.has_waiting |= file.gap.fits;
            } else if is_on_read || !only_reads {
                due.files.push(file);
            }
        }
        due.files.sort_by_key(|file| {
            let last_read = session.last_read.get(&file.gap.file.path).filter(|_| !file.is_just_read);
            (!file.is_just_read, file.is_on_read(), Reverse(last_read))
        });
        let mut seen = HashSet::new();
        let gone = outdated
            .iter()
            .filter(|(path, received)| older.contains_key(&*received.real) && seen.insert(*path));
        due.gone = gone.map(|(path, received)| (path.to_path_buf(), copy_of(&received.real))).collect();

        let mut list_room = room.min(limits::LISTED_BYTES);
        for listed in expected.listed.iter().filter(|it| it.is_nested || !only_reads) {
            let bytes = listed.path.as_os_str().len() + budget_bytes(&listed.description) + HEADING_BYTES[0];
            let Some(left) = list_room.checked_sub(bytes) else { continue };
            (list_room, room) = (left, room - bytes);
            due.listed.extend((session.named.get(&listed.path) != Some(&digest(listed))).then_some(listed));
        }
        due.spare_bytes = room;
        due.held_back_by = expected.held_back_by.as_ref().filter(|it| !session.named.contains_key(*it));
        due
    }

    /// Takes out the files with these real paths, which the model has just seen whole.
    pub fn take_shown(&mut self, shown: &[PathBuf]) -> Receipt {
        let mut receipt = Receipt::default();
        for file in self.files.extract_if(.., |file| shown.contains(&file.gap.file.real)) {
            receipt.sent.push((file.gap.file.path.clone(), file.sent(None, false)));
            receipt.withdrawn.extend(file.replaces);
        }
        receipt
    }

    /// Whether the reads before this event have nothing more to give, now or on a later read.
    pub fn is_done_with_earlier_reads(&self, expected: &Expected) -> bool {
        let is_new =
            |file: &DueFile<'_>| file.replaces.is_empty() && (file.is_just_read || !file.is_on_read());
        // All lists of a session share one room.
        let has_nested_list = expected.listed.iter().any(|it| it.is_nested);
        let is_held_back = expected.held_back_by.is_some();
        self.gone.is_empty()
            && !self.has_waiting
            && !is_held_back
            && !has_nested_list
            && self.files.iter().all(is_new)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.gone.is_empty() && self.listed.is_empty() && self.held_back_by.is_none()
    }
}

impl DueFile<'_> {
    pub fn is_on_read(&self) -> bool {
        self.gap.file.when != When::Start
    }

    /// A correction, or the rest of a text, must not wait for a read that may never come.
    pub fn can_wait(&self) -> bool {
        self.is_on_read() && self.replaces.is_empty() && self.progress.is_none()
    }

    pub fn digest(&self) -> u64 {
        self.gap.file.document.hash()
    }

    /// The number of the part that comes next.
    pub fn part(&self) -> u32 {
        self.progress.map_or(1, |progress| progress.parts + 1)
    }

    /// What the model has of the file once it gets the text, or a part that ends at the offset `until`.
    pub fn sent(&self, until: Option<usize>, is_lost_on_resume: bool) -> Sent {
        let (sections, bytes) = self.earlier.as_ref().map_or((&[][..], 0), |it| (&it.sections, it.bytes));
        let (file, text) = (self.digest(), xxh3_64(self.text.as_bytes()));
        let received = match until {
            Some(_) => Gap { sections: Vec::new(), ..self.gap }.received(sections, bytes),
            None => self.gap.received(sections, bytes + cost(&self.gap, &self.text)),
        };
        let progress = until.map(|offset| Progress { file, text, parts: self.part(), offset });
        Sent { received, text_bytes: until.unwrap_or(self.text.len()), progress, is_lost_on_resume }
    }
}

/// What `text` takes of a start, with all that is said around it.
fn cost(gap: &Gap<'_>, text: &str) -> usize {
    let has_a_remark = !gap.is_whole() || gap.differs_from().is_some();
    let framed = budget_bytes(text)
        + gap.file.frame.as_ref().map_or(0, |it| it.len() + 2)
        + gap.file.path.as_os_str().len()
        + HEADING_BYTES[usize::from(has_a_remark)];
    framed + framed / REPEATED_SHARE
}

pub fn digest(listed: &Listed) -> u64 {
    xxh3_64(listed.description.as_bytes())
}
