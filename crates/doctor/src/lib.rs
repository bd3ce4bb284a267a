//! Who reads what ([`explain`]), each loss that no agent reports ([`diagnose`]), and the [`overview`] of both.
//!
//! The doctor asks a snapshot each of its questions. Each file in `checks/` turns one kind of trouble into
//! losses, and all losses that share a cause make one finding. Advice is tried before it is given, and
//! [`repair`] plans all that can be done unaided.
//!
//! This crate never knows how texts are compared, or any agent's name. Nor does it know the disk: it reads the
//! file system that it is given, and writes nothing.

mod checks;
mod examination;
mod explain;
mod findings;
pub mod live;
mod loss;
mod nearest;
mod overview;
mod repair;
mod survey;

pub use examination::diagnose;
pub use explain::cost::{AgentCost, CostItem, Costs, Moment, costs};
pub use explain::explain;
pub use explain::since::{AgentChanges, Comparison, FileChange, Tokens, compare};
pub use instructd_context::scan::Progress;
pub use overview::{AgentShares, Overview, SyncAdvice, TidyAdvice, overview};
pub use repair::{Repair, repair};
