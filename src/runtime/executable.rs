//! A compiled program.

use super::launch::{Launch, Memory};
use super::pool::{self, Share};
use super::{Array, ArrayError, ArrayMut, ArrayRef, Profile};
use crate::diagnostic::Position;
use crate::ffi::{self, CallError};
use crate::ir::{ArrayShape, ElementType};
use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// There were too many or too few arrays.
    #[error("the program has {expected} {role}s, but got {found}")]
    Count {
        /// "parameter" or "result".
        role: &'static str,
        /// How many the program has.
        expected: usize,
        /// How many it was given.
        found: usize,
    },
    /// An array had the wrong element type or dimensions.
    #[error("{role} {number} is {expected}, but got {found}")]
    Shape {
        /// "parameter" or "result".
        role: &'static str,
        /// Which one, from 0.
        number: usize,
        /// What the program has.
        expected: Box<ArrayShape>,
        /// What it was given.
        found: Box<ArrayShape>,
    },
    /// There was no memory for the results or the temporaries.
    #[error(transparent)]
    Memory(#[from] ArrayError),
    /// The handler of a custom call failed.
    #[error("{error}")]
    Call {
        /// What the handler said.
        error: CallError,
        /// Where the call is in the program.
        position: Option<Position>,
    },
}

/// What a slot of a run's table of addresses starts out with.
pub(crate) enum Slot {
    Unused,
    Arena(usize),
    Parameter(usize),
    Result(usize),
    Constant(Array),
}

type Main =
    unsafe extern "C" fn(frame: *mut c_void, slots: *mut *mut u8, run: extern "C" fn(*mut c_void, usize) -> i32) -> i32;

/// What the compiler hands to the runtime.
pub(crate) struct Compiled {
    /// `None` for a program that is no more than its runs, in order.
    pub main: Option<Main>,
    /// The launches that `main` starts together, by the number that it passes.
    pub runs: Vec<Vec<Launch>>,
    pub slots: Vec<Slot>,
    pub arena_bytes: usize,
    pub scratch_bytes: usize,
    pub threads: usize,
    pub parameters: Vec<ArrayShape>,
    pub results: Vec<ArrayShape>,
    /// Keeps the machine code in memory.
    pub _code: Box<dyn Send + Sync>,
}

/// A program in machine code. It can run any number of times, from any number of threads at once.
pub struct Executable {
    compiled: Compiled,
    /// The memory of finished runs, for the next ones. No value in it is used again.
    workspaces: Mutex<Vec<Workspace>>,
}

struct Workspace {
    memory: Array,
    /// Addresses, which are set at the start of each run.
    slots: Vec<usize>,
    shares: Vec<Share>,
}

/// What `main` passes back to [`start`].
struct Frame<'a> {
    runs: &'a [Vec<Launch>],
    memory: Memory<'a>,
    run: ffi::Run,
    error: Option<RunError>,
    /// When profiling, the calls and the time of each launch.
    times: Option<&'a mut [Vec<(u64, Duration)>]>,
}

impl Executable {
    /// # Safety
    /// The code, the launches and the slots all come from one plan, for arrays of the given shapes.
    pub(crate) unsafe fn new(compiled: Compiled) -> Self {
        if compiled.runs.iter().flatten().any(|launch| launch.is_threaded) {
            pool::reserve(compiled.threads);
        }
        Self { compiled, workspaces: Mutex::default() }
    }

    /// The arrays that the program takes, with tuples flattened and tokens left out.
    pub fn parameters(&self) -> &[ArrayShape] {
        &self.compiled.parameters
    }

    /// The arrays that the program gives, likewise.
    pub fn results(&self) -> &[ArrayShape] {
        &self.compiled.results
    }

    /// The memory that a run needs beside its parameters and results.
    pub fn temp_bytes(&self) -> usize {
        self.compiled.arena_bytes.saturating_add(self.compiled.scratch_bytes)
    }

    /// Runs the program, and returns its results.
    pub fn run(&self, inputs: &[ArrayRef]) -> Result<Vec<Array>, RunError> {
        self.with_new_results(|outputs| self.run_into(inputs, outputs))
    }

    /// Runs the program into the caller's arrays. After the first run, this allocates nothing.
    pub fn run_into(&self, inputs: &[ArrayRef], outputs: &mut [ArrayMut]) -> Result<(), RunError> {
        self.execute(inputs, outputs, None)
    }

