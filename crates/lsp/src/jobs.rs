//! Work away from the loop.

use std::panic::{self, AssertUnwindSafe};

use crossbeam_channel::Sender;
use instructd_proto::wire::{Error, ErrorKind, Result};

/// Runs `work` on a new thread, and sends what `report` makes of its result. A panic is that result's error.
pub fn spawn<T, R: Send + 'static>(
    reports: &Sender<R>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
    report: impl FnOnce(Result<T>) -> R + Send + 'static,
) {
    let reports = reports.clone();
    std::thread::spawn(move || {
        let panicked = |_| Err(Error::new(ErrorKind::Internal, "instructd has a fault; its log says where"));
        // The loop may have ended.
        let _ = reports.send(report(panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked)));
    });
}
