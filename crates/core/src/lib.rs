//! Which instructions each agent loads, and why.
