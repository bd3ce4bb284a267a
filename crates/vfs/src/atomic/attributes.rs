//! Carries what a file has besides its bytes over to the file that replaces it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;
use xattr::FileExt;

/// The kernel derives these from a file's bytes, so the old values would be wrong.
const CHECKSUMS: [&str; 2] = ["security.ima", "security.evm"];

/// Gives `new`, which is still empty, the ACL of `old`. On Linux that is an extended attribute instead.
pub fn copy_macos_acl(old: &Path, new: &NamedTempFile) -> io::Result<()> {
    // The system's own copy is the one way to it that needs no unsafe code.
    fs::copy(old, new.path())?;
    new.as_file().set_len(0)
}

/// Gives `new` the owner, extended attributes and mode of `old`, or says which of them cannot be kept.
pub fn copy(old: &Path, metadata: &Metadata, new: &File) -> io::Result<()> {
    let lost = |what: &str, error: io::Error| io::Error::other(format!("{what} cannot be kept: {error}"));
    let (owner, present) = ((metadata.uid(), metadata.gid()), new.metadata()?);
    if owner != (present.uid(), present.gid()) {
        fchown(new, Some(owner.0), Some(owner.1)).map_err(|error| lost("its owner or group", error))?;
    }
    // A new file can inherit an ACL from its folder, which the old one may not have had.
    for name in names(xattr::list(old))?.into_iter().chain(names(new.list_xattr())?) {
        copy_attribute(old, new, &name)
            .map_err(|error| lost(&format!("its attribute {}", name.display()), error))?;
    }
    new.set_permissions(metadata.permissions())
}

fn names(listed: io::Result<xattr::XAttrs>) -> io::Result<Vec<OsString>> {
    match listed {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        listed => Ok(listed?.filter(|name| !CHECKSUMS.iter().any(|checksum| name == checksum)).collect()),
    }
}

fn copy_attribute(old: &Path, new: &File, name: &OsStr) -> io::Result<()> {
    match xattr::get(old, name)? {
        // Setting a security label can be refused even when it is the same.
        value if value == new.get_xattr(name)? => Ok(()),
        Some(value) => new.set_xattr(name, &value),
        None => new.remove_xattr(name),
    }
}
