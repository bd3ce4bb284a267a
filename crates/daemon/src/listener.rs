//! Claims the socket: one daemon for each, in a folder that nobody else can write to.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use instructd_proto::wire::{AbsPath, Error, ErrorKind, Result};
use listenfd::ListenFd;

/// Held for the daemon's life.
pub struct Claim {
    pub file: SocketFile,
    /// The service manager made the socket, and keeps it.
    activated: bool,
    _lock: File,
}

/// The socket's name, and the inode that it had when we got it.
#[derive(Clone)]
pub struct SocketFile {
    pub path: AbsPath,
    identity: Option<(u64, u64)>,
}

impl SocketFile {
    pub fn is_ours(&self) -> bool {
        identity(&self.path) == self.identity
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.activated && self.file.is_ours() {
            let _ = fs::remove_file(&self.file.path);
        }
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::symlink_metadata(path).ok().map(|meta| (meta.dev(), meta.ino()))
}

fn refused(message: String) -> Error {
    Error::new(ErrorKind::Refused, message)
}

/// Takes the socket that the service manager passed, or else binds `wanted`.
/// `None` if another daemon has it.
pub fn claim(wanted: &AbsPath) -> Result<Option<(UnixListener, Claim)>> {
    let passed = ListenFd::from_env().take_unix_listener(0).map_err(|error| Error::io(wanted, error))?;
    let address = passed.as_ref().and_then(|listener| listener.local_addr().ok());
    let named = address.and_then(|address| AbsPath::try_from(address.as_pathname()?.to_owned()).ok());
    let path = named.unwrap_or_else(|| wanted.clone());
    let failed = |error: io::Error| Error::io(&path, error);

    let folder = path.parent().unwrap_or(&path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| Error::io(folder, error))?;
    check_private(folder)?;
    let Some(lock) = lock(&path)? else { return Ok(None) };
    let activated = passed.is_some();
    let listener = match passed {
        Some(listener) => listener,
        // A service manager listens without holding our lock.
        None if UnixStream::connect(&path).is_ok() => return Ok(None),
        None => {
            remove_dead(&path)?;
            let listener = UnixListener::bind(&path).map_err(failed)?;
            fs::set_permissions(&path, Permissions::from_mode(0o600)).map_err(failed)?;
            listener
        }
    };
    listener.set_nonblocking(true).map_err(failed)?;
    let file = SocketFile { identity: identity(&path), path };
    // With no inode to compare, the daemon would never notice that its socket is gone.
    if !activated && file.identity.is_none() {
        return Err(refused(format!("{} no longer leads to this daemon: it was removed", file.path)));
    }
    Ok(Some((listener, Claim { file, activated, _lock: lock })))
}

/// Refuses a folder in which another user could replace our files. A missing one passes.
pub fn check_private(folder: &Path) -> Result<()> {
    let Ok(meta) = fs::metadata(folder) else { return Ok(()) };
    let (shown, sticky) = (folder.display(), meta.mode() & 0o1000 != 0);
    if ![0, rustix::process::geteuid().as_raw()].contains(&meta.uid()) {
        return Err(refused(format!("{shown} belongs to another user; choose a folder of your own")));
    }
    if meta.mode() & 0o022 != 0 && !sticky {
        return Err(refused(format!("others can write to {shown}; run `chmod go-w` on it")));
    }
    Ok(())
}

fn lock(socket: &Path) -> Result<Option<File>> {
    let path: PathBuf = socket.with_added_extension("lock");
    let no_follow = rustix::fs::OFlags::NOFOLLOW.bits().cast_signed();
    let file = File::options().create(true).append(true).mode(0o600).custom_flags(no_follow).open(&path);
    let file = file.map_err(|error| Error::io(&path, error))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(Error::io(&path, error)),
    }
}

pub fn already_served(socket: &Path) -> Error {
    refused(format!("a daemon is already running on {}; `instructd status` shows it", socket.display()))
}

fn remove_dead(socket: &Path) -> Result<()> {
    match fs::symlink_metadata(socket) {
        Err(_) => Ok(()),
        Ok(meta) if !meta.file_type().is_socket() => {
            Err(refused(format!("{} is not a socket, and was left as it is", socket.display())))
        }
        Ok(_) => fs::remove_file(socket).map_err(|error| Error::io(socket, error)),
    }
}
