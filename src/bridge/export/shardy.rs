//! Exports Shardy's annotations and ops as XLA does: each is kept as text among the frontend attributes, for Shardy to read
//! back, beside the HLO sharding that it amounts to.

use super::Exporter;
use super::annotations::{Notes, sharding, tuple_sharding};
use super::builder::{Builder, Ids, body};
use super::ops::no_opcode;
use super::{malformed, read};
use crate::bridge::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::{ComputationId, Devices, InstructionId, Sharding, ShardingKind, Subgroup, Tiling};
use crate::ir::op::{AxisRef, CustomCall, ExtendedOp, IotaOrder, Mesh};
use crate::ir::{Dims, Op, Shape};
use crate::mlir::{self, prelude::*};
use melior::ir::{Attribute, OperationRef, Value};

const SHARDING: &str = "xla.sdy.sharding";

impl<'c: 'a, 'a> Exporter<'c, 'a> {
    pub fn note_meshes(&mut self, root: OperationRef<'c, 'a>) {
        let meshes = root.body(0).into_iter().flat_map(BlockExt::operations).filter(|it| it.full_name() == "sdy.mesh");
        let meshes: std::collections::BTreeMap<_, _> =
            meshes.filter_map(|it| it.symbol_name().zip(it.find("mesh"))).collect();
        if !meshes.is_empty() {
            let text = self.codec.dictionary(&meshes.into_iter().collect::<Vec<_>>()).to_string();
            self.module.frontend_attributes.insert("xla.sdy.meshes".to_owned(), text);
        }
    }

    /// Notes the sharding of a value, or one for each result of an op.
    pub fn note_shardy(&self, owner: OperationRef<'c, 'a>, attribute: Attribute<'c>, notes: &mut Notes<'c>) -> Outcome {
        let each = attribute.parameters("sharding_per_value").and_then(|it| it.entry("shardings")?.as_array());
        let mut shardings = each
            .unwrap_or_else(|| vec![attribute])
            .into_iter()
            .map(|it| convert(owner, it))
            .collect::<Outcome<Vec<_>>>()?;
        let sharding = if shardings.len() == 1 { shardings.remove(0) } else { ShardingKind::Tuple(shardings).into() };
        notes.annotations().sharding = Some(sharding);
        notes.set_frontend_attribute(SHARDING, attribute);
        Ok(())
    }

    fn per_value(&self, sharding: Attribute<'c>) -> Outcome<Attribute<'c>> {
        self.codec.structure("sdy", "sharding_per_value", &[("shardings", self.codec.array(&[sharding]))])
    }
}

impl<'c: 'a, 'a> Builder<'_, 'c, 'a> {
    /// Exports an op of Shardy, and refuses any other that HLO lacks.
    pub fn shardy(&mut self, operation: OperationRef<'c, 'a>, op: &ExtendedOp) -> Outcome<InstructionId> {
        let attribute = |name| operation.find(name).ok_or_else(|| malformed(name));
        let (operands, shape) = (self.values(&operation.inputs())?, self.exporter.codec.result_shape(operation)?);
        let target = match op {
            ExtendedOp::ShardingConstraint | ExtendedOp::Reshard | ExtendedOp::Resharding { .. } => {
                let sharding = attribute("sharding").or_else(|_| attribute("out_sharding"))?;
                self.exporter.note_shardy(operation, self.exporter.per_value(sharding)?, &mut self.notes)?;
                "Sharding"
            }
            ExtendedOp::ShardingGroup => {
                self.notes.set_frontend_attribute("xla.sdy.sharding_group_id", attribute("group_id")?);
                "xla.sdy.ShardingGroup"
            }
            ExtendedOp::PropagationBarrier => {
                self.notes.set_frontend_attribute("xla.sdy.allowed_direction", attribute("allowed_direction")?);
                "xla.sdy.PropagationBarrier"
            }
            ExtendedOp::NamedComputation => {
                let name = super::identifier(read(operation, "name", Attribute::as_str)?.unwrap_or_default());
                if let Some(shardings) = operation.find("out_shardings") {
                    self.exporter.note_shardy(operation, shardings, &mut self.notes)?;
                }
                let callee = self.region(&name, body(operation, 0)?, &[])?;
                return Ok(self.push_main(Op::Call { is_composite: false }, shape, &operands, &[callee]));
            }
            ExtendedOp::ManualComputation => return self.manual_computation(operation, &operands, shape),
            _ => return Err(no_opcode(operation)),
        };
        Ok(self.marker(target, shape, &operands))
    }

