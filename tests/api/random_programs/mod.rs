//! The fast route agrees with the unfused scalar one, on one thread and on several, and stays inside its arrays.
//!
//! `HLO_BRIDGE_PROGRAMS=FIRST..END` chooses the seeds, for a longer campaign.

pub mod generator;

use hlo_bridge::Program;
use hlo_bridge::codegen::CompileOptions;
use hlo_bridge::ir::ArrayShape;
use hlo_bridge::runtime::{Array, ArrayMut, ArrayRef};

/// Memory that begins or ends at a page that faults when touched.
struct Guarded {
    mapping: *mut libc::c_void,
    mapped: usize,
    bytes: &'static mut [u8],
}

impl Guarded {
    fn new(contents: &[u8], at_end: bool) -> Self {
        const PAGE: usize = 1 << 16;
        let usable = contents.len().next_multiple_of(PAGE);
        let mapped = usable + 2 * PAGE;
        // SAFETY: the slice lies in the part of a new mapping that is made accessible, and is dropped with it.
        let (mapping, bytes) = unsafe {
            let mapping = libc::mmap(
                std::ptr::null_mut(),
                mapped,
                libc::PROT_NONE,
                libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
                -1,
                0,
            );
            assert_eq!(libc::mprotect(mapping.add(PAGE), usable, libc::PROT_READ | libc::PROT_WRITE), 0);
            let start = PAGE + if at_end { usable - contents.len() } else { 0 };
            (mapping, std::slice::from_raw_parts_mut(mapping.add(start).cast(), contents.len()))
        };
        bytes.copy_from_slice(contents);
        Self { mapping, mapped, bytes }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours.
        unsafe { libc::munmap(self.mapping, self.mapped) };
    }
}

/// The bytes of each result.
fn run(text: &str, seed: u64, optimize: bool, threads: usize) -> Vec<Vec<u8>> {
    let options = CompileOptions { optimize, threads, ..CompileOptions::default() };
    let executable =
        Program::new("random.hlo", text).compile(&options).unwrap_or_else(|error| panic!("{text}\n{error}"));
    let (parameters, results, at_end) = (executable.parameters(), executable.results(), threads == 1);
    let random = |(shape, seed): (&ArrayShape, u64)| Array::random(shape.clone(), seed).unwrap();
    let originals: Vec<Array> = parameters.iter().zip(seed..).map(random).collect();
    let inputs: Vec<Guarded> = originals.iter().map(|array| Guarded::new(array.bytes(), at_end)).collect();
    let mut outputs: Vec<Guarded> =
        results.iter().map(|shape| Guarded::new(&vec![0xAB; shape.byte_size().unwrap()], at_end)).collect();

    let borrowed: Vec<_> = inputs
        .iter()
        .zip(parameters)
        .map(|(input, shape)| ArrayRef::from_bytes(input.bytes, shape.clone()).unwrap())
        .collect();
    let mut written: Vec<_> = outputs
        .iter_mut()
        .zip(results)
        .map(|(output, shape)| ArrayMut::from_bytes(output.bytes, shape.clone()).unwrap())
        .collect();
    // The second run meets the memory that the first one left.
    for _ in 0..2 {
        executable.run_into(&borrowed, &mut written).unwrap();
    }
    assert!(
        inputs.iter().zip(&originals).all(|(input, original)| input.bytes == original.bytes()),
        "{text}\nchanged an input"
    );
    written.iter().map(|output| output.bytes().to_vec()).collect()
}

#[test]
fn the_fast_route_agrees_with_the_scalar_one() {
    let seeds = std::env::var("HLO_BRIDGE_PROGRAMS").unwrap_or_else(|_| "0..120".into());
    let (first, end) = seeds.split_once("..").expect("FIRST..END");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        let text = generator::program(seed);
        let expected = run(&text, seed, false, 1);
        for threads in [1, 3] {
            let differing =
                run(&text, seed, true, threads).iter().zip(&expected).position(|(found, expected)| found != expected);
            pretty_assertions::assert_eq!(differing, None, "{text}\na result differs on {threads} threads");
        }
    }
}
