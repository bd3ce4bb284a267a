//! Links the program at a fixed address on Linux.
//!
//! The hook starts on each turn of an agent. Relocating a position-independent program of this size
//! takes as long as its whole job, and leaves the daemon with half a megabyte of dirty pages.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static =
        std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, there is one library less to load.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
