//! Turns what a scan finds into git objects.

use std::io;

use gix::objs::Kind;
use gix::objs::tree::EntryKind;
use instructd_proto::wire::Result;

use super::Scan;
use crate::listing::{FolderObjects, Id, Late, Listing, Node};
use crate::store::{Packing, encode_tree};

impl Scan<'_> {
    pub(super) fn put_blob(&self, bytes: &[u8]) -> Result<Id> {
        self.put(Kind::Blob, bytes, Packing::Compressed).map_err(|cause| self.store_failure(cause))
    }

    pub(super) fn put_folder(&self, listing: &Listing) -> Result<FolderObjects> {
        self.try_put_folder(listing).map_err(|cause| self.store_failure(cause))
    }

    pub(super) fn put_late(&self, late: &Late) -> Result<Id> {
        self.put_blob(
            &postcard::to_stdvec(late).map_err(|cause| self.store_failure(io::Error::other(cause)))?,
        )
    }

    fn try_put_folder(&self, listing: &Listing) -> io::Result<FolderObjects> {
        let bytes = postcard::to_stdvec(listing).map_err(io::Error::other)?;
        let listing_id = self.put(Kind::Blob, &bytes, Packing::Plain)?;

        let mut files = Vec::with_capacity(listing.entries.len());
        let mut records = vec![(EntryKind::Blob, listing_id)];
        for entry in &listing.entries {
            let name = entry.name.as_slice();
            match &entry.node {
                Node::File(file) if file.stat.mode & 0o100 != 0 => {
                    files.push((name, EntryKind::BlobExecutable, file.id));
                }
                Node::File(file) => files.push((name, EntryKind::Blob, file.id)),
                Node::Link(link) => {
                    files.push((name, EntryKind::Link, link.id));
                    records.extend(link.texts.iter().map(|text| (EntryKind::Blob, text.file.id)));
                }
                Node::Folder(folder) => {
                    files.extend(folder.objects.files.map(|tree| (name, EntryKind::Tree, tree)));
                    records.push((EntryKind::Tree, folder.objects.records));
                }
                Node::LeftOut(_) => {}
            }
        }
        // Nothing looks these up by name, and numbers cannot clash with the user's names.
        let numbers: Vec<_> = (0..records.len()).map(|number| number.to_string()).collect();
        let records = numbers.iter().zip(records).map(|(name, (kind, id))| (name.as_bytes(), kind, id));
        let put_tree = |bytes: Vec<u8>| self.put(Kind::Tree, &bytes, Packing::Plain);
        Ok(FolderObjects {
            listing: listing_id,
            files: if files.is_empty() { None } else { Some(put_tree(encode_tree(files)?)?) },
            records: put_tree(encode_tree(records)?)?,
        })
    }

    fn put(&self, kind: Kind, bytes: &[u8], packing: Packing) -> io::Result<Id> {
        let id = Id::of(kind, bytes)?;
        if let Some(pack) = self.pack
            && !self.store.is_some_and(|store| store.objects.contains(id))
        {
            pack.add(id, kind, bytes, packing)?;
        }
        Ok(id)
    }
}