    /// A custom call that only Shardy reads. All but `Sharding` are kept from being optimized away.
    fn marker(&mut self, target: &str, shape: Shape, operands: &[InstructionId]) -> InstructionId {
        let call = CustomCall { target: target.into(), has_side_effect: target != "Sharding", ..Default::default() };
        self.push_main(Op::CustomCall { call: Box::new(call) }, shape, operands, &[])
    }

    /// A call on each device's part of the operands, between markers that change the shapes.
    fn manual_computation(
        &mut self,
        operation: OperationRef<'c, 'a>,
        operands: &[InstructionId],
        shape: Shape,
    ) -> Outcome<InstructionId> {
        let callee = self.region("xla.sdy.manual_computation_body", body(operation, 0)?, &[])?;
        let local = self.exporter.module[callee].signature();
        let notes = self.notes.clone();
        let boundary = |builder: &mut Self, shardings: &'static str| -> Outcome {
            builder.notes = notes.clone();
            for name in ["manual_axes", shardings] {
                builder.notes.set_frontend_attribute(
                    &format!("xla.sdy.{name}"),
                    operation.find(name).ok_or_else(|| malformed(name))?,
                );
            }
            Ok(())
        };
        let mut parts = Ids::new();
        if !operands.is_empty() {
            boundary(self, "in_shardings")?;
            let shape = if let [only] = &local.parameters[..] { only.clone() } else { Shape::Tuple(local.parameters) };
            let id = self.marker("xla.sdy.GlobalToLocalShape", shape, operands);
            parts = self.parts(id, operands.len());
        }
        self.notes = notes.clone();
        self.notes.set_frontend_attribute("inlineable", "xla_late");
        let call = self.push_main(Op::Call { is_composite: false }, local.result, &parts, &[callee]);
        if operation.result_count() == 0 {
            return Ok(call);
        }
        let parts = self.parts(call, operation.result_count());
        boundary(self, "out_shardings")?;
        Ok(self.marker("xla.sdy.LocalToGlobalShape", shape, &parts))
    }

    fn parts(&mut self, id: InstructionId, count: usize) -> Ids {
        (0..count).map(|index| if count == 1 { id } else { self.element(id, index) }).collect()
    }

    /// Ends a function, with a marker on each result that has a sharding of Shardy's.
    pub fn finish_with_shardy(
        mut self,
        function: OperationRef<'c, 'a>,
        results: &[Value<'c, 'a>],
        attributes: &[Attribute<'c>],
    ) -> Outcome<ComputationId> {
        let (mut ids, mut shardings) = (self.values(results)?, Vec::new());
        for (id, attributes) in ids.iter_mut().zip(attributes) {
            if let Some(shardy) = attributes.entry("sdy.sharding") {
                self.notes.set_frontend_attribute(SHARDING, self.exporter.per_value(shardy)?);
                *id = self.marker("xla.sdy.FuncResultSharding", self.shape(*id).clone(), &[*id]);
                shardings.push(Some(convert(function, shardy)?));
            } else {
                shardings.push(attributes.entry(names::SHARDING).map(sharding).transpose()?);
            }
        }
        let tuple = self.tuple(&ids);
        self.shard(tuple, tuple_sharding(&shardings, self.shape(tuple)));
        let root = if ids.len() == 1 { self.element(tuple, 0) } else { tuple };
        self.finish_at(root)
    }
}

