//! Refuses text that would overflow the stack or fill the memory of MLIR, which recurses without limit.

use crate::diagnostic::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use std::ops::Range;

const MAX_BRACKETS: usize = 256;
/// The parser takes quadratic time over a number or a list of sizes.
const MAX_WORD_BYTES: usize = 1 << 14;
/// The parser recurses on each operator of an affine expression.
const MAX_AFFINE_BYTES: usize = 1 << 11;
/// How deep an alias may be once those in it are written out. A call stack takes a few levels for each frame.
const MAX_ALIAS_DEPTH: usize = 8192;
/// How many bytes an alias may grow by, beyond the length of the whole text, once those in it are written out.
const MAX_ALIAS_GROWTH: usize = 1 << 24;

static MATTERS: [bool; 256] = {
    let (mut table, mut bytes): (_, &[u8]) = ([false; 256], b"([{<>}])/\"#!\n_");
    while let [byte, rest @ ..] = bytes {
        table[*byte as usize] = true;
        bytes = rest;
    }
    table
};

/// What else the check of a text finds.
#[derive(Default)]
pub(super) struct Findings {
    /// Whether it has any `loc(...)`.
    pub has_locations: bool,
    /// Where it has types such as `tensor<2x3xf32>`, of only sizes and a name.
    pub plain_tensors: Vec<Range<usize>>,
    /// Where it has a long `dense<"0x...">` that is the value of a constant, with no op after it on its line.
    pub large_constants: Vec<Range<usize>>,
}

/// Checks a text.
pub(super) fn scan(text: &[u8]) -> Result<Findings, Diagnostic> {
    let mut scanner = Scanner { text, ..Scanner::default() };
    while scanner.at < text.len() {
        scanner.step().map_err(|message| Diagnostic::new(message).at(Span::from(scanner.at..scanner.at + 1)))?;
        scanner.at += 1;
    }
    Ok(scanner.findings)
}

#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    bytes: usize,
}

#[derive(Default)]
struct Scanner<'t> {
    text: &'t [u8],
    at: usize,
    /// Those that are open.
    brackets: Vec<u8>,
    /// Where the affine map or set that is open starts, and how many brackets it is in.
    affine: Option<(usize, usize)>,
    findings: Findings,
    aliases: FxHashMap<&'t [u8], Extent>,
    /// The alias being defined, where it starts, and what the aliases in it add.
    open: Option<(&'t [u8], usize, Extent)>,
}

