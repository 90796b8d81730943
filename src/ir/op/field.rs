//! The machinery behind the op tables: how attributes are declared and visited.

use super::attributes::*;
use crate::ir::{Dims, Literal, Shape};

/// An attribute's name in each format. An empty name or a zero means that the format has no field of its own for it:
/// a [`Record`]'s fields then stand directly in its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling {
    /// The name in HLO text.
    pub hlo: &'static str,
    /// The field's number in XLA's proto.
    pub proto: u32,
    /// The name in MLIR.
    pub mlir: &'static str,
    /// Whether HLO text must give it.
    pub required: bool,
    /// Whether HLO text shows it even at its default.
    pub shown: bool,
}

pub(super) const fn required(hlo: &'static str, proto: u32, mlir: &'static str) -> Spelling {
    Spelling { hlo, proto, mlir, required: true, shown: true }
}

pub(super) const fn optional(hlo: &'static str, proto: u32, mlir: &'static str) -> Spelling {
    Spelling { hlo, proto, mlir, required: false, shown: false }
}

/// Optional, but always printed.
pub(super) const fn shown(hlo: &'static str, proto: u32, mlir: &'static str) -> Spelling {
    Spelling { hlo, proto, mlir, required: false, shown: true }
}

/// What is fixed about an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpInfo {
    /// The HLO opcode. Empty for an op that only MLIR has.
    pub hlo: &'static str,
    /// The op's name with its dialect. Every `stablehlo` op is also in `mhlo`. Empty for an op that only HLO has.
    pub mlir: &'static str,
    /// `None` if the number varies.
    pub operands: Option<usize>,
    /// The HLO attributes that name the computations it calls, in the order of its regions.
    pub calls: &'static [&'static str],
}

/// A group of attributes. Fields are visited in the order in which XLA prints them.
pub trait Record {
    /// Shows each attribute to `visit`.
    fn fields<'a>(&'a self, visit: &mut dyn FnMut(Spelling, Field<'a>));
    /// Hands each attribute to `visit`, to fill in.
    fn fields_mut<'a>(&'a mut self, visit: &mut dyn FnMut(Spelling, FieldMut<'a>));
}

/// A group of attributes that may be absent. HLO text writes it as `name={a=1 b=2x3}`.
pub trait OptionalRecord {
    /// The group, if it is there.
    fn get(&self) -> Option<&dyn Record>;
    /// The group, which is first made at its defaults if it is not there.
    fn insert(&mut self) -> &mut dyn Record;
}

impl<T: Record + Default> OptionalRecord for Option<Box<T>> {
    fn get(&self) -> Option<&dyn Record> {
        self.as_deref().map(|record| record as _)
    }

    fn insert(&mut self) -> &mut dyn Record {
        &mut **self.get_or_insert_default()
    }
}

/// An attribute that is one of a few words.
pub trait Keyword {
    /// Every choice: its HLO word, its proto number and its MLIR word.
    fn choices(&self) -> &'static [(&'static str, i32, &'static str)];
    /// The place of this value among the choices. The default is the first.
    fn chosen(&self) -> usize;
    /// Takes the value at a place among the choices.
    fn choose(&mut self, choice: usize);
    /// The name of the MLIR attribute that holds it, as in `#stablehlo<fft_type FFT>`.
    fn mnemonic(&self) -> &'static str;
}

pub(super) trait AsField {
    fn as_field(&self) -> Field<'_>;
    fn as_field_mut(&mut self) -> FieldMut<'_>;
}

impl<T: Record> AsField for Box<T> {
    fn as_field(&self) -> Field<'_> {
        Field::Record(&**self)
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Record(&mut **self)
    }
}

macro_rules! optional_records {
    ($($name:ident),*) => {$(
        impl AsField for Option<Box<$name>> {
            fn as_field(&self) -> Field<'_> {
                Field::OptionalRecord(self)
            }

            fn as_field_mut(&mut self) -> FieldMut<'_> {
                FieldMut::OptionalRecord(self)
            }
        }
    )*};
}

optional_records!(SparsityConfig, Sparsity, BlockScalingConfig, BlockScaling);

