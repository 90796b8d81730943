//! Reads a program, runs named passes, and prints any stage.

mod back_end;
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/shapes.rs"]
mod shapes;

use common::{Failure, Input, keep, note};
use hlo_bridge::bridge::ImportOptions;
use hlo_bridge::codegen::{self, CompileOptions, Stage};
use hlo_bridge::diagnostic::{Diagnostic, Report};
use hlo_bridge::mlir::{self, Dialect};
use hlo_bridge::passes::{self, NamedPass};
use hlo_bridge::{Format, Parsed, Program, hlo};
use melior::Context;
use melior::ir::Module;
use melior::pass::PassManager;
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
    /// The passes to run, separated by commas
    #[arg(long, value_name = "PIPELINE", value_parser = parse_pipeline, default_value = "", hide_default_value = true)]
    passes: Box<[NamedPass]>,
    /// Show the passes that there are
    #[arg(long, exclusive = true)]
    list_passes: bool,
    /// Take each part between lines of `// -----` as a program of its own
    #[arg(long)]
    split_input_file: bool,
    /// Show the module after each pass, on standard error
    #[arg(long)]
    print_after_all: bool,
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
    #[arg(long, conflicts_with_all = ["generic", "split_input_file", "print_after_all"])]
    bytecode: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// HLO text
    Hlo,
    /// A binary HloModuleProto
    Proto,
    /// MLIR, with StableHLO's ops wherever it has one
    Stablehlo,
    /// MLIR, with MHLO's ops
    Mhlo,
    /// MLIR, in whichever dialects it is in
    Mlir,
    /// MLIR's LLVM dialect, as the back end generates it
    LlvmDialect,
    /// LLVM IR
    LlvmIr,
    /// Assembly for this machine
    Asm,
    /// The graph of the HLO, for Graphviz
    Dot,
}

/// A program's last stage, which is written only once all has gone well.
type Printer = Box<dyn Fn(&mut dyn Write) -> io::Result<()>>;

const SEPARATOR: &str = "// -----";

fn all_passes() -> Vec<NamedPass> {
    [passes::LIBRARY, &[codegen::LOWER_TO_LLVM]].concat()
}

fn parse_pipeline(text: &str) -> Result<Box<[NamedPass]>, String> {
    passes::pipeline(text, &all_passes())
        .map(Vec::into_boxed_slice)
        .map_err(|error| format!("{error}; see --list-passes"))
}

/// Made when it is first needed, which for HLO may be never.
fn context() -> &'static Context {
    thread_local!(static CONTEXT: &'static Context = keep(mlir::context()));
    CONTEXT.with(|context| *context)
}

fn main() {
    common::main(run);
}

