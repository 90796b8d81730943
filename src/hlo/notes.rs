//! Lists the fields of metadata and stack frames once, for both text and protos.

use super::{FileLocation, Metadata, StackFrame};

/// A flat record of strings and numbers.
pub(super) trait Notes: Default {
    /// Visits each field with its name and its number in the proto, in the order of the text. A field that is
    /// empty or zero is left out, unless `with_empty`.
    fn notes<'a>(&'a self, with_empty: bool, visit: impl FnMut(&'static str, u32, Note<'a>));
    fn note_named(&mut self, name: &str) -> Option<NoteMut<'_>>;
    fn note_numbered(&mut self, number: u32) -> Option<NoteMut<'_>>;
}

macro_rules! note_kinds {
    ($($kind:ident($type:ty),)*) => {
        #[derive(Clone, Copy)]
        pub(super) enum Note<'a> { $($kind(&'a $type),)* }

        pub(super) enum NoteMut<'a> { $($kind(&'a mut $type),)* }
    };
}

note_kinds! {
    Text(String),
    Int(i32),
    Ints(Vec<i32>),
    Float(f32),
    Payload(Option<Vec<u8>>),
}

#[inline]
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

macro_rules! notes {
    ($($record:ident { $($field:ident $name:literal $number:literal $kind:ident,)* })*) => {$(
        impl Notes for $record {
            #[inline]
            fn notes<'a>(&'a self, with_empty: bool, mut visit: impl FnMut(&'static str, u32, Note<'a>)) {
                $(if with_empty || !is_default(&self.$field) {
                    visit($name, $number, Note::$kind(&self.$field));
                })*
            }

            fn note_named(&mut self, name: &str) -> Option<NoteMut<'_>> {
                match name { $($name => Some(NoteMut::$kind(&mut self.$field)),)* _ => None }
            }

            fn note_numbered(&mut self, number: u32) -> Option<NoteMut<'_>> {
                match number { $($number => Some(NoteMut::$kind(&mut self.$field)),)* _ => None }
            }
        }
    )*};
}

notes! {
    Metadata {
        op_type "op_type" 1 Text,
        op_name "op_name" 2 Text,
        source_file "source_file" 3 Text,
        source_line "source_line" 4 Int,
        source_end_line "source_end_line" 17 Int,
        source_column "source_column" 18 Int,
        source_end_column "source_end_column" 19 Int,
        profile_type "profile_type" 5 Ints,
        deduplicated_name "deduplicated_name" 12 Text,
        scheduling_name "scheduling_name" 16 Text,
        stack_frame_id "stack_frame_id" 15 Int,
        scheduler_cost_us "scheduler_cost_us" 21 Float,
        scheduler_cost_source "scheduler_cost_source" 22 Text,
        payload "metadata_payload" 20 Payload,
    }
    FileLocation {
        file_name_id "file_name_id" 1 Int,
        function_name_id "function_name_id" 2 Int,
        line "line" 3 Int,
        end_line "end_line" 5 Int,
        column "column" 4 Int,
        end_column "end_column" 6 Int,
    }
    StackFrame {
        file_location_id "file_location_id" 1 Int,
        parent_frame_id "parent_frame_id" 2 Int,
    }
}
