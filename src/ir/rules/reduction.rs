//! The rules of reductions, windows, scans and sorts.

use super::elementwise::require_scalar;
use super::size::{
    DimensionSet, Size, Sizes, array_of, common_sizes, padded_size, require_dimension, require_length, sizes_fit,
};
use super::{Arrays, Rule, Signature, Site, as_array, compatible, one_or_tuple};
use crate::ir::op::WindowDimension;
use crate::ir::{ArrayShape, ElementKind, ElementType, Shape};
use smallvec::SmallVec;

/// Whether a reducer may work in the type `to` on elements of the type `from`.
fn promotes(from: ElementType, to: ElementType) -> bool {
    let integral = |element: ElementType| element.is_integer() || element.kind() == ElementKind::Pred;
    let same_kind = from.kind() == to.kind() || (integral(from) && integral(to));
    same_kind && (from.is_float() || from.bits() <= to.bits())
}

/// Checks a computation that folds `inputs` into accumulators, and gives their element types. It may take arrays whose
/// sizes are among `kept`, in order.
pub(super) fn reducer_results(
    reducer: &Signature,
    inputs: &[&ArrayShape],
    initial: &[&ArrayShape],
    kept: &[Size],
    constraint: &'static str,
) -> Rule<SmallVec<[ElementType; 4]>> {
    let (count, found) = (inputs.len(), reducer.parameters.len());
    require!(found == 2 * count, constraint, "the reducer must take {} parameters, found {found}", 2 * count);
    let results = reducer.results();
    require!(results.len() == count, constraint, "the reducer must give {count} results, found {}", reducer.result);
    let check = |index: usize| {
        let result = as_array(&results[index], format_args!("result {index} of the reducer"))?;
        let (accumulator, input, initial) = (&reducer.parameters[index], inputs[index], initial[index]);
        require!(
            compatible(accumulator, &results[index]),
            constraint,
            "parameter {index} of the reducer must be like its result: expected {result}, found {accumulator}"
        );
        let next = as_array(&reducer.parameters[count + index], format_args!("a parameter of the reducer"))?;
        let alike = next.element == result.element || (next.element.is_float() && result.element.is_float());
        require!(
            alike && sizes_fit(next, result),
            constraint,
            "parameter {} of the reducer must be like its result: expected {result}, found {next}",
            count + index
        );
        require!(
            sizes_fit(initial, result) && promotes(initial.element, result.element),
            constraint,
            "the reducer accumulates {result}, which cannot start from {initial}"
        );
        let mut kept = kept.iter();
        let among_kept = next.sizes().all(|size| kept.any(|kept| kept.fits(size)));
        require!(
            among_kept && promotes(input.element, next.element),
            constraint,
            "the reducer takes {next}, which cannot be elements of {input}"
        );
        Ok(result.element)
    };
    (0..count).map(check).collect()
}

