//! The objects of a store, all of which lie in packs.

use std::io;
use std::path::{Path, PathBuf};

use gix::bstr::BString;
use gix::objs::tree::{EntryKind, EntryRef};
use gix::objs::{Kind, WriteTo};
use gix::odb::pack::{Bundle, cache};

use crate::disk;
use crate::listing::{Entry, FolderObjects, Id, Late, Listing, Node, Snapshot};

pub struct Objects {
    pub(super) folder: PathBuf,
    /// The largest first, as it answers most lookups.
    pub(super) packs: Vec<Bundle>,
}

impl Objects {
    pub fn open(folder: PathBuf) -> io::Result<Self> {
        let mut objects = Self { folder, packs: Vec::new() };
        for entry in std::fs::read_dir(&objects.folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "idx") {
                objects.add_pack(&path)?;
            }
        }
        objects.packs.sort_by_key(|pack| std::cmp::Reverse(pack.index.num_objects()));
        Ok(objects)
    }

    pub(super) fn add_pack(&mut self, index: &Path) -> io::Result<()> {
        self.packs.push(Bundle::at(index, gix::hash::Kind::Sha1).map_err(damaged)?);
        Ok(())
    }

    pub fn contains(&self, id: Id) -> bool {
        let id = id.to_git();
        self.packs.iter().any(|pack| pack.index.lookup(id).is_some())
    }

    pub fn read(&self, id: Id) -> io::Result<(Kind, Vec<u8>)> {
        let id = id.to_git();
        let (mut bytes, mut inflate) = (Vec::new(), gix::zlib::Inflate::default());
        for pack in &self.packs {
            if let Some((object, _)) =
                pack.find(&id, &mut bytes, &mut inflate, &mut cache::Never).map_err(damaged)?
            {
                let (kind, length) = (object.kind, object.data.len());
                bytes.truncate(length);
                return Ok((kind, bytes));
            }
        }
        Err(damaged(format!("object {id} is missing")))
    }

    /// A file's bytes, checked against their id.
    pub fn blob(&self, id: Id) -> io::Result<Vec<u8>> {
        let (_, bytes) = self.read(id)?;
        match Id::of(Kind::Blob, &bytes)? == id {
            true => Ok(bytes),
            false => Err(damaged(format!("object {} does not match its id", id.to_git()))),
        }
    }

    pub fn listing(&self, folder: FolderObjects) -> io::Result<Listing> {
        postcard::from_bytes(&self.read(folder.listing)?.1).map_err(damaged)
    }

    pub fn snapshot(&self, root: FolderObjects) -> io::Result<Snapshot> {
        Ok(self.entries(root)?.into_iter().map(|(path, entry)| (path, entry.node)).collect())
    }

    /// All entries at any depth, each with its path.
    pub fn entries(&self, root: FolderObjects) -> io::Result<Vec<(BString, Entry)>> {
        let mut entries = Vec::new();
        let mut pending = vec![(BString::default(), root)];
        while let Some((folder, objects)) = pending.pop() {
            for entry in self.listing(objects)?.entries {
                let path = disk::join(&folder, &entry.name);
                if let Node::Folder(inner) = &entry.node {
                    pending.push((path.clone(), inner.objects));
                }
                entries.push((path, entry));
            }
        }
        Ok(entries)
    }

    pub fn late(&self, blob: Id) -> io::Result<Late> {
        postcard::from_bytes(&self.blob(blob)?).map_err(damaged)
    }
}

/// The bytes of a git tree with these entries, which may come in any order.
pub fn encode_tree<'a>(entries: impl IntoIterator<Item = (&'a [u8], EntryKind, Id)>) -> io::Result<Vec<u8>> {
    let entries: Vec<_> = entries.into_iter().map(|(name, kind, id)| (name, kind, id.to_git())).collect();
    let mut entries: Vec<_> = (entries.iter())
        .map(|(name, kind, oid)| EntryRef { mode: (*kind).into(), filename: (*name).into(), oid })
        .collect();
    entries.sort();
    let mut bytes = Vec::new();
    gix::objs::TreeRef { entries }.write_to(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}
