//! Gives memory back once the last worker thread has ended, which needs no timer of its own.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::runtime::Builder;

/// How long a worker thread waits for another job.
const WORKER_LINGERS: Duration = Duration::from_millis(500);

static WORKERS: AtomicUsize = AtomicUsize::new(0);

pub fn shrink_when_idle(runtime: &mut Builder) -> &mut Builder {
    runtime
        .thread_keep_alive(WORKER_LINGERS)
        .on_thread_start(|| _ = WORKERS.fetch_add(1, Ordering::Relaxed))
        .on_thread_stop(|| {
            if WORKERS.fetch_sub(1, Ordering::Relaxed) == 1 {
                shrink();
            }
        })
}

/// Frees the heap that a large job left, and unmaps our code. The kernel maps code in large runs,
/// most of which belong to commands; it stays in the page cache, and returns as it is needed.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "neither call has a safe wrapper")]
fn shrink() {
    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }
    // SAFETY: the linker puts these symbols around the read-only segments, which equal the program's
    // file, so dropping their pages loses nothing. The length is rounded down to stay inside them.
    unsafe {
        let (start, page) = (&raw const __executable_start, libc::sysconf(libc::_SC_PAGESIZE) as usize);
        let length = ((&raw const etext).addr() - start.addr()) / page * page;
        libc::malloc_trim(0);
        libc::madvise(start.cast_mut().cast(), length, libc::MADV_DONTNEED);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn shrink() {}
