//! Finds the daemon's socket, and starts a daemon where none listens.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use directories::BaseDirs;

use crate::{Error, Result};

/// A daemon that a client started exits after this many seconds without a connection.
const IDLE_SECONDS: &str = "600";
const START_TIME: Duration = Duration::from_secs(5);
/// How long to go on after our daemon has failed: another may be starting, or still stopping.
const RIVAL_TIME: Duration = Duration::from_millis(100);

/// Where the daemon is, and how to start one.
#[derive(Clone, Debug)]
pub struct Endpoint {
    socket: PathBuf,
    pub(crate) program: Option<PathBuf>,
    pub(crate) patience: Option<Duration>,
}

impl Endpoint {
    pub fn at(socket: impl Into<PathBuf>) -> Self {
        Self { socket: socket.into(), program: None, patience: None }
    }

    /// `$INSTRUCTD_SOCKET`, else `instructd/instructd.sock` in the runtime folder, else in the state folder.
    pub fn from_env() -> Result<Self> {
        if let Some(socket) = std::env::var_os("INSTRUCTD_SOCKET").filter(|socket| !socket.is_empty()) {
            return Ok(Self::at(std::path::absolute(socket)?));
        }
        let folders = BaseDirs::new().ok_or_else(|| io::Error::other("no home folder: set HOME"))?;
        let base = folders.runtime_dir().or(folders.state_dir()).unwrap_or(folders.data_local_dir());
        Ok(Self::at(base.join("instructd/instructd.sock")))
    }

    /// Makes a connection start this `instructd` program if no daemon listens.
    #[must_use]
    pub fn starting(self, program: impl Into<PathBuf>) -> Self {
        Self { program: Some(program.into()), ..self }
    }

    /// Makes a [`BlockingClient`](crate::BlockingClient) give up on a call after this long. It is of no use after that.
    #[must_use]
    pub fn giving_up_after(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }

    pub fn socket(&self) -> &Path {
        &self.socket
    }

    pub(crate) fn open(&self) -> Result<UnixStream> {
        match (self.try_open(), &self.program) {
            (Err(Error::NotRunning(_)), Some(program)) => self.start(program),
            (result, _) => result,
        }
    }

    fn try_open(&self) -> Result<UnixStream> {
        let stream = UnixStream::connect(&self.socket).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => Error::NotRunning(self.socket.clone()),
            kind => io::Error::new(kind, format!("{}: {error}", self.socket.display())).into(),
        })?;
        if fs::metadata(&self.socket)?.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::Error::other(format!("{} belongs to another user", self.socket.display())).into());
        }
        Ok(stream)
    }

    fn start(&self, program: &Path) -> Result<UnixStream> {
        let log = self.socket.with_added_extension("log");
        let spawn = || {
            let logged_before = fs::metadata(&log).map_or(0, |meta| meta.len() as usize);
            let child = self.spawn(program, &log);
            let child = child.map_err(|error| Error::Start(format!("{}: {error}", program.display())))?;
            Ok::<_, Error>((child, logged_before))
        };
        let ((mut child, mut logged_before), began) = (spawn()?, Instant::now());
        let (mut spawned, mut tries_left) = (began, 3);
        loop {
            match self.try_open() {
                Err(Error::NotRunning(_)) if began.elapsed() < START_TIME && tries_left > 0 => {}
                result => {
                    // Nobody else would reap it.
                    thread::spawn(move || child.wait());
                    return result
                        .map_err(|error| said_since(&log, logged_before).map_or(error, Error::Start));
                }
            }
            if spawned.elapsed() > RIVAL_TIME && child.try_wait()?.is_some() {
                tries_left -= 1;
                if tries_left > 0 {
                    ((child, logged_before), spawned) = (spawn()?, Instant::now());
                }
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn spawn(&self, program: &Path, log: &Path) -> io::Result<Child> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.socket.parent().unwrap_or(&self.socket))?;
        let no_follow = rustix::fs::OFlags::NOFOLLOW.bits().cast_signed();
        // Not truncated: a rival's daemon may have won by now, and this is its log.
        let log = File::options().create(true).append(true).mode(0o600).custom_flags(no_follow).open(log)?;
        Command::new(program)
            .args(["serve", "--exit-when-idle", IDLE_SECONDS, "--socket"])
            .arg(std::path::absolute(&self.socket)?)
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log)
            // Ctrl-C in the terminal of the client is not meant for the daemon.
            .process_group(0)
            .spawn()
    }
}

fn said_since(log: &Path, offset: usize) -> Option<String> {
    let said = String::from_utf8_lossy(fs::read(log).ok()?.get(offset..)?).trim().to_owned();
    (!said.is_empty()).then_some(said)
}
