//! Compiles a program through LLVM and runs it on the CPU.

#[path = "../common/mod.rs"]
mod common;
mod inputs;
mod libraries;
mod results;
#[path = "../common/shapes.rs"]
mod shapes;

use common::output::Output;
use common::{Failure, Input, failure, keep};
use hlo_bridge::bridge::ImportOptions;
use hlo_bridge::codegen::{self, CompileOptions};
use hlo_bridge::diagnostic::Diagnostic;
use hlo_bridge::ffi::Registry;
use hlo_bridge::runtime::{Array, Executable, RunError, Tolerance};
use hlo_bridge::{Program, mlir};
use inputs::ArrayFiles;
use libraries::LibraryArgument;
use shapes::InputShapes;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

/// Compiles HLO or StableHLO through LLVM and runs it on the CPU.
#[derive(clap::Parser)]
#[command(name = "hlo-run", after_help = "Example:\n  hlo-run model.mlir --inputs x.npy w.npy -o results.npz")]
struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The parameters: .npy files in order, or an .npz from numpy.savez(file, *arrays). Without them, a snapshot's
    /// saved arguments or random values
    #[arg(long, value_name = "FILE", num_args = 1..)]
    inputs: Vec<PathBuf>,
    /// Save the results as arr_0, arr_1, ... instead of printing them. A single one may go to an .npy
    #[arg(short, long, value_name = "FILE.npz")]
    output: Option<PathBuf>,
    /// Fail unless the results are these
    #[arg(long, value_name = "FILE.npz")]
    expect: Option<PathBuf>,
    /// With --expect, a float may be off by atol + rtol * |expected|
    #[arg(long, value_name = "X", default_value = "1e-5", requires = "expect", value_parser = parse_bound)]
    rtol: f64,
    /// See --rtol
    #[arg(long, value_name = "X", default_value = "1e-8", requires = "expect", value_parser = parse_bound)]
    atol: f64,
    /// The function to run
    #[arg(long, value_name = "NAME", default_value = "main")]
    entry: String,
    /// The seed of random inputs, and of --fill-elided
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    shapes: InputShapes,
    /// Give random values to constants that a dump left out. The results are then only good for timing
    #[arg(long)]
    fill_elided: bool,
    /// [default: the cores available]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Compile once, and run this many times on the same inputs
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,
    /// Save the times of compiling and of each run, and the temporary memory
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    /// Run once more, and show the time of each kernel
    #[arg(long)]
    profile: bool,
    /// Compile each op on its own, to scalar code
    #[arg(long)]
    no_optimize: bool,
    /// Load a library of XLA FFI handlers. A target with no binding is looked up by its own name
    #[arg(long, value_name = "LIBRARY.so[:TARGET=SYMBOL,...]")]
    ffi: Vec<LibraryArgument>,
}

fn parse_bound(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&bound| bound >= 0.0).ok_or("expected a number that is not negative")
}

fn main() {
    common::main(run);
}

fn run(arguments: Arguments) -> Result<(), Failure> {
    let preparation = codegen::prepare();
    let program = &*keep(arguments.input.read()?);
    let name = program.name();
    let mut input_files = ArrayFiles::open(&arguments.inputs, name, "parameter")?;
    let mut expected_files = ArrayFiles::open(arguments.expect.as_slice(), name, "result")?;
    let registry = libraries::registry(&arguments.ffi)?;

    common::stage("compiling");
    let start = Instant::now();
    // Dropped rather than kept, so that handlers see the end of their state.
    let executable = compile(&arguments, program, &input_files, registry)?;
    let compile_seconds = start.elapsed().as_secs_f64();

    common::stage("loading");
    let inputs = keep(match arguments.inputs.is_empty() {
        true => inputs::without_files(program, executable.parameters(), arguments.seed)?,
        false => input_files.read(executable.parameters())?,
    });
    let inputs: Vec<_> = inputs.iter().map(Array::view).collect();
    inputs::check_memory(name, executable.results())?;
    let results: Result<Vec<_>, _> = executable.results().iter().cloned().map(Array::zeros).collect();
    let results = keep(results.map_err(|error| failure(name, error))?);

    drop(preparation);
    common::stage("running");
    let run_failed = |error: RunError| {
        let position = if let RunError::Call { position, .. } = error { position } else { None };
        program.report(Diagnostic::new(error.to_string()).at(position))
    };
    let mut outputs: Vec<_> = results.iter_mut().map(Array::view_mut).collect();
    let mut run_seconds = Vec::new();
    for _ in 0..arguments.repeat.get() {
        let start = Instant::now();
        executable.run_into(&inputs, &mut outputs).map_err(run_failed)?;
        run_seconds.push(start.elapsed().as_secs_f64());
    }
    if arguments.profile {
        let mut profile = executable.profile(&inputs).map_err(run_failed)?;
        profile.locate(program.source());
        common::note(profile);
    }
    if arguments.expect.is_some() {
        let tolerance = Tolerance { absolute: arguments.atol, relative: arguments.rtol, ulps: 0 };
        results::compare(name, results, &mut expected_files, tolerance)?;
    }
    let stats =
        serde_json::json!({"compile_s": compile_seconds, "run_s": run_seconds, "temp_bytes": executable.temp_bytes()});
    let stats = arguments.stats.as_deref().map(|path| Output::prepare(Some(path), |out| writeln!(out, "{stats}")));
    let stats = stats.transpose()?;
    results::write(results, arguments.output.as_deref())?;
    stats.map_or(Ok(()), Output::commit)
}

fn compile(
    arguments: &Arguments,
    program: &Program,
    files: &ArrayFiles,
    registry: Registry,
) -> Result<Executable, Failure> {
    let context = keep(mlir::context());
    let mut module =
        program.to_mlir(context, &ImportOptions { debug_info: arguments.profile, ..ImportOptions::default() })?;
    let declared =
        hlo_bridge::parameter_shapes(&mut module, &arguments.entry).map_err(|error| program.report(error))?;
    let shapes = arguments.shapes.get().unwrap_or(&declared);
    let shapes = if arguments.inputs.is_empty() { shapes.to_vec() } else { files.fit(shapes)? };
    if let Some(shape) = shapes.iter().find(|shape| !shape.is_static()) {
        return Err(failure(
            program.name(),
            format!("a parameter is {shape}; fix its size with --inputs or --input-shapes"),
        ));
    }
    let defaults = CompileOptions::default();
    let options = CompileOptions {
        entry: arguments.entry.clone(),
        input_shapes: Some(shapes),
        threads: arguments.threads.map_or(defaults.threads, usize::from),
        registry,
        fill_elided: arguments.fill_elided.then_some(arguments.seed),
        optimize: !arguments.no_optimize,
    };
    Ok(codegen::compile(context, module, &options).map_err(|error| program.report(error))?)
}
