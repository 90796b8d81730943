//! Tells what a file is from its content, since XLA names programs and reports alike `.txt` and `.pb`.

use crate::diagnostic::Diagnostic;

/// The languages that a program can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// HLO text
    Hlo,
    /// A binary HloModuleProto, HloProto or HloSnapshot
    Proto,
    /// MLIR text or bytecode, or a StableHLO portable artifact
    Mlir,
}

/// How much of a file's start is searched for bytes that no text has. A proto has some within its first fields.
const SNIFFED_BYTES: usize = 4096;

const PROGRAMS: &str = "HLO text, a binary HLO proto or MLIR";

/// Files that are easily mistaken for a program, by how they start.
const LOOKALIKES: &[(&[u8], &str)] = &[
    (b"\xff\xfe", "UTF-16 text; save it as UTF-8"),
    (b"\xfe\xff", "UTF-16 text; save it as UTF-8"),
    (b"\x1f\x8b", "compressed with gzip; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
    (b"PK\x03\x04", "a zip or .npz archive"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"\x7fELF", "machine code"),
    (b"; ModuleID", "LLVM IR"),
    (b"digraph ", "a Graphviz graph"),
    (b"<!DOCTYPE", "a web page"),
    (b"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"),
    (b"BufferAssignment:", "XLA's buffer assignment"),
    (b"allocation 0:", "XLA's buffer assignment"),
    (b"Total bytes used:", "XLA's buffer assignment"),
    (b"Memory Space:", "XLA's memory report"),
    (b"HloLiveRange", "XLA's report of live ranges"),
    (b"xla_", "a list of XLA's options"),
    (b"name: \"", TEXT_PROTO),
    (b"hlo_module {", TEXT_PROTO),
    (b"hlo {", TEXT_PROTO),
];

const TEXT_PROTO: &str = "a proto in text form; have XLA write a binary one with --xla_dump_hlo_as_proto";

impl Format {
    /// The format that `source` is in, if it is a program at all.
    pub fn detect(source: &[u8]) -> Self {
        let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace() && *byte != 0x1b;
        if starts_as_named_proto(source) {
            Self::Proto
        } else if crate::mlir::is_bytecode(source) || starts_as_mlir(source) {
            Self::Mlir
        } else if source.iter().take(SNIFFED_BYTES).any(is_binary) && !after_comments(source).starts_with(b"HloModule")
        {
            Self::Proto
        } else {
            Self::Hlo
        }
    }
}

/// Replaces a reader's error where the file is something else altogether.
pub(super) fn explain(error: Diagnostic, source: &[u8], format: Format) -> Diagnostic {
    let start = after_comments(source);
    let is_hlo = |what: &[u8]| what == b"xla_" && memchr::memmem::find(start, b"= ").is_some();
    match LOOKALIKES.iter().find(|(magic, _)| start.starts_with(magic) && !is_hlo(magic)) {
        Some((_, what)) => Diagnostic::new(format!("expected {PROGRAMS}, but this is {what}")),
        None if start.is_empty() => Diagnostic::new(format!("expected {PROGRAMS}, but the input is empty")),
        None if format == Format::Proto => Diagnostic::new(format!("cannot read this as an HLO proto: {error}")),
        None => match error.position.and_then(|position| invisible_character(&source[position.offset(source)?..])) {
            Some(what) => Diagnostic { message: format!("{error} (this is {what})"), ..error },
            None => error,
        },
    }
}

/// What copying from a web page or a terminal leaves in a text.
fn invisible_character(text: &[u8]) -> Option<&'static str> {
    match text {
        [0xc2, 0xa0, ..] => Some("a no-break space"),
        [0x1b, ..] => Some("a terminal's colour code"),
        _ => None,
    }
}

/// A module's name with its length before it, and then its second field, which may all pass for a line of text.
fn starts_as_named_proto(source: &[u8]) -> bool {
    matches!(source, [b'\n', length @ 0..128, rest @ ..] if rest.get(usize::from(*length)) == Some(&0x12))
}

fn starts_as_mlir(source: &[u8]) -> bool {
    let text = after_comments(source);
    let (word, rest) = split_word(text);
    let next = split_word(rest).0;
    match word {
        b"" => [&b"#"[..], b"!", b"\"builtin.", b"\"func.", b"{-#"].iter().any(|start| {
            // `# ` would be a comment of some other language.
            text.strip_prefix(*start).is_some_and(|rest| !rest.starts_with(b" "))
        }),
        b"module" | b"builtin.module" => rest.starts_with(b"@") || rest.starts_with(b"{") || next == b"attributes",
        _ => word.contains(&b'.') && (rest.starts_with(b"@") || matches!(next, b"public" | b"private")),
    }
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte)).count();
    (&text[..length], text[length..].trim_ascii_start())
}

fn after_comments(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        if !text.starts_with(b"//") {
            return text;
        }
        text = &text[memchr::memchr(b'\n', text).unwrap_or(text.len())..];
    }
}
