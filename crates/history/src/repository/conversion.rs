//! From a file in the worktree to what git would store for it, by gix's attributes. No filter is run.

use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;

use gix::ObjectId;
use gix::attrs::StateRef;
use gix::bstr::{BStr, BString};
use gix::filter::plumbing::Pipeline;
use gix::filter::plumbing::pipeline::CrlfRoundTripCheck;
use gix::objs::Find;
use gix::worktree::Stack;
use gix::worktree::stack::state::attributes::Source;
use instructd_proto::wire::Result;

use super::{Commits, Repository};
use crate::disk;

const LFS_VERSION: &str = "version https://git-lfs.github.com/spec/v1\n";

pub struct Converter<'a> {
    commits: Commits<'a>,
    pub(super) attributes: Stack,
    /// It has no drivers, so it cannot start a program.
    pub(super) pipeline: Pipeline,
    /// The names of the filters that git would run.
    filters: Vec<BString>,
    /// Whether git trusts this file system with symlinks and the executable bit.
    pub capabilities: gix_fs::Capabilities,
}

pub enum Converted {
    Stored(Vec<u8>),
    /// Only a filter's program could tell. These are the bytes without it.
    Unfiltered(Vec<u8>),
}

impl<'a> Converter<'a> {
    pub fn new(repository: &'a Repository) -> Result<Self> {
        let commits = repository.commits()?;
        let git = &commits.git;
        let attributes = git.attributes_only(commits.index()?, Source::WorktreeThenIdMapping);
        let attributes = commits.checked(attributes)?.detach();
        let mut options = commits.checked(gix::filter::Pipeline::options(git))?;
        options.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
        let drivers = std::mem::take(&mut options.drivers).into_iter();
        let filters =
            drivers.filter(|it| it.clean.is_some() || it.process.is_some()).map(|it| it.name).collect();
        let pipeline = Pipeline::new(Default::default(), git.object_hash(), options);
        let capabilities = commits.checked(git.filesystem_options())?;
        Ok(Self { commits, attributes, pipeline, filters, capabilities })
    }

    pub fn convert(&mut self, path: &BStr, bytes: Vec<u8>) -> io::Result<Converted> {
        match self.attribute(path, "filter")?.filter(|name| self.filters.contains(name)) {
            Some(name) if name == "lfs" => return lfs_pointer(bytes).map(Converted::Stored),
            Some(_) => return Ok(Converted::Unfiltered(bytes)),
            None => {}
        }
        let Commits { repository, git } = &self.commits;
        let attributes = self.attributes.at_entry(path, None, &git.objects).map_err(io::Error::other)?;
        let converted = self.pipeline.convert_to_git(
            bytes.as_slice(),
            disk::as_path(path),
            &mut |_, found| _ = attributes.matching_attributes(found),
            // With `text=auto`, a file that was staged with CRLF keeps it.
            &mut |buffer| match repository.entry(path) {
                Some(entry) => Ok(git.objects.try_find(&entry.id, buffer)?.map(drop)),
                None => Ok(None),
            },
        );
        let mut stored = Vec::new();
        converted.map_err(io::Error::other)?.read_to_end(&mut stored)?;
        Ok(Converted::Stored(stored))
    }

    /// The blob that was staged from a file of `size` bytes, if it holds that file's very bytes.
    pub fn unconverted_blob(&mut self, path: &BStr, id: ObjectId, size: u64) -> Option<Vec<u8>> {
        // Converting line endings or `$Id$` changes the size. These two need not.
        for name in ["filter", "working-tree-encoding"] {
            self.attribute(path, name).ok()?.is_none().then_some(())?;
        }
        self.commits.blob(id).ok().filter(|bytes| bytes.len() as u64 == size)
    }

    fn attribute(&mut self, path: &BStr, name: &str) -> io::Result<Option<BString>> {
        let root = &self.commits.repository.root;
        for folder in disk::ancestors(path).chain(["".into()]) {
            let file = root.join(disk::as_path(folder)).join(".gitattributes").symlink_metadata();
            // The library would wait on it for ever.
            if file.is_ok_and(|file| file.file_type().is_fifo() || file.file_type().is_char_device()) {
                return Err(io::Error::other("its .gitattributes is a pipe or a device"));
            }
        }
        let mut found = self.attributes.selected_attribute_matches([name]);
        let attributes = self.attributes.at_entry(path, None, &self.commits.git.objects);
        attributes.map_err(io::Error::other)?.matching_attributes(&mut found);
        Ok(found.iter_selected().find_map(|found| match found.assignment.state {
            StateRef::Value(value) => Some(value.as_bstr().into()),
            _ => None,
        }))
    }
}

/// What Git LFS stores in the place of a file. Its format is fixed, so its program is not needed.
fn lfs_pointer(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    if bytes.is_empty() || bytes.starts_with(LFS_VERSION.as_bytes()) {
        return Ok(bytes);
    }
    let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha256);
    hasher.update(&bytes);
    let hash = hasher.try_finalize().map_err(io::Error::other)?;
    Ok(format!("{LFS_VERSION}oid sha256:{hash}\nsize {}\n", bytes.len()).into_bytes())
}
