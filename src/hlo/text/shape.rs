//! The text of shapes and layouts.

use super::{Cursor, Output, Syntax};
use crate::hlo::{Result, Signature};
use crate::ir::{ArrayShape, Dims, ElementType, Layout, LayoutDetails, Shape};

/// The sizes of a tile that are not numbers: one merges its dimension into the next, and one takes the array's size.
const TILE_MARKS: [(&str, i64); 2] = [("*", i64::MIN), ("d", i64::MIN + 1)];

/// The usual layout of an array of a low rank, after its opening brace.
#[inline]
fn row_major_text(rank: usize) -> Option<&'static str> {
    const LONGEST: &str = "9,8,7,6,5,4,3,2,1,0}";
    (1..=10).contains(&rank).then(|| &LONGEST[LONGEST.len() - 2 * rank..])
}

impl Syntax for Shape {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.shape(false)
    }

    fn write(&self, out: &mut Output) {
        out.shape(self, true);
    }
}

impl Syntax for Signature {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.enclosed(b"{}", |cursor| {
            let parameters = cursor.list(b"()", Cursor::read)?;
            cursor.expect_str("->")?;
            Ok(Self { parameters, result: cursor.read()? })
        })
    }

    fn write(&self, out: &mut Output) {
        out.str("{(").numbered(&self.parameters, Output::put).str(")->").put(&self.result).str("}");
    }
}

impl Syntax for ElementType {
    #[inline]
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let word = cursor.word("a shape")?;
        Self::from_name(word.text).ok_or_else(|| word.error(format_args!("`{}` is not an element type", word.text)))
    }

    fn write(&self, out: &mut Output) {
        out.str(self.name());
    }
}

impl Cursor<'_> {
    #[inline]
    pub fn is_at_shape(&self) -> bool {
        match self.peek_word() {
            "" => self.peek() == b'(',
            word => matches!((word, self.peek_past(word.len())), (_, b'[') | ("b", b'(')),
        }
    }

    /// Before a literal, only braces that touch the shape are its layout.
    pub fn shape(&mut self, before_literal: bool) -> Result<Shape> {
        match self.peek() {
            b'(' => self.nested(|cursor| cursor.list(b"()", Cursor::read)).map(Shape::Tuple),
            b't' if self.eat_word("token") => self.enclosed(b"[]", |_| Ok(Shape::Token)),
            b'o' if self.eat_word("opaque") => self.enclosed(b"[]", |_| Ok(Shape::Opaque)),
            b'b' if self.eat_word("b") => self.enclosed(b"()", |cursor| cursor.array_shape(false)).map(Shape::Buffer),
            _ => self.array_shape(before_literal).map(Shape::Array),
        }
    }

    #[inline]
    fn array_shape(&mut self, before_literal: bool) -> Result<ArrayShape> {
        let mut array = ArrayShape::scalar(self.read()?);
        let before = *self;
        if !self.eat_plain_list(b"[]", &mut array.dims) || array.rank() > ArrayShape::MAX_RANK {
            *self = before;
            self.sizes(&mut array)?;
        }
        // After a computation's signature, the brace opens its body instead.
        let may_have_layout = self.peek() == b'{' && (self.touches() || !before_literal);
        if may_have_layout && !self.eat_row_major(array.rank()) && matches!(self.peek_past(1), b'0'..=b'9' | b':') {
            let (start, layout) = (self.offset(), self.layout()?);
            let (rank, listed) = (array.rank(), layout.minor_to_major.len());
            if listed != rank && !layout.is_automatic() {
                let message = format_args!("the layout lists {listed} dimensions, but the array has {rank}");
                return Err(self.error_since(start, message));
            }
            array.layout = layout.unless_plain();
        }
        Ok(array)
    }

    #[inline]
    fn eat_row_major(&mut self, rank: usize) -> bool {
        let Some(order) = row_major_text(rank) else { return false };
        let found = self.rest()[1..].starts_with(order.as_bytes());
        if found {
            self.advance(1 + order.len());
        }
        found
    }

    fn sizes(&mut self, array: &mut ArrayShape) -> Result<()> {
        array.dims.clear();
        self.each(b"[]", |cursor| {
            if array.rank() == ArrayShape::MAX_RANK {
                return Err(cursor.expects(format_args!("at most {} dimensions", ArrayShape::MAX_RANK)));
            }
            let is_unbounded = cursor.eat(b'?');
            array.dynamic |= u64::from(is_unbounded || cursor.eat_str("<=")) << array.rank();
            if cursor.peek() == b'-' {
                return Err(cursor.expects("a size that is not negative"));
            }
            array.dims.push(if is_unbounded { ArrayShape::UNBOUNDED } else { cursor.integer()? });
            Ok(())
        })
    }

    fn layout(&mut self) -> Result<Layout> {
        let mut layout = Layout::default();
        self.expect(b'{')?;
        while self.peek().is_ascii_digit() {
            layout.minor_to_major.push(self.integer()?);
            self.eat(b',');
        }
        if self.eat(b':') {
            let mut details = LayoutDetails::default();
            while self.peek() != b'}' {
                self.layout_detail(&mut details)?;
            }
            layout.details = (details != LayoutDetails::default()).then(|| details.into());
        }
        self.expect(b'}')?;
        Ok(layout)
    }

    fn layout_detail(&mut self, details: &mut LayoutDetails) -> Result<()> {
        let tile_size = |cursor: &mut Self| match TILE_MARKS.iter().find(|(mark, _)| cursor.eat_str(mark)) {
            Some(&(_, size)) => Ok(size),
            None => cursor.integer(),
        };
        let marks = ["D", "T", "L", "#", "*", "E", "SC", "S", "M"];
        match marks.into_iter().find(|mark| self.eat_str(mark)) {
            // How sparse arrays were stored. XLA has none any more, and forgets this too.
            Some("D") => self.enclosed(b"()", |cursor| {
                cursor.advance(cursor.peek_while(|byte| b"DCSH+~, ".contains(&byte)).len());
                Ok(())
            })?,
            Some("T") => {
                while self.peek() == b'(' {
                    details.tiles.push(self.list(b"()", tile_size)?);
                }
            }
            Some("L") => details.tail_padding_alignment = Some(self.enclosed(b"()", Self::read)?).filter(|&n| n != 1),
            Some("#") => details.index_type = Some(self.enclosed(b"()", Self::read)?),
            Some("*") => details.pointer_type = Some(self.enclosed(b"()", Self::read)?),
            Some("E") => details.element_size_in_bits = self.enclosed(b"()", Self::read)?,
            Some("S") => details.memory_space = self.enclosed(b"()", Self::read)?,
            Some("SC") => {
                while self.eat(b'(') {
                    details.splits.push((self.integer()?, self.list::<i64, Dims>(b":)", Self::read)?));
                }
            }
            Some(_) => details.dynamic_shape_metadata_prefix_bytes = self.enclosed(b"()", Self::read)?,
            None => return Err(self.expects(format_args!("`}}` or one of {}", marks.join(", ")))),
        }
        Ok(())
    }
}

