//! How a value is spread over devices.

use super::{Metadata, Result};
use crate::diagnostic::Diagnostic;
use crate::ir::Dims;
use crate::ir::op::{AxisRef, IotaOrder, Mesh, check_device_count};

/// How a value is spread over devices. It parses from and displays as HLO text, such as `{devices=[2,1]<=[2]}`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sharding {
    /// Where the data goes.
    pub kind: ShardingKind,
    /// The values that must or should be sharded alike.
    pub group: Option<ShardGroup>,
    /// The ops that it came from.
    pub metadata: Vec<Metadata>,
}

/// Where a value's data goes.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ShardingKind {
    /// Every device has all of it.
    #[default]
    Replicated,
    /// The user has partitioned it already.
    Manual,
    /// The compiler may choose.
    Unknown,
    /// Every device has a term of a sum.
    Unreduced,
    /// This one device has all of it.
    Maximal(i64),
    /// Each device has a tile.
    Tiled(Tiling),
    /// Split along the named axes of a mesh.
    Named(Box<NamedSharding>),
    /// One sharding for each array in a tuple, depth first.
    Tuple(Vec<Sharding>),
}

/// An array cut into tiles.
#[derive(Clone, Debug, PartialEq)]
pub struct Tiling {
    /// The number of tiles along each dimension of the array, then the size of each subgroup.
    pub dims: Dims,
    /// The device of each tile, row-major.
    pub devices: Devices,
    /// What the last of `dims` mean. Just `Replicated` is written `last_tile_dim_replicate`.
    pub subgroups: Vec<Subgroup>,
}

/// A sequence of devices.
#[derive(Clone, Debug, PartialEq)]
pub enum Devices {
    /// `0,2,1,3`
    Listed(Vec<i64>),
    /// `<=[2,2]T(1,0)`
    Iota(IotaOrder),
}

/// What the devices that share a tile have of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subgroup {
    /// A copy each.
    Replicated,
    /// Whatever the user gave each.
    Manual,
    /// A term of a sum each.
    Unreduced,
}

/// A set of values with one sharding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShardGroup {
    /// `shard_as`: they must have it.
    As(i64),
    /// `shard_like`: they should.
    Like(i64),
}

/// A sharding in terms of the axes of a mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedSharding {
    /// With no axes and one device, it is a maximal mesh.
    pub mesh: Mesh,
    /// How each dimension of the array is split.
    pub dimensions: Vec<DimensionSharding>,
    /// The axes that must not split anything.
    pub replicated: Vec<AxisRef>,
    /// The axes along which a reduction is pending.
    pub unreduced: Vec<AxisRef>,
    /// That reduction.
    pub reduction: Reduction,
    /// The axes along which the user has partitioned it.
    pub manual: Vec<AxisRef>,
}

/// The axes that split a dimension, major first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DimensionSharding {
    /// Axes of [`NamedSharding::mesh`].
    pub axes: Vec<AxisRef>,
    /// Whether the compiler may not add more.
    pub is_closed: bool,
}

/// How the parts of an unreduced value combine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reduction {
    /// They add up.
    #[default]
    Sum,
    /// The greatest counts.
    Max,
    /// The least counts.
    Min,
}

impl From<ShardingKind> for Sharding {
    fn from(kind: ShardingKind) -> Self {
        Self { kind, group: None, metadata: Vec::new() }
    }
}

impl Sharding {
    /// Checks that its devices add up.
    pub(super) fn check(&self) -> Result<()> {
        match &self.kind {
            ShardingKind::Tuple(parts) => parts.iter().try_for_each(Self::check),
            ShardingKind::Tiled(Tiling { dims, subgroups, .. }) if dims.len() < subgroups.len().max(1) => {
                Err(Diagnostic::new(format!("the tiling {dims:?} has too few dimensions")))
            }
            ShardingKind::Tiled(Tiling { dims, devices, .. }) => match devices {
                Devices::Listed(devices) => check_device_count(dims, devices.len() as i64),
                Devices::Iota(order) => order.check(dims),
            },
            ShardingKind::Named(named) => {
                let splits = named.dimensions.iter().map(|dimension| &dimension.axes);
                named.mesh.check_axes(splits.chain([&named.replicated, &named.unreduced, &named.manual]).flatten())
            }
            _ => Ok(()),
        }
    }
}
