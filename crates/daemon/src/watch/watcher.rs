//! The one notify watcher. It watches what records name, never a tree.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use instructd_vfs::{Input, Record};
use notify::{
    Config, ErrorKind, EventKindMask, PathOp, RecommendedWatcher, RecursiveMode, WatchPathConfig,
    Watcher as _,
};
use tokio::runtime::Handle;

use super::FeedId;
use super::events::Events;
use super::inbox::Inbox;
use super::routes::{ON_FILE, Routes};

type Inputs = Vec<(Arc<Path>, Input)>;

struct Backend {
    notify: notify::Result<RecommendedWatcher>,
    armed: HashMap<FeedId, Inputs>,
}

pub struct Watcher {
    /// Taken only on worker threads, and before `routes`.
    backend: Mutex<Backend>,
    routes: Arc<Mutex<Routes>>,
    leaving: Mutex<Vec<FeedId>>,
}

/// How a record is followed after `Watcher::follow`.
#[derive(Default)]
pub struct Following {
    /// Why events will not do, if so.
    pub polled: Option<String>,
    /// It changed before its watches were in place.
    pub missed_a_change: bool,
}

impl Watcher {
    pub fn new() -> Self {
        let routes = Arc::new(Mutex::new(Routes::default()));
        let shared = routes.clone();
        // No open events: our own reads would wake us.
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let notify = RecommendedWatcher::new(move |event| shared.lock().unwrap().deliver(event), config);
        Self {
            backend: Mutex::new(Backend { notify, armed: HashMap::new() }),
            routes,
            leaving: Mutex::default(),
        }
    }

    pub fn watches(&self) -> usize {
        self.routes.lock().unwrap().len()
    }

    /// Watches what `record` names, in place of what the feed had. `renew` sets even those watches
    /// again that it has. On return, every earlier event is in its inbox. This blocks.
    pub fn follow(&self, feed: FeedId, inbox: &Arc<Inbox>, record: &mut Record, renew: bool) -> Following {
        let inputs = record.inputs();
        let mut backend = self.backend.lock().unwrap();
        let changed = renew || backend.armed.get(&feed) != Some(&inputs);
        let mut polled = None;
        if changed {
            let mut ops = self.reroute(feed, backend.armed.get(&feed), Some((inbox, &inputs)));
            ops.extend(inputs.iter().map(|(path, input)| watch_op(path, input)));
            polled = backend.apply(ops);
            backend.armed.insert(feed, inputs);
        }
        backend.flush();
        drop(backend);
        if record.is_fleeting() {
            polled = Some("a file cannot be read for now".to_owned());
        } else if !record.is_local() {
            polled = Some("it reads from a network or FUSE mount".to_owned());
        }
        Following { missed_a_change: changed && !record.is_fleeting() && !record.verify(), polled }
    }

    /// Drops a feed's watches. However many leave at once, one thread does it.
    pub fn forget(self: &Arc<Self>, feed: FeedId) {
        let mut leaving = self.leaving.lock().unwrap();
        leaving.push(feed);
        if let (1, Ok(runtime)) = (leaving.len(), Handle::try_current()) {
            let watcher = self.clone();
            runtime.spawn_blocking(move || watcher.drop_leaving());
        }
    }

    fn drop_leaving(&self) {
        let mut backend = self.backend.lock().unwrap();
        let leaving = std::mem::take(&mut *self.leaving.lock().unwrap());
        for feed in leaving {
            let had = backend.armed.remove(&feed);
            backend.apply(self.reroute(feed, had.as_ref(), None));
        }
    }

    /// Returns the removals of the watches that nobody needs any more.
    fn reroute(
        &self,
        feed: FeedId,
        old: Option<&Inputs>,
        new: Option<(&Arc<Inbox>, &Inputs)>,
    ) -> Vec<PathOp> {
        let mut routes = self.routes.lock().unwrap();
        let old_paths = || old.into_iter().flatten().map(|(path, _)| &**path);
        old_paths().for_each(|path| routes.remove(path, feed));
        if let Some((inbox, inputs)) = new {
            inputs.iter().for_each(|(path, input)| routes.add(path, feed, inbox, input));
        }
        old_paths().filter(|path| !routes.contains(path)).map(PathOp::unwatch).collect()
    }
}

impl Backend {
    /// Returns why a watch that matters could not be set.
    fn apply(&mut self, mut ops: Vec<PathOp>) -> Option<String> {
        let notify = match &mut self.notify {
            Ok(notify) => notify,
            Err(error) => {
                return Some(format!("no file watcher ({error}); raise fs.inotify.max_user_instances"));
            }
        };
        ops.retain(|op| Events::NATIVE.may_watch(op.as_path()));
        let mut fault = None;
        while let Err(failure) = notify.update_paths(ops) {
            match (&failure.source.kind, &failure.origin) {
                (ErrorKind::MaxFilesWatch, _) => {
                    return Some("no inotify watches are left; raise fs.inotify.max_user_watches".to_owned());
                }
                // The folder above reports a path that is gone, and a file that becomes readable.
                (ErrorKind::PathNotFound, _) | (_, Some(PathOp::Unwatch(_))) => {}
                (_, Some(PathOp::Watch(_, config))) if config.user_data() == Some(ON_FILE) => {}
                _ => fault = Some(format!("a folder cannot be watched: {}", failure.source)),
            }
            if failure.origin.is_none() {
                break;
            }
            ops = failure.remaining;
        }
        fault
    }

    /// notify delivers all queued events before it sets a watch, and every record names `/`.
    fn flush(&mut self) {
        if let (true, Ok(notify)) = (cfg!(target_os = "linux"), &mut self.notify) {
            let _ = notify.watch(Path::new("/"), RecursiveMode::NonRecursive);
        }
    }
}

fn watch_op(path: &Path, input: &Input) -> PathOp {
    let config = WatchPathConfig::new(RecursiveMode::NonRecursive);
    PathOp::Watch(
        path.to_owned(),
        if *input == Input::File { config.with_user_data(ON_FILE) } else { config },
    )
}
