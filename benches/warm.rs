//! A warm `resolve`, beside an echo of the same bytes and a loader that reads the files each time.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{compare, on_core, pin, race, time};
use crate::support::{Client, Sandbox, wait_until, with};
use crate::tree;

pub const ECHO_MODE: &str = "echo-server";
/// After this long the server's core has gone to sleep, which is how a real client finds it.
const PAUSE: Duration = Duration::from_millis(1);

/// Answers each line with the first line of the connection.
pub fn serve_echo(socket: &Path) {
    for stream in UnixListener::bind(socket).unwrap().incoming() {
        let (mut stream, mut reply, mut request) = (BufReader::new(stream.unwrap()), Vec::new(), Vec::new());
        stream.read_until(b'\n', &mut reply).unwrap();
        while stream.read_until(b'\n', &mut request).unwrap() > 0 {
            stream.get_mut().write_all(&reply).unwrap();
            request.clear();
        }
    }
}

fn round_trip(client: &mut Client, request: &str, reply: &mut Vec<u8>) -> Duration {
    reply.clear();
    time(|| {
        client.send(request);
        client.stream.read_until(b'\n', reply).unwrap();
    })
}

pub fn run() {
    on_core("0", in_each_placement);
}

fn in_each_placement() {
    let sandbox = tree::project();
    let (daemon, socket) = (sandbox.daemon(), sandbox.base.join("echo"));
    let mut echo =
        sandbox.program(std::env::current_exe().unwrap()).arg(ECHO_MODE).arg(&socket).spawn().unwrap();
    wait_until("the echo listens", || UnixStream::connect(&socket).is_ok());
    let placements = [
        ("two cores", "1", Duration::ZERO),
        ("two cores, asleep", "1", PAUSE),
        ("one core", "0", Duration::ZERO),
    ];
    for (placement, core, pause) in placements {
        [daemon.child.id(), echo.id()].into_iter().for_each(|pid| pin(pid, core));
        for dialect in ["zed", "claude"] {
            let query = json!({"cwd": sandbox.path(tree::DEEP), "dialect": dialect});
            let revision = daemon.client().call("resolve", &query)["revision"].take();
            let cached = with(&query, json!({"if_revision": revision}));
            for (kind, params) in [("", &query), (" with if_revision", &cached)] {
                let [ours, floor] =
                    beside_echo(&mut daemon.client(), &mut Client::connect(&socket), params, pause);
                compare(&format!("{dialect}{kind}, {placement}"), ours, ("echo", floor), None);
            }
            if placement == "two cores" {
                beside_cold(&sandbox, &mut daemon.client(), &query);
            }
        }
    }
    let deep = sandbox.path(tree::DEEP);
    let stats = time(|| (0..10_000).for_each(|_| _ = rustix::fs::lstat(&deep).unwrap()));
    println!("  one stat of that folder: {:.1?}", stats / 10_000);
    echo.kill().unwrap();
    echo.wait().unwrap();
}

fn request(params: &Value) -> String {
    format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": "resolve", "params": params}))
}

fn beside_echo(ours: &mut Client, echo: &mut Client, params: &Value, pause: Duration) -> [Duration; 2] {
    let (request, mut reply, mut echoed) = (request(params), Vec::new(), Vec::new());
    round_trip(ours, &request, &mut reply);
    echo.send(&reply);
    let ask = |server: &mut Client, reply: &mut Vec<u8>| {
        std::thread::sleep(pause);
        round_trip(server, &request, reply)
    };
    let turn = if pause.is_zero() { 100 } else { 10 };
    let times = race(50, turn, [&mut || ask(ours, &mut reply), &mut || ask(echo, &mut echoed)]);
    assert_eq!(reply, echoed);
    times
}

/// A variable that no dialect reads makes each query a new one, which the cache cannot answer.
fn beside_cold(sandbox: &Sandbox, client: &mut Client, query: &Value) {
    let (mut other, mut count) = (Client::connect(&sandbox.socket()), 0);
    let mut cold = || {
        count += 1;
        round_trip(
            &mut other,
            &request(&with(query, json!({"env": {"N": count.to_string()}}))),
            &mut Vec::new(),
        )
    };
    let [warm, cold] =
        race(10, 50, [&mut || round_trip(client, &request(query), &mut Vec::new()), &mut cold]);
    compare(
        &format!("{}, two cores", query["dialect"].as_str().unwrap()),
        warm,
        ("reading the files again", cold),
        None,
    );
}
