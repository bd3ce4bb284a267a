//! Where Zed finds skills, and what it requires of them.

use std::path::PathBuf;

use instructd_loader::skills::{Base, Encoding, Folder, Format, Rules, SameName, Search, folder};
use instructd_loader::syntax::frontmatter::Fields;
use instructd_proto::wire::Scope;

pub(crate) use instructd_loader::skills::FILE;

pub(crate) const FOLDER: &str = ".agents/skills";
const IN_WORKTREE: Folder = folder(Base::Root, FOLDER).with_hidden();

// Zed's limits.
pub(crate) const NAME_CHARS: usize = 64;
pub(crate) const FILE_BYTES: usize = 100 * 1024;
/// On the names and descriptions in a prompt.
const CATALOGUE_BYTES: usize = 50 * 1024;

/// Their `run` is left to the dialect, which knows the worktrees and calls [`search`].
pub const RULES: Rules = Rules {
    folders: &[folder(Base::Home, FOLDER).with_hidden(), IN_WORKTREE],
    top: |loader| &loader.place.root,
    format: Format {
        max_bytes: FILE_BYTES,
        encoding: Encoding::ByMark,
        allows_blank_start: true,
        fields: Fields::strict,
        check,
        ..Format::DEFAULTS
    },
    same_name: SameName::Project,
    needs_trust: true,
    ..Rules::DEFAULTS
};

/// Finds the skills of a project that has these further worktrees.
pub fn search(search: &mut Search<'_, '_>, further: &[PathBuf]) {
    search.folders.extend(further.iter().map(|root| IN_WORKTREE.within(search.loader, root, Scope::Project)));
    search.read();
    search.choose();
    search.spend(&format!("{} KiB", CATALOGUE_BYTES >> 10), |offered| {
        let mut bytes = 0;
        for skill in offered.iter_mut().map(|it| &mut it.skill) {
            bytes += skill.name.len() + skill.description.len();
            skill.in_catalogue = bytes <= CATALOGUE_BYTES;
        }
    });
}

fn check(name: &str, fields: &Fields) -> Result<(), (&'static str, &'static str)> {
    const MANUAL: &str = "disable-model-invocation";
    let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    if name.len() > NAME_CHARS || !name.bytes().all(is_allowed) || name.trim_matches('-') != name {
        Err(("name", "must be 1 to 64 of a-z, 0-9 and inner hyphens"))
    } else if fields.get(MANUAL).is_some_and(|value| !value.is_boolean()) {
        Err((MANUAL, "must be true or false"))
    } else {
        Ok(())
    }
}
