//! The analysis for an editor: findings that keep up with typing, and what there is to say of one file.

mod checkup;
mod difference;
mod focus;
mod globs;
mod imports;
mod inspector;
mod readers;
mod trace;

pub use checkup::Checkup;
pub use focus::giver;
pub use globs::GlobMatches;
pub use imports::ImportSpan;
pub use inspector::Inspector;
pub use readers::{Fate, Reader};
