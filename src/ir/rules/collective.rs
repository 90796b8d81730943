//! The rules of ops that several devices run together.

use super::reduction::reducer_results;
use super::size::{Size, Sizes, require_dimension};
use super::{Rule, Site, as_array};
use crate::ir::op::{Collective, Permute, ReplicaGroups};
use crate::ir::{ArrayShape, ElementType, Shape};
use rustc_hash::FxHashSet;

/// Checks that groups hold each device once. With `equal`, they must have one size.
pub(super) fn require_partition(groups: &ReplicaGroups, equal: bool, constraint: &'static str) -> Rule<()> {
    let ReplicaGroups::Listed(groups) = groups else { return Ok(()) };
    let mut seen = vec![false; groups.iter().map(|group| group.len()).sum()];
    for group in groups {
        require!(
            !equal || group.len() == groups[0].len(),
            constraint,
            "the replica groups must have one size, found {:?} and {group:?}",
            groups[0]
        );
        for &id in group {
            require!(
                (0..seen.len() as i64).contains(&id),
                constraint,
                "a replica id is out of range: expected [0, {}), found {id}",
                seen.len()
            );
            require!(
                !std::mem::replace(&mut seen[id as usize], true),
                constraint,
                "replica id {id} is in the groups twice"
            );
        }
    }
    Ok(())
}

fn require_channel(collective: &Collective, global_ids: bool, least: i64, constraint: &'static str) -> Rule<()> {
    let channel = collective.channel_id.unwrap_or(0);
    require!(
        !global_ids || channel >= least,
        constraint,
        "use_global_device_ids needs a channel id of at least {least}, found {channel}"
    );
    Ok(())
}

impl Site<'_> {
    /// Applies a rule to each operand, with the result that is declared for it.
    fn each_operand(self, rule: impl Fn(&ArrayShape, Option<&ArrayShape>) -> Rule<ArrayShape>) -> Rule {
        self.require_operands(1..=usize::MAX)?;
        let mut declared = self.declared.into_iter().flat_map(Shape::leaves).map(Shape::as_array);
        let inputs = self.operands.iter().flat_map(|operand| operand.leaves());
        let results = inputs
            .map(|input| Ok(rule(as_array(input, format_args!("an operand"))?, declared.next().flatten())?.into()));
        Ok(self.results(results.collect::<Rule<_>>()?))
    }

    /// The element type in which the reducer combines an input.
    fn reduced_element(self, input: &ArrayShape, constraint: &'static str) -> Rule<ElementType> {
        let [reducer] = self.callees()?;
        Ok(reducer_results(reducer, &[input], &[&ArrayShape::scalar(input.element)], &[], constraint)?[0])
    }

    /// Checks and leaves out the last operand, if it names the root of each of the others.
    pub(super) fn without_roots(self, has_dynamic_root: bool) -> Rule<Self> {
        if !has_dynamic_root {
            return Ok(self);
        }
        self.require_operands(2..=usize::MAX)?;
        let count = self.operands.len() - 1;
        let (expected, found) = (Shape::array(ElementType::S32, [count as i64]), self.operands[count]);
        require!(
            super::compatible(found, &expected),
            "c4",
            "the roots have the wrong shape: expected {expected}, found {found}"
        );
        Ok(Self { operands: &self.operands[..count], ..self })
    }

    pub(super) fn all_gather(self, collective: &Collective, dimension: i64, global_ids: bool) -> Rule {
        require_partition(&collective.replica_groups, true, "c4")?;
        require_channel(collective, global_ids, 0, "c5")?;
        self.each_operand(|input, declared| {
            require_dimension(dimension, input.rank(), "the dimension", "c1")?;
            require!(
                input.size(dimension) != Size::Static(0),
                "c1",
                "cannot gather along an empty dimension of {input}"
            );
            let gathered =
                declared.filter(|declared| declared.rank() == input.rank()).map(|declared| declared.size(dimension));
            if let (Some(part), Some(Size::Static(whole))) = (input.size(dimension).known(), gathered) {
                require!(whole % part == 0, "c6", "the gathered size must be a multiple of {part}, found {whole}");
            }
            self.declared()?;
            input.resized(dimension, Size::Unbounded)
        })
    }

    pub(super) fn all_reduce(self, collective: &Collective, global_ids: bool) -> Rule {
        require_partition(&collective.replica_groups, false, "c3")?;
        require_channel(collective, global_ids, 1, "c4")?;
        self.each_operand(|input, _| Ok(input.of(self.reduced_element(input, "c5")?)))
    }

    pub(super) fn reduce_scatter(self, collective: &Collective, dimension: i64, global_ids: bool) -> Rule {
        require_partition(&collective.replica_groups, true, "c5")?;
        require_channel(collective, global_ids, 1, "c6")?;
        self.each_operand(|input, declared| {
            require_dimension(dimension, input.rank(), "the dimension", "c2")?;
            let scattered =
                declared.filter(|declared| declared.rank() == input.rank()).map(|declared| declared.size(dimension));
            if let (Some(whole), Some(Size::Static(part))) = (input.size(dimension).known(), scattered) {
                require!(
                    whole > 0 && part > 0 && whole % part == 0,
                    "c8",
                    "the scattered size must divide {whole}, and neither be 0, found {part}"
                );
            }
            self.declared()?;
            input.of(self.reduced_element(input, "c7")?).resized(dimension, Size::Unbounded)
        })
    }

    /// HLO's form, which joins the pieces along the dimension that it splits.
    pub(super) fn all_to_all(self, collective: &Collective, dimensions: &[i64]) -> Rule {
        require_partition(&collective.replica_groups, true, "c7")?;
        self.each_operand(|input, _| {
            dimensions
                .iter()
                .try_for_each(|&dimension| require_dimension(dimension, input.rank(), "the dimension", "c1"))?;
            Ok(input.of(input.element))
        })
    }

    pub(super) fn collective_broadcast(self, collective: &Collective) -> Rule {
        if let ReplicaGroups::Listed(groups) = &collective.replica_groups {
            require_distinct(groups.iter().flatten().copied(), "replica id", "c1")?;
        }
        self.each_operand(|input, _| Ok(input.of(input.element)))
    }

    pub(super) fn collective_permute(self, permute: &Permute) -> Rule {
        require_distinct(permute.source_target_pairs.iter().map(|pair| pair.0), "source", "c2")?;
        require_distinct(permute.source_target_pairs.iter().map(|pair| pair.1), "target", "c3")?;
        if permute.slice_sizes.is_empty() {
            return self.each_operand(|input, _| Ok(input.of(input.element)));
        }
        // In place: the input, the output, and where the slices are in each.
        self.require_operands(4..=4)?;
        Ok(self.operands[1].clone())
    }
}

fn require_distinct(ids: impl Iterator<Item = i64>, role: &str, constraint: &'static str) -> Rule<()> {
    let mut seen = FxHashSet::default();
    for id in ids {
        require!(id >= 0, constraint, "a {role} must not be negative, found {id}");
        require!(seen.insert(id), constraint, "{role} {id} is named twice");
    }
    Ok(())
}
