//! opencode.

use instructd_proto::{Error, Result};

use super::Rules;
use crate::loader::Loader;

pub const RULES: Rules =
    Rules { agent: "opencode", env: &[], template: include_str!("../../templates/opencode.hbs"), load };

fn load(_: &mut Loader<'_>) -> Result<()> {
    Err(Error::param("dialect", "opencode is not built"))
}
