//! Starts a group of kernels: gives each its addresses and its rows, on one thread or on all.

use super::Gemm;
use super::pool::{self, Share};
use super::routines::Routine;
use crate::diagnostic::Position;
use crate::ffi::{self, CallError};
use smallvec::SmallVec;
use std::ops::Range;
use std::slice;

/// A generated kernel, which runs a range of rows.
pub type Kernel = unsafe extern "C" fn(arrays: *const *mut u8, first: usize, end: usize);

pub enum Work {
    Kernel(Kernel),
    /// With the bytes of a row.
    Copy(usize),
    /// With the number of rows to each matrix.
    Gemm(Box<Gemm>, usize),
    /// With the bytes of a row of each array. Its scratch memory starts at `scratch` in the thread's.
    Routine {
        routine: Box<dyn Routine>,
        operands: usize,
        row_bytes: Vec<usize>,
        scratch: usize,
    },
    Call {
        call: ffi::Call,
        operands: usize,
    },
}

/// Where a task finds an array.
#[derive(Clone, Copy)]
pub enum Address {
    Slot(usize),
    /// Only the current block of it exists, at an offset in the thread's scratch memory.
    Scratch {
        offset: usize,
        band_bytes: usize,
    },
}

pub struct Task {
    pub work: Work,
    /// Each with the bytes to add to its address.
    pub arrays: Vec<(Address, isize)>,
    pub rows_per_band: usize,
    /// The op of the program that it completes.
    pub op: &'static str,
    pub position: Option<Position>,
}

/// Tasks that run one block of bands at a time.
pub struct Launch {
    pub tasks: Vec<Task>,
    pub bands: usize,
    pub block: usize,
    /// For each thread.
    pub scratch_bytes: usize,
    pub is_threaded: bool,
    /// What it reads and writes outside scratch memory, and the arithmetic of its products.
    pub bytes: usize,
    pub flops: f64,
}

/// The memory of a run.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub slots: *mut *mut u8,
    pub scratch: *mut u8,
    /// One for each thread.
    pub shares: &'a [Share],
}

// SAFETY: threads only read the slots, and each writes its own scratch memory and its own rows.
unsafe impl Sync for Memory<'_> {}

impl Launch {
    /// # Safety
    /// The memory is that which the launch was planned for, and holds what the launches before it left there.
    pub unsafe fn run(&self, memory: &Memory, run: ffi::Run) -> Result<(), CallError> {
        if let [task @ Task { work: Work::Call { call, operands }, .. }] = &self.tasks[..] {
            // SAFETY: these are the arrays that the call was bound to. The two pointer types have one layout.
            return unsafe {
                let arrays = task.arrays(memory, memory.scratch, 0);
                call.invoke(slice::from_raw_parts(arrays.as_ptr().cast(), *operands), &arrays[*operands..], run)
            };
        }
        let run_block = |thread: usize, block: usize| {
            let bands = block * self.block..((block + 1) * self.block).min(self.bands);
            let scratch = memory.scratch.wrapping_add(thread * self.scratch_bytes);
            // SAFETY: the plan made the bands independent, and no other thread has this one's number.
            self.tasks.iter().for_each(|task| unsafe { task.run(memory, scratch, bands.clone()) });
        };
        match self.bands.div_ceil(self.block) {
            blocks if self.is_threaded => pool::share(memory.shares, blocks, run_block),
            blocks => (0..blocks).for_each(|block| run_block(0, block)),
        }
        Ok(())
    }
}

impl Task {
    /// The address of each array's first element, even if only the bands from `first_band` on exist.
    #[inline(always)]
    unsafe fn arrays(&self, memory: &Memory, scratch: *mut u8, first_band: usize) -> SmallVec<[*mut u8; 32]> {
        let address = |address: Address| match address {
            // SAFETY: the table has a slot for each buffer of the plan.
            Address::Slot(slot) => unsafe { *memory.slots.add(slot) },
            Address::Scratch { offset, band_bytes } => {
                scratch.wrapping_add(offset).wrapping_sub(first_band * band_bytes)
            }
        };
        self.arrays.iter().map(|&(array, offset)| address(array).wrapping_offset(offset)).collect()
    }

    unsafe fn run(&self, memory: &Memory, scratch: *mut u8, bands: Range<usize>) {
        let rows = bands.start * self.rows_per_band..bands.end * self.rows_per_band;
        // SAFETY: each kind of work touches only these rows of what it writes, which are this thread's.
        unsafe {
            let arrays = self.arrays(memory, scratch, bands.start);
            let rows_of =
                |array: usize, bytes: usize| (arrays[array].wrapping_add(rows.start * bytes), rows.len() * bytes);
            match &self.work {
                Work::Kernel(kernel) => kernel(arrays.as_ptr(), rows.start, rows.end),
                &Work::Copy(row_bytes) => {
                    let [(from, bytes), (to, _)] = [0, 1].map(|array| rows_of(array, row_bytes));
                    to.copy_from_nonoverlapping(from, bytes);
                }
                Work::Gemm(gemm, parts) => gemm.run(&arrays, *parts, rows),
                Work::Routine { routine, operands, row_bytes, scratch: offset } => {
                    let mut parts = row_bytes.iter().enumerate().map(|(array, &bytes)| rows_of(array, bytes));
                    let inputs: SmallVec<[&[u8]; 8]> =
                        parts.by_ref().take(*operands).map(|(at, len)| slice::from_raw_parts(at, len)).collect();
                    let mut results: SmallVec<[&mut [u8]; 8]> =
                        parts.map(|(at, len)| slice::from_raw_parts_mut(at, len)).collect();
                    routine.run(
                        rows.len(),
                        &inputs,
                        &mut results,
                        slice::from_raw_parts_mut(scratch.add(*offset), routine.scratch_bytes()),
                    );
                }
                Work::Call { .. } => unreachable!("a custom call is a launch of its own"),
            }
        }
    }
}
