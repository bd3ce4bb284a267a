"""Finds the daemon's socket, and starts a daemon where none listens."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

IDLE_SECONDS = 600
START_SECONDS = 5
# A daemon that we start may lose to one that is starting, or still stopping.
START_TRIES = 3
RIVAL_SECONDS = 0.1


class StartError(Exception):
    """No daemon listens, and none could be started."""


def socket_path(env: Mapping[str, str] = os.environ) -> Path:
    """`$INSTRUCTD_SOCKET`, else `instructd/instructd.sock` in the runtime or else the state folder."""
    if given := env.get("INSTRUCTD_SOCKET"):
        return Path(given).absolute()
    home = Path(env.get("HOME") or Path.home())
    if sys.platform == "darwin":
        base = home / "Library/Application Support"
    else:
        folders = (Path(env.get(name, "")) for name in ("XDG_RUNTIME_DIR", "XDG_STATE_HOME"))
        base = next(filter(Path.is_absolute, folders), home / ".local/state")
    return base / "instructd/instructd.sock"


@dataclass(frozen=True)
class Endpoint:
    path: Path
    program: str
    env: Mapping[str, str]

    def open(self) -> socket.socket:
        return self._try_open() or self._start()

    def _try_open(self) -> socket.socket | None:
        try:
            if self.path.stat().st_uid != os.geteuid():
                raise PermissionError(f"{self.path} belongs to another user")
            with socket.socket(socket.AF_UNIX) as stream:
                stream.connect(os.fspath(self.path))
                return stream.dup()
        except (FileNotFoundError, ConnectionError):
            return None

    def _start(self) -> socket.socket:
        log = Path(f"{self.path}.log")
        deadline = time.monotonic() + START_SECONDS
        for _ in range(START_TRIES):
            logged_before = os.path.getsize(log) if os.path.exists(log) else 0
            daemon = self._spawn(log)
            patience = time.monotonic() + RIVAL_SECONDS
            while time.monotonic() < (deadline if daemon.returncode is None else patience):
                time.sleep(0.005)
                if stream := self._try_open():
                    return stream
            if time.monotonic() >= deadline:
                break
        said = log.read_bytes()[logged_before:].decode("utf-8", "replace").strip()
        raise StartError(f"cannot start the daemon: {said or f'nothing listens on {self.path}'}")

    def _spawn(self, log_path: Path) -> subprocess.Popen[bytes]:
        # Not truncated: a rival's daemon may have won by now, and this is its log.
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(os.open(log_path, flags, 0o600), "wb") as log:
                daemon = subprocess.Popen(
                    [self.program, "serve", "--exit-when-idle", str(IDLE_SECONDS), "--socket", self.path],
                    cwd="/",
                    env=self.env,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=log,
                    start_new_session=True,
                )
        except OSError as error:
            raise StartError(f"cannot start the daemon: {error}") from error
        # Nobody else would reap it.
        threading.Thread(target=daemon.wait, daemon=True).start()
        return daemon
