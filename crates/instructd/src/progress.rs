//! Shows how far a slow command has come.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

/// Work that ends sooner shows no progress.
const QUIET_START: Duration = Duration::from_millis(200);
const TICK: Duration = Duration::from_millis(100);

/// A spinner on standard error, if that is a terminal. It goes when this is dropped.
pub struct ProgressLine {
    bar: ProgressBar,
    started: Instant,
    /// The thread that turns the spinner, which ends when the sender is dropped.
    turner: Option<(Sender<()>, JoinHandle<()>)>,
}

impl ProgressLine {
    pub fn new(message: &'static str) -> Self {
        let bar = ProgressBar::new_spinner().with_message(message);
        let turn = |bar: ProgressBar| {
            let (stop, stopped) = mpsc::channel();
            let turner = thread::spawn(move || {
                let mut pause = QUIET_START;
                while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    bar.tick();
                    pause = TICK;
                }
            });
            (stop, turner)
        };
        Self { turner: (!bar.is_hidden()).then(|| turn(bar.clone())), bar, started: Instant::now() }
    }

    /// Shows `message` for as long as `work` takes.
    pub fn during<T>(message: &'static str, work: impl FnOnce() -> T) -> T {
        let _line = Self::new(message);
        work()
    }

    pub fn show(&self, message: impl FnOnce() -> String) {
        if self.turner.is_some() && self.started.elapsed() >= QUIET_START {
            self.bar.set_message(message());
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if let Some((stop, turner)) = self.turner.take() {
            drop(stop);
            let _ = turner.join();
        }
        self.bar.finish_and_clear();
    }
}
