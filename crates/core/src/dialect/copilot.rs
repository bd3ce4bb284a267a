//! Copilot CLI.

use instructd_proto::{Error, Result};

use super::Rules;
use crate::loader::Loader;

pub const RULES: Rules =
    Rules { agent: "Copilot CLI", env: &[], template: include_str!("../../templates/copilot.hbs"), load };

fn load(_: &mut Loader<'_>) -> Result<()> {
    Err(Error::param("dialect", "copilot is not built"))
}