macro_rules! field_kinds {
    ($($kind:ident($type:ty),)*) => {
        /// An attribute's value, by kind.
        #[derive(Clone, Copy)]
        #[expect(missing_docs, reason = "each variant is named for the type that it holds")]
        pub enum Field<'a> {
            Record(&'a dyn Record),
            OptionalRecord(&'a dyn OptionalRecord),
            Keyword(&'a dyn Keyword),
            $($kind(&'a $type),)*
        }

        /// A place for an attribute's value, by kind.
        #[expect(missing_docs, reason = "as above")]
        pub enum FieldMut<'a> {
            Record(&'a mut dyn Record),
            OptionalRecord(&'a mut dyn OptionalRecord),
            Keyword(&'a mut dyn Keyword),
            $($kind(&'a mut $type),)*
        }

        $(impl AsField for $type {
            fn as_field(&self) -> Field<'_> {
                Field::$kind(self)
            }

            fn as_field_mut(&mut self) -> FieldMut<'_> {
                FieldMut::$kind(self)
            }
        })*
    };
}

field_kinds! {
    Bool(bool),
    Int(i64),
    OptionalInt(Option<i64>),
    Ints(Dims),
    Dimension(Dimension),
    Float(Float32),
    Bytes(Vec<u8>),
    Shape(Box<Shape>),
    Shapes(Option<Vec<Shape>>),
    Literal(Box<Literal>),
    OptionalLiteral(Option<Literal>),
    Slice(Vec<SliceDimension>),
    Padding(Vec<PaddingDimension>),
    Window(Vec<WindowDimension>),
    ConvolutionDims(Option<Box<ConvolutionDims>>),
    Precisions(Vec<super::Precision>),
    Accuracy(Option<Box<ResultAccuracy>>),
    ReplicaGroups(ReplicaGroups),
    Ratio((i64, i64)),
    Pairs(Vec<(i64, i64)>),
    IntLists(Vec<Dims>),
    Aliases(Vec<OutputAlias>),
}

/// The default of a field: the one that its row gives, or else its type's.
macro_rules! field_default {
    () => {
        Default::default()
    };
    ($default:expr) => {
        $default
    };
}

/// Declares structs of attributes. A row is `name: Type = spelling`, then `=> default` where the type's does not suit.
macro_rules! records {
    ($($(#[$doc:meta])* $name:ident {
        $($(#[$field_doc:meta])* $field:ident: $type:ty = $spelling:expr $(=> $default:expr)?,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "the fields are XLA's attributes")]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: field_default!($($default)?),)* }
            }
        }

        impl Record for $name {
            fn fields<'a>(&'a self, visit: &mut dyn FnMut(Spelling, Field<'a>)) {
                $(visit($spelling, self.$field.as_field());)*
            }

            fn fields_mut<'a>(&'a mut self, visit: &mut dyn FnMut(Spelling, FieldMut<'a>)) {
                $(visit($spelling, self.$field.as_field_mut());)*
            }
        }
    )*};
}

/// Declares an enum of ops. A row is the variant, the HLO opcode, the MLIR name, the operand count in parentheses (empty
/// if it varies), the computations that it calls in brackets, and its attributes as in `records!`. `families` are
/// variants whose first field, `op`, has a table of its own.
macro_rules! ops {
    (
        $(#[$enum_doc:meta])* $name:ident;
        families { $($(#[$family_doc:meta])* $family:ident($family_type:ty) {
            $($family_field:ident: $family_field_type:ty = $family_spelling:expr,)*
        })* }
        $($(#[$doc:meta])* $variant:ident $hlo:literal $mlir:literal ($($operands:literal)?) $([$($call:literal),*])? $({
            $($(#[$field_doc:meta])* $field:ident: $type:ty = $spelling:expr $(=> $default:expr)?,)*
        })?)*
    ) => {
        $(#[$enum_doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[expect(missing_docs, reason = "the fields are XLA's attributes")]
        pub enum $name {
            $($(#[$family_doc])* $family { op: $family_type, $($family_field: $family_field_type,)* },)*
            $(#[doc = concat!("`", $hlo, "` in HLO, `", $mlir, "` in MLIR.")] $(#[$doc])*
            $variant $({ $($(#[$field_doc])* $field: $type,)* })?,)*
        }

        impl $name {
            /// One op of each opcode, with its attributes at their defaults.
            pub fn all() -> impl Iterator<Item = Self> {
                std::iter::empty()
                    $(.chain(<$family_type>::all().map(|op| Self::$family { op, $($family_field: Default::default(),)* })))*
                    .chain([$(Self::$variant $({ $($field: field_default!($($default)?),)* })?,)*])
            }

            /// What is fixed about the opcode.
            pub fn info(&self) -> OpInfo {
                match self {
                    $(Self::$family { op, .. } => op.info(),)*
                    $(Self::$variant { .. } => OpInfo {
                        hlo: $hlo,
                        mlir: $mlir,
                        operands: field_default!($(Some($operands))?),
                        calls: &[$($($call),*)?],
                    },)*
                }
            }
        }

        impl Record for $name {
            fn fields<'a>(&'a self, visit: &mut dyn FnMut(Spelling, Field<'a>)) {
                match self {
                    $(Self::$family { op, $($family_field,)* } => {
                        op.fields(visit);
                        $(visit($family_spelling, $family_field.as_field());)*
                    })*
                    $(Self::$variant $({ $($field,)* })? => { $($(visit($spelling, $field.as_field());)*)? })*
                }
            }

            fn fields_mut<'a>(&'a mut self, visit: &mut dyn FnMut(Spelling, FieldMut<'a>)) {
                match self {
                    $(Self::$family { op, $($family_field,)* } => {
                        op.fields_mut(visit);
                        $(visit($family_spelling, $family_field.as_field_mut());)*
                    })*
                    $(Self::$variant $({ $($field,)* })? => { $($(visit($spelling, $field.as_field_mut());)*)? })*
                }
            }
        }
    };
}
