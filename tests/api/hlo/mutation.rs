//! Damages good modules at random. Whatever comes of it, nothing may panic, and what is read must be written again.
//!
//! For a longer campaign, set `HLO_BRIDGE_MUTATIONS` to a number of inputs, and `HLO_BRIDGE_SEED` to the first seed.

use super::{Dice, SAMPLES, parse};
use hlo_bridge::diagnostic::Position;
use hlo_bridge::hlo::{self, Module, PrintOptions};

/// Writing a splat of a damaged size could take gigabytes, so modules with more text than this go no further.
const MAX_TEXT_BYTES: usize = 1 << 16;

fn campaign(inputs: &[Vec<u8>], mutate: fn(&mut Vec<u8>, &[u8], &mut Dice), read: fn(&[u8]) -> Option<Module>) {
    let setting = |variable, default: u64| std::env::var(variable).map_or(default, |value| value.parse().unwrap());
    let mut accepted = 0;
    for seed in (setting("HLO_BRIDGE_SEED", 0)..).take(setting("HLO_BRIDGE_MUTATIONS", 1500) as usize) {
        let mut dice = Dice::new(seed);
        let mut input = dice.pick(inputs).clone();
        for _ in 0..=dice.below(3) {
            let other = &inputs[dice.below(inputs.len())];
            mutate(&mut input, other, &mut dice);
        }
        let outcome = std::panic::catch_unwind(|| read(&input).inspect(exercise).is_some());
        accepted += usize::from(outcome.unwrap_or_else(|_| panic!("seed {seed}: {}", input.escape_ascii())));
    }
    assert!(accepted > 0, "no damaged input was read, so only the first checks were tried");
}

fn exercise(module: &Module) {
    let is_valid = hlo::verify(module).is_ok();
    if hlo::print(module, &PrintOptions::default(), &mut &mut [0; MAX_TEXT_BYTES][..]).is_err() {
        return;
    }
    let text = module.to_string();
    if is_valid {
        hlo::parse(&text).unwrap_or_else(|error| panic!("{error} in {text}"));
        hlo::from_proto(&hlo::to_proto(module).unwrap()).unwrap_or_else(|error| panic!("{error} in {text}"));
    }
    _ = (
        module.to_text(&PrintOptions::canonical()),
        hlo::to_dot(module),
        hlo::to_proto(module),
        module.identical(module),
    );
}

fn without_comments(text: &str) -> String {
    text.lines().filter(|line| !line.contains("// ")).collect::<Vec<_>>().join("\n")
}

#[test]
fn damaged_text() {
    let mut texts = SAMPLES.map(without_comments).to_vec();
    texts.extend(include_str!("../../lit/hlo/single-instruction.hlo").split("// -----").map(without_comments));
    campaign(&texts.into_iter().map(String::into_bytes).collect::<Vec<_>>(), mutate_text, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let check_position = |error: &hlo_bridge::diagnostic::Diagnostic| match error.position {
            Some(Position::Span(span)) => assert!(text.get(span.start..span.end).is_some(), "{error:?}"),
            _ => panic!("no position for {error}"),
        };
        hlo::parse(&text).inspect_err(check_position).ok()
    });
}

/// It does not run them, for a damaged loop may never end.
#[cfg(feature = "mlir")]
#[test]
fn damaged_programs_compile_or_are_refused() {
    let written = [
        include_str!("../../lit/run/carried.hlo"),
        include_str!("../../lit/run/indexing.hlo"),
        include_str!("../../lit/run/products.hlo"),
        include_str!("../../lit/run/reductions.hlo"),
        include_str!("../../lit/run/routines.hlo"),
        include_str!("../../lit/passes/expand-to-core.hlo"),
    ];
    let texts =
        written.map(without_comments).into_iter().chain((0..12).map(crate::random_programs::generator::program));
    campaign(&texts.map(String::into_bytes).collect::<Vec<_>>(), mutate_text, |bytes| {
        let program = hlo_bridge::Program::new("damaged.hlo", bytes);
        program.compile(&Default::default()).and_then(|_| program.to_hlo(None)).ok()
    });
}

#[test]
fn damaged_protos() {
    let protos = SAMPLES.map(|text| hlo::to_proto(&parse(text)).unwrap());
    campaign(&protos, mutate_bytes, |bytes| hlo::Snapshot::from_proto(bytes).ok().map(|snapshot| snapshot.module));
}

/// The run of letters, of digits, or of one other byte at a random place.
fn token(text: &[u8], dice: &mut Dice) -> std::ops::Range<usize> {
    let at = dice.below(text.len() + 1);
    let class =
        |byte: &u8| if byte.is_ascii_digit() { 1 } else { 2 * u8::from(byte.is_ascii_alphabetic() || *byte == b'-') };
    let same = |byte: &&u8| class(byte) != 0 && Some(class(byte)) == text.get(at).map(class);
    at - text[..at].iter().rev().take_while(same).count()
        ..text.len().min(at + text[at..].iter().take_while(same).count().max(1))
}

fn mutate_text(text: &mut Vec<u8>, other: &[u8], dice: &mut Dice) {
    let place = token(text, dice);
    let numbers = ["0", "1", "2", "-1", "64", "4294967296", "9223372036854775807", "-9223372036854775808", "1e999"];
    let ops: Vec<_> = hlo_bridge::ir::Op::all().map(|op| op.name()).collect();
    let replacement = match (dice.below(8), text.get(place.start)) {
        (0, _) => &[][..],
        (1, _) => dice
            .pick(&["(", ")", "{", "}", "[", "]", ",", "?", "<=", "#0", "\"", "\\", "é", "...", "-start"])
            .as_bytes(),
        (2, _) => &other[token(other, dice).start..][..],
        (3..6, Some(b'0'..=b'9')) => dice.pick(&numbers).as_bytes(),
        (3, _) if text.get(place.end) == Some(&b'(') => dice.pick(&ops).as_bytes(),
        _ => &other[token(other, dice)],
    };
    text.splice(place, replacement.iter().take(1 + dice.below(80)).copied());
}

fn mutate_bytes(bytes: &mut Vec<u8>, other: &[u8], dice: &mut Dice) {
    let (at, from) = (dice.below(bytes.len()), dice.below(other.len()));
    match dice.below(16) {
        0 => bytes.truncate(at + 1),
        1 => bytes[at..].iter_mut().zip(&other[from..]).take(dice.below(40)).for_each(|(byte, new)| *byte = *new),
        2 => bytes[at..].iter_mut().take(9).for_each(|byte| *byte = 0xff),
        3..8 => bytes[at] = dice.below(40) as u8,
        _ => bytes[at] ^= 1 << dice.below(8),
    }
}
