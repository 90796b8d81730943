//! The text of the values that ops have as attributes.

use super::{Cursor, Output, Syntax};
use crate::hlo::Result;
use crate::ir::op::*;
use crate::ir::{Dims, ElementType};
use smallvec::SmallVec;

impl Syntax for i64 {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.integer()
    }

    fn write(&self, out: &mut Output) {
        out.int(*self);
    }
}

impl Syntax for bool {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.choice([("true", true), ("false", false)])
    }

    fn write(&self, out: &mut Output) {
        out.str(if *self { "true" } else { "false" });
    }
}

impl Syntax for Float32 {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let (start, value) = (cursor.offset(), cursor.float()?);
        if value.is_finite() && (value as f32).is_infinite() {
            return Err(cursor.error_since(start, "the number is out of range for f32"));
        }
        Ok(Self((value as f32).to_bits()))
    }

    fn write(&self, out: &mut Output) {
        out.number(ElementType::F32, f32::from_bits(self.0).into());
    }
}

impl Syntax for Dims {
    #[inline]
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let mut numbers = Self::new();
        if cursor.eat_plain_list(b"{}", &mut numbers) { Ok(numbers) } else { cursor.list(b"{}", i64::read) }
    }

    fn write(&self, out: &mut Output) {
        out.str("{").ints(",", self).str("}");
    }
}

/// A list in braces, and what separates its items in print.
macro_rules! braced_lists {
    ($($item:ty: $separator:literal,)*) => {$(
        impl Syntax for Vec<$item> {
            fn read(cursor: &mut Cursor) -> Result<Self> {
                cursor.list(b"{}", <$item>::read)
            }

            fn write(&self, out: &mut Output) {
                out.str("{").join($separator, self, Output::put).str("}");
            }
        }
    )*};
}

braced_lists! {
    bool: ",",
    Dims: ",",
    (i64, i64): ",",
    OutputAlias: ", ",
    crate::ir::Shape: ", ",
}

impl Syntax for Dimension {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.enclosed(b"{}", Cursor::integer).map(Self)
    }

    fn write(&self, out: &mut Output) {
        out.str("{").int(self.0).str("}");
    }
}

impl Syntax for (i64, i64) {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.enclosed(b"{}", |cursor| cursor.pair(b','))
    }

    fn write(&self, out: &mut Output) {
        out.str("{").ints(",", &[self.0, self.1]).str("}");
    }
}

impl Syntax for OutputAlias {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let output_index = cursor.read()?;
        cursor.expect(b':')?;
        let (operand, operand_index) = cursor.enclosed(b"()", |cursor| cursor.pair(b','))?;
        Ok(Self { output_index, operand, operand_index })
    }

    fn write(&self, out: &mut Output) {
        out.put(&self.output_index).str(": (").int(self.operand).str(", ").put(&self.operand_index).str(")");
    }
}

impl Syntax for Vec<Precision> {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let precisions: Self = cursor.list(b"{}", |cursor| {
            let mut precision = Precision::Default;
            cursor.keyword(&mut precision).map(|()| precision)
        })?;
        Ok(if precisions.iter().all(|&precision| precision == Precision::Default) { Vec::new() } else { precisions })
    }

    fn write(&self, out: &mut Output) {
        out.str("{").join(",", self, |out, precision| out.keyword(precision)).str("}");
    }
}

impl Syntax for Vec<SliceDimension> {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let range = |cursor: &mut Cursor| {
            let (start, limit) = cursor.pair(b':')?;
            Ok(SliceDimension { start, limit, stride: if cursor.eat(b':') { cursor.integer()? } else { 1 } })
        };
        cursor.list(b"{}", |cursor| cursor.enclosed(b"[]", range))
    }

    fn write(&self, out: &mut Output) {
        let shown = if self.iter().all(|range| range.stride == 1) { 2 } else { 3 };
        out.str("{");
        out.join(", ", self, |out, range| {
            out.str("[").ints(":", &[range.start, range.limit, range.stride][..shown]).str("]")
        });
        out.str("}");
    }
}

