//! An error in a program, and where it is.

use std::ops::Range;

/// A range of bytes in a program's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

/// A place in the text that a program was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    Span(Span),
    /// Both count from 1, and columns count bytes.
    LineColumn(u32, u32),
}

/// What is wrong with a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub message: String,
    /// `None` for a program with no text, such as a proto.
    pub position: Option<Position>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None }
    }

    /// Gives the error a position, unless it already has a more exact one.
    pub fn at(self, position: impl Into<Option<Position>>) -> Self {
        Self { position: self.position.or(position.into()), ..self }
    }
}

impl From<Span> for Option<Position> {
    fn from(span: Span) -> Self {
        Some(Position::Span(span))
    }
}
