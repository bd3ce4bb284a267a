//! Claude Code.

use instructd_proto::{Error, Result};

use super::Rules;
use crate::loader::Loader;

pub const RULES: Rules =
    Rules { agent: "Claude Code", env: &[], template: include_str!("../../templates/claude.hbs"), load };

fn load(_: &mut Loader<'_>) -> Result<()> {
    Err(Error::param("dialect", "claude is not built"))
}
