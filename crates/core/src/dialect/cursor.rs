//! Cursor.

use instructd_proto::{Error, Result};

use super::Rules;
use crate::loader::Loader;

pub const RULES: Rules =
    Rules { agent: "Cursor", env: &[], template: include_str!("../../templates/cursor.hbs"), load };

fn load(_: &mut Loader<'_>) -> Result<()> {
    Err(Error::param("dialect", "cursor is not built"))
}
