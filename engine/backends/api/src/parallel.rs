//! Threads for loading weights, where no backend has its own yet.

use std::num::NonZero;
use std::sync::Mutex;
use std::thread;

/// Runs the tasks on as many threads as the machine has, the calling one among them.
pub fn in_parallel<T: Send>(tasks: Vec<T>, run: impl Fn(T) + Sync) {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(tasks.len());
    let queue = Mutex::new(tasks.into_iter());
    let work = || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&run);
    thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
}
