use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Client, wait_until};

pub const BINARY: &str = env!("CARGO_BIN_EXE_instructd");

/// A scratch folder with `home/`, `etc/` and a git worktree `repo/`. State and socket lie beside it.
///
/// A daemon that a command starts in it ends with it, since that removes its socket.
pub struct Sandbox {
    pub root: PathBuf,
    /// Holds `root`, `run/`, `state/` and the daemon's log.
    pub base: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("e2e-").tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        for name in ["run", "state", "root/home", "root/repo/.git"] {
            fs::DirBuilder::new().recursive(true).mode(0o700).create(base.join(name)).unwrap();
        }
        Self { root: base.join("root"), base, _folder: folder }
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// The same, with its folder made.
    pub fn place(&self, relative: impl AsRef<Path>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, relative: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> &Self {
        fs::write(self.place(relative), bytes).unwrap();
        self
    }

    pub fn link(&self, relative: impl AsRef<Path>, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.place(relative)).unwrap();
        self
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn socket(&self) -> PathBuf {
        self.base.join("run/instructd/instructd.sock")
    }

    /// A query with `repo` as its `cwd`.
    pub fn query(&self, dialect: &str) -> Value {
        json!({"cwd": self.path("repo"), "dialect": dialect})
    }

    /// Any program, in `repo` and with only the scratch environment.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("LANG", "C.UTF-8");
        command.env("HOME", self.path("home")).env("INSTRUCTD_ETC_DIR", self.path("etc"));
        command.env("XDG_RUNTIME_DIR", self.base.join("run")).env("XDG_STATE_HOME", self.base.join("state"));
        command
            .current_dir(Some(self.path("repo")).filter(|repo| repo.is_dir()).unwrap_or(self.base.clone()));
        command.stdin(Stdio::null());
        command
    }

    /// `instructd`, or the build of it that `INSTRUCTD_MEASURED` names for a benchmark.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(std::env::var_os("INSTRUCTD_MEASURED").unwrap_or(BINARY.into()));
        command.args(args);
        command
    }

    /// Runs `instructd` to its end.
    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Runs `git` in `repo`, and returns its output.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = self.program("git");
        git.env("GIT_CONFIG_NOSYSTEM", "1").args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        Ran::from(git.args(args).output().unwrap()).ok()
    }

    pub fn daemon(&self) -> Daemon {
        self.daemon_from(self.command(&["serve"]))
    }

    /// Starts a command that becomes the daemon, and waits until it listens.
    pub fn daemon_from(&self, mut command: Command) -> Daemon {
        let log = fs::File::options().create(true).append(true).open(self.base.join("daemon.log")).unwrap();
        let mut daemon = Daemon { child: command.stderr(log).spawn().unwrap(), socket: self.socket() };
        wait_until("the daemon listens", || {
            assert!(daemon.child.try_wait().unwrap().is_none(), "the daemon ended: {}", self.log());
            UnixStream::connect(&daemon.socket).is_ok()
        });
        daemon
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.base.join("daemon.log")).unwrap()
    }
}

/// Dropping it kills it.
pub struct Daemon {
    pub child: Child,
    socket: PathBuf,
}

impl Daemon {
    pub fn client(&self) -> Client {
        Client::connect(&self.socket)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        wait_until("the daemon ends", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// The message of a command that must fail with `code`.
    #[track_caller]
    pub fn failure(self, code: i32) -> String {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self.stderr
    }
}
