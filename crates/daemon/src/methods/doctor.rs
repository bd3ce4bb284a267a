//! `explain` and `doctor`.

use super::Table;

pub(super) fn register(_: &mut Table) {}
