//! Reads a program, runs named passes, and prints any stage.

mod common;
#[path = "common/shapes.rs"]
mod shapes;

use common::{Failure, Input, keep, note};
use hlo_bridge::diagnostic::{Diagnostic, Report};
use hlo_bridge::mlir;
use hlo_bridge::{Parsed, Program, hlo};
use melior::Context;
use shapes::InputShapes;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

/// Reads and verifies HLO or MLIR, runs named passes on it, and prints any stage.
#[derive(clap::Parser)]
#[command(name = "hlo-opt", after_help = "Example:\n  hlo-opt model.mlir --passes inline,cse --emit hlo")]
struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Take each part between lines of `// -----` as a program of its own
    #[arg(long)]
    split_input_file: bool,
    /// Show the time of each step, on standard error
    #[arg(long)]
    timing: bool,
    /// What to write [default: text in the input's own language]
    #[arg(long, value_name = "STAGE")]
    emit: Option<Emit>,
    #[command(flatten)]
    shapes: InputShapes,
    /// Do not check shapes. The program can then only be written again in its own language
    #[arg(long)]
    no_verify: bool,
    /// Write every MLIR op in the generic form
    #[arg(long)]
    generic: bool,
    /// Write MLIR with names and source locations
    #[arg(long)]
    debug_info: bool,
    /// Write MLIR as bytecode
    #[arg(long, conflicts_with_all = ["generic", "split_input_file"])]
    bytecode: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// HLO text
    Hlo,
    /// A binary HloModuleProto
    Proto,
    /// MLIR, in whichever dialects it is in
    Mlir,
    /// The graph of the HLO, for Graphviz
    Dot,
}

/// A program's last stage, which is written only once all has gone well.
type Printer = Box<dyn Fn(&mut dyn Write) -> io::Result<()>>;

const SEPARATOR: &str = "// -----";

fn main() {
    common::main(run);
}

fn run(arguments: Arguments) -> Result<(), Failure> {
    let program = keep(arguments.input.read()?);
    let context = &*keep(mlir::context());
    common::stage("converting");
    let printers = match arguments.split_input_file {
        true => arguments.process_parts(program, context)?,
        false => vec![arguments.process(program, context)?],
    };
    let print = |out: &mut dyn Write| {
        for (index, print) in printers.iter().enumerate() {
            if index > 0 {
                writeln!(out, "{SEPARATOR}")?;
            }
            print(out)?;
        }
        Ok(())
    };
    arguments.timed("print", || common::write(arguments.output.as_deref(), print))
}

impl Arguments {
    /// Goes on after a part fails, so that one file can test many errors.
    fn process_parts(&self, whole: &Program, context: &'static Context) -> Result<Vec<Printer>, Failure> {
        let lines: Vec<_> = whole.source().split_inclusive(|&byte| byte == b'\n').collect();
        let (mut printers, mut errors, mut lines_before) = (Vec::new(), Vec::new(), 0);
        for part in lines.split(|line| line.trim_ascii() == SEPARATOR.as_bytes()) {
            match self.process(&self.input.with_format(Program::new(whole.name(), part.concat())), context) {
                Ok(printer) => printers.push(printer),
                Err(mut report) => {
                    report.excerpt.iter_mut().for_each(|excerpt| excerpt.line += lines_before);
                    errors.push(report.to_string());
                }
            }
            lines_before += part.len() + 1;
        }
        if errors.is_empty() { Ok(printers) } else { Err(errors.join("\n").into()) }
    }

    fn process(&self, program: &Program, context: &'static Context) -> Result<Printer, Report> {
        let parsed = &*keep(self.timed("parse", || program.parse(context))?);
        if !self.no_verify {
            self.timed("verify", || parsed.verify()).map_err(|error| program.report(error))?;
        }
        let options = self.print_options();
        Ok(match (parsed, self.emit, self.shapes.get()) {
            (Parsed::Hlo(module), None | Some(Emit::Hlo), None) => {
                Box::new(|out| hlo::print(module, &hlo::PrintOptions::default(), out))
            }
            (Parsed::Hlo(module), Some(Emit::Dot), None) => {
                Box::new(|out| out.write_all(hlo::to_dot(module).as_bytes()))
            }
            (Parsed::Hlo(module), Some(Emit::Proto), None) => {
                let bytes = hlo::to_proto(module).map_err(|error| program.report(error))?;
                Box::new(move |out| out.write_all(&bytes))
            }
            (Parsed::Mlir(module), None | Some(Emit::Mlir), None) => {
                Box::new(move |out| mlir::print(module, options, out))
            }
            _ => return Err(program.report(Diagnostic::new("this conversion is not supported"))),
        })
    }

    fn print_options(&self) -> mlir::PrintOptions {
        mlir::PrintOptions { generic: self.generic, debug_info: self.debug_info, bytecode: self.bytecode }
    }

    fn timed<T>(&self, step: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        if self.timing {
            note(format_args!("{:10.3} ms  {step}", start.elapsed().as_secs_f64() * 1e3));
        }
        result
    }
}
