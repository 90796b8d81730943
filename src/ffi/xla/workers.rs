//! The threads on which handlers' tasks run. They are apart from the compiled code's own, since a task may block.

use std::collections::VecDeque;
use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

type Task = Box<dyn FnOnce() + Send>;

struct Queue {
    tasks: VecDeque<Task>,
    workers: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { tasks: VecDeque::new(), workers: 0 });
static QUEUED: Condvar = Condvar::new();

/// Runs `task` on one of at least `threads` workers, which start when they are first needed.
pub fn schedule(threads: usize, task: Task) -> io::Result<()> {
    let mut queue = lock(&QUEUE);
    if queue.workers < threads.max(1) {
        std::thread::Builder::new().name("ffi-worker".into()).spawn(work)?;
        queue.workers += 1;
    }
    queue.tasks.push_back(task);
    QUEUED.notify_one();
    Ok(())
}

fn work() {
    loop {
        let waited = QUEUED.wait_while(lock(&QUEUE), |queue| queue.tasks.is_empty());
        let task = waited.unwrap_or_else(PoisonError::into_inner).tasks.pop_front();
        task.into_iter().for_each(|task| task());
    }
}

/// No update that these locks guard can be left half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
