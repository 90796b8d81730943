//! Locations. One that we make may also hold the op's place in the user's file, which is never printed.

use super::{Codec, sys};
use crate::diagnostic::{Position, Span};
use melior::ir::Location;
use mlir_sys::*;

/// The file name that the parser gives to the text that it reads.
pub(super) const INPUT: &str = "<input>";

/// How many parts of a location are searched. Locations share parts, so a whole search could take exponential time.
const SEARCH_LIMIT: usize = 4096;

const LENGTH_BITS: u32 = 16;

/// A span as one word.
pub(super) fn pack(start: usize, length: usize) -> usize {
    start << LENGTH_BITS | length.min((1 << LENGTH_BITS) - 1)
}

/// The place that a location holds, and the location without it.
pub(super) fn split(location: Location) -> Option<(Span, Location)> {
    let mut place = 0;
    // SAFETY: the location is live, and so is its part.
    let plain = unsafe { sys::hloBridgePlacedLocationSplit(location.to_raw(), &mut place) };
    let start = place >> LENGTH_BITS;
    let span = Span { start, end: start + place % (1 << LENGTH_BITS) };
    // SAFETY: as above.
    (!plain.ptr.is_null()).then(|| (span, unsafe { Location::from_raw(plain) }))
}

/// A location without the place that it may hold.
pub(crate) fn unplaced(location: Location) -> Location {
    split(location).map_or(location, |(_, plain)| plain)
}

/// A range of lines and columns in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame<'c> {
    /// The file's name.
    pub file: &'c str,
    /// The first line and column.
    pub start: (u32, u32),
    /// The last line and column.
    pub end: (u32, u32),
}

/// What a location says.
#[derive(Clone, Debug)]
pub enum LocationKind<'c> {
    /// Nothing, or only where the op stands in the text that was parsed.
    Unknown,
    /// A place in some file.
    File(Frame<'c>),
    /// A name for another location.
    Name(&'c str, Location<'c>),
    /// A callee and its caller.
    CallSite(Location<'c>, Location<'c>),
    /// Several locations.
    Fused(Vec<Location<'c>>),
}

impl<'c> LocationKind<'c> {
    /// Takes a location apart.
    pub fn of(location: Location<'c>) -> Self {
        match Self::with_input(unplaced(location)) {
            Self::File(Frame { file: INPUT, .. }) => Self::Unknown,
            kind => kind,
        }
    }

    fn with_input(location: Location<'c>) -> Self {
        let raw = location.to_raw();
        // SAFETY: each accessor follows the test for its kind, and the context owns what they return.
        unsafe {
            if mlirLocationIsAFileLineColRange(raw) {
                let pair = |line: i32, column: i32| (line as u32, column as u32);
                Self::File(Frame {
                    file: sys::name(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(raw))),
                    start: pair(
                        mlirLocationFileLineColRangeGetStartLine(raw),
                        mlirLocationFileLineColRangeGetStartColumn(raw),
                    ),
                    end: pair(
                        mlirLocationFileLineColRangeGetEndLine(raw),
                        mlirLocationFileLineColRangeGetEndColumn(raw),
                    ),
                })
            } else if mlirLocationIsAName(raw) {
                Self::Name(sys::name(mlirIdentifierStr(mlirLocationNameGetName(raw))), location.name_child_location())
            } else if mlirLocationIsACallSite(raw) {
                Self::CallSite(location.call_site_callee(), location.call_site_caller())
            } else if mlirLocationIsAFused(raw) {
                let mut parts = vec![raw; mlirLocationFusedGetNumLocations(raw) as usize];
                mlirLocationFusedGetLocations(raw, parts.as_mut_ptr());
                Self::Fused(parts.into_iter().map(|part| Location::from_raw(part)).collect())
            } else {
                Self::Unknown
            }
        }
    }
}

/// Where an op with this location stands in the text that the program was read from, be that MLIR or HLO.
pub fn position(location: Location) -> Option<Position> {
    let mut pending = vec![location];
    for _ in 0..SEARCH_LIMIT {
        let location = pending.pop()?;
        if let Some((span, _)) = split(location) {
            return Some(Position::Span(span));
        }
        match LocationKind::with_input(location) {
            LocationKind::File(Frame { file: INPUT, start: (line @ 1.., column), .. }) => {
                return Some(Position::LineColumn(line, column));
            }
            LocationKind::Name(_, child) => pending.push(child),
            LocationKind::CallSite(callee, caller) => pending.extend([caller, callee]),
            LocationKind::Fused(parts) => pending.extend(parts.into_iter().rev()),
            LocationKind::Unknown | LocationKind::File(_) => {}
        }
    }
    None
}

impl<'c> Codec<'c> {
    /// The location that says this.
    pub fn location(&self, kind: LocationKind<'_>) -> Location<'c> {
        let context = self.context().to_raw();
        // SAFETY: the context is live and copies the strings.
        unsafe {
            Location::from_raw(match kind {
                LocationKind::Unknown => mlirLocationUnknownGet(context),
                LocationKind::File(Frame { file, start, end }) => {
                    mlirLocationFileLineColRangeGet(context, sys::lend(file), start.0, start.1, end.0, end.1)
                }
                LocationKind::Name(name, child) => mlirLocationNameGet(context, sys::lend(name), child.to_raw()),
                LocationKind::CallSite(callee, caller) => mlirLocationCallSiteGet(callee.to_raw(), caller.to_raw()),
                LocationKind::Fused(parts) => {
                    let parts: Vec<_> = parts.into_iter().map(Location::to_raw).collect();
                    mlirLocationFusedGet(context, parts.len() as isize, parts.as_ptr(), mlirAttributeGetNull())
                }
            })
        }
    }

    /// A location that prints as `location`, and whose [`position`] is `span`.
    pub fn placed(&self, location: Location<'c>, span: Span) -> Location<'c> {
        let place = pack(span.start, span.end.saturating_sub(span.start));
        // SAFETY: the location is live.
        unsafe { Location::from_raw(sys::hloBridgePlacedLocationGet(place, location.to_raw())) }
    }
}
