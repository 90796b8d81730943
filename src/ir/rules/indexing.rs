//! The rules of ops that take indices as operands.

use super::elementwise::{require_domain, require_one_element_type};
use super::reduction::reducer_results;
use super::size::{DimensionSet, Size, Sizes, array_of, common_sizes, require_length};
use super::{Rule, Site, Violation, one_or_tuple};
use crate::ir::op::{Domain, GatherDims, ScatterDims};
use crate::ir::{ArrayShape, Shape};
use smallvec::SmallVec;

/// A list of dimension numbers, with its name.
type Named<'a> = (&'a [i64], &'static str);

/// Gather's constraints on its windows, and scatter's numbers for the same.
#[rustfmt::skip]
const SCATTER_CONSTRAINTS: [(&str, &str); 18] = [
    ("i2", "i2"), ("c1", "c2"), ("c2", "c22"), ("c3", "c19"), ("c4", "c7"), ("c5", "c8"), ("c6", "c9"), ("c7", "c10"),
    ("c8", "c11"), ("c10", "c12"), ("c11", "c13"), ("c13", "c14"), ("c14", "c15"), ("c15", "c16"), ("c16", "c17"),
    ("c17", "c18"), ("c18", "c20"), ("c19", "c21"),
];

/// What gather and scatter share: how indices pick windows of an operand, and how those are laid out.
struct Windows<'a> {
    /// The dimensions of the result or the updates that run along a window.
    offsets: Named<'a>,
    /// The operand's dimensions in which a window has one element, and no dimension among the offsets.
    collapsed: Named<'a>,
    operand_batching: Named<'a>,
    indices_batching: Named<'a>,
    /// The operand's dimension for each entry of an index.
    index_map: Named<'a>,
    index_vector_dim: i64,
}

/// The checked dimensions of [`Windows`].
struct Roles {
    offsets: DimensionSet,
    /// The operand's collapsed and batching dimensions.
    unit: DimensionSet,
    /// The sizes of the dimensions of the indices that tell windows apart.
    batch: SmallVec<[Size; 8]>,
}

impl Windows<'_> {
    /// Violations have the numbers of gather's constraints.
    fn check(&self, operand: &ArrayShape, indices: &ArrayShape) -> Rule<Roles> {
        let add = |set: DimensionSet, (list, name): Named, rank, constraints| set.with(list, rank, name, constraints);
        let Self { offsets, collapsed, operand_batching, indices_batching, index_map, index_vector_dim: vector } =
            *self;
        require_domain(indices, Domain::Integer, "the indices", "i2")?;
        let roles = offsets.0.len() + collapsed.0.len() + operand_batching.0.len();
        let names = format_args!("{}, {} and {}", offsets.1, collapsed.1, operand_batching.1);
        require!(roles == operand.rank(), "c1", "{names} must add up to the rank of {operand}, found {roles}");
        for ((list, name), constraint) in [(offsets, "c4"), (collapsed, "c7"), (operand_batching, "c10")] {
            require!(list.is_sorted(), constraint, "{name} must be sorted, found {list:?}");
        }

        let rank = indices.rank() as i64;
        require!((0..=rank).contains(&vector), "c2", "index_vector_dim must be in [0, {rank}], found {vector}");
        let entries = if vector < rank { indices.size(vector) } else { Size::Static(1) };
        let (list, name) = index_map;
        require!(
            entries.fits(Size::Static(list.len() as i64)),
            "c3",
            "{name} must have {entries} entries, as an index has, found {list:?}"
        );

        let none = DimensionSet::default();
        let batching = add(none, operand_batching, operand.rank(), ["c11", "c6"])?;
        let unit = add(batching, collapsed, operand.rank(), ["c8", "c6"])?;
        add(batching, index_map, operand.rank(), ["c19", "c18"])?;
        let ((list, name), paired) = (indices_batching, add(none, indices_batching, indices.rank(), ["c14", "c13"])?);
        require!(!paired.contains(vector), "c15", "{name} must not hold index_vector_dim, found {list:?}");
        require_length(list.len(), operand_batching.0.len(), name, "c16")?;
        for (&of_operand, &of_indices) in operand_batching.0.iter().zip(list) {
            let (expected, found) = (operand.size(of_operand), indices.size(of_indices));
            require!(
                expected.fits(found),
                "c17",
                "a batching dimension of the indices has the wrong size: expected {expected}, found {found}"
            );
        }

        let batch: SmallVec<_> = (0..rank).filter(|&place| place != vector).map(|place| indices.size(place)).collect();
        Ok(Roles { offsets: add(none, offsets, batch.len() + offsets.0.len(), ["c5", "c4"])?, unit, batch })
    }
}

impl Roles {
    /// The sizes of the array of all windows, given those of one.
    fn interleave(&self, mut window: impl Iterator<Item = Size>) -> impl Iterator<Item = Size> {
        let mut batch = self.batch.iter().copied();
        (0..).map_while(move |place| if self.offsets.contains(place) { window.next() } else { batch.next() })
    }
}

