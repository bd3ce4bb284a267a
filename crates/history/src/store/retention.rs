//! Lets old checkpoints expire, and gives their space back.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::Path;

use gix::objs::TreeRefIter;
use gix::odb::pack::Bundle;
use instructd_proto::wire::{Error, Result};

use super::layout::Garbage;
use super::objects::damaged;
use super::{Checkpoint, Objects, PackWriter, Packing, Store, files, layout};
use crate::listing::Id;
use crate::tuning::{
    GARBAGE_SHARE, MAX_SMALL_PACKS, MAX_UNCOLLECTED, SMALL_PACK_BYTES, SMALL_STORE_OBJECTS, SWEEP_INTERVAL,
};
use crate::{Retention, disk};

impl Store {
    /// Drops the checkpoints that `retention` does not cover, other than `spared`.
    pub fn expire(&mut self, retention: Retention, spared: Option<Id>) -> Result<()> {
        self.try_expire(retention, spared).map_err(|cause| self.failure(cause))
    }

    fn try_expire(&mut self, retention: Retention, spared: Option<Id>) -> io::Result<()> {
        let lifetime = i128::from(retention.days) * 24 * 60 * 60 * i128::from(disk::NANOS_PER_SECOND);
        let oldest = i128::from(disk::now()) - lifetime;
        let mut newer = 0;
        let (mut kept, expired): (Vec<_>, Vec<_>) = self.checkpoints.iter().rev().cloned().partition(|c| {
            newer += usize::from(!c.record.is_undo());
            let within_count = c.record.is_undo() || newer <= retention.keep;
            Some(c.commit) == spared || (within_count && i128::from(c.record.started) >= oldest)
        });
        kept.reverse();

        if !expired.is_empty() {
            for checkpoint in &expired {
                let next =
                    self.checkpoints.get(self.checkpoints.partition_point(|c| c.number <= checkpoint.number));
                let files = |checkpoint: &Checkpoint| checkpoint.record.root.files;
                self.manifest.garbage.bytes +=
                    self.objects.bytes_only_in(files(checkpoint), next.and_then(files))?;
                self.manifest.garbage.checkpoints += 1;
            }
            self.checkpoints = kept;
            self.save_manifest()?;
            self.save_refs()?;
        }
        if self.collection_pays() {
            self.collect()?;
        }
        Ok(())
    }

    fn collection_pays(&self) -> bool {
        let (packs, garbage) = (&self.objects.packs, &self.manifest.garbage);
        let objects: u64 = packs.iter().map(|pack| u64::from(pack.index.num_objects())).sum();
        (garbage.checkpoints > 0 && objects < SMALL_STORE_OBJECTS)
            || garbage.checkpoints >= MAX_UNCOLLECTED
            || garbage.bytes > packs.iter().map(size).sum::<u64>() / GARBAGE_SHARE
            || packs.iter().filter(|pack| size(pack) < SMALL_PACK_BYTES).count() >= MAX_SMALL_PACKS
    }

    /// Copies the live objects of small and wasteful packs into one new pack, then removes those packs.
    fn collect(&mut self) -> io::Result<()> {
        let mut unclaimed = self.live_objects()?;
        let merged = PackWriter::new(&self.objects.folder)?;
        let mut obsolete = Vec::new();
        for pack in &self.objects.packs {
            let mut live = spans(pack);
            live.retain(|(id, _)| unclaimed.remove(id));
            let live_bytes: u64 = live.iter().map(|(_, span)| span.end - span.start).sum();
            if size(pack) >= SMALL_PACK_BYTES && size(pack) - live_bytes < size(pack) / GARBAGE_SHARE {
                continue;
            }
            for (id, span) in live {
                // Someone may have run `git gc` here, which makes deltas.
                if pack.pack.entry(span.start).map_err(damaged)?.header.is_delta() {
                    let (kind, bytes) = self.objects.read(id)?;
                    merged.add(id, kind, &bytes, Packing::Compressed)?;
                } else {
                    merged.add_entry(
                        id,
                        pack.pack.entry_slice(span).ok_or_else(|| damaged("a pack is cut short"))?,
                    )?;
                }
            }
            obsolete.push(pack.index.path().to_owned());
        }
        // A pack is named by its content, so the new one can be one of the old.
        let merged = merged.finish()?;
        for index in obsolete.iter().filter(|index| Some(*index) != merged.as_ref()) {
            fs::remove_file(index)?;
        }
        self.remove_leftovers()?;
        self.objects = Objects::open(self.objects.folder.clone())?;
        self.manifest.garbage = Garbage::default();
        self.save_manifest()
    }

    fn live_objects(&self) -> io::Result<HashSet<Id>> {
        let mut live = HashSet::new();
        let mut trees = Vec::new();
        for checkpoint in &self.checkpoints {
            live.insert(checkpoint.commit);
            let (_, text) = self.objects.read(checkpoint.commit)?;
            let commit = gix::objs::CommitRef::from_bytes(&text, gix::hash::Kind::Sha1).map_err(damaged)?;
            trees.push(Id::from(commit.tree().as_ref()));
        }
        while let Some(tree) = trees.pop() {
            if live.insert(tree) {
                for (_, (id, is_tree)) in self.objects.tree(Some(tree))? {
                    if is_tree {
                        trees.push(id);
                    } else {
                        live.insert(id);
                    }
                }
            }
        }
        Ok(live)
    }
}

