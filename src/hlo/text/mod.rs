//! HLO text, both ways. Each piece of syntax is read and written side by side, and ops take theirs from the op tables.

mod annotation;
mod asynchronous;
mod cursor;
mod devices;
mod field;
mod header;
mod implied;
mod instruction;
mod large_literal;
mod literal;
mod memo;
mod output;
mod parser;
mod printer;
mod shape;
mod strings;
mod value;

pub use printer::PrintOptions;

use super::{ComputationId, InstructionId, Module, Result, Sharding};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{ConvolutionDims, PaddingDimension, ReplicaGroups, WindowDimension};
use crate::ir::{Literal, Op, Shape};
use cursor::Cursor;
use output::Output;
use printer::{Names, Printer};
use std::str::FromStr;
use std::{fmt, io};

/// A value with one spelling in HLO text.
trait Syntax: Sized {
    fn read(cursor: &mut Cursor) -> Result<Self>;
    fn write(&self, out: &mut Output);
}

/// Reads a module, bare computations or a single instruction, whose operands become the parameters.
///
/// The text may have a byte-order mark, CR LF, a logger's header on each line, and the spellings of early XLA. Shapes
/// are not checked: see [`verify`](super::verify). Spans are offsets into `text`.
///
/// ```
/// let module = hlo_bridge::hlo::parse("f32[2] add(f32[2] x, f32[2] y)")?;
/// assert_eq!(module.entry_computation().parameters.len(), 2);
/// # Ok::<(), hlo_bridge::diagnostic::Diagnostic>(())
/// ```
pub fn parse(text: &str) -> Result<Module> {
    parser::parse(Cursor::new(&strings::blank_log_prefixes(text)))
}

/// Reads shapes that commas separate, such as `f32[8,3],s32[]`.
pub fn parse_shapes(text: &str) -> Result<Vec<Shape>> {
    whole(text, |cursor| {
        let mut shapes = Vec::new();
        while !cursor.is_at_end() && (shapes.is_empty() || cursor.eat(b',')) {
            shapes.push(cursor.read()?);
        }
        Ok(shapes)
    })
}

/// Reads a window, such as `{size=3x3 pad=1_1x1_1}`.
pub fn parse_window(text: &str) -> Result<Vec<WindowDimension>> {
    whole(text, Cursor::read)
}

/// Reads a padding, such as `1_1x0_0_2`.
pub fn parse_padding(text: &str) -> Result<Vec<PaddingDimension>> {
    whole(text, Cursor::read)
}

fn whole<'a, T>(text: &'a str, read: impl FnOnce(&mut Cursor<'a>) -> Result<T>) -> Result<T> {
    let mut cursor = Cursor::new(text);
    let value = read(&mut cursor)?;
    cursor.expect_end().map(|()| value)
}

/// Writes a module's text, without holding all of it in memory.
pub fn print(module: &Module, options: &PrintOptions, sink: &mut dyn io::Write) -> io::Result<()> {
    Output::stream(sink, |out| Printer::new(module, options).module(out))
}

/// An op's attributes as the text has them.
pub(super) fn op_attributes(op: &Op, first_operand: Option<&Shape>) -> Vec<String> {
    // No attribute has a line break of its own: strings escape theirs.
    Output::collect(|out| out.op_attributes(op, first_operand, "\n")).lines().map(Into::into).collect()
}

/// A constant's value, with any array of more than `limit` elements elided.
pub(super) fn literal_text(literal: &Literal, limit: usize) -> String {
    Output::collect(|out| _ = out.literal(literal, false, limit))
}

impl Module {
    /// The module as HLO text.
    pub fn to_text(&self, options: &PrintOptions) -> String {
        Output::collect(|out| Printer::new(self, options).module(out))
    }

    /// One instruction as HLO text. In the canonical form it stands alone, and [`parse`] reads it.
    pub fn instruction_text(&self, computation: ComputationId, id: InstructionId, options: &PrintOptions) -> String {
        let names = if options.canonical { Names::Omitted } else { Names::Own }(&self[computation]);
        Output::collect(|out| Printer::new(self, options).instruction(out, names, id))
    }
}

impl Shape {
    /// The shape as in HLO text. `Display` leaves the layouts out.
    pub fn with_layouts(&self) -> String {
        Output::collect(|out| self.write(out))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(&PrintOptions::default()))
    }
}

impl FromStr for Module {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        parse(text)
    }
}

macro_rules! stand_alone {
    (read $($read:ty),*; write $($write:ty),*) => {
        $(impl FromStr for $read {
            type Err = Diagnostic;

            fn from_str(text: &str) -> Result<Self> {
                whole(text, Cursor::read)
            }
        })*

        $(impl fmt::Display for $write {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&Output::collect(|out| self.write(out)))
            }
        })*
    };
}

stand_alone!(read Shape, Sharding, ConvolutionDims, ReplicaGroups; write Sharding, ConvolutionDims, ReplicaGroups);