/// The number of places that a window takes along a dimension. The constraints are those on its size, stride, base
/// dilation and window dilation.
pub(super) fn window_count(base: Size, window: &WindowDimension, constraints: [&'static str; 4]) -> Rule<Size> {
    let &WindowDimension { size, stride, padding_low, padding_high, base_dilation, window_dilation, .. } = window;
    let factors = [("size", size), ("stride", stride), ("base dilation", base_dilation), ("dilation", window_dilation)];
    for ((name, value), constraint) in factors.into_iter().zip(constraints) {
        require!(value > 0, constraint, "a window's {name} must be positive, found {value}");
    }
    base.map(|base| {
        let padded = padded_size(base, base_dilation, [padding_low, padding_high])?;
        let extent = padded_size(size, window_dilation, [0, 0])?;
        Some(if padded < extent { 0 } else { (padded - extent) / stride + 1 })
    })
}

fn windowed(input: &ArrayShape, window: &[WindowDimension], constraints: [&'static str; 4]) -> Rule<ArrayShape> {
    require_length(window.len(), input.rank(), "the window", "c4")?;
    let counts = input.sizes().zip(window).map(|(size, window)| window_count(size, window, constraints));
    array_of(input.element, counts.collect::<Rule<SmallVec<[Size; 8]>>>()?)
}

/// Checks a computation that takes two elements of each input and gives a predicate.
fn require_comparator(comparator: &Signature, inputs: &[&ArrayShape], constraint: &'static str) -> Rule<()> {
    let (expected, found) = (2 * inputs.len(), comparator.parameters.len());
    require!(found == expected, constraint, "the comparator must take {expected} parameters, found {found}");
    for (index, parameter) in comparator.parameters.iter().enumerate() {
        require_scalar(parameter, inputs[index / 2].element, "a parameter of the comparator", constraint)?;
    }
    require_scalar(comparator.only_result(), ElementType::Pred, "the result of the comparator", constraint)
}

impl Site<'_> {
    /// Checks the inputs, initial values and reducer of a reduction whose results have the sizes that `shape` gives.
    fn reduction(self, constraints: [&'static str; 3], shape: impl FnOnce(&ArrayShape) -> Rule<ArrayShape>) -> Rule {
        let ([reducer], arrays) = (self.callees()?, self.arrays()?);
        require!(
            arrays.len() % 2 == 0,
            constraints[0],
            "expected an initial value for each input, found {} operands",
            arrays.len()
        );
        let (inputs, initial) = arrays.split_at(arrays.len() / 2);
        let result = shape(&common_sizes(inputs, "the inputs", constraints[1])?)?;
        let kept: SmallVec<[Size; 8]> = result.sizes().collect();
        let elements = reducer_results(reducer, inputs, initial, &kept, constraints[2])?;
        Ok(one_or_tuple(elements.into_iter().map(|element| result.of(element))))
    }

    pub(super) fn reduce(self, dimensions: &[i64]) -> Rule {
        self.reduction(["c3", "c1", "c6"], |input| {
            let reduced = DimensionSet::new(dimensions, input.rank(), "the list of dimensions", ["c4", "c5"])?;
            array_of(input.element, input.sizes_without(reduced))
        })
    }

    pub(super) fn reduce_window(self, window: &[WindowDimension]) -> Rule {
        for initial in &self.arrays()?[self.operands.len().div_ceil(2)..] {
            require!(initial.rank() == 0, "c13", "an initial value must be a scalar, found {initial}");
        }
        self.reduction(["c1", "c2", "c13"], |input| windowed(input, window, ["c5", "c7", "c9", "c11"]))
    }

    pub(super) fn select_and_scatter(self, window: &[WindowDimension]) -> Rule {
        let ([select, scatter], operand, source) = (self.callees()?, self.array(0)?, self.array(1)?);
        require_comparator(select, &[operand], "c9")?;
        let element = reducer_results(scatter, &[source], &[self.array(2)?], &[], "c10")?[0];
        let expected = windowed(operand, window, ["c5", "c7", "", ""])?;
        let alike = source.element == operand.element || (source.element.is_float() && operand.element.is_float());
        require!(
            alike && sizes_fit(source, &expected),
            "c2",
            "the source has the wrong shape: expected {expected}, found {source}"
        );
        Ok(operand.of(element).into())
    }

    /// The body takes a slice of each input and the carries, and gives a slice of each output and the carries.
    pub(super) fn scan(self, dimension: i64, carries: i64) -> Rule {
        let [body] = self.callees()?;
        let count = self.operands.len();
        require!((0..=count as i64).contains(&carries), "", "expected at most {count} carries, found {carries}");
        require_length(body.parameters.len(), count, "the body's parameter list", "")?;
        let (carries, mut length) = (carries as usize, Size::Unbounded);
        for (index, parameter) in body.parameters.iter().enumerate() {
            let mut expected = self.operands[index].clone();
            if index < count - carries {
                let input = self.array(index)?;
                let along = DimensionSet::new(&[dimension], input.rank(), "the dimension", [""; 2])?;
                require!(
                    length.fits(input.size(dimension)),
                    "",
                    "the inputs must be equally long: expected {length}, found {input}"
                );
                length = length.meet(input.size(dimension)).unwrap_or(length);
                expected = array_of(input.element, input.sizes_without(along))?.into();
            }
            require!(
                compatible(parameter, &expected),
                "",
                "parameter {index} of the body has the wrong shape: expected {expected}, found {parameter}"
            );
        }
        let results = body.results();
        require!(results.len() >= carries, "", "the body must give {carries} carries, found {}", body.result);
        let (slices, carried) = results.split_at(results.len() - carries);
        for (found, expected) in carried.iter().zip(&self.operands[count - carries..]) {
            require!(
                compatible(found, expected),
                "",
                "a carry that the body gives has the wrong shape: expected {expected}, found {found}"
            );
        }
        let stack = |slice: &Shape| {
            let slice = as_array(slice, format_args!("an output of the body"))?;
            require_dimension(dimension, slice.rank() + 1, "the dimension", "")?;
            let (before, after) = (slice.sizes().take(dimension as usize), slice.sizes().skip(dimension as usize));
            Ok(array_of(slice.element, before.chain([length]).chain(after))?.into())
        };
        Ok(self.results(slices.iter().map(stack).chain(carried.iter().cloned().map(Ok)).collect::<Rule<_>>()?))
    }

    /// A negative dimension counts from the last.
    pub(super) fn sort(self, dimension: i64) -> Rule {
        let ([comparator], inputs): (_, Arrays) = (self.callees()?, self.arrays()?);
        let common = common_sizes(&inputs, "the inputs", "c3")?;
        let rank = common.rank() as i64;
        require!(
            (-rank..rank).contains(&dimension),
            "c4",
            "the dimension is out of range: expected [-{rank}, {rank}), found {dimension}"
        );
        require_comparator(comparator, &inputs, "c5")?;
        Ok(one_or_tuple(inputs.iter().map(|input| common.of(input.element))))
    }

    pub(super) fn top_k(self, k: i64) -> Rule {
        let operand = self.array(0)?;
        require!(operand.rank() > 0, "", "the operand must have a dimension, found {operand}");
        let last = operand.rank() as i64 - 1;
        require!(
            (0..=operand.size(last).limit()).contains(&k),
            "",
            "k must be at most the last size of {operand}, found {k}"
        );
        let values = operand.resized(last, Size::Static(k))?;
        let indices = values.of(ElementType::S32);
        Ok(one_or_tuple([values, indices]))
    }
}
