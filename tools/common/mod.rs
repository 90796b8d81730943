//! What the four commands share: their input, their output, and how they start and end.

pub mod output;
mod progress;

pub use output::write;
pub use progress::{note, stage};

use clap::{Arg, ArgMatches, Parser};
use corosensei::stack::DefaultStack;
use hlo_bridge::{Format, Program};
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::{env, process};

/// It also takes the place of `malloc`, and so serves MLIR and LLVM.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Displays as whole lines, each of the form `FILE: error: ...`.
pub type Failure = Box<dyn std::error::Error>;

/// Syntax nests only to a limit, but MLIR's parser and printer take much stack for each level.
const STACK_BYTES: usize = 256 << 20;

/// The arguments that name a program.
#[derive(clap::Args)]
pub struct Input {
    /// The program: HLO text, a binary HLO proto, MLIR, or a JAX export. `-` is standard input
    #[arg(default_value = "-", hide_default_value = true)]
    input: PathBuf,
    /// The input's format, if its content should not decide
    #[arg(long, value_name = "FORMAT")]
    from: Option<Format>,
    /// The platforms that JAX exported the module for, in order, if there are several
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    platforms: Vec<String>,
}

impl Input {
    pub fn read(&self) -> Result<Program, Failure> {
        if self.input.as_os_str() != "-" {
            return Ok(self.describe(Program::load(&self.input)?));
        }
        let mut source = Vec::new();
        io::stdin().read_to_end(&mut source).map_err(|error| failure("<stdin>", error))?;
        Ok(self.describe(Program::new("<stdin>", source)))
    }

    /// Applies what the user said of the program.
    pub fn describe(&self, mut program: Program) -> Program {
        if !self.platforms.is_empty() {
            program = program.with_platforms(self.platforms.clone());
        }
        let format = self.from.unwrap_or(program.format());
        program.with_format(format)
    }
}

/// An error about a file as a whole.
pub fn failure(file: impl std::fmt::Display, cause: impl std::fmt::Display) -> Failure {
    format!("{file}: error: {cause}").into()
}

/// Keeps a value until the process ends, which is quicker than taking it apart.
pub fn keep<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}

/// Parses the command line, runs the command, and exits.
pub fn main<Arguments: Parser>(run: fn(Arguments) -> Result<(), Failure>) {
    // Helper threads then get huge pages from the start, as this one does.
    // SAFETY: there is no other thread yet.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_eager_commit_delay, 0) };
    let completions = Arg::new("completions")
        .long("completions")
        .value_name("SHELL")
        .value_parser(clap::value_parser!(clap_complete::Shell))
        .exclusive(true)
        .help("Print a completion script for this shell");
    let mut command = Arguments::command().version(env!("CARGO_PKG_VERSION")).arg(completions);
    let matches = command.get_matches_mut();
    progress::start();
    match DefaultStack::new(STACK_BYTES) {
        Ok(stack) => corosensei::on_stack(stack, || exit(dispatch(command, &matches, run))),
        Err(error) => exit(Err(failure(command.get_name(), format_args!("cannot make a stack: {error}")))),
    }
}

fn dispatch<Arguments: Parser>(
    mut command: clap::Command,
    matches: &ArgMatches,
    run: fn(Arguments) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let Some(&shell) = matches.get_one::<clap_complete::Shell>("completions") else {
        return run(Arguments::from_arg_matches(matches).unwrap_or_else(|error| error.exit()));
    };
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    write(None, |out| out.write_all(&script))
}

fn exit(outcome: Result<(), Failure>) -> ! {
    progress::stop();
    let Err(failure) = outcome else {
        // LLVM's static destructors only free memory, but those of a library of handlers may do more.
        if env!("CARGO_BIN_NAME") != "hlo-run" {
            // SAFETY: all output has been flushed.
            unsafe { libc::_exit(0) }
        }
        process::exit(0)
    };
    let mut message = failure.to_string();
    if io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) {
        message = message.replacen(" error: ", " \x1b[1;31merror:\x1b[0m ", 1);
    }
    note(message);
    process::exit(1)
}
