//! A subscription that outlasts the daemon.

use std::time::Duration;

use instructd_proto::wire::Answer;
use instructd_proto::wire::instructions::SubscribeParams;

use crate::{Client, Endpoint, Error, Result, Subscription};

/// The pause before a new connection, which keeps a daemon that dies at once from using a whole core.
const RETRY: Duration = Duration::from_millis(200);

/// Subscribes on a connection of its own, and again whenever that ends.
pub struct Follower {
    endpoint: Endpoint,
    params: SubscribeParams,
    subscribed: Option<(Subscription, Client)>,
    revision: Option<String>,
}

impl Follower {
    pub fn of(endpoint: Endpoint, params: SubscribeParams) -> Self {
        Self { endpoint, params, subscribed: None, revision: None }
    }

    /// The present answer, then each different one. After an error, the next call tries again.
    pub async fn next(&mut self) -> Result<Answer> {
        loop {
            match self.receive().await {
                Ok(Some(answer)) if self.revision.as_ref() == Some(&answer.revision) => continue,
                Ok(Some(answer)) => {
                    self.revision = Some(answer.revision.clone());
                    return Ok(answer);
                }
                Ok(None) => self.subscribed = None,
                // The daemon is still going down or not yet back, or the folder is gone for now.
                Err(Error::Connection(_) | Error::NotRunning(_) | Error::Start(_) | Error::Call(_))
                    if self.revision.is_some() => {}
                Err(error) => return Err(error),
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    async fn receive(&mut self) -> Result<Option<Answer>> {
        let (answers, _) = match &mut self.subscribed {
            Some(subscribed) => subscribed,
            none => {
                let client = Client::connect(&self.endpoint).await?;
                none.insert((client.subscribe_to(self.params.clone()).await?, client))
            }
        };
        answers.next().await.transpose()
    }
}
