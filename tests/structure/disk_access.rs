use crate::imports::Imports;
use crate::sources;

/// Clippy refuses the methods of `Path` that read, by the crate's `clippy.toml`.
fn reaches_the_disk(path: &[String]) -> bool {
    let path: Vec<_> = path.iter().map(String::as_str).collect();
    matches!(
        path[..],
        ["std", "fs" | "env" | "process", ..]
            | ["std", "os", _, "fs", ..]
            | ["rustix" | "tempfile" | "walkdir", ..]
            | ["ignore", "Walk" | "WalkBuilder", ..]
            | ["instructd_vfs", "Disk", ..]
            | [.., "View", "default"]
            | [.., "atomic", "update" | "read" | "check"]
    )
}

fn ways_to_the_disk(text: &str) -> Vec<String> {
    let paths = Imports::of(text).paths.into_iter();
    paths.filter(|path| reaches_the_disk(path)).map(|path| path.join("::")).collect()
}

#[test]
fn the_model_and_its_users_read_only_the_files_that_they_are_given() {
    for name in ["context", "doctor", "plan"] {
        for (path, text) in sources(name) {
            assert_eq!(ways_to_the_disk(&text), [""; 0], "in {name}/src/{}", path.display());
        }
    }
}

#[test]
fn the_disk_is_found_in_an_import_a_call_and_a_macro() {
    let text = "use instructd_vfs::{Disk, View}; fn f() { View::default(); assert!(std::fs::exists(a)); }";
    assert_eq!(ways_to_the_disk(text), ["instructd_vfs::Disk", "View::default", "std::fs::exists"]);
}
