//! Gemini CLI.

use instructd_proto::{Error, Result};

use super::Rules;
use crate::loader::Loader;

pub const RULES: Rules =
    Rules { agent: "Gemini CLI", env: &[], template: include_str!("../../templates/gemini.hbs"), load };

fn load(_: &mut Loader<'_>) -> Result<()> {
    Err(Error::param("dialect", "gemini is not built"))
}
