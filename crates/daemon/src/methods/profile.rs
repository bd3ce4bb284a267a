//! `profile.*`, `permission.check` and `skill.*`.

use super::Table;

pub(super) fn register(_: &mut Table) {}
