//! The header of an `.npy` file: a Python dictionary of the dtype, the order and the shape.

use crate::ir::{ArrayShape, Dims, ElementKind, ElementType};
use std::fmt;
use std::io::{self, Read};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit is lower, and only a structured dtype could come near either.
const MAX_LENGTH: u64 = 1 << 16;

/// What an `.npy` file says of its array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The size of each dimension.
    pub dims: Dims,
    /// The dtype without its byte order, such as `f4`.
    code: String,
    pub(super) big_endian: bool,
    pub(super) fortran_order: bool,
}

impl Header {
    pub(super) fn read(file: &mut dyn Read) -> io::Result<Self> {
        let (mut start, mut length) = ([0; 8], [0; 4]);
        if file.read_exact(&mut start).is_err() || !start.starts_with(MAGIC) {
            return Err(io::Error::other("expected an .npy or .npz file, as numpy.save and numpy.savez write them"));
        }
        file.read_exact(&mut length[..if start[MAGIC.len()] == 1 { 2 } else { 4 }])?;
        let mut text = Vec::new();
        file.take(u64::from(u32::from_le_bytes(length)).min(MAX_LENGTH)).read_to_end(&mut text)?;
        let header = Self::parse(&String::from_utf8_lossy(&text).replace('"', "'"));
        let header = header.ok_or_else(|| io::Error::other("the .npy header is damaged, or has a structured dtype"))?;
        if header.code.starts_with('O') {
            return Err(io::Error::other("this is an array of Python objects; save an array of numbers"));
        }
        Ok(header)
    }

    fn parse(text: &str) -> Option<Self> {
        let value = |key| Some(text.split_once(key)?.1.trim_start().strip_prefix(':')?.trim_start());
        let (dtype, _) = value("'descr'")?.strip_prefix('\'')?.split_once('\'')?;
        let (sizes, _) = value("'shape'")?.strip_prefix('(')?.split_once(')')?;
        let sizes = sizes.split(',').map(str::trim).filter(|size| !size.is_empty());
        let dims: Dims = sizes.map(|size| size.parse().ok().filter(|&size| size >= 0)).collect::<Option<_>>()?;
        Some(Self {
            dims: (dims.len() <= ArrayShape::MAX_RANK).then_some(dims)?,
            code: dtype.trim_start_matches(['<', '>', '|', '=']).to_owned(),
            big_endian: dtype.starts_with('>'),
            fortran_order: value("'fortran_order'")?.starts_with("True"),
        })
    }

    /// The header of a row-major array, padded so that the data is aligned.
    pub(super) fn encode(shape: &ArrayShape) -> Vec<u8> {
        let code = code_of(shape.element);
        let order = if shape.element.bytes() == 1 || code.starts_with('V') { '|' } else { '<' };
        let sizes: String = shape.dims.iter().map(|size| format!("{size},")).collect();
        let text = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({sizes}), }}");
        let before = MAGIC.len() + 4;
        let width = (before + text.len() + 1).next_multiple_of(64) - before - 1;
        [MAGIC, &[1, 0], &(width as u16 + 1).to_le_bytes(), format!("{text:width$}\n").as_bytes()].concat()
    }

    /// Whether the array can be read as elements of this type.
    pub fn holds(&self, element: ElementType) -> bool {
        self.code == code_of(element) || self.code == "f1" && element == ElementType::F8E5M2
    }

    /// The element type, unless the dtype is void or has no counterpart.
    pub fn element(&self) -> Option<ElementType> {
        ElementType::ALL.iter().copied().find(|&element| self.holds(element) && !self.code.starts_with('V'))
    }
}

fn code_of(element: ElementType) -> String {
    let letter = match element.kind() {
        ElementKind::Pred => 'b',
        ElementKind::Signed if element.bits() >= 8 => 'i',
        ElementKind::Unsigned if element.bits() >= 8 => 'u',
        ElementKind::Float if matches!(element, ElementType::F16 | ElementType::F32 | ElementType::F64) => 'f',
        ElementKind::Complex => 'c',
        _ => 'V',
    };
    format!("{letter}{}", element.bytes())
}

/// As a shape in HLO text, with NumPy's code for a dtype that HLO has no name for: `f32[2,3]`, `V2[8]`.
impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<_> = self.dims.iter().map(i64::to_string).collect();
        write!(f, "{}[{}]", self.element().map_or(self.code.as_str(), |element| element.name()), sizes.join(","))
    }
}
