//! What a settings file has besides its text is kept, or the edit is refused.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::SETTINGS;
use crate::support::Sandbox;

const CLAUDE: &str = "home/.claude/settings.json";
const EDITS: [(&str, &[&str]); 2] =
    [(SETTINGS, &["profile", "create", "Mine"]), (CLAUDE, &["hook", "install", "claude"])];

/// In Linux's binary form: the owner and user 12345 may read and write, and the group may do nothing.
#[cfg(target_os = "linux")]
fn acl() -> Vec<u8> {
    let entries =
        [(1u16, 6u16, u32::MAX), (2, 6, 12345), (4, 0, u32::MAX), (16, 6, u32::MAX), (32, 0, u32::MAX)];
    let entry = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    [2u32.to_le_bytes().to_vec(), entries.map(entry).concat()].concat()
}

#[test]
#[cfg(target_os = "linux")]
fn an_acl_and_extended_attributes_are_kept() {
    for (file, edit) in EDITS {
        let sandbox = Sandbox::new();
        let path = sandbox.write(file, "{}").path(file);
        let attributes = [("system.posix_acl_access", acl()), ("user.note", b"mine".to_vec())];
        attributes.iter().for_each(|(name, value)| xattr::set(&path, name, value).unwrap());
        sandbox.run(edit).ok();
        assert_ne!(sandbox.read(file), "{}");
        for (name, value) in attributes {
            assert_eq!(xattr::get(&path, name).unwrap(), Some(value), "{name}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_does_not_gain_its_folders_default_acl() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(SETTINGS, "{}").path(SETTINGS);
    xattr::set(path.parent().unwrap(), "system.posix_acl_default", &acl()).unwrap();
    sandbox.run(&["profile", "create", "Mine"]).ok();
    assert_eq!(xattr::get(&path, "system.posix_acl_access").unwrap(), None);
}

#[test]
fn a_file_with_a_second_hard_link_is_refused() {
    for (file, edit) in EDITS {
        let sandbox = Sandbox::new();
        fs::hard_link(sandbox.write(file, "{}").path(file), sandbox.path("twin.json")).unwrap();
        assert!(sandbox.run(edit).failure(1).contains("hard link"));
        assert_eq!(sandbox.read(file), "{}");
    }
}

#[test]
fn a_read_only_file_is_refused_even_in_a_dry_run() {
    for (file, edit) in [EDITS[0], EDITS[1], (CLAUDE, &["hook", "install", "claude", "--dry-run"])] {
        let sandbox = Sandbox::new();
        fs::set_permissions(sandbox.write(file, "{}").path(file), fs::Permissions::from_mode(0o444)).unwrap();
        assert!(sandbox.run(edit).failure(1).contains("read-only"));
        assert_eq!(sandbox.read(file), "{}");
    }
}
