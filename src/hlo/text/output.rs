//! Writes the tokens of HLO text.

use super::Syntax;
use super::strings::{are_plain, dictionary_length, escape};
use crate::ir::{ElementType, Number};
use std::io;
use std::ops::ControlFlow;

/// How much text gathers before it goes to the sink.
const CHUNK_BYTES: usize = 1 << 16;

/// Text under construction. With a sink, little of it is in memory at once.
#[derive(Default)]
pub(super) struct Output<'a> {
    pub text: String,
    sink: Option<&'a mut dyn io::Write>,
    error: Option<io::Error>,
}

impl<'a> Output<'a> {
    /// The text that `write` makes.
    pub fn collect(write: impl FnOnce(&mut Self)) -> String {
        let mut output = Self::default();
        write(&mut output);
        output.text
    }

    /// Sends the text that `write` makes to a sink.
    pub fn stream(sink: &'a mut dyn io::Write, write: impl FnOnce(&mut Self)) -> io::Result<()> {
        let mut output = Self { text: String::with_capacity(2 * CHUNK_BYTES), sink: Some(sink), error: None };
        write(&mut output);
        output.flush();
        output.error.map_or(Ok(()), Err)
    }

    /// Passes the text on if there is enough. Returns whether writing more is of any use.
    #[inline]
    pub fn spill(&mut self) -> bool {
        if self.text.len() >= CHUNK_BYTES {
            self.flush();
        }
        self.error.is_none()
    }

    /// Adds a long text without copying it, if there is a sink. Says whether writing more is of any use.
    pub fn pass_on(&mut self, text: &str) -> ControlFlow<()> {
        self.flush();
        match &mut self.sink {
            Some(sink) => self.error = self.error.take().or_else(|| sink.write_all(text.as_bytes()).err()),
            None => self.text.push_str(text),
        }
        if self.error.is_none() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    pub fn reserve(&mut self, bytes: usize) -> &mut Self {
        self.text.reserve(bytes);
        self
    }

    fn flush(&mut self) {
        if let Some(sink) = &mut self.sink {
            self.error = self.error.take().or_else(|| sink.write_all(self.text.as_bytes()).err());
            self.text.clear();
        }
    }

    #[inline(always)]
    pub fn str(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    #[inline]
    pub fn int(&mut self, value: i64) -> &mut Self {
        match value {
            0..=9 => self.text.push(char::from(b'0' + value as u8)),
            _ => self.text.push_str(itoa::Buffer::new().format(value)),
        }
        self
    }

    /// A number with enough digits to read it back as an element of this type. A NaN loses its payload.
    pub fn number(&mut self, element: ElementType, value: f64) -> &mut Self {
        let mut bytes = Vec::new();
        element.write(Number::Float(if value.is_nan() { f64::NAN.copysign(value) } else { value }), &mut bytes);
        element.write_text(&bytes, &mut self.text);
        self
    }

    #[inline]
    pub fn put(&mut self, value: &impl Syntax) -> &mut Self {
        value.write(self);
        self
    }

    #[inline(always)]
    pub fn join<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            write(if index > 0 { self.str(separator) } else { self }, item);
        }
        self
    }

    /// A list with a comment before every fifth item, which helps a reader count.
    #[inline]
    pub fn numbered<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        self.join(", ", items.into_iter().enumerate(), |out, (index, item)| {
            write(if index > 0 && index % 5 == 0 { out.str("/*index=").int(index as i64).str("*/") } else { out }, item)
        })
    }

    #[inline]
    pub fn ints(&mut self, separator: &str, values: &[i64]) -> &mut Self {
        self.join(separator, values, |out, &value| out.int(value))
    }

    /// Bytes as a string between these quotes.
    pub fn quoted(&mut self, quote: &str, bytes: &[u8]) -> &mut Self {
        escape(bytes, &mut self.str(quote).text);
        self.str(quote)
    }

    /// The same as [`Self::string`], but fast where nothing needs an escape.
    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        if are_plain(text.as_bytes()) { self.str("\"").str(text).str("\"") } else { self.string(text) }
    }

    pub fn string(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.quoted("\"", bytes.as_ref())
    }

    /// Bytes as they are if they read back as a dictionary, or else as a string.
    pub fn dictionary_or_string(&mut self, bytes: &[u8]) -> &mut Self {
        let is_safe = |text: &&str| {
            let has_control = text.bytes().any(|byte| byte < b' ' && byte != b'\n' && byte != b'\t');
            dictionary_length(bytes) == Some(bytes.len()) && !has_control && !text.contains("\\\n")
        };
        match str::from_utf8(bytes).ok().filter(is_safe) {
            Some(text) => self.str(text),
            None => self.string(bytes),
        }
    }
}
