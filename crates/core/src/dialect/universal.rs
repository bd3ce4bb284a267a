//! The universal dialect.

use instructd_proto::{Error, Result};

use super::Rules;
use crate::loader::Loader;

pub const RULES: Rules = Rules {
    agent: "The universal dialect",
    env: &[],
    template: include_str!("../../templates/universal.hbs"),
    load,
};

fn load(_: &mut Loader<'_>) -> Result<()> {
    Err(Error::param("dialect", "universal is not built"))
}