fn run(arguments: Arguments) -> Result<(), Failure> {
    if arguments.list_passes {
        let width = all_passes().iter().map(|pass| pass.name.len()).max().unwrap_or(0);
        let list = |out: &mut dyn Write| {
            all_passes().iter().try_for_each(|pass| writeln!(out, "{:width$}  {}", pass.name, pass.summary))
        };
        return common::write(None, list);
    }
    let program = keep(arguments.input.read()?);
    common::stage("converting");
    let printers = match arguments.split_input_file {
        true => arguments.process_parts(program)?,
        false => vec![arguments.process(program)?],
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
    fn process_parts(&self, whole: &Program) -> Result<Vec<Printer>, Failure> {
        let lines: Vec<_> = whole.source().split_inclusive(|&byte| byte == b'\n').collect();
        let (mut printers, mut errors, mut lines_before) = (Vec::new(), Vec::new(), 0);
        for part in lines.split(|line| line.trim_ascii() == SEPARATOR.as_bytes()) {
            match self.process(&mut self.input.describe(Program::new(whole.name(), part.concat()))) {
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

    fn process(&self, program: &mut Program) -> Result<Printer, Report> {
        let is_mlir = program.format() == Format::Mlir;
        let emit = self.emit.unwrap_or(if is_mlir { Emit::Mlir } else { Emit::Hlo });
        let parsed = self.timed("parse", || program.parse_once(context))?;
        self.transform(parsed, emit, is_mlir).map_err(|error| program.report(error))
    }

    fn transform(&self, parsed: Parsed<'static>, emit: Emit, is_mlir: bool) -> Result<Printer, Diagnostic> {
        let emits_hlo = matches!(emit, Emit::Hlo | Emit::Proto | Emit::Dot);
        let stays = if is_mlir { emit == Emit::Mlir } else { emits_hlo };
        let is_edited = !self.passes.is_empty() || self.shapes.get().is_some();
        // Everything but printing trusts the verifier.
        if !self.no_verify || !stays || is_edited {
            self.timed("verify", || parsed.verify())?;
        }
        let dialect = if emit == Emit::Mhlo { Dialect::Mhlo } else { Dialect::Stablehlo };
        let options = ImportOptions { dialect, debug_info: self.debug_info || emits_hlo, ..Default::default() };
        let parsed = if is_edited { Parsed::Mlir(self.edit(parsed, &options)?) } else { parsed };
        let module = match emit {
            Emit::Hlo | Emit::Proto | Emit::Dot => return self.hlo_printer(parsed, emit),
            Emit::LlvmDialect => return self.code_printer(parsed, Stage::LlvmDialect),
            Emit::LlvmIr => return self.code_printer(parsed, Stage::LlvmIr),
            Emit::Asm => return self.code_printer(parsed, Stage::Assembly),
            Emit::Stablehlo | Emit::Mhlo => self.timed("convert", || parsed.into_dialect(context(), &options))?,
            Emit::Mlir => parsed.into_mlir(context(), &options)?,
        };
        let (module, options) = (&*keep(module), self.print_options());
        Ok(Box::new(move |out| mlir::print(module, options, out)))
    }

    fn edit(&self, parsed: Parsed<'static>, options: &ImportOptions) -> Result<Module<'static>, Diagnostic> {
        let mut module = self.timed("import", || parsed.into_mlir(context(), options))?;
        if let Some(shapes) = self.shapes.get() {
            self.timed("refine shapes", || passes::refine_shapes(&mut module, "main", shapes))?;
        }
        self.passes.iter().try_for_each(|&pass| self.run_pass(pass, &mut module))?;
        Ok(module)
    }

    fn hlo_printer(&self, parsed: Parsed<'static>, emit: Emit) -> Result<Printer, Diagnostic> {
        let module = &**keep(self.timed("export", || keep(parsed).to_hlo(None))?);
        let bytes = match emit {
            Emit::Proto => hlo::to_proto(module)?,
            Emit::Dot => hlo::to_dot(module).into_bytes(),
            _ => return Ok(Box::new(|out| hlo::print(module, &hlo::PrintOptions::default(), out))),
        };
        Ok(Box::new(move |out| out.write_all(&bytes)))
    }

    fn code_printer(&self, parsed: Parsed<'static>, stage: Stage) -> Result<Printer, Diagnostic> {
        back_end::start();
        let module = parsed.into_mlir(context(), &ImportOptions::default())?;
        let text =
            self.timed("generate code", || codegen::emit(context(), module, &CompileOptions::default(), stage))?;
        Ok(Box::new(move |out| out.write_all(text.as_bytes())))
    }

    fn run_pass(&self, pass: NamedPass, module: &mut Module<'static>) -> Result<(), Diagnostic> {
        if pass.name == codegen::LOWER_TO_LLVM.name {
            back_end::start();
        }
        let manager = PassManager::new(context());
        manager.add_pass(pass.create());
        self.timed(pass.name, || mlir::run_passes(&manager, module))?;
        if self.print_after_all {
            note(format_args!("// After {}", pass.name));
            // Standard error's own failure is no reason to stop.
            let _ = mlir::print(module, self.print_options(), &mut io::stderr());
        }
        self.timed("verify", || passes::verify(module))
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
