//! Reads the tokens of HLO text.
//!
//! There is no token stream: numbers, names and patterns such as `3x3` or `b01f_01io->b01f` overlap, and the grammar
//! always knows which it wants. Between calls the cursor rests on a token, past any white space and comments.

use super::Syntax;
use super::strings::{dictionary_length, quoted_length, unescape, without_returns};
use crate::diagnostic::{Diagnostic, Span};
use crate::hlo::{MAX_NESTING, Result, names};
use crate::ir::{Dims, decimal};
use std::borrow::Cow;
use std::fmt::Display;

/// A place in a text.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// Where the previous token ended.
    end: usize,
    depth: usize,
}

/// A name, and where it stands.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl Word<'_> {
    #[cold]
    pub fn error(self, message: impl Display) -> Diagnostic {
        Diagnostic::new(message.to_string()).at(self.span)
    }

    /// The error for an attribute that its owner does not have.
    #[cold]
    pub fn unknown(self, owner: &str) -> Diagnostic {
        self.error(format_args!("{owner} has no attribute `{}`", self.text))
    }
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, at: 0, end: 0, depth: 0 };
        cursor.advance(if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 });
        cursor
    }

    /// A cursor on text that was quoted here. It goes on counting the nesting.
    pub fn within<'b>(&self, text: &'b str) -> Cursor<'b> {
        Cursor { depth: self.depth, ..Cursor::new(text) }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn previous_end(&self) -> usize {
        self.end
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte, or zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    /// The first byte of the token that follows one of this length.
    pub fn peek_past(mut self, length: usize) -> u8 {
        self.advance(length);
        self.peek()
    }

    /// Whether nothing stands between the previous token and the next.
    pub fn touches(&self) -> bool {
        self.end == self.at
    }

    /// Moves past a token of this length, and past the white space and comments after it.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        self.end = self.at;
        if self.peek() <= b' ' || self.peek() == b'/' {
            self.skip_gap();
        }
    }

    fn skip_gap(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\n' | b'\t' | b'\r' => self.at += 1,
                b'/' if self.skip_comment() => {}
                _ => return,
            }
        }
    }

    #[inline(never)]
    fn skip_comment(&mut self) -> bool {
        let length = match self.rest() {
            [_, b'/', body @ ..] => Some(memchr::memchr2(b'\n', b'\r', body).unwrap_or(body.len())),
            [_, b'*', body @ ..] => body.windows(2).position(|pair| pair == b"*/").map(|length| length + 2),
            _ => None,
        };
        length.inspect(|length| self.at += 2 + length).is_some()
    }

    /// An error about everything from `start` up to here.
    #[cold]
    pub fn error_since(&self, start: usize, message: impl Display) -> Diagnostic {
        Diagnostic::new(message.to_string()).at(Span::from(start..self.end.max(start)))
    }

    /// An error about the next token, which is not what the grammar wants.
    #[cold]
    pub fn expects(&self, wanted: impl Display) -> Diagnostic {
        let rest = &self.text[self.at..];
        let Some(first) = rest.chars().next() else {
            return self.error_since(self.end, format_args!("expects {wanted}, but the text ends"));
        };
        let word = rest.bytes().take(40).take_while(|&byte| names::is_name_byte(byte)).count();
        let length = word.max(first.len_utf8());
        let found = match first {
            '/' if rest.starts_with("/*") => "a comment that never ends".into(),
            '"' | '\'' => "a string".into(),
            _ => format!("`{}`", rest[..length].escape_debug()),
        };
        Diagnostic::new(format!("expects {wanted}, but found {found}")).at(Span::from(self.at..self.at + length))
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expects("the end of the text")) }
    }

    #[inline(always)]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expects(format_args!("`{}`", char::from(punctuation)))) }
    }

    /// Takes punctuation of several bytes.
    #[inline(always)]
    pub fn eat_str(&mut self, punctuation: &str) -> bool {
        let found = self.rest().starts_with(punctuation.as_bytes());
        if found {
            self.advance(punctuation.len());
        }
        found
    }

    pub fn expect_str(&mut self, punctuation: &str) -> Result<()> {
        if self.eat_str(punctuation) { Ok(()) } else { Err(self.expects(format_args!("`{punctuation}`"))) }
    }

    /// The ASCII bytes ahead that pass a test.
    #[inline]
    pub fn peek_while(&self, test: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        // A whole chunk needs no test for the end of the text at each byte.
        let (chunks, tail) = rest.as_bytes().as_chunks::<16>();
        for (index, chunk) in chunks.iter().enumerate() {
            if let Some(place) = chunk.iter().position(|&byte| !test(byte)) {
                return &rest[..16 * index + place];
            }
        }
        &rest[..16 * chunks.len() + tail.iter().take_while(|&&byte| test(byte)).count()]
    }

    /// The identifier ahead, which is empty if there is none.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        if names::is_name_start(self.peek()) { self.peek_while(names::is_name_byte) } else { "" }
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let after = self.rest().strip_prefix(word.as_bytes());
        after.is_some_and(|after| !after.first().is_some_and(|&byte| names::is_name_byte(byte))) && self.eat_str(word)
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expects(format_args!("`{word}`"))) }
    }

    #[inline]
    pub fn word(&mut self, wanted: &str) -> Result<Word<'a>> {
        let (start, text) = (self.at, self.peek_word());
        if text.is_empty() {
            return Err(self.expects(wanted));
        }
        self.advance(text.len());
        Ok(Word { text, span: (start..self.end).into() })
    }

    /// One of a few words, in any case.
    pub fn choice<T>(&mut self, choices: impl IntoIterator<Item = (&'static str, T), IntoIter: Clone>) -> Result<T> {
        let (word, choices) = (self.peek_word(), choices.into_iter().filter(|(choice, _)| !choice.is_empty()));
        let Some((_, value)) = choices.clone().find(|(choice, _)| choice.eq_ignore_ascii_case(word)) else {
            let names: Vec<_> = choices.map(|(choice, _)| choice).collect();
            return Err(self.expects(format_args!("one of {}", names.join(", "))));
        };
        self.advance(word.len());
        Ok(value)
    }

    /// The name of a module, a computation or an instruction: `a`, `%a` or `a:`.
    #[inline]
    pub fn name(&mut self) -> Result<Word<'a>> {
        let before = *self;
        let has_percent = self.peek() == b'%';
        self.at += usize::from(has_percent);
        match self.word("name") {
            Ok(word) if has_percent || self.peek() == b':' || !matches!(word.text, "ENTRY" | "ROOT" | "HloModule") => {
                self.eat(b':');
                Ok(Word { span: (before.at..word.span.end).into(), ..word })
            }
            _ => Err(before.expects("name")),
        }
    }

    /// The `name=` of an attribute.
    #[inline]
    pub fn key(&mut self) -> Result<Word<'a>> {
        let key = self.word("an attribute's name")?;
        self.expect(b'=')?;
        Ok(key)
    }

    /// Takes `, name=` if it is there.
    pub fn eat_key_after_comma(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.eat_word(name) && ahead.eat(b'=');
        if found {
            *self = ahead;
        }
        found
    }

    /// An integer of either sign whose magnitude fits 64 bits.
    #[inline]
    pub fn wide_integer(&mut self) -> Result<i128> {
        let rest = self.rest();
        let sign = usize::from(self.peek() == b'-');
        let (mut length, mut magnitude) = (sign, 0u64);
        while let Some(digit) = rest.get(length).filter(|byte| byte.is_ascii_digit()) {
            let next = magnitude.checked_mul(10).and_then(|tens| tens.checked_add((digit - b'0').into()));
            magnitude = next.ok_or_else(|| self.expects("an integer that fits 64 bits"))?;
            length += 1;
        }
        if length == sign || matches!(rest.get(length), Some(b'.' | b'e' | b'E')) {
            return Err(self.expects("an integer"));
        }
        self.advance(length);
        Ok(if sign == 1 { -i128::from(magnitude) } else { magnitude.into() })
    }

    #[inline]
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let (start, value) = (self.at, self.wide_integer()?);
        T::try_from(value).map_err(|_| self.error_since(start, format_args!("{value} is out of range here")))
    }

    /// A decimal number, `inf` or `nan`. As in XLA, `-0` is an integer and has no sign; `-0.0` has one.
    #[inline(always)]
    pub fn float(&mut self) -> Result<f64> {
        let (start, rest) = (self.at, self.rest());
        let sign = usize::from(self.peek() == b'-');
        let (mut length, mut digits) = (sign, 0u64);
        let whole = take_digits(rest, &mut length, &mut digits);
        let has_point = rest.get(length) == Some(&b'.');
        length += usize::from(has_point);
        let fraction = take_many_digits(rest, &mut length, &mut digits);
        if whole + fraction == 0 {
            return self.special_float(sign);
        }
        let (exponent, exponent_length) = exponent(&rest[length..]);
        length += exponent_length;
        // Digits that an f64 holds exactly, times such a power of ten, round just once.
        let exact = (whole + fraction <= 19 && digits >> f64::MANTISSA_DIGITS == 0).then_some(digits as f64);
        let magnitude = exact.and_then(|digits| decimal::scale(digits, exponent - fraction as i32));
        let magnitude = magnitude.or_else(|| self.text[start + sign..start + length].parse().ok());
        self.advance(length);
        match magnitude.filter(|magnitude| magnitude.is_finite()) {
            Some(0.0) if !has_point && exponent_length == 0 => Ok(0.0),
            Some(magnitude) => Ok(f64::from_bits(magnitude.to_bits() | (sign as u64) << 63)),
            None => Err(self.error_since(start, "the number is out of range for f64")),
        }
    }

    #[cold]
    fn special_float(&mut self, sign: usize) -> Result<f64> {
        let mut ahead = Self { at: self.at + sign, ..*self };
        let special = [("inf", f64::INFINITY), ("nan", f64::NAN)].into_iter().find(|(word, _)| ahead.eat_word(word));
        let (_, magnitude) = special.ok_or_else(|| self.expects("a number"))?;
        *self = ahead;
        Ok(if sign == 1 { -magnitude } else { magnitude })
    }

    /// Takes a list such as `{1,0}` if it is as XLA prints most: short numbers, with no signs, spaces or comments.
    /// This is several times as fast as [`Self::list`].
    #[inline]
    pub fn eat_plain_list(&mut self, brackets: &[u8; 2], numbers: &mut Dims) -> bool {
        let (mut value, mut digits) = (0, 0);
        for (place, &byte) in self.rest().strip_prefix(&brackets[..1]).unwrap_or_default().iter().enumerate() {
            if byte.is_ascii_digit() && digits < 18 {
                (value, digits) = (value * 10 + i64::from(byte - b'0'), digits + 1);
                continue;
            }
            if digits > 0 {
                numbers.push(value);
            }
            if byte == brackets[1] {
                self.advance(place + 2);
                return true;
            } else if byte != b',' || digits == 0 {
                break;
            }
            (value, digits) = (0, 0);
        }
        numbers.clear();
        false
    }

    /// The bytes of a C-escaped string, in single or double quotes.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        Ok(match self.quoted()? {
            Quoted::Plain(text) => text.into(),
            Quoted::Escaped(bytes) => bytes,
        })
    }

    /// A string that must be UTF-8.
    pub fn text(&mut self) -> Result<String> {
        let start = self.at;
        match self.quoted()? {
            Quoted::Plain(text) => Ok(text.into()),
            Quoted::Escaped(bytes) => {
                String::from_utf8(bytes).map_err(|_| self.error_since(start, "this string must be UTF-8"))
            }
        }
    }

    fn quoted(&mut self) -> Result<Quoted<'a>> {
        if !matches!(self.peek(), b'"' | b'\'') {
            return Err(self.expects("a string"));
        }
        let (start, inside) = (self.at, &self.text[self.at + 1..]);
        let stop = memchr::memchr3(self.peek(), b'\\', b'\r', inside.as_bytes());
        if let Some(length) = stop.filter(|&stop| inside.as_bytes()[stop] == self.peek()) {
            self.advance(length + 2);
            return Ok(Quoted::Plain(&inside[..length]));
        }
        let length = quoted_length(self.rest()).ok_or_else(|| self.error_since(start, "this string never ends"))?;
        let body = &self.text[start + 1..start + length - 1];
        self.advance(length);
        let bytes = unescape(without_returns(body).as_bytes());
        bytes.map(Quoted::Escaped).ok_or_else(|| self.error_since(start, "this string has a malformed escape"))
    }

    /// Text in balanced braces, braces included, such as a JSON object or an MLIR dictionary.
    pub fn dictionary(&mut self) -> Result<Cow<'a, str>> {
        let start = self.at;
        let length =
            dictionary_length(self.rest()).ok_or_else(|| self.error_since(start, "this `{` is never closed"))?;
        self.advance(length);
        Ok(without_returns(&self.text[start..start + length]))
    }

    #[inline]
    pub fn read<T: Syntax>(&mut self) -> Result<T> {
        T::read(self)
    }

    /// Visits the items between two brackets, which commas separate.
    #[inline]
    pub fn each(&mut self, brackets: &[u8; 2], mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.expect(brackets[0])?;
        while !self.eat(brackets[1]) {
            item(self)?;
            self.expect_separator(brackets[1])?;
        }
        Ok(())
    }

    /// Takes the comma after an item of a list, unless the list closes.
    #[inline]
    pub fn expect_separator(&mut self, close: u8) -> Result<()> {
        let found = self.peek() == close || self.eat(b',');
        if found { Ok(()) } else { Err(self.expects(format_args!("`,` or `{}`", char::from(close)))) }
    }

    /// Collects the items between two brackets.
    #[inline]
    pub fn list<T, C: Default + Extend<T>>(
        &mut self,
        brackets: &[u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        let mut items = C::default();
        self.each(brackets, |cursor| item(cursor).map(|item| items.extend([item])))?;
        Ok(items)
    }

    /// Collects the items of a pattern with no spaces, such as `3x3`.
    pub fn joined<T, C: Default + Extend<T>>(
        &mut self,
        separator: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        let mut items = C::default();
        loop {
            items.extend([item(self)?]);
            if !(self.touches() && self.eat(separator)) {
                return Ok(items);
            }
        }
    }

    /// One item between two brackets.
    pub fn enclosed<T>(&mut self, brackets: &[u8; 2], item: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(brackets[0])?;
        let item = item(self)?;
        self.expect(brackets[1])?;
        Ok(item)
    }

    /// Visits the values in `{a=1 b=2}`, which commas may separate.
    #[inline]
    pub fn entries(&mut self, mut value: impl FnMut(&mut Self, Word<'a>) -> Result<()>) -> Result<()> {
        self.expect(b'{')?;
        let mut seen = Keys::default();
        while !self.eat(b'}') {
            self.eat(b',');
            let key = seen.add(self.key()?)?;
            value(self, key)?;
        }
        Ok(())
    }

    /// Counts one more level of nesting, until [`Self::leave`].
    pub fn enter(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.error_since(self.at, format_args!("this is nested more than {MAX_NESTING} deep")));
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Reads something that may hold more of its own kind.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.enter()?;
        read(self).inspect(|_| self.leave())
    }
}

