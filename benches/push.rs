//! From a write to its push, beside a bare inotify reader and Watchman.

use std::io::{Read, Write};
use std::mem::MaybeUninit;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::fs::inotify;

use crate::measure::{compare, is_installed, race, time};
use crate::support::Sandbox;
use crate::tree;
use crate::watchman::Watchman;

/// From the start of a write to the end of `wait`, which gets the file's new size.
///
/// One call adds a line, which gives Watchman one event to report.
fn save(sandbox: &Sandbox, wait: impl FnOnce(u64)) -> Duration {
    // Longer than anyone's wait for quiet, so each save stands alone.
    std::thread::sleep(Duration::from_millis(60));
    let mut file = std::fs::File::options().append(true).open(sandbox.path("repo/AGENTS.md")).unwrap();
    let size = file.metadata().unwrap().len() + 2;
    time(|| {
        file.write_all(b"x\n").unwrap();
        drop(file);
        wait(size);
    })
}

/// A thread that writes a byte to the returned socket whenever a file in `repo` is closed.
fn bare_reader(sandbox: &Sandbox) -> UnixStream {
    let events = inotify::init(inotify::CreateFlags::CLOEXEC).unwrap();
    inotify::add_watch(&events, sandbox.path("repo"), inotify::WatchFlags::CLOSE_WRITE).unwrap();
    let (mut sender, receiver) = UnixStream::pair().unwrap();
    std::thread::spawn(move || {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(events, &mut buffer);
        while reader.next().is_ok() && sender.write_all(b"!").is_ok() {}
    });
    receiver
}

pub fn run() {
    let [own, bare, default, eager] = [(); 4].map(|()| tree::project());
    let daemon = own.daemon();
    let mut client = daemon.client();
    let (id, _) = client.subscribe(&own.query("zed"));
    let mut ours = || save(&own, |size| assert_eq!(client.push(&id)["sources"][1]["bytes"], size - 1));
    let mut bytes = bare_reader(&bare);
    let mut floor = || save(&bare, |_| bytes.read_exact(&mut [0]).unwrap());
    let [push, floor] = race(40, 1, [&mut ours, &mut floor]);
    compare("write to push", push, ("a bare inotify reader", floor), None);
    if !is_installed("watchman") {
        return;
    }
    eager.write("repo/.watchmanconfig", r#"{"settle": 0}"#);
    let [mut patient, mut hasty] = [&default, &eager].map(|sandbox| {
        let mut watchman = Watchman::start(sandbox);
        watchman.subscribe(sandbox);
        watchman
    });
    let [push, settled, unsettled] = race(
        60,
        1,
        [&mut ours, &mut || save(&default, |size| patient.push(size)), &mut || {
            save(&eager, |size| hasty.push(size))
        }],
    );
    compare("write to push", push, ("Watchman", settled), Some(0.25));
    compare("write to push", push, ("Watchman with settle 0", unsettled), Some(1.0));
}
