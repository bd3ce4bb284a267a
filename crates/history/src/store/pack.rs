//! Writes one git pack and its index. A checkpoint of any size costs two files, not one for each object.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use gix::objs::Kind;
use gix::odb::pack::data::{Version, entry::Header, header};
use gix::zlib::{Compression, stream::deflate};
use tempfile::NamedTempFile;

use super::files::{temporary_file, write_atomically};
use crate::listing::Id;

const SHA1: gix::hash::Kind = gix::hash::Kind::Sha1;

/// Whether to compress an object.
#[derive(Clone, Copy)]
pub enum Packing {
    Compressed,
    /// For trees and listings: they are mostly hashes, and each checkpoint reads all listings.
    Plain,
}

/// A pack that is being written. Dropping it leaves nothing behind.
pub struct PackWriter {
    folder: PathBuf,
    state: Mutex<State>,
}

struct State {
    file: BufWriter<NamedTempFile>,
    length: u64,
    places: HashMap<Id, Place>,
}

#[derive(Clone, Copy)]
struct Place {
    offset: u64,
    crc: u32,
}

impl PackWriter {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let mut file = BufWriter::with_capacity(256 * 1024, temporary_file(folder)?);
        let placeholder = header::encode(Version::V2, 0);
        file.write_all(&placeholder)?;
        let state = State { file, length: placeholder.len() as u64, places: HashMap::new() };
        Ok(Self { folder: folder.to_owned(), state: Mutex::new(state) })
    }

    pub fn add(&self, id: Id, kind: Kind, bytes: &[u8], packing: Packing) -> io::Result<()> {
        let header = match kind {
            Kind::Blob => Header::Blob,
            Kind::Tree => Header::Tree,
            Kind::Commit => Header::Commit,
            Kind::Tag => Header::Tag,
        };
        let mut entry = Vec::with_capacity(bytes.len() / 2 + 32);
        header.write_to(bytes.len() as u64, &mut entry)?;
        deflate_into(&mut entry, bytes, packing)?;
        self.add_entry(id, &entry)
    }

    /// Adds an object as another pack stores it. It must not be a delta.
    pub fn add_entry(&self, id: Id, entry: &[u8]) -> io::Result<()> {
        let crc = crc32fast::hash(entry);
        let mut state = self.state.lock().expect("no writer panicked");
        if !state.places.contains_key(&id) {
            state.file.write_all(entry)?;
            let offset = state.length;
            state.places.insert(id, Place { offset, crc });
            state.length += entry.len() as u64;
        }
        Ok(())
    }

    /// Puts the pack on disk, and gives the path of its index. An empty pack is dropped.
    pub fn finish(self) -> io::Result<Option<PathBuf>> {
        let State { file, places, .. } = self.state.into_inner().expect("no writer panicked");
        if places.is_empty() {
            return Ok(None);
        }
        let mut pack = file.into_inner().map_err(io::IntoInnerError::into_error)?;
        pack.rewind()?;
        pack.write_all(&header::encode(Version::V2, places.len() as u32))?;
        pack.rewind()?;
        let checksum = checksum(BufReader::with_capacity(64 * 1024, &mut pack))?;
        pack.write_all(checksum.as_bytes())?;
        pack.as_file().sync_data()?;

        // Readers find a pack by its index, so that comes last.
        let index = self.folder.join(format!("pack-{checksum}.idx"));
        pack.persist(index.with_extension("pack"))?;
        write_atomically(&index, &encode_index(places, checksum)?)?;
        Ok(Some(index))
    }
}

fn deflate_into(out: &mut Vec<u8>, mut bytes: &[u8], packing: Packing) -> io::Result<()> {
    thread_local! {
        // Making a compressor costs more than compressing a small file.
        static COMPRESSORS: RefCell<[Option<deflate::Compress>; 2]> = const { RefCell::new([None, None]) };
    }
    let level = match packing {
        Packing::Compressed => Compression::BEST_SPEED,
        Packing::Plain => Compression::NONE,
    };
    COMPRESSORS.with_borrow_mut(|compressors| {
        let compressor = compressors[packing as usize].get_or_insert_with(|| deflate::Compress::new(level));
        compressor.reset();
        let mut chunk = [0; 16 * 1024];
        loop {
            let (read, written) = (compressor.total_in(), compressor.total_out());
            let status = compressor.compress(bytes, &mut chunk, deflate::FlushCompress::Finish);
            let status = status.map_err(io::Error::other)?;
            bytes = &bytes[(compressor.total_in() - read) as usize..];
            out.extend_from_slice(&chunk[..(compressor.total_out() - written) as usize]);
            if matches!(status, gix::zlib::Status::StreamEnd) {
                return Ok(());
            }
        }
    })
}

fn checksum(mut bytes: impl io::Read) -> io::Result<gix::ObjectId> {
    let mut hashing = gix::hash::io::Write::new(io::sink(), SHA1);
    io::copy(&mut bytes, &mut hashing)?;
    hashing.hash.try_finalize().map_err(io::Error::other)
}

/// Version 2 of git's pack index. gix makes one only by inflating and hashing the whole pack again.
fn encode_index(places: HashMap<Id, Place>, pack_checksum: gix::ObjectId) -> io::Result<Vec<u8>> {
    const LARGE_OFFSET: u32 = 1 << 31;
    let mut places: Vec<_> = places.into_iter().map(|(id, place)| (id.to_git(), place)).collect();
    places.sort_unstable_by_key(|(id, _)| *id);

    let mut out = b"\xfftOc\0\0\0\x02".to_vec();
    for first_byte in 0..=u8::MAX {
        out.extend((places.partition_point(|(id, _)| id.first_byte() <= first_byte) as u32).to_be_bytes());
    }
    places.iter().for_each(|(id, _)| out.extend_from_slice(id.as_bytes()));
    places.iter().for_each(|(_, place)| out.extend(place.crc.to_be_bytes()));
    let mut large_offsets = Vec::new();
    for (_, place) in &places {
        let offset = u32::try_from(place.offset).ok().filter(|offset| *offset < LARGE_OFFSET);
        let offset = offset.unwrap_or_else(|| {
            large_offsets.push(place.offset);
            LARGE_OFFSET | (large_offsets.len() as u32 - 1)
        });
        out.extend(offset.to_be_bytes());
    }
    out.extend(large_offsets.into_iter().flat_map(u64::to_be_bytes));
    out.extend_from_slice(pack_checksum.as_bytes());
    let own_checksum = checksum(out.as_slice())?;
    out.extend_from_slice(own_checksum.as_bytes());
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_holds_offsets_past_two_gibibytes() {
        let offsets = [12, (1 << 31) - 1, 1 << 31, 1 << 40];
        let id = |offset: u64| Id::of(Kind::Blob, &offset.to_be_bytes()).unwrap();
        let places = offsets.map(|offset| (id(offset), Place { offset, crc: 0 }));
        let bytes = encode_index(places.into(), SHA1.null()).unwrap();

        let index = gix::odb::pack::index::File::from_data(bytes, PathBuf::new(), SHA1).unwrap();
        for offset in offsets {
            assert_eq!(index.pack_offset_at_index(index.lookup(id(offset).to_git()).unwrap()), offset);
        }
    }
}
