//! The threads that kernels run on. They spin for a moment after each job, so that the next one starts at once, and
//! then sleep.

use crate::threads;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

const SPIN: Duration = Duration::from_micros(300);
/// In the state, the low half counts the workers inside the job, and the bits above `OPEN` number the jobs.
const OPEN: u64 = 1 << 32;
const NEXT_JOB: u64 = OPEN << 1;

struct Job<'a> {
    threads: usize,
    work: &'a (dyn Fn(usize) + Sync),
}

#[repr(align(128))]
struct Board {
    state: AtomicU64,
    /// The [`Job`] on offer while the state is open.
    job: AtomicPtr<()>,
}

static BOARD: Board = Board { state: AtomicU64::new(0), job: AtomicPtr::new(std::ptr::null_mut()) };
/// Whoever holds the lock may use the board.
static WORKERS: Mutex<Vec<Thread>> = Mutex::new(Vec::new());

/// Starts workers until there are enough for `threads`, counting the caller, or the system refuses.
pub fn reserve(threads: usize) {
    let mut workers = threads::lock(&WORKERS);
    for number in workers.len() + 1..threads {
        let Ok(worker) = threads::spawn(move || serve(number)) else { return };
        workers.push(worker.thread().clone());
    }
}

/// The share of some numbered pieces that one thread starts on.
#[derive(Default)]
#[repr(align(128))]
pub struct Share(AtomicUsize);

/// Calls `work(thread, piece)` for each of `pieces`, on as many threads as there are shares.
///
/// A thread has the same share from job to job, so its cache stays useful, and then helps the others. Nobody waits for
/// a worker that is asleep or taken by another run.
pub fn share(shares: &[Share], pieces: usize, work: impl Fn(usize, usize) + Sync) {
    let threads = shares.len();
    let start = |thread: usize| (pieces as u128 * thread as u128 / threads as u128) as usize;
    shares.iter().enumerate().for_each(|(thread, share)| share.0.store(start(thread), Relaxed));
    offer(&Job {
        threads,
        work: &|thread| {
            for owner in (thread..threads).chain(0..thread) {
                let (next, end) = (&shares[owner].0, start(owner + 1));
                while next.load(Relaxed) < end
                    && let piece = next.fetch_add(1, Relaxed)
                    && piece < end
                {
                    work(thread, piece);
                }
            }
        },
    });
}

/// Works on a job with whichever workers turn up, and returns when all have left it.
fn offer(job: &Job) {
    struct Close;

    impl Drop for Close {
        fn drop(&mut self) {
            BOARD.state.fetch_and(!OPEN, AcqRel);
            let mut spins = 0u32;
            while BOARD.state.load(Acquire) & (OPEN - 1) != 0 {
                spins = spins.saturating_add(1);
                if spins < 1 << 12 { std::hint::spin_loop() } else { thread::yield_now() }
            }
        }
    }

    let Ok(workers) = WORKERS.try_lock() else { return (job.work)(0) };
    BOARD.job.store(std::ptr::from_ref(job).cast_mut().cast(), Relaxed);
    BOARD.state.fetch_add(NEXT_JOB | OPEN, Release);
    let _close = Close;
    workers.iter().take(job.threads - 1).for_each(Thread::unpark);
    (job.work)(0);
}

fn serve(number: usize) {
    let mut last_job = 0;
    loop {
        let (idle_since, mut was_needed) = (Instant::now(), false);
        while !was_needed && idle_since.elapsed() < SPIN {
            for _ in 0..256 {
                let state = BOARD.state.load(Relaxed);
                if state & OPEN == 0 || state / NEXT_JOB == last_job {
                    std::hint::spin_loop();
                } else if BOARD.state.compare_exchange_weak(state, state + 1, Acquire, Relaxed).is_ok() {
                    // SAFETY: we entered while the job was open, and `offer` keeps it alive until we have left.
                    let job = unsafe { &*BOARD.job.load(Relaxed).cast::<Job>() };
                    if number < job.threads {
                        (job.work)(number);
                        was_needed = true;
                    }
                    last_job = state / NEXT_JOB;
                    BOARD.state.fetch_sub(1, Release);
                }
            }
        }
        if !was_needed {
            thread::park();
        }
    }
}