impl Objects {
    /// The id of each entry by name, and whether it is a tree.
    fn tree(&self, id: Option<Id>) -> io::Result<HashMap<Vec<u8>, (Id, bool)>> {
        let Some(id) = id else { return Ok(HashMap::new()) };
        let (_, bytes) = self.read(id)?;
        TreeRefIter::from_bytes(&bytes, gix::hash::Kind::Sha1)
            .map(|entry| {
                entry.map(|e| (e.filename.to_vec(), (e.oid.into(), e.mode.is_tree()))).map_err(damaged)
            })
            .collect()
    }

    /// The size of the files in `old` that `new` does not have at the same path.
    fn bytes_only_in(&self, old: Option<Id>, new: Option<Id>) -> io::Result<u64> {
        if old == new {
            return Ok(0);
        }
        let new = self.tree(new)?;
        let mut bytes = 0;
        for (name, (id, is_tree)) in self.tree(old)? {
            let counterpart = new.get(&name).filter(|entry| entry.1 == is_tree).map(|entry| entry.0);
            if is_tree {
                bytes += self.bytes_only_in(Some(id), counterpart)?;
            } else if counterpart != Some(id) {
                bytes += self.blob_size(id).unwrap_or(0);
            }
        }
        Ok(bytes)
    }

    fn blob_size(&self, id: Id) -> Option<u64> {
        self.packs.iter().find_map(|pack| {
            let offset = pack.index.pack_offset_at_index(pack.index.lookup(id.to_git())?);
            Some(pack.pack.entry(offset).ok()?.decompressed_size)
        })
    }
}

fn size(pack: &Bundle) -> u64 {
    pack.pack.data_len() as u64
}

/// Where each object of a pack lies, in the pack's order.
fn spans(pack: &Bundle) -> Vec<(Id, std::ops::Range<u64>)> {
    let mut entries: Vec<_> = pack.index.iter().collect();
    entries.sort_unstable_by_key(|entry| entry.pack_offset);
    let ends = entries.iter().skip(1).map(|entry| entry.pack_offset).chain([pack.pack.pack_end() as u64]);
    entries.iter().zip(ends).map(|(entry, end)| (entry.oid.as_ref().into(), entry.pack_offset..end)).collect()
}

/// Now and then, expires by age in every store: a worktree that is gone takes no more checkpoints.
pub fn sweep(stores: &Path, days: u32) -> Result<()> {
    let failed = |cause| Error::io(stores, cause);
    let marker = stores.join("last-sweep");
    let last = fs::metadata(&marker).and_then(|marker| marker.modified());
    if last.as_ref().is_ok_and(|time| time.elapsed().is_ok_and(|age| age < SWEEP_INTERVAL)) {
        return Ok(());
    }
    fs::write(&marker, "").map_err(failed)?;

    // A day at least, or `days = 0` would take the checkpoint that was just made.
    let retention = Retention { keep: usize::MAX, days: days.max(1) };
    for entry in fs::read_dir(stores).map_err(failed)? {
        let path = entry.map_err(failed)?.path();
        // A store that is busy, damaged or of another version is for its own worktree to report.
        if path.extension().is_some_and(|extension| extension == "git")
            && let Ok(Some(lock)) = files::try_lock_store(&path)
            && let Ok(mut store) = Store::load(&path, lock)
            && store.expire(retention, None).is_ok()
            && store.checkpoints.is_empty()
        {
            layout::remove(&path).map_err(failed)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::listing::FolderObjects;
    use crate::store::Record;

    #[test]
    fn the_daily_sweep_removes_stores_with_only_old_checkpoints() {
        let stores = tempfile::tempdir().unwrap();
        let store_aged = |days: i64| {
            let mut store = Store::open_or_create(stores.path(), days.to_string().as_ref(), &|_| {}).unwrap();
            let empty = Id::of(gix::objs::Kind::Tree, b"").unwrap();
            let root = FolderObjects { listing: empty, files: None, records: empty };
            let started = disk::now() - days * 24 * 60 * 60 * disk::NANOS_PER_SECOND;
            let record = Record {
                label: None,
                author: None,
                rewound_to: None,
                started,
                head: None,
                files: 0,
                root,
                late: None,
            };
            store.commit(store.new_pack().unwrap(), record).unwrap();
            store.path().to_owned()
        };
        sweep(stores.path(), 30).unwrap();
        let (recent, old) = (store_aged(29), store_aged(31));

        sweep(stores.path(), 30).unwrap();
        assert!(old.exists(), "the next sweep is not due yet");
        let marker = fs::File::open(stores.path().join("last-sweep")).unwrap();
        marker.set_modified(SystemTime::now() - SWEEP_INTERVAL).unwrap();
        sweep(stores.path(), 30).unwrap();
        assert!(recent.exists() && !old.exists());
    }
}
