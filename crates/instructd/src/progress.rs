//! Shows how far a slow command has come.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;

/// Work that ends sooner shows no progress.
const QUIET_START: Duration = Duration::from_millis(200);

/// A line on standard error, if that is a terminal. It goes when this is dropped.
pub struct ProgressLine {
    bar: ProgressBar,
    started: Instant,
}

impl ProgressLine {
    pub fn new() -> Self {
        Self { bar: ProgressBar::new_spinner(), started: Instant::now() }
    }

    pub fn show(&self, message: impl FnOnce() -> String) {
        if self.started.elapsed() >= QUIET_START && !self.bar.is_hidden() {
            self.bar.set_message(message());
            self.bar.tick();
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
