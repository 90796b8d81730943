//! The insides of strings and dictionaries, and the log prefixes that may interrupt them.

use std::borrow::Cow;

/// The length of the string that starts `text`, with both its quotes.
pub(super) fn quoted_length(text: &[u8]) -> Option<usize> {
    let (quote, mut length) = (text[0], 1);
    loop {
        length += memchr::memchr2(quote, b'\\', text.get(length..)?)? + 1;
        if text[length - 1] == quote {
            return Some(length);
        }
        length += 1;
    }
}

/// The length of the balanced braces that start `text`. Braces in strings do not count.
pub(super) fn dictionary_length(text: &[u8]) -> Option<usize> {
    let (mut depth, mut length) = (1usize, 1);
    text.first().filter(|&&first| first == b'{')?;
    while depth > 0 {
        length += memchr::memchr3(b'{', b'}', b'"', &text[length..])?;
        match text[length] {
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => length += quoted_length(&text[length..])? - 1,
        }
        length += 1;
    }
    Some(length)
}

/// Drops carriage returns, so that a value of several lines is the same however its file was saved or logged.
pub(super) fn without_returns(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace('\r', "").into() } else { text.into() }
}

/// Undoes C's escapes. `None` if one is malformed.
pub(super) fn unescape(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len());
    while let Some(plain) = memchr::memchr(b'\\', text) {
        bytes.extend_from_slice(&text[..plain]);
        let escape = &text[plain + 1..];
        let number = |skip: usize, radix: u32, most: usize| {
            let digits = escape[skip..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
            let value = digits.clone().try_fold(0u32, |value, digit| value.checked_mul(radix)?.checked_add(digit))?;
            Some((value, skip + digits.count())).filter(|&(_, length)| length > skip)
        };
        let letter = *escape.first()?;
        let (value, length) = match letter {
            b'0'..=b'7' => number(0, 8, 3)?,
            b'x' | b'X' => number(1, 16, usize::MAX)?,
            b'u' => number(1, 16, 4).filter(|&(_, length)| length == 5)?,
            b'U' => number(1, 16, 8).filter(|&(_, length)| length == 9)?,
            _ => (b"\x07\x08\x0c\n\r\t\x0b\\?'\""[memchr::memchr(letter, b"abfnrtv\\?'\"")?].into(), 1),
        };
        match letter {
            b'u' | b'U' => bytes.extend_from_slice(char::from_u32(value)?.encode_utf8(&mut [0; 4]).as_bytes()),
            _ => bytes.push(value.try_into().ok()?),
        }
        text = &escape[length..];
    }
    bytes.extend_from_slice(text);
    Some(bytes)
}

/// Whether a byte stands for itself in a string.
#[inline]
fn is_plain(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\'') & (byte != b'\\')
}

/// Whether all these bytes stand for themselves.
pub(super) fn are_plain(bytes: &[u8]) -> bool {
    // With no early exit, a chunk is tested as one vector. The last may overlap the one before.
    let all_plain = |chunk: &[u8; 16]| chunk.map(|byte| u8::from(is_plain(byte))) == [1; 16];
    match bytes.last_chunk() {
        Some(last) => all_plain(last) && bytes.as_chunks().0.iter().all(all_plain),
        None => bytes.iter().all(|&byte| is_plain(byte)),
    }
}

/// Appends bytes with C's escapes.
pub(super) fn escape(bytes: &[u8], text: &mut String) {
    for &byte in bytes {
        match byte {
            _ if is_plain(byte) => text.push(byte.into()),
            b'\n' => text.push_str("\\n"),
            b'\r' => text.push_str("\\r"),
            b'\t' => text.push_str("\\t"),
            b'"' | b'\'' | b'\\' => text.extend(['\\', byte.into()]),
            _ => {
                text.push('\\');
                text.extend([6, 3, 0].map(|shift| char::from(b'0' + (byte >> shift & 7))));
            }
        }
    }
}

/// Overwrites the logger's header on each line of a text copied from a log. Carriage returns take its place: they
/// keep every offset, and they count for nothing, even in a string.
pub(super) fn blank_log_prefixes(text: &str) -> Cow<'_, str> {
    let body = text.trim_start_matches(['\u{feff}', '\n', '\r']);
    if log_prefix_length(body.lines().next().unwrap_or_default()).is_none() {
        return text.into();
    }
    let mut blanked = String::with_capacity(text.len());
    blanked.push_str(&text[..text.len() - body.len()]);
    for line in body.split_inclusive('\n') {
        let prefix = log_prefix_length(line).unwrap_or(0);
        blanked.extend(std::iter::repeat_n('\r', prefix));
        blanked.push_str(&line[prefix..]);
    }
    blanked.into()
}

/// A header starts with `I0314 ` or `2025-03-14 `, and ends with `file.cc:88] `.
fn log_prefix_length(line: &str) -> Option<usize> {
    let starts_like = |pattern: &str| {
        let fits = |(byte, wanted): (u8, u8)| match wanted {
            b'0' => byte.is_ascii_digit(),
            b'I' => b"IWEF".contains(&byte),
            _ => byte == wanted,
        };
        line.bytes().zip(pattern.bytes()).all(fits)
    };
    let (header, message) = (starts_like("I0000 ") || starts_like("0000-00-00 ")).then(|| line.split_once(']'))??;
    let (_, line_number) = header.rsplit_once(':')?;
    line_number.parse::<u32>().ok().map(|_| header.len() + 1 + usize::from(message.starts_with(' ')))
}
