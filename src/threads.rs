//! Threads for jobs that may take only a millisecond.

use std::io;
use std::panic::resume_unwind;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};

/// LLVM recurses over long chains of instructions, and a parser over nested syntax.
pub const STACK_BYTES: usize = 64 << 20;

/// Locks what a panic cannot leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many threads can run at once.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Runs `own`, and meanwhile `other` on another core. If that has not begun by then, it runs here.
pub fn join<A: Send, B>(other: impl FnOnce() -> A + Send, own: impl FnOnce() -> B) -> (A, B) {
    let other = Mutex::new(Some(other));
    let take = || lock(&other).take();
    let run = || take().map(|other| other());
    let (helped, (own, left)) = with_helpers(1, run, || (own(), run()));
    (helped.into_iter().flatten().chain(left).next().expect("one side takes the job"), own)
}

/// Runs `own`, and meanwhile `help` on `count` threads, or on as many as the system grants.
pub fn with_helpers<A: Send, B>(count: usize, help: impl Fn() -> A + Sync, own: impl FnOnce() -> B) -> (Vec<A>, B) {
    struct Helpers<A>(Vec<JoinHandle<A>>);

    impl<A> Drop for Helpers<A> {
        fn drop(&mut self) {
            self.0.drain(..).for_each(|helper| _ = helper.join());
        }
    }

    let mut helpers = Helpers(Vec::with_capacity(count));
    // SAFETY: each is joined before this returns or unwinds.
    helpers.0.extend((0..count).map_while(|_| unsafe { spawn_unchecked(&help) }.ok()));
    let own = own();
    let helped = std::iter::from_fn(|| helpers.0.pop()).map(JoinHandle::join);
    (helped.map(|outcome| outcome.unwrap_or_else(|panic| resume_unwind(panic))).collect(), own)
}

/// Starts a thread on another core.
#[cfg(feature = "mlir")]
pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<JoinHandle<T>> {
    // SAFETY: the work borrows nothing.
    unsafe { spawn_unchecked(work) }
}

/// # Safety
/// The thread must end before anything that `work` borrows.
unsafe fn spawn_unchecked<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<JoinHandle<T>> {
    // A thread waits to be placed, because placing one that has ended would move the caller instead.
    static PLACING: Mutex<()> = Mutex::new(());
    let _placing = lock(&PLACING);
    let builder = Builder::new().name("hlo-bridge".into()).stack_size(STACK_BYTES);
    // SAFETY: see above.
    let thread = unsafe {
        builder.spawn_unchecked(|| {
            drop(lock(&PLACING));
            work()
        })
    }?;
    #[cfg(target_os = "linux")]
    keep_off_this_core(&thread);
    Ok(thread)
}

/// Linux may queue a new or woken thread behind the one that is running, and take milliseconds to move it.
#[cfg(target_os = "linux")]
fn keep_off_this_core<T>(thread: &JoinHandle<T>) {
    use std::os::unix::thread::JoinHandleExt;
    const BYTES: usize = size_of::<libc::cpu_set_t>();
    // SAFETY: the set is as large as the calls are told, and the thread has not ended. If no core is left, the
    // last call fails and changes nothing.
    unsafe {
        let (mut cores, core) = (std::mem::zeroed(), libc::sched_getcpu() as usize);
        if core < 8 * BYTES && libc::sched_getaffinity(0, BYTES, &mut cores) == 0 {
            libc::CPU_CLR(core, &mut cores);
            libc::pthread_setaffinity_np(thread.as_pthread_t() as _, BYTES, &cores);
        }
    }
}