impl Output<'_> {
    pub fn shape(&mut self, shape: &Shape, with_layouts: bool) -> &mut Self {
        match shape {
            Shape::Array(array) => self.array_shape(array, with_layouts),
            Shape::Buffer(array) => self.str("b(").array_shape(array, with_layouts).str(")"),
            Shape::Token => self.str("token[]"),
            Shape::Opaque => self.str("opaque[]"),
            Shape::Tuple(elements) => {
                self.str("(").numbered(elements, |out, element| out.shape(element, with_layouts)).str(")")
            }
        }
    }

    pub fn array_shape(&mut self, array: &ArrayShape, with_layout: bool) -> &mut Self {
        self.put(&array.element).str("[");
        self.join(",", array.dims.iter().enumerate(), |out, (dimension, &size)| match size {
            ArrayShape::UNBOUNDED => out.str("?"),
            _ if array.is_dynamic_dimension(dimension) => out.str("<=").int(size),
            _ => out.int(size),
        });
        self.str("]");
        let details = array.layout.as_ref().and_then(|layout| layout.details.as_deref());
        if !with_layout || (array.rank() == 0 && details.is_none()) {
            return self;
        }
        self.str("{");
        match (&array.layout, row_major_text(array.rank())) {
            (Some(layout), _) => self.join(",", &layout.minor_to_major, |out, &dimension| out.int(dimension.into())),
            (None, Some(order)) => return self.str(order),
            (None, None) => self.join(",", (0..array.rank() as i64).rev(), Self::int),
        };
        if let Some(details) = details {
            self.str(":").layout_details(details);
        }
        self.str("}")
    }

    fn layout_details(&mut self, details: &LayoutDetails) {
        let number = |out: &mut Self, mark, value| {
            if value != 0 {
                out.str(mark).str("(").int(value).str(")");
            }
        };
        for (index, tile) in details.tiles.iter().enumerate() {
            self.str(if index == 0 { "T(" } else { "(" });
            self.join(",", tile, |out, &size| match TILE_MARKS.iter().find(|(_, marked)| size == *marked) {
                Some((mark, _)) => out.str(mark),
                None => out.int(size),
            });
            self.str(")");
        }
        number(self, "L", details.tail_padding_alignment.unwrap_or(0));
        for (mark, element) in [("#(", details.index_type), ("*(", details.pointer_type)] {
            element.map(|element| self.str(mark).put(&element).str(")"));
        }
        number(self, "E", details.element_size_in_bits);
        number(self, "S", details.memory_space);
        for (index, (dimension, places)) in details.splits.iter().enumerate() {
            self.str(if index == 0 { "SC(" } else { "(" }).int(*dimension).str(":").ints(",", places).str(")");
        }
        number(self, "M", details.dynamic_shape_metadata_prefix_bytes);
    }
}
