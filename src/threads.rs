//! Threads for jobs that may take only a millisecond.

use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError, mpsc};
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
#[cfg(feature = "mlir")]
pub fn join<A: Send, B>(other: impl FnOnce() -> A + Send, own: impl FnOnce() -> B) -> (A, B) {
    let other = Mutex::new(Some(other));
    let take = || lock(&other).take();
    let run = || take().map(|other| other());
    let (helped, (own, left)) = with_helpers(1, run, || (own(), run()));
    (helped.into_iter().flatten().chain(left).next().expect("one side takes the job"), own)
}

/// Makes `count` numbered things on all cores, and passes them to `take` in order. Only a few exist at once.
pub fn in_order<T: Send>(
    count: usize,
    make: impl Fn(usize) -> T + Sync,
    mut take: impl FnMut(T) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::sync_channel(2 * cores()));
    let claim = || Some(next.fetch_add(1, Relaxed)).filter(|&number| number < count);
    // A panic is sent on too, since its number would otherwise be awaited for ever.
    let attempt = |number| (number, catch_unwind(AssertUnwindSafe(|| make(number))));
    let help = || std::iter::from_fn(claim).try_for_each(|number| sender.send(attempt(number))).is_ok();
    let take_all = || {
        let (receiver, mut early) = (receiver, BTreeMap::new());
        (0..count).try_for_each(|wanted| {
            loop {
                if let Some(made) = early.remove(&wanted) {
                    return take(std::thread::Result::unwrap_or_else(made, |panic| resume_unwind(panic)));
                }
                let made_here = || (early.len() < 2 * cores()).then(claim)?.map(attempt);
                let made = receiver.try_recv().ok().or_else(made_here).or_else(|| receiver.recv().ok());
                early.extend(made);
            }
        })
    };
    with_helpers(count.min(cores()).saturating_sub(1), help, take_all).1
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

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn things_come_in_order_until_no_more_are_wanted() {
        let mut taken = Vec::new();
        let take = |number| {
            taken.push(number);
            if number < 500 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        assert!(in_order(usize::MAX / 2, |number| number, take).is_break());
        assert_eq!(taken, Vec::from_iter(0..=500));
    }

    #[test]
    #[should_panic = "unlucky"]
    fn a_panic_reaches_the_caller() {
        let _ = in_order(100, |number| assert!(number != 13, "unlucky"), ControlFlow::Continue);
    }
}