    /// Runs the program to warm it up, and again to time each kernel.
    pub fn profile(&self, inputs: &[ArrayRef]) -> Result<Profile, RunError> {
        let mut times: Vec<_> =
            self.compiled.runs.iter().map(|launches| vec![Default::default(); launches.len()]).collect();
        let mut total = Duration::ZERO;
        self.with_new_results(|outputs| {
            self.run_into(inputs, outputs)?;
            let began = Instant::now();
            self.execute(inputs, outputs, Some(&mut times))?;
            total = began.elapsed();
            Ok(())
        })?;
        Ok(Profile::new(total, self.compiled.runs.iter().flatten().zip(times.into_iter().flatten())))
    }

    fn with_new_results(
        &self,
        fill: impl FnOnce(&mut [ArrayMut]) -> Result<(), RunError>,
    ) -> Result<Vec<Array>, RunError> {
        let mut results =
            self.results().iter().map(|shape| Array::zeros(shape.clone())).collect::<Result<Vec<_>, _>>()?;
        fill(&mut results.iter_mut().map(Array::view_mut).collect::<Vec<_>>())?;
        Ok(results)
    }

    fn execute(
        &self,
        inputs: &[ArrayRef],
        outputs: &mut [ArrayMut],
        times: Option<&mut [Vec<(u64, Duration)>]>,
    ) -> Result<(), RunError> {
        let compiled = &self.compiled;
        check("parameter", &compiled.parameters, inputs.iter().map(ArrayRef::shape))?;
        check("result", &compiled.results, outputs.iter().map(ArrayMut::shape))?;
        let spare = self.workspaces.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut workspace = spare.map_or_else(|| self.new_workspace(), Ok)?;
        let arena = workspace.memory.bytes_mut().as_mut_ptr();
        for (address, slot) in workspace.slots.iter_mut().zip(&compiled.slots) {
            *address = match *slot {
                Slot::Unused => 0,
                Slot::Arena(offset) => arena.expose_provenance() + offset,
                Slot::Parameter(number) => inputs[number].bytes().as_ptr().expose_provenance(),
                Slot::Result(number) => outputs[number].bytes_mut().as_mut_ptr().expose_provenance(),
                Slot::Constant(ref array) => array.bytes().as_ptr().expose_provenance(),
            };
        }
        let (slots, scratch) = (workspace.slots.as_mut_ptr().cast(), arena.wrapping_add(compiled.arena_bytes));
        let memory = Memory { slots, scratch, shares: &workspace.shares };
        let mut frame =
            Frame { runs: &compiled.runs, memory, run: ffi::Run::new(compiled.threads), error: None, times };
        match compiled.main {
            // SAFETY: every slot has memory of the size that was planned. Parameters and constants are only read.
            Some(main) => _ = unsafe { main((&raw mut frame).cast(), slots, start) },
            None => _ = (0..compiled.runs.len()).all(|run| start((&raw mut frame).cast(), run) == 0),
        }
        let error = frame.error;
        self.workspaces.lock().unwrap_or_else(PoisonError::into_inner).push(workspace);
        error.map_or(Ok(()), Err)
    }

    fn new_workspace(&self) -> Result<Workspace, ArrayError> {
        let memory =
            Array::zeros(ArrayShape::new(ElementType::U8, [self.temp_bytes().try_into().unwrap_or(i64::MAX)]))?;
        let shares = std::iter::repeat_with(Share::default).take(self.compiled.threads).collect();
        Ok(Workspace { memory, slots: vec![0; self.compiled.slots.len()], shares })
    }
}

fn check<'a>(
    role: &'static str,
    expected: &[ArrayShape],
    found: impl ExactSizeIterator<Item = &'a ArrayShape>,
) -> Result<(), RunError> {
    if expected.len() != found.len() {
        return Err(RunError::Count { role, expected: expected.len(), found: found.len() });
    }
    match expected.iter().zip(found).enumerate().find(|(_, (a, b))| a.element != b.element || a.dims != b.dims) {
        Some((number, (expected, found))) => {
            Err(RunError::Shape { role, number, expected: expected.clone().into(), found: found.clone().into() })
        }
        None => Ok(()),
    }
}

/// Starts some launches for `main`. Gives zero unless one fails.
extern "C" fn start(frame: *mut c_void, number: usize) -> i32 {
    // SAFETY: `main` passes on the frame that it got, which nothing else uses meanwhile.
    let frame = unsafe { &mut *frame.cast::<Frame>() };
    for (place, launch) in frame.runs[number].iter().enumerate() {
        let began = frame.times.is_some().then(Instant::now);
        // SAFETY: `main` starts the launches in the order of the plan.
        if let Err(error) = unsafe { launch.run(&frame.memory, frame.run) } {
            frame.error = Some(RunError::Call { error, position: launch.tasks[0].position });
            return 1;
        }
        if let Some((times, began)) = frame.times.as_mut().zip(began) {
            let (calls, time) = &mut times[number][place];
            (*calls, *time) = (*calls + 1, *time + began.elapsed());
        }
    }
    0
}
