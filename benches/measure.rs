//! Timing, reading `/proc`, and printing a figure beside its baseline.

use std::ffi::OsString;
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::{ResUse, Wait4};

pub fn time(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

pub fn median<T: Ord + Copy>(mut samples: Vec<T>) -> T {
    samples.sort();
    samples[samples.len() / 2]
}

/// The median of each contender. They take turns, so that a busy moment slows all of them.
pub fn race<const N: usize>(
    rounds: usize,
    turn: usize,
    mut contenders: [&mut dyn FnMut() -> Duration; N],
) -> [Duration; N] {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            samples.extend((0..turn).map(|_| contender()));
        }
    }
    samples.map(median)
}

/// How long a command takes, from its start to its end.
pub fn whole_process(command: &mut Command) -> Duration {
    time(|| assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{command:?}"))
}

/// What a process has taken.
#[derive(Clone, Copy)]
pub struct Usage {
    pub time: Duration,
    /// In the program and in the kernel, on all cores.
    pub cpu: Duration,
    pub peak_bytes: u64,
}

/// Runs a command that may exit with 1 for its findings. One that fails prints no report.
pub fn usage(command: &mut Command) -> Usage {
    let began = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let printed = std::io::copy(&mut child.stdout.take().unwrap(), &mut std::io::sink()).unwrap();
    let ResUse { status, rusage } = child.wait4().unwrap();
    let time = began.elapsed();
    assert!(matches!(status.code(), Some(0 | 1)) && printed > 0, "{command:?}: {status}");
    Usage { time, cpu: rusage.utime + rusage.stime, peak_bytes: rusage.maxrss }
}

/// Prints a ratio, and whether it is within `target`.
pub fn compare(name: &str, ours: Duration, baseline: (&str, Duration), target: Option<f64>) {
    let ratio = ours.as_secs_f64() / baseline.1.as_secs_f64();
    let target = target.map(|target| verdict(ratio <= target, &format!("{target}x"))).unwrap_or_default();
    println!("  {name:<44} {ours:>9.1?}  {ratio:>6.2}x {} ({:.1?}){target}", baseline.0, baseline.1);
}

pub fn verdict(met: bool, target: &str) -> String {
    format!("  [target {target}: {}]", if met { "met" } else { "MISSED" })
}

pub fn is_installed(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    if !found {
        println!("  {program} is not installed, so its baseline is left out");
    }
    found
}

/// The value of a variable without which a part cannot run.
pub fn setting(name: &str) -> Option<OsString> {
    let value = std::env::var_os(name);
    if value.is_none() {
        println!("  {name} is not set, so this part is left out");
    }
    value
}

/// Does `work` with this process kept on one core.
pub fn on_core<T>(core: &str, work: impl FnOnce() -> T) -> T {
    let all = format!("0-{}", std::thread::available_parallelism().unwrap().get() - 1);
    pin(std::process::id(), core);
    let result = work();
    pin(std::process::id(), &all);
    result
}

/// Keeps all threads of a process on the listed cores.
pub fn pin(pid: u32, cores: &str) {
    assert!(
        Command::new("taskset").args(["-acp", cores, &pid.to_string()]).output().unwrap().status.success()
    );
}

fn status_field(path: &str, field: &str) -> u64 {
    let status = fs::read_to_string(path).unwrap_or_default();
    let value =
        status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok());
    value.unwrap_or(0)
}

/// The memory that belongs to this process alone: its heap, stacks and other written pages.
/// The program's code is left out, since the kernel shares it and can drop it at any time.
pub fn private_megabytes(pid: u32) -> f64 {
    status_field(&format!("/proc/{pid}/status"), "RssAnon:") as f64 * 1024.0 / 1e6
}

/// How often each thread of a process has gone to sleep, added up.
pub fn wake_ups(pid: u32) -> u64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().map(|entry| entry.unwrap().path());
    threads
        .map(|thread| status_field(&format!("{}/status", thread.display()), "voluntary_ctxt_switches:"))
        .sum()
}
