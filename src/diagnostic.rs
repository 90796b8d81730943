//! An error in a program, and where it is.

use std::fmt;
use std::ops::Range;

/// A range of bytes in a program's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: usize,
    /// The offset after the last.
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
    /// Some bytes of the text.
    Span(Span),
    /// Both count from 1, and columns count bytes.
    LineColumn(u32, u32),
}

/// What is wrong with a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    /// What is wrong, without the position.
    pub message: String,
    /// `None` for a program with no text, such as a proto.
    pub position: Option<Position>,
}

impl Diagnostic {
    /// An error that has no position yet.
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

/// A [`Diagnostic`] with its file. It displays as `FILE:LINE:COL: error: ...`, the line, and a caret.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
pub struct Report {
    /// The name of the file.
    pub file: String,
    /// What is wrong.
    pub message: String,
    /// Where, if that is known.
    pub excerpt: Option<Box<Excerpt>>,
}

/// The part of a text that an error is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// Counts from 1.
    pub line: usize,
    /// Counts bytes, from 1.
    pub column: usize,
    before: String,
    from: String,
}

impl Diagnostic {
    /// Finds the error in `text`, which was read from `file`.
    pub fn report(self, file: &str, text: &[u8]) -> Report {
        let excerpt = self.position.and_then(|position| position.offset(text)).map(|offset| Excerpt::at(text, offset));
        Report { file: file.to_owned(), message: self.message, excerpt: excerpt.map(Box::new) }
    }
}

impl Position {
    /// Where it starts in `text`. `None` if it is not there.
    pub fn offset(self, text: &[u8]) -> Option<usize> {
        let offset = match self {
            Self::Span(span) => span.start,
            Self::LineColumn(line, column) => {
                let mut starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1));
                starts.nth(line.checked_sub(1)? as usize)? + column.saturating_sub(1) as usize
            }
        };
        (offset <= text.len() && !text.is_empty()).then_some(offset)
    }
}

impl Excerpt {
    /// How many bytes are shown on each side. A line may hold megabytes of weights.
    const CONTEXT: usize = 100;

    fn at(text: &[u8], offset: usize) -> Self {
        // An error at the very end belongs to the last line that has something on it.
        let (before, from) = text.split_at(if offset == text.len() { text.trim_ascii_end().len() } else { offset });
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
        let from = &from[..memchr::memchr2(b'\n', b'\r', from).unwrap_or(from.len())];
        let cut = |part: &[u8]| if part.len() > Self::CONTEXT { "..." } else { "" };
        let shown = |part| String::from_utf8_lossy(part).replace(char::is_control, " ");
        Self {
            line,
            column: before.len() + 1,
            before: cut(before).to_owned() + &shown(&before[before.len().saturating_sub(Self::CONTEXT)..]),
            from: shown(&from[..from.len().min(Self::CONTEXT)]) + cut(from),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, message, excerpt } = self;
        match excerpt.as_deref() {
            None => write!(f, "{file}: error: {message}"),
            Some(Excerpt { line, column, before, from }) => {
                let indent = " ".repeat(before.chars().count());
                write!(f, "{file}:{line}:{column}: error: {message}\n{before}{from}\n{indent}^")
            }
        }
    }
}

/// The same as `Display`, since this is what `main` and `unwrap` show.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
