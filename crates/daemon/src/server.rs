//! The daemon's life: start, accept connections, stop.

use std::os::fd::{AsFd, RawFd};
use std::sync::Arc;
use std::time::Duration;

use instructd_loader::Host;
use instructd_proto::wire::{AbsPath, Error, ErrorKind, Result, VERSION, limits};
use jsonrpsee::Methods;
use rustix::io::fcntl_dupfd_cloexec;
use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};
use sd_notify::NotifyState;
use tokio::net::{UnixListener, UnixStream};
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::cache::Cache;
use crate::conversation::Conversations;
use crate::delivery::Deliveries;
use crate::idle::shrink_when_idle;
use crate::listener::{self, Claim};
use crate::watch::{self, Hub};
use crate::workers::Workers;
use crate::{Daemon, methods, shared_log, transport};

/// Descriptors that connections leave free, so that files can still be read.
const SPARE_DESCRIPTORS: u64 = 48;
/// After this long without a connection, the cache is dropped.
const FORGET_AFTER: Duration = Duration::from_secs(600);
/// How long running calls may take to finish at the end.
const GRACE: Duration = Duration::from_secs(2);

pub struct Options {
    pub socket: AbsPath,
    /// Exit after this long without a connection.
    pub exit_when_idle: Option<Duration>,
}

/// Runs the daemon until it is told to stop.
pub fn serve(host: Host, options: &Options) -> Result<()> {
    // A panic's message may quote the text that was being read.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("a bug: panic at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
    listener::check_private(&host.state_dir)?;
    let shares_log = shared_log::is_ours(&options.socket);
    let Some((listener, claim)) = listener::claim(&options.socket)? else {
        // The client that started us only wants a daemon, and the log is now the winner's.
        return if shares_log { Ok(()) } else { Err(listener::already_served(&options.socket)) };
    };
    if shares_log {
        shared_log::start_afresh();
    }
    let failed = |error: std::io::Error| Error::io(&options.socket, error);
    let mut runtime = Builder::new_current_thread();
    runtime.enable_all().max_blocking_threads(limits::WORKER_THREADS);
    let runtime = shrink_when_idle(&mut runtime).build().map_err(failed)?;
    let result = runtime.block_on(run(host, listener, claim, options.exit_when_idle));
    // A thread that waits on a dead mount must not keep us.
    runtime.shutdown_background();
    result.map_err(failed)
}

async fn run(
    host: Host,
    listener: std::os::unix::net::UnixListener,
    claim: Claim,
    exit_when_idle: Option<Duration>,
) -> std::io::Result<()> {
    let listener = UnixListener::from_std(listener)?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let max_connections = connection_limit();
    reserve_descriptors(&listener, max_connections);
    let daemon = Arc::new(assemble(host, claim.file.path.clone(), max_connections));
    let methods = methods::all(daemon.clone());
    tokio::spawn(watch::personal::run(daemon.clone(), claim.file.clone()));
    tracing::info!("instructd {VERSION} listens on {:?}", &*daemon.socket);
    let _ = sd_notify::notify(&[NotifyState::Ready]);

    let mut connections = JoinSet::new();
    let mut resting = false;
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    resting = false;
                    admit(&daemon, &methods, stream, &mut connections);
                }
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            },
            Some(_) = connections.join_next() => {}
            () = sleep(exit_when_idle.unwrap_or(FORGET_AFTER)), if connections.is_empty() && !resting => {
                if exit_when_idle.is_some() {
                    break;
                }
                daemon.cache.clear();
                daemon.deliveries.clear();
                resting = true;
            }
            () = daemon.shutdown.cancelled() => break,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        }
    }
    let _ = sd_notify::notify(&[NotifyState::Stopping]);
    daemon.shutdown.cancel();
    // The next daemon can start while the last calls here finish.
    drop((listener, claim));
    let _ = timeout(GRACE, async { while connections.join_next().await.is_some() {} }).await;
    tracing::info!("stopped");
    Ok(())
}

fn assemble(host: Host, socket: AbsPath, max_connections: usize) -> Daemon {
    let (host, workers) = (Arc::new(host), Arc::new(Workers::default()));
    let cache = Arc::new(Cache::new(host.clone(), workers.clone(), instructd_agents::resolve));
    let seats = Arc::new(Semaphore::new(max_connections));
    let hub = Arc::new(Hub::new(cache.clone()));
    let conversations = Conversations::new(&host, workers.clone(), cache.clone());
    let deliveries = Deliveries::new(host.clone(), workers.clone());
    let shutdown = CancellationToken::new();
    Daemon { host, socket, workers, cache, hub, conversations, deliveries, seats, max_connections, shutdown }
}

fn connection_limit() -> usize {
    let wanted = limits::CONNECTIONS as u64 + SPARE_DESCRIPTORS;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(
            Resource::Nofile,
            Rlimit { current: Some(wanted.min(maximum.unwrap_or(wanted))), maximum },
        );
    }
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(wanted).min(wanted);
    descriptors.saturating_sub(SPARE_DESCRIPTORS).max(descriptors / 4) as usize
}

/// Grows the table of descriptors before there is a second thread. After that, Linux stops the
/// accepting thread, and so every client, for ten milliseconds or more each time that it doubles.
fn reserve_descriptors(any: impl AsFd, count: usize) {
    let _ = fcntl_dupfd_cloexec(any, count as RawFd);
}

fn admit(daemon: &Arc<Daemon>, methods: &Methods, stream: UnixStream, connections: &mut JoinSet<()>) {
    if !stream.peer_cred().is_ok_and(|peer| peer.uid() == geteuid().as_raw()) {
        tracing::warn!("refused a connection from another user");
        return;
    }
    let Ok(seat) = daemon.seats.clone().try_acquire_owned() else {
        let message = format!("the daemon has its limit of {} connections", daemon.max_connections);
        return transport::refuse(stream, Error::new(ErrorKind::Limit, message));
    };
    let (methods, shutdown) = (methods.clone(), daemon.shutdown.clone());
    connections.spawn(async move {
        if let Err(error) = transport::serve(stream, methods, shutdown).await {
            tracing::debug!("a connection broke: {error}");
        }
        drop(seat);
    });
}
