//! Replica groups, and the meshes that they may be given in terms of.

use super::prelude::*;
use super::{Codec, Dialect};
use crate::diagnostic::Diagnostic;
use crate::ir::Dims;
use crate::ir::op::{AxisRef, IotaOrder, Mesh, ReplicaGroups};
use melior::ir::{Attribute, OperationRef};

/// The most devices that are written out one by one.
const MAX_DEVICES: i64 = 1 << 20;

pub(super) fn decode<'c>(
    codec: &Codec<'c>,
    operation: OperationRef<'c, '_>,
    attribute: Attribute<'c>,
) -> Result<ReplicaGroups, Diagnostic> {
    if let Some(parameters) = attribute.parameters("replica_group_mesh_axes") {
        let mesh = parameters.entry("mesh").and_then(|mesh| decode_mesh(operation, mesh));
        let mesh = mesh.ok_or_else(|| Diagnostic::new("the replica groups name no mesh"))?;
        let axes = parameters.entry("axes").and_then(|axes| decode_axes(&mesh, axes));
        let axes = axes.ok_or_else(|| Diagnostic::new("the replica groups name an axis that their mesh lacks"))?;
        return Ok(ReplicaGroups::MeshAxes { mesh: Box::new(mesh), axes });
    }
    match (attribute.as_integers(), codec.elements_dims(attribute).as_deref()) {
        (Some(ids), Some(&[_, columns])) => {
            let group = |row: &[i64]| row.iter().copied().filter(|&id| id != -1).collect();
            Ok(ReplicaGroups::Listed(ids.chunks(columns.max(1) as usize).map(group).collect()))
        }
        _ => Err(Diagnostic::new("the attribute replica_groups must be a matrix of integers")),
    }
}

/// The mesh that an attribute of `operation` spells out or names.
pub fn decode_mesh<'c>(operation: OperationRef<'c, '_>, attribute: Attribute<'c>) -> Option<Mesh> {
    let attribute = match attribute.as_symbol() {
        Some(name) => {
            let module = std::iter::successors(Some(operation), OperationLike::parent_operation).last()?;
            module.body(0)?.operations().find(|op| op.symbol_name() == Some(name))?.find("mesh")?
        }
        None => attribute,
    };
    let parameters = attribute.parameters("mesh")?;
    let axis = |axis: Attribute| {
        let axis = axis.parameters("mesh_axis")?;
        Some((axis.entry("name")?.as_str()?.to_owned(), axis.entry("size")?.as_integer()?))
    };
    let axes = parameters.entry("axes")?.as_array()?.into_iter().map(axis).collect::<Option<_>>()?;
    let device_ids = parameters.entry("device_ids").map_or(Some(Dims::new()), Attribute::as_integers)?.into_vec();
    Some(Mesh { axes, device_ids, iota: None })
}

/// The axes of a mesh that an array of `axis_ref` names.
pub fn decode_axes(mesh: &Mesh, axes: Attribute) -> Option<Vec<AxisRef>> {
    let axis = |axis: Attribute| {
        let axis = axis.parameters("axis_ref")?;
        let name = axis.entry("name")?.as_str()?;
        let sub_axis = axis.entry("sub_axis_info").and_then(|info| info.parameters("sub_axis_info"));
        let sub_axis =
            sub_axis.and_then(|info| info.entry("pre_size")?.as_integer().zip(info.entry("size")?.as_integer()));
        Some(AxisRef { axis: mesh.axes.iter().position(|(known, _)| known == name)?, sub_axis })
    };
    axes.as_array()?.into_iter().map(axis).collect()
}

pub(super) fn encode<'c>(
    codec: &Codec<'c>,
    dialect: &str,
    groups: &ReplicaGroups,
) -> Result<Attribute<'c>, Diagnostic> {
    match groups {
        ReplicaGroups::Listed(groups) => Ok(codec.matrix(groups, 0)),
        ReplicaGroups::Iota { size, order, .. } => {
            Ok(codec.matrix(&expand(order)?.chunks((*size).max(1) as usize).collect::<Vec<_>>(), 0))
        }
        ReplicaGroups::MeshAxes { mesh, axes } => {
            let parameters =
                [("mesh", encode_mesh(codec, "stablehlo", mesh)?), ("axes", encode_axes(codec, dialect, mesh, axes)?)];
            codec.structure(dialect, "replica_group_mesh_axes", &parameters)
        }
    }
}

