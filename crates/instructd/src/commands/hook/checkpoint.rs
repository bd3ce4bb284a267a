//! The checkpoints that `--checkpoints` takes.

use std::io::ErrorKind;
use std::time::SystemTime;

use instructd_agents::Agent;
use instructd_agents::hook::Moment;
use instructd_client::{BlockingClient, Endpoint, Error};
use instructd_daemon::delivery::switch;
use instructd_daemon::with_history;
use instructd_history::History;
use instructd_loader::Host;
use instructd_proto::wire::history::{CheckpointCreateParams, CreateCheckpoint};
use instructd_proto::wire::server::ServerInfo;
use instructd_proto::wire::{AbsPath, NoParams, Query, Result, VERSION};
use instructd_vfs::View;

use super::checkout::Whereabouts;
use super::{PATIENCE, log};

const LABEL_CHARS: usize = 60;
/// The end of a session's id tells two apart. Its start can be a time.
const SESSION_ID_CHARS: usize = 8;
const SESSION_LABEL: &str = "session start";

/// Who asks for a checkpoint, in words for the user.
pub fn author(agent: &Agent, session: &str) -> String {
    let cut = session.chars().count().saturating_sub(SESSION_ID_CHARS);
    let end: String = session.chars().skip(cut).collect();
    format!("{}, session {}{end}", agent.name, if cut > 0 { "…" } else { "" })
}

/// Takes the checkpoints that `moment` calls for. If one fails, this gives the warning for the user.
pub fn take(
    endpoint: &Endpoint,
    host: &Host,
    query: &Query,
    moment: &Moment,
    whereabouts: &Whereabouts,
    author: &str,
) -> Option<String> {
    let (prompt, label) = match moment {
        Moment::Prompt(prompt) => {
            (Some(prompt), prompt.trim().lines().next().map(|line| line.chars().take(LABEL_CHARS).collect()))
        }
        Moment::Beginning => (None, Some(SESSION_LABEL.to_owned())),
        Moment::Other => return None,
    };
    if switch::is_off(&View::default(), host, query).is_ok_and(|is_off| is_off) {
        return None;
    }
    let asked = SystemTime::now();
    // Where there are checkpoints already, `latest` must stay that of the last prompt.
    let is_first = |root: &AbsPath| in_worktree(root, |history| Ok(history.has_store())).is_ok_and(|it| !it);
    let roots = whereabouts.checkouts.iter().filter(|root| prompt.is_some() || is_first(root));
    // All are asked for before any is awaited, since each holds the files as of its request.
    let requests = roots.map(|root| {
        let begin = |(client, is_our_version): (BlockingClient, bool)| {
            // After an upgrade in the middle of a session, the daemon may refuse a param that is new to it.
            let author = is_our_version.then(|| author.to_owned());
            client.begin::<CreateCheckpoint>(&CheckpointCreateParams {
                root: root.clone(),
                label: label.clone(),
                author,
            })
        };
        (root, responsive(endpoint).and_then(begin))
    });
    let mut failures = Vec::new();
    for (root, request) in requests.collect::<Vec<_>>() {
        let cause = match request {
            // The first checkpoint reads every file. It gets on with that while the user types.
            Ok(_) if prompt.is_none() => continue,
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
        if prompt.is_some() {
            // The daemon may never have heard of it, and `rewind latest` must not go back two turns.
            in_worktree(root, |history| history.request(asked)).map_or_else(log, drop);
        }
        failures.push(format!("no checkpoint of {root} was taken: {cause}"));
    }
    (!failures.is_empty()).then(|| failures.join("; "))
}

/// A checkpoint stands for the moment at which the daemon reads the request. A stalled daemon would read it
/// after the agent's edits, and a rewind would then keep those and report success. Also says whether the daemon
/// is of this program's version.
fn responsive(endpoint: &Endpoint) -> Result<(BlockingClient, bool), Error> {
    let mut client = BlockingClient::connect(endpoint)?;
    match client.call::<ServerInfo>(&NoParams {}) {
        Err(cause @ Error::Connection(_)) => Err(cause),
        info => Ok((client, info.is_ok_and(|it| it.version == VERSION))),
    }
}

fn in_worktree<T>(root: &AbsPath, call: impl FnOnce(&History) -> Result<T>) -> Result<T> {
    with_history(&Host::from_process()?, root, &|_| {}, call)
}
