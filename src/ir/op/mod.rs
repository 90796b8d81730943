//! The [`Op`] value that HLO instructions hold and MLIR ops decode into.
//!
//! Each attribute is declared once, with its HLO name, proto field and MLIR name. Parsers, printers and converters walk
//! [`Record::fields`] and branch on the kind of value, not on the op.

#[macro_use]
mod field;

#[expect(missing_docs, reason = "the fields are XLA's, under its names")]
mod attributes;
mod devices;
mod elementwise;
mod extended;
mod keywords;
mod table;

pub use attributes::*;
pub(crate) use devices::check_device_count;
pub use elementwise::{BinaryOp, Domain, UnaryOp};
pub use extended::{BroadcastingOp, ExtendedOp, ReshardingOp, SpecialOp};
pub use field::{Field, FieldMut, Keyword, OpInfo, OptionalRecord, Record, Spelling};
pub use keywords::*;
pub use table::Op;
