//! Damages MLIR text and bytecode at random. What is still read must be safe to verify, and print faithfully.
//!
//! For a longer campaign, set `HLO_BRIDGE_MUTATIONS` to a number of inputs, and `HLO_BRIDGE_SEED` to vary them. Each input
//! is then saved in `target/tmp` before it is read, so that the one that crashes is left there.

use fastrand::Rng;
use hlo_bridge::mlir::{self, PrintOptions};
use melior::ir::Module;
use pretty_assertions::assert_eq;
use std::path::Path;
use std::{env, fs};

const GENERIC: PrintOptions = PrintOptions { generic: true, debug_info: false, bytecode: false };
const BYTECODE: PrintOptions = PrintOptions { generic: false, debug_info: false, bytecode: true };

/// A context keeps every attribute that it has seen.
const INPUTS_PER_CONTEXT: u64 = 500;

fn files(directory: &str, extension: &str) -> Vec<Vec<u8>> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join(directory);
    let mut paths: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn print(module: &Module, options: PrintOptions) -> Vec<u8> {
    let mut printed = Vec::new();
    mlir::print(module, options, &mut printed).unwrap();
    printed
}

/// The lit tests, in another form.
fn reprinted(options: PrintOptions) -> Vec<Vec<u8>> {
    let context = mlir::context();
    files("tests/lit/dialect", "mlir")
        .iter()
        .map(|text| print(&mlir::parse(&context, text).unwrap(), options))
        .collect()
}

fn campaign(name: &str, seeds: &[Vec<u8>], mutate: fn(&mut Rng, &mut Vec<u8>)) {
    let setting = |variable| env::var(variable).ok().map(|value| value.parse::<u64>().unwrap());
    let count = setting("HLO_BRIDGE_MUTATIONS");
    let mut random = Rng::with_seed(setting("HLO_BRIDGE_SEED").unwrap_or(0));
    let mut accepted = 0;
    for _ in 0..count.unwrap_or(2000).div_ceil(INPUTS_PER_CONTEXT) {
        let context = mlir::context();
        for _ in 0..INPUTS_PER_CONTEXT {
            let mut input = seeds[random.usize(..seeds.len())].clone();
            for _ in 0..random.usize(1..4) {
                mutate(&mut random, &mut input);
            }
            if count.is_some() {
                fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), &input).unwrap();
            }
            if let Ok(module) = mlir::parse(&context, &input) {
                // Either answer will do.
                let _ = hlo_bridge::passes::verify(&module);
                check_printing(&module);
                accepted += 1;
            }
        }
    }
    assert!(accepted > 0, "every input was refused, so nothing was printed");
}

fn check_printing(module: &Module) {
    let reread = |options| {
        // A context renames a resource that it has seen before.
        let context = mlir::context();
        let module = mlir::parse(&context, &print(module, options)).map_err(|error| error.message)?;
        // The pretty form of a function is MLIR's own, and leaves out lists of empty dictionaries.
        let text = String::from_utf8_lossy(&print(&module, GENERIC)).into_owned();
        Ok::<_, String>(text.lines().filter(|line| !line.contains("\"func.func\"")).collect::<Vec<_>>().join("\n"))
    };
    // MLIR's text cannot spell all that its bytecode can, nor its pretty form a function with no name.
    let has_empty_name = memchr::memmem::find(&print(module, GENERIC), b"sym_name = \"\"").is_some();
    if !has_empty_name && let Ok(expected) = reread(GENERIC) {
        assert_eq!(reread(PrintOptions::default()), Ok(expected), "the pretty form says something else");
    }
}

/// Replaces, removes or repeats a word or a piece of punctuation.
fn mutate_text(random: &mut Rng, text: &mut Vec<u8>) {
    const ODD: &[&str] =
        &["0", "-1", "?", "4294967296", "9223372036854775807", "[]", "()", "{}", "\"\"", "() -> ()", "i1"];
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%_.#!@".contains(byte);
    let mut token = || {
        let at = random.usize(..text.len());
        let start = text[..at].iter().rposition(|byte| !is_word(byte)).map_or(0, |before| before + 1);
        let end = text[at..].iter().position(|byte| !is_word(byte)).map_or(text.len(), |length| at + length);
        if is_word(&text[at]) { start..end } else { at..at + 1 }
    };
    let (place, other) = (token(), token());
    let replacement = match random.usize(0..5) {
        0 => Vec::new(),
        1 => ODD[random.usize(..ODD.len())].into(),
        2 => [&text[place.clone()], b", ", &text[place.clone()]].concat(),
        3 => return swap_op_names(random, text),
        _ => text[other].to_vec(),
    };
    text.splice(place, replacement);
}

/// Gives an op the name of another, so that its operands, attributes and regions are all unexpected.
fn swap_op_names(random: &mut Rng, text: &mut Vec<u8>) {
    let name_end = |start: usize| start + text[start..].iter().take_while(|byte| !b"\" (<".contains(byte)).count();
    let names: Vec<_> = memchr::memmem::find_iter(text, "hlo.").map(|start| start..name_end(start)).collect();
    if !names.is_empty() {
        let [place, other] = [(); 2].map(|()| names[random.usize(..names.len())].clone());
        text.splice(place, text[other].to_vec());
    }
}

/// Changes a byte, and mostly keeps the sections' lengths true.
fn mutate_bytes(random: &mut Rng, bytes: &mut Vec<u8>) {
    // The first four say that it is bytecode.
    let at = random.usize(4..bytes.len());
    match random.usize(0..16) {
        0 => bytes.truncate(at + 1),
        1 => bytes[at..].iter_mut().take(9).for_each(|byte| *byte = if random.bool() { 0 } else { 0xff }),
        2..6 => bytes[at] = bytes[at].wrapping_add(if random.bool() { 2 } else { 254 }),
        6..9 => bytes[at] ^= 1 << random.usize(0..8),
        9..13 => bytes[at] = bytes[random.usize(..bytes.len())],
        _ => bytes[at] = random.u8(..),
    }
}

#[test]
fn damaged_text() {
    campaign("damaged.mlir", &[reprinted(PrintOptions::default()), reprinted(GENERIC)].concat(), mutate_text);
}

#[test]
fn damaged_bytecode() {
    campaign(
        "damaged.mlirbc",
        &[files("tests/lit/dialect/Inputs", "mlirbc"), reprinted(BYTECODE)].concat(),
        mutate_bytes,
    );
}
