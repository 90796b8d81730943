//! Reads locations, in the forms that JAX and XLA use, into metadata and stack frames.

use crate::hlo::{FileLocation, Metadata, StackFrame, StackFrames};
use crate::mlir::LocationKind::{self, CallSite, File, Fused, Name, Unknown};
use crate::mlir::{self, Frame};
use melior::ir::Location;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::Arc;

/// How many parts of a location are read. Locations share parts, so reading all could take exponential time.
const MAX_PARTS: usize = 256;

#[derive(Default)]
pub(super) struct Locations<'c> {
    /// By the address of the location.
    metadata: FxHashMap<usize, Arc<Metadata>>,
    /// The frame of each stack so far, by the address of its location.
    stacks: FxHashMap<usize, i32>,
    file_names: Table<&'c str>,
    function_names: Table<&'c str>,
    locations: Table<FileLocation>,
    frames: Table<StackFrame>,
}

/// Numbers distinct values from 1.
#[derive(Default)]
struct Table<T> {
    ids: FxHashMap<T, i32>,
    values: Vec<T>,
}

impl<T: Copy + Eq + Hash> Table<T> {
    fn id(&mut self, value: T) -> i32 {
        *self.ids.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() as i32
        })
    }
}

impl<'c> Locations<'c> {
    pub fn into_tables(self) -> StackFrames {
        let owned = |table: Table<&str>| table.values.into_iter().map(str::to_owned).collect();
        StackFrames {
            file_names: owned(self.file_names),
            function_names: owned(self.function_names),
            locations: self.locations.values,
            frames: self.frames.values,
        }
    }

    pub fn metadata(&mut self, location: Location<'c>) -> Option<Arc<Metadata>> {
        let key = mlir::unplaced(location).to_raw().ptr.addr();
        if let Some(known) = self.metadata.get(&key) {
            return Some(known.clone());
        }
        let metadata = Arc::new(self.read(location)?);
        self.metadata.insert(key, metadata.clone());
        Some(metadata)
    }

    fn read(&mut self, location: Location<'c>) -> Option<Metadata> {
        let mut kind = LocationKind::of(location);
        if matches!(kind, Unknown) {
            return None;
        }
        let (mut metadata, mut pending) = (Metadata::default(), Vec::new());
        for _ in 0..MAX_PARTS {
            match kind {
                Name(name, child) if name.ends_with(':') => {
                    name[..name.len() - 1].clone_into(&mut metadata.op_type);
                    pending.push(child);
                }
                Name(name, child) => {
                    metadata.op_name.extend([if metadata.op_name.is_empty() { "" } else { ";" }, name]);
                    match LocationKind::of(child) {
                        CallSite(..) | Name(..) => metadata.stack_frame_id = self.stack(child),
                        _ => pending.push(child),
                    }
                }
                File(Frame { file, start, end }) => {
                    file.clone_into(&mut metadata.source_file);
                    (metadata.source_line, metadata.source_column) = (start.0 as i32, start.1 as i32);
                    (metadata.source_end_line, metadata.source_end_column) = (end.0 as i32, end.1 as i32);
                }
                // An op that was inlined.
                CallSite(callee, _) => pending.push(callee),
                Fused(parts) => pending.extend(parts.into_iter().rev()),
                Unknown => {}
            }
            let Some(next) = pending.pop() else { break };
            kind = LocationKind::of(next);
        }
        Some(metadata)
    }

    /// The innermost frame of a chain of calls.
    fn stack(&mut self, location: Location<'c>) -> i32 {
        let (mut new, mut next, mut parent) = (Vec::new(), Some(location), 0);
        while let Some(stack) = next.take() {
            let key = stack.to_raw().ptr.addr();
            match (self.stacks.get(&key), LocationKind::of(stack)) {
                (Some(&known), _) => parent = known,
                (None, CallSite(callee, caller)) => {
                    new.push((key, callee));
                    next = Some(caller);
                }
                (None, _) => new.push((key, stack)),
            }
        }
        for (key, frame) in new.into_iter().rev() {
            parent = self.frame(frame, parent).unwrap_or(parent);
            self.stacks.insert(key, parent);
        }
        parent
    }

    fn frame(&mut self, location: Location<'c>, parent_frame_id: i32) -> Option<i32> {
        let (function, place) = match LocationKind::of(location) {
            Name(function, place) => (function, LocationKind::of(place)),
            place => ("", place),
        };
        let File(Frame { file, start, end }) = place else { return None };
        let location = FileLocation {
            file_name_id: self.file_names.id(file),
            function_name_id: self.function_names.id(function),
            line: start.0 as i32,
            column: start.1 as i32,
            end_line: end.0 as i32,
            end_column: end.1 as i32,
        };
        Some(self.frames.id(StackFrame { file_location_id: self.locations.id(location), parent_frame_id }))
    }
}