impl<'t> Scanner<'t> {
    /// Moves to the next byte that matters, and takes note of it.
    fn step(&mut self) -> Result<(), String> {
        self.skip_words()?;
        let (before, rest @ &[byte, ..]) = self.text.split_at(self.at) else { return Ok(()) };
        if self.affine.is_some_and(|(start, _)| self.at - start > MAX_AFFINE_BYTES) {
            return Err(format!("an affine map or set is longer than {MAX_AFFINE_BYTES} bytes"));
        }
        match byte {
            b'_' if self.affine.is_none() && is_affine(before, rest) => {
                self.affine = Some((self.at, self.brackets.len()))
            }
            b'<' if let Some(ty) = plain_tensor(before, rest) => {
                self.at = ty.end - 1;
                self.findings.plain_tensors.push(ty);
            }
            b'(' | b'[' | b'{' | b'<' => {
                self.brackets.push(byte);
                self.findings.has_locations |= byte == b'(' && before.ends_with(b"loc");
                if self.brackets.len() > MAX_BRACKETS {
                    return Err(format!("brackets nest more than {MAX_BRACKETS} deep"));
                }
            }
            // An arrow or a comparison.
            b'>' if before.ends_with(b"-") || self.brackets.last() != Some(&b'<') => {}
            b')' | b']' | b'}' | b'>' => {
                self.brackets.pop();
                self.affine.take_if(|&mut (_, outside)| self.brackets.len() <= outside);
            }
            b'/' if rest.starts_with(b"//") => self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()) - 1,
            b'"' => {
                self.at = string_end(self.text, self.at + 1);
                self.findings.large_constants.extend(large_constant(self.text, before.len()..self.at + 1));
            }
            b'#' | b'!' if self.brackets.is_empty() || self.open.is_some() => return self.alias(rest),
            // A name at the start of a line begins an op.
            b'\n'
                if self.brackets.is_empty()
                    && rest.get(1).is_some_and(u8::is_ascii_alphabetic)
                    && !before.ends_with(b"=") =>
            {
                self.close();
            }
            _ => {}
        }
        Ok(())
    }

    fn skip_words(&mut self) -> Result<(), String> {
        let rest = &self.text[self.at..];
        let skipped = &rest[..rest.iter().position(|&byte| MATTERS[usize::from(byte)]).unwrap_or(rest.len())];
        let mut words = skipped.split(|byte| !byte.is_ascii_alphanumeric());
        if skipped.len() > MAX_WORD_BYTES && words.any(|word| word.len() > MAX_WORD_BYTES) {
            return Err(format!("a name or number is longer than {MAX_WORD_BYTES} bytes"));
        }
        self.at += skipped.len();
        Ok(())
    }

    fn alias(&mut self, rest: &'t [u8]) -> Result<(), String> {
        let length =
            1 + rest[1..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_$.-".contains(byte)).count();
        let (name, after) = rest.split_at(length);
        if self.brackets.is_empty() && after.trim_ascii_start().starts_with(b"=") {
            self.close();
            self.open = Some((name, self.at, Extent::default()));
        } else if let (Some((_, _, extent)), Some(used)) = (&mut self.open, self.aliases.get(name)) {
            extent.depth = extent.depth.max(used.depth + self.brackets.len());
            extent.bytes += used.bytes;
            if extent.depth > MAX_ALIAS_DEPTH {
                return Err(format!("aliases nest more than {MAX_ALIAS_DEPTH} deep"));
            }
            if extent.bytes > self.text.len() + MAX_ALIAS_GROWTH {
                return Err(format!("an alias stands for over {MAX_ALIAS_GROWTH} bytes more than the whole text has"));
            }
        }
        Ok(())
    }

    fn close(&mut self) {
        if let Some((name, start, extent)) = self.open.take() {
            // Locations are never written out: they are printed with aliases again.
            let is_location =
                self.text[start + name.len()..].trim_ascii_start()[1..].trim_ascii_start().starts_with(b"loc");
            let bytes = if is_location { 0 } else { extent.bytes + self.at - start };
            self.aliases.insert(name, Extent { bytes, ..extent });
        }
    }
}

/// The place of the plain tensor type that a `<` opens.
fn plain_tensor(before: &[u8], rest: &[u8]) -> Option<Range<usize>> {
    const LONGEST: usize = 128;
    let start =
        before.strip_suffix(b"tensor").filter(|before| matches!(before.last(), Some(b' ' | b'(' | b'<')))?.len();
    let length = 1 + rest[1..].iter().take(LONGEST).position(|byte| !byte.is_ascii_alphanumeric())?;
    (rest[length] == b'>').then_some(start..before.len() + length + 1)
}

/// The place of the large constant whose digits are in a string. Booleans are left out, as they need packing.
fn large_constant(text: &[u8], string: Range<usize>) -> Option<Range<usize>> {
    const OPENING: &str = "dense<";
    if string.len() < 1 << 16 || !text[..string.start].strip_suffix(OPENING.as_bytes())?.ends_with(b"hlo.constant ") {
        return None;
    }
    let rest = text.get(string.end..)?.strip_prefix(b"> : ")?;
    let mut words =
        rest[..memchr::memchr(b'\n', &rest[..rest.len().min(256)])?].trim_ascii().split(|&byte| byte == b' ');
    let is_usual = !words.next()?.ends_with(b"xi1>") && words.all(|word| word.starts_with(b"loc("));
    is_usual.then(|| string.start - OPENING.len()..string.end + 1)
}

/// Whether an underscore is that of the keyword `affine_map` or `affine_set`.
fn is_affine(before: &[u8], rest: &[u8]) -> bool {
    let continues_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_@%.".contains(byte);
    before.strip_suffix(b"affine").is_some_and(|before| !before.last().is_some_and(continues_name))
        && matches!(rest.get(..4), Some(b"_map" | b"_set"))
        && !rest.get(4).is_some_and(continues_name)
}

fn string_end(text: &[u8], mut at: usize) -> usize {
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[at + found] == b'"' {
            return at + found;
        }
        at += found + 2;
    }
    text.len()
}