/// `1_2x0_0_3`. XLA has no spelling for the padding of a scalar, which here is `{}`.
impl Syntax for Vec<PaddingDimension> {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        if cursor.eat_str("{}") {
            return Ok(Vec::new());
        }
        cursor.joined(b'x', |cursor| {
            let (low, high) = cursor.pair(b'_')?;
            let interior = if cursor.touches() && cursor.eat(b'_') { cursor.integer()? } else { 0 };
            Ok(PaddingDimension { low, high, interior })
        })
    }

    fn write(&self, out: &mut Output) {
        let shown = if self.iter().all(|padding| padding.interior == 0) { 2 } else { 3 };
        out.join("x", self, |out, padding| out.ints("_", &[padding.low, padding.high, padding.interior][..shown]));
        out.str(if self.is_empty() { "{}" } else { "" });
    }
}

/// The attributes of a window, each with the numbers that it has for a dimension.
const WINDOW_FIELDS: [(&str, std::ops::Range<usize>); 6] = [
    ("size", 0..1),
    ("stride", 1..2),
    ("pad", 2..4),
    ("lhs_dilate", 4..5),
    ("rhs_dilate", 5..6),
    ("rhs_reversal", 6..7),
];

fn window_numbers(window: &WindowDimension) -> [i64; 7] {
    let WindowDimension { size, stride, padding_low, padding_high, base_dilation, window_dilation, reversed } = *window;
    [size, stride, padding_low, padding_high, base_dilation, window_dilation, reversed.into()]
}

impl Syntax for Vec<WindowDimension> {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let (start, mut has_size) = (cursor.offset(), false);
        let mut dimensions: Vec<[i64; 7]> = Vec::new();
        cursor.entries(|cursor, key| {
            let (_, places) =
                WINDOW_FIELDS.iter().find(|(name, _)| *name == key.text).ok_or_else(|| key.unknown("a window"))?;
            let values: Vec<Dims> = cursor.joined(b'x', |cursor| cursor.joined(b'_', i64::read))?;
            if dimensions.is_empty() {
                dimensions.resize(values.len(), window_numbers(&WindowDimension::default()));
            }
            if values.len() != dimensions.len() || values.iter().any(|numbers| numbers.len() != places.len()) {
                let form = if places.len() == 2 { "low_high" } else { "number" };
                return Err(key.error(format_args!("expects one {form} for each of {} dimensions", dimensions.len())));
            }
            has_size |= key.text == "size";
            dimensions.iter_mut().zip(values).for_each(|(all, numbers)| all[places.clone()].copy_from_slice(&numbers));
            Ok(())
        })?;
        if !has_size && !dimensions.is_empty() {
            return Err(cursor.error_since(start, "a window needs attribute `size`"));
        }
        let window = |[size, stride, padding_low, padding_high, base_dilation, window_dilation, reversal]: [i64; 7]| {
            let reversed = reversal == 1;
            WindowDimension { size, stride, padding_low, padding_high, base_dilation, window_dilation, reversed }
        };
        Ok(dimensions.into_iter().map(window).collect())
    }

    fn write(&self, out: &mut Output) {
        let (defaults, dimensions) = (window_numbers(&WindowDimension::default()), self.iter().map(window_numbers));
        let shown = WINDOW_FIELDS.iter().filter(|(name, places)| {
            dimensions.clone().any(|all| *name == "size" || all[places.clone()] != defaults[places.clone()])
        });
        out.str("{");
        out.join(" ", shown, |out, (name, places)| {
            out.str(name).str("=").join("x", dimensions.clone(), |out, all| out.ints("_", &all[places.clone()]))
        });
        out.str("}");
    }
}

/// `b01f_01io->b01f`. A dimension with no part is `?`.
impl Syntax for ConvolutionDims {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let start = cursor.offset();
        let (input_batch, input_feature, input_spatial) = cursor.labels(*b"bf")?;
        cursor.expect(b'_')?;
        let (kernel_input_feature, kernel_output_feature, kernel_spatial) = cursor.labels(*b"io")?;
        cursor.expect_str("->")?;
        let (output_batch, output_feature, output_spatial) = cursor.labels(*b"bf")?;
        if input_spatial.len() != kernel_spatial.len() || input_spatial.len() != output_spatial.len() {
            return Err(cursor.error_since(start, "the input, kernel and output must have as many spatial dimensions"));
        }
        Ok(Self {
            input_batch,
            input_feature,
            input_spatial,
            kernel_input_feature,
            kernel_output_feature,
            kernel_spatial,
            output_batch,
            output_feature,
            output_spatial,
        })
    }

    fn write(&self, out: &mut Output) {
        out.labels([('b', self.input_batch), ('f', self.input_feature)], &self.input_spatial).str("_");
        out.labels([('i', self.kernel_input_feature), ('o', self.kernel_output_feature)], &self.kernel_spatial);
        out.str("->").labels([('b', self.output_batch), ('f', self.output_feature)], &self.output_spatial);
    }
}