fn require_start_indices(indices: &[&ArrayShape], rank: usize, constraints: [&'static str; 2]) -> Rule<()> {
    require_length(indices.len(), rank, "the list of start indices", constraints[0])?;
    for index in indices {
        require_domain(index, Domain::Integer, "a start index", "i2")?;
        require!(index.rank() == 0, "i2", "a start index must be a scalar, found {index}");
        require_one_element_type(&[indices[0], index], "the start indices", constraints[1])?;
    }
    Ok(())
}

fn require_slice_sizes(sizes: &[i64], operand: &ArrayShape, constraints: [&'static str; 2]) -> Rule<()> {
    require_length(sizes.len(), operand.rank(), "the list of slice sizes", constraints[0])?;
    let fits = sizes.iter().zip(operand.sizes()).all(|(size, whole)| (0..=whole.limit()).contains(size));
    require!(fits, constraints[1], "the slice must fit in {operand}, found the sizes {sizes:?}");
    Ok(())
}

impl Site<'_> {
    pub(super) fn dynamic_slice(self, sizes: &[i64]) -> Rule {
        let arrays = self.arrays()?;
        require_start_indices(&arrays[1..], arrays[0].rank(), ["c2", "c3"])?;
        require_slice_sizes(sizes, arrays[0], ["c2", "c4"])?;
        Ok(Shape::array(arrays[0].element, sizes.iter().copied()))
    }

    pub(super) fn dynamic_update_slice(self) -> Rule {
        let (operand, update) = (self.array(0)?, self.array(1)?);
        require_one_element_type(&[operand, update], "the operand and the update", "c2")?;
        require!(update.rank() == operand.rank(), "c3", "the update must have the rank of {operand}, found {update}");
        require_start_indices(&self.arrays()?[2..], operand.rank(), ["c4", "c5"])?;
        let fits = update.sizes().zip(operand.sizes()).all(|(part, whole)| part.known() <= Some(whole.limit()));
        require!(fits, "c6", "the update must fit in {operand}, found {update}");
        Ok(operand.of(operand.element).into())
    }

    /// `slice_sizes` is `None` where they are an operand.
    pub(super) fn gather(self, dims: &GatherDims, slice_sizes: Option<&[i64]>) -> Rule {
        let (operand, indices) = (self.array(0)?, self.array(1)?);
        let windows = Windows {
            offsets: (&dims.offset_dims, "offset_dims"),
            collapsed: (&dims.collapsed_slice_dims, "collapsed_slice_dims"),
            operand_batching: (&dims.operand_batching_dims, "operand_batching_dims"),
            indices_batching: (&dims.start_indices_batching_dims, "start_indices_batching_dims"),
            index_map: (&dims.start_index_map, "start_index_map"),
            index_vector_dim: dims.index_vector_dim,
        };
        let roles = windows.check(operand, indices)?;
        if let Some(sizes) = slice_sizes {
            require_slice_sizes(sizes, operand, ["c20", "c21"])?;
            for (places, constraint) in [(&dims.collapsed_slice_dims, "c9"), (&dims.operand_batching_dims, "c12")] {
                let fits = places.iter().all(|&place| sizes[place as usize] <= 1);
                require!(fits, constraint, "the slice sizes at {places:?} must be at most 1, found {sizes:?}");
            }
        }
        let kept = (0..operand.rank()).filter(|&place| !roles.unit.contains(place as i64));
        let window = kept.map(|place| slice_sizes.map_or(Size::Unbounded, |sizes| Size::Static(sizes[place])));
        Ok(array_of(operand.element, roles.interleave(window))?.into())
    }

    pub(super) fn scatter(self, dims: &ScatterDims) -> Rule {
        let ([combiner], arrays) = (self.callees()?, self.arrays()?);
        let count = arrays.len() / 2;
        require!(
            count > 0 && arrays.len() % 2 == 1,
            "c5",
            "expected inputs, indices and an update for each input, found {} operands",
            arrays.len()
        );
        let (inputs, indices, updates) = (&arrays[..count], arrays[count], &arrays[count + 1..]);
        let (input, update) = (common_sizes(inputs, "the inputs", "c1")?, common_sizes(updates, "the updates", "c3")?);
        let windows = Windows {
            offsets: (&dims.update_window_dims, "update_window_dims"),
            collapsed: (&dims.inserted_window_dims, "inserted_window_dims"),
            operand_batching: (&dims.input_batching_dims, "input_batching_dims"),
            indices_batching: (&dims.scatter_indices_batching_dims, "scatter_indices_batching_dims"),
            index_map: (&dims.scatter_dims_to_operand_dims, "scatter_dims_to_operand_dims"),
            index_vector_dim: dims.index_vector_dim,
        };
        let roles = windows.check(&input, indices).map_err(|violation| {
            let renumbered = SCATTER_CONSTRAINTS.iter().find(|(of_gather, _)| *of_gather == violation.constraint);
            Violation { constraint: renumbered.map_or("", |(_, of_scatter)| of_scatter), ..violation }
        })?;
        let largest = array_of(update.element, roles.interleave(input.sizes_without(roles.unit)))?;
        let fits = |((found, limit), place): ((Size, Size), i64)| {
            if roles.offsets.contains(place) { found.known() <= Some(limit.limit()) } else { found.fits(limit) }
        };
        let fits = update.rank() == largest.rank() && update.sizes().zip(largest.sizes()).zip(0..).all(fits);
        require!(
            fits,
            "c4",
            "the updates have the wrong shape: expected {largest}, or less in the window dimensions, found {update}"
        );

        let scalars: Vec<ArrayShape> = inputs.iter().map(|input| ArrayShape::scalar(input.element)).collect();
        let elements = reducer_results(combiner, updates, &scalars.iter().collect::<Vec<_>>(), &[], "c23")?;
        Ok(one_or_tuple(elements.into_iter().map(|element| input.of(element))))
    }
}
