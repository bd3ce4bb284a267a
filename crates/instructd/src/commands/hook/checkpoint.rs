//! The checkpoints that `--checkpoints` takes.

use std::io::ErrorKind;

use instructd_client::{BlockingClient, Endpoint, Error};
use instructd_proto::wire::history::{CheckpointCreateParams, CreateCheckpoint};

use super::checkout::Whereabouts;
use super::claude::{PATIENCE, log};
use super::event::Event;

const LABEL_CHARS: usize = 60;
const SESSION_LABEL: &str = "session start";

/// Takes the checkpoints that `event` calls for. If one fails, this gives the warning for the user.
pub fn take(endpoint: &Endpoint, event: &Event, whereabouts: &Whereabouts) -> Option<String> {
    let label = match &event.prompt {
        Some(prompt) => prompt.trim().lines().next().map(|line| line.chars().take(LABEL_CHARS).collect()),
        None if event.begins_a_session() => Some(SESSION_LABEL.to_owned()),
        None => return None,
    };
    // All are asked for before any is awaited, since each holds the files as of its request.
    let requests = whereabouts.checkouts.iter().map(|root| {
        let params = CheckpointCreateParams { root: root.clone(), label: label.clone() };
        (root, BlockingClient::connect(endpoint).and_then(|it| it.begin::<CreateCheckpoint>(&params)))
    });
    let mut failures = Vec::new();
    for (root, request) in requests.collect::<Vec<_>>() {
        let cause = match request {
            // The first checkpoint reads every file. It gets on with that while the user types.
            Ok(_) if event.prompt.is_none() => continue,
            Ok(request) => match request.wait() {
                Ok(_) => continue,
                Err(Error::Connection(cause)) if cause.kind() == ErrorKind::TimedOut => {
                    log(format_args!(
                        "the checkpoint of {root} is not done after {PATIENCE:?}, and is left to the daemon. \
                         A rewind names each file that changed too soon to be restored"
                    ));
                    continue;
                }
                Err(cause) => cause,
            },
            Err(cause) => cause,
        };
        failures.push(format!("no checkpoint of {root} was taken: {cause}"));
    }
    (!failures.is_empty()).then(|| failures.join("; "))
}