impl Syntax for Option<Box<ResultAccuracy>> {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.enclosed(b"{}", |cursor| {
            let is_mode = cursor.choice([("mode", true), ("tolerance", false)])?;
            cursor.expect(b'=')?;
            if is_mode {
                return cursor.choice([("default", None), ("highest", Some(ResultAccuracy::Highest.into()))]);
            }
            let (mut atol, mut rtol, mut ulps) = (0, 0, 0);
            cursor.entries(|cursor, key| {
                match key.text {
                    "atol" => atol = cursor.float()?.to_bits(),
                    "rtol" => rtol = cursor.float()?.to_bits(),
                    "ulps" => ulps = cursor.float()? as i64,
                    _ => return Err(key.unknown("a tolerance")),
                }
                Ok(())
            })?;
            Ok(Some(ResultAccuracy::Tolerance { atol, rtol, ulps }.into()))
        })
    }

    fn write(&self, out: &mut Output) {
        match self.as_deref() {
            None => out.str("{mode=default}"),
            Some(ResultAccuracy::Highest) => out.str("{mode=highest}"),
            Some(&ResultAccuracy::Tolerance { atol, rtol, ulps }) => {
                out.str("{tolerance={atol=").number(ElementType::F64, f64::from_bits(atol));
                out.str(",rtol=").number(ElementType::F64, f64::from_bits(rtol)).str(",ulps=").int(ulps).str("}}")
            }
        };
    }
}

impl Cursor<'_> {
    pub fn keyword(&mut self, keyword: &mut dyn Keyword) -> Result<()> {
        let choices = keyword.choices().iter().enumerate().map(|(place, (word, ..))| (*word, place));
        self.choice(choices).map(|place| keyword.choose(place))
    }

    pub fn pair<A: Syntax, B: Syntax>(&mut self, separator: u8) -> Result<(A, B)> {
        let first = self.read()?;
        self.expect(separator)?;
        Ok((first, self.read()?))
    }

    /// The places of two letters and of each digit.
    fn labels(&mut self, letters: [u8; 2]) -> Result<(i64, i64, Dims)> {
        let labels = self.peek_while(|byte| byte.is_ascii_digit() || byte == b'?' || letters.contains(&byte));
        let place = |label: u8| labels.bytes().position(|byte| byte == label).map(|place| place as i64);
        let spatial: Dims = (b'0'..=b'9').map_while(place).collect();
        let known = labels.bytes().filter(|&byte| byte != b'?').count();
        match letters.map(place) {
            [Some(first), Some(second)] if known == spatial.len() + 2 => {
                self.advance(labels.len());
                Ok((first, second, spatial))
            }
            _ => {
                let [first, second] = letters.map(char::from);
                Err(self.expects(format_args!("the labels {first}, {second} and digits from 0, once each")))
            }
        }
    }
}

impl Output<'_> {
    pub fn keyword(&mut self, keyword: &dyn Keyword) -> &mut Self {
        self.str(keyword.choices()[keyword.chosen()].0)
    }

    fn labels(&mut self, letters: [(char, i64); 2], spatial: &[i64]) -> &mut Self {
        let mut labels = SmallVec::<[char; 8]>::new();
        for (label, place) in letters.into_iter().chain(('0'..='9').zip(spatial.iter().copied())) {
            if let Some(place) = usize::try_from(place).ok().filter(|&place| place < crate::ir::ArrayShape::MAX_RANK) {
                labels.resize(labels.len().max(place + 1), '?');
                labels[place] = label;
            }
        }
        self.text.extend(labels);
        self
    }
}
