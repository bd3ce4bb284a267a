//! `checkpoint.*`, `diff` and `rewind`.

use super::Table;

pub(super) fn register(_: &mut Table) {}
