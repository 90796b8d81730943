//! Which names are legal, and how XLA makes them unique.

use super::{ComputationId, Module};
use crate::ir::ElementType;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::Hash;

#[inline]
pub(super) fn is_name_start(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

#[inline]
pub(super) fn is_name_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.bytes().next().is_some_and(is_name_start) && text.bytes().fold(true, |all, byte| all & is_name_byte(byte))
}

fn is_type_name(name: &str) -> bool {
    ElementType::from_name(name).is_some() || matches!(name, "token" | "opaque")
}

/// Whether XLA reads a name as one only after a `%`.
pub(crate) fn is_keyword(name: &str) -> bool {
    const KEYWORDS: &str = "true false inf nan HloModule ENTRY ROOT FileLocations FileNames FunctionNames StackFrames \
        maximal replicated manual last_tile_dim_replicate shard_as shard_like unknown unreduced";
    !name.contains('.') && (is_type_name(name) || KEYWORDS.split(' ').any(|keyword| keyword == name))
}

/// Changes a name into a legal one, as XLA does.
pub(crate) fn sanitize(name: &mut String) {
    if !is_identifier(name) {
        let is_legal = |(place, byte)| if place == 0 { is_name_start(byte) } else { is_name_byte(byte) };
        *name = name.bytes().enumerate().map(|it| if is_legal(it) { it.1.into() } else { '_' }).collect();
    }
    if name.is_empty() || is_type_name(name) {
        name.push('_');
    }
    // Back ends keep such names for themselves.
    if name.starts_with("__") && !name.starts_with("__xla_") {
        name.replace_range(..1, "a");
    }
}

/// Hands out names. To XLA a name is a stem and a number after a dot, and `x` is the same as `x.0`.
#[derive(Default)]
pub(super) struct Uniquer<Stem> {
    taken: FxHashSet<(Stem, i64)>,
    /// For each stem, a number below which none is free.
    next: FxHashMap<Stem, i64>,
}

impl<Stem: Clone + Eq + Hash> Uniquer<Stem> {
    /// Takes a name. Returns another if that one was taken.
    pub fn rename<'a>(&mut self, name: &'a str) -> Option<String>
    where
        Stem: From<&'a str>,
    {
        let dot = name.bytes().rposition(|byte| byte == b'.').filter(|&dot| dot > 0);
        let numbered = dot.and_then(|dot| Some((&name[..dot], name[dot + 1..].parse().ok()?)));
        let (stem, mut number) = numbered.unwrap_or((name, 0));
        if !self.taken.insert((stem.into(), number)) {
            let next = self.next.entry(stem.into()).or_default();
            while !self.taken.insert((stem.into(), *next)) {
                *next += 1;
            }
            number = *next;
        } else if numbered.is_none() || !matches!(&name.as_bytes()[stem.len() + 1..], [b'0', _, ..] | [b'-', b'0', ..])
        {
            return None;
        }
        Some(if number == 0 && numbered.is_none() { stem.into() } else { format!("{stem}.{number}") })
    }
}

impl Module {
    /// Makes every name legal, and unique in the module, as XLA does. The first to have a name keeps it.
    pub fn make_names_unique(&mut self) {
        sanitize(&mut self.name);
        self.make_names_unique_in_order(None);
    }

    /// Leaves the module's own name as it is. One computation may choose its names before the others.
    pub(super) fn make_names_unique_in_order(&mut self, first: Option<ComputationId>) {
        let moved = first.map_or(0, |first| first.index() + 1);
        let (mut computations, mut instructions) = (Vec::new(), Vec::new());
        let (front, back) = self.computations.split_at_mut(moved);
        let (before, chosen) = front.split_at_mut(moved.saturating_sub(1));
        for computation in chosen.iter_mut().chain(before).chain(back) {
            computations.push(&mut computation.name);
            instructions.extend(computation.instructions.iter_mut().map(|instruction| &mut instruction.name));
        }
        make_unique(computations);
        make_unique(instructions);
    }
}

fn make_unique(mut names: Vec<&mut String>) {
    names.iter_mut().for_each(|name| sanitize(name));
    let mut uniquer = Uniquer::<&str>::default();
    uniquer.taken.reserve(names.len());
    let renamed = names.iter().enumerate().filter_map(|(place, name)| Some((place, uniquer.rename(name)?)));
    for (place, name) in renamed.collect::<Vec<_>>() {
        *names[place] = name;
    }
}