/// The HLO sharding that one of Shardy's amounts to.
fn convert<'c>(owner: OperationRef<'c, '_>, attribute: Attribute<'c>) -> Outcome<Sharding> {
    let read = || {
        let parameters = attribute.parameters("sharding")?;
        let mesh = mlir::decode_mesh(owner, parameters.entry("mesh_or_ref")?)?;
        let axes =
            |dimension: Attribute| mlir::decode_axes(&mesh, dimension.parameters("dimension_sharding")?.entry("axes")?);
        let dimensions = super::each(parameters.entry("dim_shardings")?, axes)?;
        let unreduced =
            parameters.entry("unreduced_axes").map_or(Some(Vec::new()), |it| mlir::decode_axes(&mesh, it))?;
        Some((mesh, dimensions, unreduced))
    };
    let invalid = || Diagnostic::new(format!("the sharding {attribute} does not fit its mesh"));
    let (mesh, dimensions, unreduced) = read().ok_or_else(invalid)?;
    if let ([], &[device]) = (&mesh.axes[..], &mesh.device_ids[..]) {
        return Ok(ShardingKind::Maximal(device).into());
    }
    let mut tiling = tiling(&mesh, &dimensions, &unreduced).ok_or_else(invalid)?;
    if tiling.dims[..dimensions.len()].iter().all(|&tiles| tiles == 1) && tiling.subgroups.len() <= 1 {
        return Ok(if tiling.subgroups == [Subgroup::Unreduced] {
            ShardingKind::Unreduced
        } else {
            ShardingKind::Replicated
        }
        .into());
    }
    if let (Devices::Iota(order), false) = (&tiling.devices, mesh.device_ids.is_empty()) {
        let ids = mlir::expand(order)?.into_iter().map(|place| mesh.device_ids.get(place as usize).copied());
        tiling.devices = Devices::Listed(ids.collect::<Option<_>>().ok_or_else(invalid)?);
    }
    Ok(ShardingKind::Tiled(tiling).into())
}

/// Cuts the devices of a mesh into the factors that the axes name, and orders those by what they split.
fn tiling(mesh: &Mesh, dimensions: &[Vec<AxisRef>], unreduced: &[AxisRef]) -> Option<Tiling> {
    // A factor is the range from the product of all the sizes before it to that with its own.
    let mut starts = vec![1i64];
    for &(_, size) in &mesh.axes {
        starts.push(starts.last()?.checked_mul(size).filter(|_| size > 0)?);
    }
    let range = |axis: &AxisRef| {
        let (before, size) = axis.sub_axis.unwrap_or((1, mesh.axes[axis.axis].1));
        let start = starts[axis.axis].checked_mul(before).filter(|_| before > 0 && size > 0)?;
        Some((start, start.checked_mul(size).filter(|&end| end <= starts[axis.axis + 1])?))
    };
    let groups = dimensions.iter().map(Vec::as_slice).chain([unreduced]);
    let groups: Vec<Vec<_>> = groups.map(|axes| axes.iter().map(range).collect()).collect::<Option<_>>()?;
    let mut cuts: Vec<_> =
        groups.iter().flatten().flat_map(|&(start, end)| [start, end]).chain([1, *starts.last()?]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let factors: Dims =
        cuts.windows(2).map(|pair| (pair[1] % pair[0] == 0).then(|| pair[1] / pair[0])).collect::<Option<_>>()?;
    let (mut permutation, mut dims, mut is_used) = (Dims::new(), Dims::new(), vec![false; factors.len()]);
    for group in &groups {
        let place = |cut| cuts.partition_point(|&other| other < cut);
        let mut tiles = 1;
        for factor in group.iter().flat_map(|&(start, end)| place(start)..place(end)) {
            (!std::mem::replace(&mut is_used[factor], true)).then_some(())?;
            permutation.push(factor as i64);
            tiles *= factors[factor];
        }
        dims.push(tiles);
    }
    let rest = (0..factors.len()).filter(|&factor| !is_used[factor]);
    let sizes =
        [(Subgroup::Unreduced, dims.pop()?), (Subgroup::Replicated, rest.clone().map(|it| factors[it]).product())];
    permutation.extend(rest.map(|factor| factor as i64));
    let (subgroups, sizes): (Vec<_>, Dims) = sizes.into_iter().filter(|&(_, size)| size > 1).unzip();
    dims.extend(sizes);
    Some(Tiling { dims, devices: Devices::Iota(merged(&factors, &permutation)), subgroups })
}

/// An order with the factors that stay side by side made one, as XLA writes it.
fn merged(factors: &[i64], permutation: &[i64]) -> IotaOrder {
    let runs: Vec<_> = permutation.chunk_by(|left, right| left + 1 == *right).collect();
    let mut sorted = runs.clone();
    sorted.sort_unstable();
    IotaOrder {
        dims: sorted.iter().map(|run| run.iter().map(|&factor| factors[factor as usize]).product()).collect(),
        permutation: runs.iter().map(|run| sorted.partition_point(|other| other < run) as i64).collect(),
    }
}
