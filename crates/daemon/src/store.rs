//! One file for each conversation or session, so that it outlasts the daemon. A file's time is its last use.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::marker::PhantomData;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::SystemTime;

use instructd_loader::state::{self, Stored};
use instructd_proto::wire::{Error, ErrorKind, Result, limits};

#[derive(Clone)]
pub struct Store<T> {
    pub folder: PathBuf,
    holds: PhantomData<T>,
}

fn has_expired(used: SystemTime) -> bool {
    used.elapsed().is_ok_and(|age| age > limits::CONVERSATION_TIME)
}

impl<T: Stored> Store<T> {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, holds: PhantomData }
    }

    /// `None` for an id that is not of our making, and so names no file.
    fn path(&self, id: &str) -> Option<PathBuf> {
        (id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| self.folder.join(format!("{id}.json")))
    }

    /// Reads one, which counts as a use.
    pub fn load(&self, id: &str) -> Result<Option<T>> {
        let Some(path) = self.path(id) else { return Ok(None) };
        let read = || -> io::Result<Option<Vec<u8>>> {
            let (mut file, mut bytes) = (File::open(&path)?, Vec::new());
            if has_expired(file.metadata()?.modified()?) {
                return Ok(None);
            }
            file.set_modified(SystemTime::now())?;
            file.read_to_end(&mut bytes).map(|_| Some(bytes))
        };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io(&path, error)),
            // A power cut can leave it empty, since it is not synced.
            Ok(bytes) => {
                bytes.filter(|bytes| !bytes.is_empty()).map(|bytes| state::parse(&path, &bytes)).transpose()
            }
        }
    }

    /// Not synced: that would cost each turn milliseconds, and a loss only repeats some text.
    pub fn save(&self, id: &str, memory: &T) -> Result<()> {
        let path = self.path(id).ok_or_else(|| unknown(id))?;
        let bytes = state::encode(&path, memory)?;
        if bytes.len() > limits::FILE_BYTES {
            let message = format!("the conversation passes the limit of {} MiB", limits::FILE_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let write = || -> io::Result<()> {
            if !path.exists() {
                DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
                self.make_room()?;
            }
            let mut staged = tempfile::NamedTempFile::new_in(&self.folder)?;
            staged.write_all(&bytes)?;
            Ok(staged.persist(&path).map(drop)?)
        };
        write().map_err(|error| Error::io(&path, error))
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        let path = self.path(id).ok_or_else(|| unknown(id))?;
        fs::remove_file(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => unknown(id),
            _ => Error::io(&path, error),
        })
    }

    /// Removes what has expired, and the least used of the rest until one more fits.
    fn make_room(&self) -> io::Result<()> {
        let used = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.filter_map(|entry| used(entry.ok()?)).collect();
        files.sort_unstable_by(|a, b| b.cmp(a));
        for (rank, (used, path)) in (1..).zip(files) {
            if rank >= limits::CONVERSATIONS || has_expired(used) {
                // Another call may have been quicker.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

pub fn unknown(id: &str) -> Error {
    let problem =
        format!("{id:?} is unknown: it was closed or has expired; conversation.open begins a new one");
    Error { kind: ErrorKind::NotFound, ..Error::param("conversation", problem) }
}
