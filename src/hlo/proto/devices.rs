//! `OpSharding`, meshes and replica groups.

use super::wire::malformed;
use super::{Message, Proto, Writer};
use crate::hlo::{
    Devices, DimensionSharding, NamedSharding, Reduction, Result, ShardGroup, Sharding, ShardingKind, Subgroup, Tiling,
};
use crate::ir::op::{AxisRef, IotaOrder, Mesh, ReplicaGroups};

// `OpSharding.Type`
const REPLICATED: i64 = 0;
const MAXIMAL: i64 = 1;
const TUPLE: i64 = 2;
const TILED: i64 = 3;
const MANUAL: i64 = 4;
const UNKNOWN: i64 = 5;
const UNREDUCED: i64 = 6;

const SUBGROUPS: [(i64, Subgroup); 3] =
    [(REPLICATED, Subgroup::Replicated), (MANUAL, Subgroup::Manual), (UNREDUCED, Subgroup::Unreduced)];
const REDUCTIONS: [(i64, Reduction); 3] = [(0, Reduction::Sum), (1, Reduction::Max), (2, Reduction::Min)];

fn numbered<T: Copy>(table: &[(i64, T)], number: i64) -> Result<T> {
    let found = table.iter().find(|(known, _)| *known == number);
    found.map(|(_, value)| *value).ok_or_else(|| malformed(format_args!("a sharding has the unknown kind {number}")))
}

messages! {
    IotaOrder { 1: dims as ints, 2: permutation as ints, }
    (String, i64) { 1: 0 as string, 2: 1 as int, }
    DimensionSharding { 1: axes as list, 2: is_closed as flag, }
}

impl Proto for Mesh {
    fn decode(message: &Message) -> Result<Self> {
        Ok(Self { axes: message.list(1)?, device_ids: message.ints(2)?, iota: message.optional(3)? })
    }

    fn encode(&self, writer: &mut Writer) {
        writer.list(1, &self.axes).slice(2, &self.device_ids).list(3, &self.iota);
    }
}

impl Proto for AxisRef {
    fn decode(message: &Message) -> Result<Self> {
        Ok(Self { axis: message.int(1)?.try_into().unwrap_or(usize::MAX), sub_axis: message.optional(2)? })
    }

    fn encode(&self, writer: &mut Writer) {
        writer.int(1, self.axis as i64).list(2, &self.sub_axis);
    }
}

impl Proto for Sharding {
    fn decode(message: &Message) -> Result<Self> {
        let sharding = if message.has(14) { decode_named(&message.message(14)?) } else { decode_plain(message) }?;
        // The parts of a tuple have been checked already.
        if !matches!(sharding.kind, ShardingKind::Tuple(_)) {
            sharding.check()?;
        }
        Ok(sharding)
    }

    fn encode(&self, writer: &mut Writer) {
        match &self.kind {
            ShardingKind::Replicated => {}
            ShardingKind::Manual => _ = writer.int(1, MANUAL),
            ShardingKind::Unknown => _ = writer.int(1, UNKNOWN),
            ShardingKind::Unreduced => _ = writer.int(1, UNREDUCED),
            ShardingKind::Maximal(device) => _ = writer.int(1, MAXIMAL).slice(3, &[1]).slice(4, &[*device]),
            ShardingKind::Tuple(parts) => _ = writer.int(1, TUPLE).list(5, parts),
            ShardingKind::Tiled(tiling) => encode_tiling(tiling, writer),
            ShardingKind::Named(named) => {
                writer.message(14, |writer| {
                    writer.put(2, &named.mesh).list(3, &named.dimensions).list(4, &named.replicated);
                    writer.list(5, &named.unreduced).list(6, &self.metadata).list(7, &named.manual);
                    writer.int(8, REDUCTIONS[named.reduction as usize].0);
                });
                return;
            }
        }
        writer.list(7, &self.metadata);
        if let Some(group @ (ShardGroup::As(id) | ShardGroup::Like(id))) = self.group {
            writer.int(11, true).int(12, id).int(13, matches!(group, ShardGroup::Like(_)));
        }
    }
}