/// A mesh, spelled out in StableHLO or Shardy.
pub fn encode_mesh<'c>(codec: &Codec<'c>, dialect: &str, mesh: &Mesh) -> Result<Attribute<'c>, Diagnostic> {
    let axis = |(name, size): &(String, i64)| {
        codec.structure(dialect, "mesh_axis", &[("name", codec.string(name)), ("size", codec.integer(*size))])
    };
    let mut parameters = vec![("axes", codec.array(&mesh.axes.iter().map(axis).collect::<Result<Vec<_>, _>>()?))];
    let ids = mesh.iota.as_ref().map_or_else(|| Ok(mesh.device_ids.clone()), expand)?;
    if !ids.is_empty() && (mesh.axes.is_empty() || !ids.is_sorted()) {
        parameters.push(("device_ids", if dialect == "sdy" { codec.integers(&ids) } else { codec.vector(&ids) }));
    }
    codec.structure(dialect, "mesh", &parameters)
}

/// An array of `axis_ref`.
pub fn encode_axes<'c>(
    codec: &Codec<'c>,
    dialect: &str,
    mesh: &Mesh,
    axes: &[AxisRef],
) -> Result<Attribute<'c>, Diagnostic> {
    let axis = |axis: &AxisRef| {
        let (name, _) = mesh.axes.get(axis.axis).ok_or_else(|| Diagnostic::new("an axis is not in its mesh"))?;
        let mut parameters = vec![("name", codec.string(name))];
        if let Some((before, size)) = axis.sub_axis {
            let info = [("pre_size", codec.integer(before)), ("size", codec.integer(size))];
            parameters.push(("sub_axis_info", codec.structure(dialect, "sub_axis_info", &info)?));
        }
        codec.structure(dialect, "axis_ref", &parameters)
    };
    Ok(codec.array(&axes.iter().map(axis).collect::<Result<Vec<_>, _>>()?))
}

/// How many devices each group has. `None` where there is just one group, of all devices.
pub(super) fn group_size(groups: &ReplicaGroups) -> Option<i64> {
    match groups {
        ReplicaGroups::Listed(groups) => groups.first().map(|group| group.len() as i64),
        ReplicaGroups::Iota { size, .. } => Some(*size),
        ReplicaGroups::MeshAxes { mesh, axes } => axes.iter().try_fold(1i64, |product, axis| {
            product.checked_mul(axis.sub_axis.map_or(mesh.axes.get(axis.axis)?.1, |(_, size)| size))
        }),
    }
}

/// The devices that an order stands for.
pub fn expand(order: &IotaOrder) -> Result<Vec<i64>, Diagnostic> {
    let count = order.dims.iter().try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size > 0));
    if count.is_none_or(|count| count > MAX_DEVICES) {
        return Err(Diagnostic::new(format!("MLIR lists every device, and there are more than {MAX_DEVICES}")));
    }
    let mut devices = vec![0];
    for place in 0..order.dims.len() {
        let axis = order.permutation.get(place).map_or(place, |&axis| axis as usize);
        let (&size, minor) = order.dims.get(axis..).and_then(<[_]>::split_first).unwrap_or((&1, &[]));
        let stride: i64 = minor.iter().product();
        devices = devices.iter().flat_map(|first| (0..size).map(move |step| first + step * stride)).collect();
    }
    Ok(devices)
}

impl<'c> Codec<'c> {
    /// The attribute for replica groups.
    pub fn replica_groups(&self, groups: &ReplicaGroups, dialect: Dialect) -> Result<Attribute<'c>, Diagnostic> {
        encode(self, dialect.name(), groups)
    }

    /// The replica groups that an attribute of an op stands for.
    pub fn read_replica_groups(
        &self,
        operation: OperationRef<'c, '_>,
        attribute: Attribute<'c>,
    ) -> Result<ReplicaGroups, Diagnostic> {
        decode(self, operation, attribute)
    }
}
