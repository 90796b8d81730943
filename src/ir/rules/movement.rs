//! The rules of ops that rearrange elements by their attributes alone.

use super::elementwise::{require_domain, require_one_element_type, require_scalar};
use super::size::{DimensionSet, Size, Sizes, array_of, padded_size, require_dimension, require_length};
use super::{Rule, Site, Violation};
use crate::ir::op::{Domain, PaddingDimension, SliceDimension};
use crate::ir::{ArrayShape, ElementType, Shape};
use smallvec::SmallVec;

/// An array with its one dynamic size set so that it has as many elements as a static array.
fn with_element_count(array: &ArrayShape, model: &ArrayShape) -> Option<ArrayShape> {
    (array.dynamic.count_ones() == 1 && model.is_static()).then_some(())?;
    let (open, count) = (array.dynamic.trailing_zeros().into(), model.element_count()? as i64);
    let others = array.sizes().filter_map(Size::known).try_fold(1, i64::checked_mul)?;
    (count.checked_rem(others)? == 0).then_some(())?;
    array.resized(open, array.size(open).meet(Size::Static(count / others))?).ok()
}

impl Site<'_> {
    pub(super) fn iota(self, dimension: i64) -> Rule {
        let result = self.declared_array()?;
        require_dimension(dimension, result.rank(), "iota_dimension", "c1")?;
        Ok(result.clone().into())
    }

    pub(super) fn broadcast(self, dimensions: &[i64]) -> Rule {
        let (operand, result) = (self.array(0)?, self.declared_array()?);
        require_length(dimensions.len(), operand.rank(), "the list of dimensions", "c2")?;
        DimensionSet::new(dimensions, result.rank(), "the list of dimensions", ["c3", "c4"])?;
        for (size, &to) in operand.sizes().zip(dimensions) {
            let fits = size.known().is_none_or(|size| size == 1) || size.fits(result.size(to));
            require!(
                fits,
                "c5",
                "cannot broadcast {operand} to {result}: for dimension {to} expected a size of 1 or {}, found {size}",
                result.size(to)
            );
        }
        // A size other than 1 fixes that of the result.
        let mut fixed =
            operand.sizes().zip(dimensions).filter(|&(size, &to)| size.known() > Some(1) && result.size(to) != size);
        Ok(fixed.try_fold(result.of(operand.element), |result, (size, &to)| result.resized(to, size))?.into())
    }

    pub(super) fn reshape(self) -> Rule {
        let (operand, result) = (self.array(0)?, self.declared_array()?);
        let fits = !operand.is_static() || !result.is_static() || operand.element_count() == result.element_count();
        require!(fits, "c2", "the operand and the result must have as many elements, found {operand} and {result}");
        Ok(with_element_count(result, operand).as_ref().unwrap_or(result).of(operand.element).into())
    }

    pub(super) fn transpose(self, permutation: &[i64]) -> Rule {
        let operand = self.array(0)?;
        require_length(permutation.len(), operand.rank(), "the permutation", "c2")?;
        DimensionSet::new(permutation, operand.rank(), "the permutation", ["c2"; 2])?;
        Ok(array_of(operand.element, permutation.iter().map(|&from| operand.size(from)))?.into())
    }

    pub(super) fn reverse(self, dimensions: &[i64]) -> Rule {
        let operand = self.array(0)?;
        DimensionSet::new(dimensions, operand.rank(), "the list of dimensions", ["c3", "c2"])?;
        Ok(operand.of(operand.element).into())
    }

    pub(super) fn slice(self, slice: &[SliceDimension]) -> Rule {
        let operand = self.array(0)?;
        require_length(slice.len(), operand.rank(), "the slice", "c2")?;
        for (&SliceDimension { start, limit, stride }, size) in slice.iter().zip(operand.sizes()) {
            let within = 0 <= start && start <= limit && limit <= size.limit();
            require!(within, "c3", "expected 0 <= start <= limit <= {size}, found [{start}:{limit}] of {operand}");
            require!(stride > 0, "c4", "a stride must be positive, found {stride}");
        }
        let count = |range: &SliceDimension| ((range.limit - range.start) as u64).div_ceil(range.stride as u64) as i64;
        Ok(Shape::array(operand.element, slice.iter().map(count)))
    }

    pub(super) fn pad(self, padding: &[PaddingDimension]) -> Rule {
        self.require_operands(2..=2)?;
        let operand = self.array(0)?;
        require_scalar(self.operands[1], operand.element, "the padding value", "c1")?;
        require_length(padding.len(), operand.rank(), "the padding", "c2")?;
        let mut sizes = SmallVec::<[Size; 8]>::new();
        for (&PaddingDimension { low, high, interior }, size) in padding.iter().zip(operand.sizes()) {
            require!(interior >= 0, "c3", "interior padding must not be negative, found {interior}");
            let padded = size.map(|size| padded_size(size, interior.checked_add(1)?, [low, high]))?;
            require!(padded.limit() >= 0, "c4", "padding a size of {size} by {low} and {high} leaves {padded}");
            sizes.push(padded);
        }
        Ok(array_of(operand.element, sizes)?.into())
    }

    pub(super) fn concatenate(self, dimension: i64) -> Rule {
        let inputs = self.arrays()?;
        require_one_element_type(&inputs, "the operands", "c1")?;
        require_dimension(dimension, inputs[0].rank(), "the dimension", "c4")?;
        let mut sizes: SmallVec<[Size; 8]> = inputs[0].sizes().collect();
        for input in &inputs[1..] {
            let differ = || {
                Violation::new(
                    "c2",
                    format_args!(
                        "the operands may differ only in dimension {dimension}, found {} and {input}",
                        inputs[0]
                    ),
                )
            };
            if input.rank() != sizes.len() {
                return Err(differ());
            }
            for ((size, other), place) in sizes.iter_mut().zip(input.sizes()).zip(0..) {
                *size = if place == dimension { size.plus(other)? } else { size.meet(other).ok_or_else(differ)? };
            }
        }
        Ok(array_of(inputs[0].element, sizes)?.into())
    }

    pub(super) fn get_dimension_size(self, dimension: i64) -> Rule {
        require_dimension(dimension, self.array(0)?.rank(), "the dimension", "c1")?;
        Ok(Shape::array(ElementType::S32, []))
    }

    pub(super) fn set_dimension_size(self, dimension: i64) -> Rule {
        let operand = self.array(0)?;
        require_dimension(dimension, operand.rank(), "the dimension", "")?;
        require_scalar(self.operands[1], ElementType::S32, "the size", "")?;
        let size = operand.size(dimension);
        Ok(operand.resized(dimension, size.known().map_or(size, Size::AtMost))?.into())
    }

    /// HLO's form, with one scalar for each size.
    pub(super) fn dynamic_reshape(self) -> Rule {
        let (arrays, result) = (self.arrays()?, self.declared_array()?);
        require_length(arrays.len() - 1, result.rank(), "the list of sizes", "")?;
        for size in &arrays[1..] {
            require_domain(size, Domain::Integer, "a size", "")?;
            require!(size.rank() == 0, "", "a size must be a scalar, found {size}");
        }
        self.reshape()
    }
}
