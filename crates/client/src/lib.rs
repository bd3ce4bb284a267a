//! A typed client for the instructd daemon. It knows the wire contract, and nothing of the daemon's insides.
//!
//! ```no_run
//! use instructd_client::proto::wire::instructions::SubscribeParams;
//! use instructd_client::proto::AbsPath;
//! use instructd_client::{Client, Endpoint};
//!
//! # async fn example() -> instructd_client::Result<()> {
//! let client = Client::connect(&Endpoint::from_env()?.starting("instructd")).await?;
//! let mut answers = client.subscribe_to(SubscribeParams::new(AbsPath::assert("/src/shop"))).await?;
//! while let Some(answer) = answers.next().await {
//!     println!("{} sources", answer?.sources.len());
//! }
//! # Ok(())
//! # }
//! ```

mod asynchronous;
mod blocking;
mod endpoint;
mod follower;
mod upgrade;

use std::path::PathBuf;

pub use asynchronous::{Client, Subscription};
pub use blocking::{BlockingClient, Pending};
pub use endpoint::Endpoint;
pub use follower::Follower;
pub use instructd_proto as proto;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The daemon refused the call.
    #[error(transparent)]
    Call(#[from] instructd_proto::Error),
    #[error("no daemon listens on {}", .0.display())]
    NotRunning(PathBuf),
    #[error("cannot start the daemon: {0}")]
    Start(String),
    #[error("the connection to the daemon failed: {0}")]
    Connection(std::io::Error),
    #[error("a message does not fit the protocol: {0}")]
    Protocol(serde_json::Error),
}

// Not `#[from]`, which makes the cause a source as well: a report of the chain would say it twice.
impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::Connection(cause)
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::Protocol(cause)
    }
}

impl From<jsonrpsee::types::ErrorObject<'_>> for Error {
    fn from(error: jsonrpsee::types::ErrorObject<'_>) -> Self {
        let data = error.data().and_then(|data| serde_json::from_str(data.get()).ok());
        Self::Call(data.unwrap_or_else(|| proto::Error::new(proto::ErrorKind::Unknown, error.message())))
    }
}
