//! Measures the real binary, each figure beside its baseline in the same run.
//!
//! `cargo bench -- NAME…` runs only the named parts, and only that runs `soak`.
//! `INSTRUCTD_MEASURED` names another binary to measure. docs/performance.md gives the method.

mod everything;
mod folders;
mod footprint;
mod growth;
mod hook;
mod keystroke;
mod measure;
mod process;
mod public;
#[cfg(target_os = "linux")]
mod push;
mod scale;
mod soak;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;
mod tree;
mod walks;
mod warm;
mod watchman;

const PARTS: &[(&str, fn())] = &[
    ("warm", warm::run),
    #[cfg(target_os = "linux")]
    ("push", push::run),
    #[cfg(target_os = "linux")]
    ("rested", push::after_a_rest),
    ("process", process::run),
    ("hook", hook::run),
    ("bringing", hook::bringing_reads),
    ("idle", footprint::idle),
    ("subscribers", scale::subscribers),
    ("scale", scale::tenfold),
    ("size", footprint::repository_size),
    ("walks", walks::run),
    ("folders", folders::run),
    ("keystroke", keystroke::run),
    ("growth", growth::run),
    ("public", public::run),
    ("everything", everything::run),
];

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let [mode, socket] = &words[..]
        && mode == warm::ECHO_MODE
    {
        return warm::serve_echo(socket.as_ref());
    }
    if words == ["soak"] {
        return soak::run();
    }
    for (name, run) in PARTS.iter().filter(|(name, _)| words.is_empty() || words.iter().any(|it| it == name))
    {
        println!("\n{name}");
        run();
    }
}