/// The names of the attributes read so far. An unknown name ends the parse, so they are few.
#[derive(Default)]
pub(super) struct Keys<'a>(smallvec::SmallVec<[&'a str; 8]>);

impl<'a> Keys<'a> {
    #[inline]
    pub fn add(&mut self, key: Word<'a>) -> Result<Word<'a>> {
        if self.contains(key.text) {
            return Err(key.error(format_args!("attribute `{}` is given twice", key.text)));
        }
        self.0.push(key.text);
        Ok(key)
    }

    #[inline]
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(&name)
    }
}

enum Quoted<'a> {
    Plain(&'a str),
    Escaped(Vec<u8>),
}

/// Appends the digits at `at` to a number, which may wrap around, and counts them.
#[inline]
fn take_digits(text: &[u8], at: &mut usize, number: &mut u64) -> usize {
    let start = *at;
    while let Some(digit) = text.get(*at).filter(|byte| byte.is_ascii_digit()) {
        *number = number.wrapping_mul(10).wrapping_add((digit - b'0').into());
        *at += 1;
    }
    *at - start
}

/// The same, eight at a time, so that no branch depends on just how many there are.
#[inline]
fn take_many_digits(text: &[u8], at: &mut usize, number: &mut u64) -> usize {
    const ONES: u64 = u64::MAX / 255;
    const POWERS: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let start = *at;
    while let Some(&bytes) = text[*at..].first_chunk() {
        let values = u64::from_le_bytes(bytes) ^ (u64::from(b'0') * ONES);
        let above_nine = (values.wrapping_add(0x76 * ONES) | values) & (0x80 * ONES);
        let count = above_nine.trailing_zeros() / 8;
        let digits = values.unbounded_shl(64 - 8 * count);
        let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let value = (fours & 0xffff) * 10_000 + (fours >> 32);
        *number = number.wrapping_mul(POWERS[count as usize]).wrapping_add(value);
        *at += count as usize;
        if count < 8 {
            return *at - start;
        }
    }
    take_digits(text, at, number);
    *at - start
}

/// The value and length of an exponent such as `e-05`, or zeros if there is none.
#[inline]
fn exponent(text: &[u8]) -> (i32, usize) {
    let (sign, marks) = match text {
        [b'e' | b'E', b'-', ..] => (-1, 2),
        [b'e' | b'E', b'+', ..] => (1, 2),
        [b'e' | b'E', ..] => (1, 1),
        _ => return (0, 0),
    };
    let digits = &text[marks..][..text[marks..].iter().take_while(|byte| byte.is_ascii_digit()).count()];
    let value = digits.iter().fold(0, |value, digit| (value * 10 + i32::from(digit - b'0')).min(1 << 20));
    if digits.is_empty() { (0, 0) } else { (sign * value, marks + digits.len()) }
}