fn decode_plain(message: &Message) -> Result<Sharding> {
    let kind = match message.int(1)? {
        REPLICATED => ShardingKind::Replicated,
        MANUAL => ShardingKind::Manual,
        UNKNOWN => ShardingKind::Unknown,
        UNREDUCED => ShardingKind::Unreduced,
        MAXIMAL => ShardingKind::Maximal(message.int(4)?),
        TUPLE => ShardingKind::Tuple(message.list(5)?),
        TILED => decode_tiling(message)?,
        number => return Err(malformed(format_args!("a sharding has the unknown kind {number}"))),
    };
    let group = if message.flag(13)? { ShardGroup::Like } else { ShardGroup::As }(message.int(12)?);
    Ok(Sharding { kind, group: message.flag(11)?.then_some(group), metadata: message.list(7)? })
}

fn decode_tiling(message: &Message) -> Result<ShardingKind> {
    let devices = match message.ints::<Vec<_>>(4)? {
        listed if listed.is_empty() => {
            Devices::Iota(IotaOrder { dims: message.ints(9)?, permutation: message.ints(10)? })
        }
        // The text has no tiling over one device.
        listed if listed.len() == 1 => return Ok(ShardingKind::Maximal(listed[0])),
        listed => Devices::Listed(listed),
    };
    let kinds: Vec<_> = if message.flag(6)? { vec![REPLICATED] } else { message.ints(8)? };
    let subgroups = kinds.into_iter().map(|kind| numbered(&SUBGROUPS, kind)).collect::<Result<_>>()?;
    Ok(ShardingKind::Tiled(Tiling { dims: message.ints(3)?, devices, subgroups }))
}

fn encode_tiling(tiling: &Tiling, writer: &mut Writer) {
    writer.int(1, TILED).slice(3, &tiling.dims);
    match &tiling.devices {
        Devices::Listed(devices) => writer.slice(4, devices),
        Devices::Iota(order) => writer.slice(9, &order.dims).slice(10, &order.permutation),
    };
    match &tiling.subgroups[..] {
        [Subgroup::Replicated] => writer.int(6, true),
        all => writer.ints(8, all.iter().map(|&subgroup| SUBGROUPS[subgroup as usize].0)),
    };
}

fn decode_named(message: &Message) -> Result<Sharding> {
    let named = NamedSharding {
        mesh: message.get(2)?,
        dimensions: message.list(3)?,
        replicated: message.list(4)?,
        unreduced: message.list(5)?,
        reduction: numbered(&REDUCTIONS, message.int(8)?)?,
        manual: message.list(7)?,
    };
    Ok(Sharding { kind: ShardingKind::Named(named.into()), group: None, metadata: message.list(6)? })
}

/// Each form of the groups is a field of the instruction's own message.
impl Proto for ReplicaGroups {
    fn decode(instruction: &Message) -> Result<Self> {
        // For a while, field 87 held the iota form as well as the listed one.
        let device_list = instruction.message(87)?;
        let groups = if instruction.has(92) || device_list.has(2) {
            let iota = if instruction.has(92) { instruction.message(92) } else { device_list.message(2) }?;
            let order = IotaOrder { dims: iota.ints(3)?, permutation: iota.ints(4)? };
            Self::Iota { groups: iota.int(1)?, size: iota.int(2)?, order: order.into() }
        } else if instruction.has(93) {
            let list = instruction.message(93)?;
            Self::MeshAxes { mesh: Box::new(list.get(1)?), axes: list.list(2)? }
        } else {
            Self::Listed(if instruction.has(49) { instruction.list(49) } else { device_list.list(1) }?)
        };
        groups.check().map(|()| groups)
    }

    fn encode(&self, instruction: &mut Writer) {
        match self {
            // Every version of XLA reads this field.
            Self::Listed(groups) => instruction.list(49, groups),
            Self::Iota { groups, size, order } => instruction.message(92, |iota| {
                iota.int(1, *groups).int(2, *size).slice(3, &order.dims).slice(4, &order.permutation);
            }),
            Self::MeshAxes { mesh, axes } => instruction.message(93, |list| _ = list.put(1, &**mesh).list(2, axes)),
        };
    }
}
