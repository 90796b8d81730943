//! The text of shardings, meshes and replica groups.

use super::{Cursor, Output, Syntax};
use crate::hlo::{
    Devices, DimensionSharding, Metadata, NamedSharding, Reduction, Result, ShardGroup, Sharding, ShardingKind,
    Subgroup, Tiling,
};
use crate::ir::Dims;
use crate::ir::op::{AxisRef, IotaOrder, Mesh, ReplicaGroups};

const SUBGROUPS: [(&str, Subgroup); 3] =
    [("replicated", Subgroup::Replicated), ("manual", Subgroup::Manual), ("unreduced", Subgroup::Unreduced)];
const REDUCTIONS: [(&str, Reduction); 3] = [("sum", Reduction::Sum), ("max", Reduction::Max), ("min", Reduction::Min)];

/// `[2,4]T(1,0)`
impl Syntax for IotaOrder {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let dims: Dims = cursor.list(b"[]", i64::read)?;
        let is_transposed = (dims.len() > 1 || cursor.touches()) && cursor.eat_word("T");
        let permutation = if is_transposed { cursor.list(b"()", i64::read)? } else { (0..dims.len() as i64).collect() };
        Ok(Self { dims, permutation })
    }

    fn write(&self, out: &mut Output) {
        out.str("[").ints(",", &self.dims).str("]");
        if self.dims.len() > 1 {
            out.str("T(").ints(",", &self.permutation).str(")");
        }
    }
}

impl Syntax for Mesh {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let (start, mut mesh) = (cursor.offset(), Self::default());
        if cursor.choice([("mesh", false), ("single_device", true), ("maximal_mesh", true)])? {
            cursor.expect(b'[')?;
            cursor.expect_word("device_id")?;
            mesh.device_ids.push(cursor.enclosed(b"=]", Cursor::integer)?);
            return Ok(mesh);
        }
        mesh.axes = cursor.list(b"[]", |cursor| {
            let name = cursor.text()?;
            cursor.expect(b'=')?;
            Ok((name, cursor.integer()?))
        })?;
        if cursor.eat_key_after_comma("device_ids") {
            if cursor.peek() == b'(' && cursor.peek_past(1) == b'[' {
                mesh.iota = Some(cursor.enclosed(b"()", Cursor::read)?);
            } else {
                mesh.device_ids = cursor.list(b"()", i64::read)?;
            }
        }
        mesh.check().map_err(|error| cursor.error_since(start, error))?;
        Ok(mesh)
    }

    fn write(&self, out: &mut Output) {
        if let Some(device) = self.single_device() {
            out.str("single_device[device_id=").int(device).str("]");
            return;
        }
        out.str("mesh[");
        out.join(",", &self.axes, |out, (name, size)| out.quoted("'", name.as_bytes()).str("=").int(*size)).str("]");
        if let Some(order) = &self.iota {
            out.str(", device_ids=(").put(order).str(")");
        } else if !self.device_ids.is_empty() {
            out.str(", device_ids=(").ints(",", &self.device_ids).str(")");
        }
    }
}

impl Syntax for ReplicaGroups {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let start = cursor.offset();
        let groups = match cursor.peek() {
            b'{' => Self::Listed(cursor.read()?),
            b'[' => {
                let (groups, size) = cursor.enclosed(b"[]", |cursor| cursor.pair(b','))?;
                cursor.expect_str("<=")?;
                Self::Iota { groups, size, order: Box::new(cursor.read()?) }
            }
            _ => {
                let mesh = cursor.read()?;
                Self::MeshAxes { axes: cursor.axes(&mesh)?, mesh: Box::new(mesh) }
            }
        };
        groups.check().map_err(|error| cursor.error_since(start, error))?;
        Ok(groups)
    }

    fn write(&self, out: &mut Output) {
        match self {
            Self::Listed(groups) => out.put(groups),
            Self::Iota { groups, size, order } => out.str("[").ints(",", &[*groups, *size]).str("]<=").put(&**order),
            Self::MeshAxes { mesh, axes } => out.put(&**mesh).str(" {").axes(mesh, axes, ",").str("}"),
        };
    }
}

impl Syntax for Sharding {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        if cursor.peek() == b'{' && matches!(cursor.peek_past(1), b'{' | b'}') {
            return Ok(ShardingKind::Tuple(cursor.nested(|cursor| cursor.list(b"{}", Cursor::read))?).into());
        }
        let start = cursor.offset();
        let sharding = cursor.enclosed(b"{}", |cursor| match cursor.peek_word() {
            "mesh" | "single_device" | "maximal_mesh" => cursor.named_sharding(),
            _ => cursor.plain_sharding(),
        })?;
        sharding.check().map_err(|error| cursor.error_since(start, error))?;
        Ok(sharding)
    }

    fn write(&self, out: &mut Output) {
        out.sharding(self, true);
    }
}

impl Cursor<'_> {
    fn plain_sharding(&mut self) -> Result<Sharding> {
        // Until 2018, a tiled sharding began with the shape of a tile.
        if self.is_at_shape() {
            self.shape(false)?;
        }
        let kind_word = self.word("a kind of sharding")?;
        let kind = match kind_word.text {
            "replicated" => ShardingKind::Replicated,
            "manual" => ShardingKind::Manual,
            "unknown" => ShardingKind::Unknown,
            "unreduced" => ShardingKind::Unreduced,
            "maximal" => {
                self.expect_word("device")?;
                self.expect(b'=')?;
                ShardingKind::Maximal(self.integer()?)
            }
            "devices" => ShardingKind::Tiled(self.tiling()?),
            other => return Err(kind_word.error(format_args!("`{other}` is not a kind of sharding"))),
        };
        let mut sharding = Sharding::from(kind);
        while self.peek() != b'}' {
            let key = self.word("`}`")?;
            self.eat(b'=');
            match (key.text, &mut sharding.kind) {
                ("shard_as", _) => sharding.group = Some(ShardGroup::As(self.integer()?)),
                ("shard_like", _) => sharding.group = Some(ShardGroup::Like(self.integer()?)),
                ("metadata", _) => sharding.metadata.extend(self.metadata_list()?),
                ("last_tile_dim_replicate", ShardingKind::Tiled(tiling)) => {
                    tiling.subgroups = vec![Subgroup::Replicated]
                }
                ("last_tile_dims", ShardingKind::Tiled(tiling)) => {
                    tiling.subgroups = self.list(b"{}", |cursor| cursor.choice(SUBGROUPS))?;
                }
                _ => return Err(key.unknown("this kind of sharding")),
            }
        }
        Ok(sharding)
    }

    fn tiling(&mut self) -> Result<Tiling> {
        self.expect(b'=')?;
        let dims = self.list(b"[]", i64::read)?;
        if self.eat_str("<=") {
            return Ok(Tiling { dims, devices: Devices::Iota(self.read()?), subgroups: Vec::new() });
        }
        let mut devices = vec![self.integer()?];
        while self.eat(b',') {
            devices.push(self.integer()?);
        }
        Ok(Tiling { dims, devices: Devices::Listed(devices), subgroups: Vec::new() })
    }

    fn metadata_list(&mut self) -> Result<Vec<Metadata>> {
        let is_list = self.peek() == b'{' && self.peek_past(1) == b'{';
        if is_list { self.list(b"{}", Self::read) } else { Ok(vec![self.read()?]) }
    }

    fn named_sharding(&mut self) -> Result<Sharding> {
        let mut named = NamedSharding { mesh: self.read()?, ..NamedSharding::default() };
        let (mesh, mut metadata) = (&named.mesh, Vec::new());
        while self.peek() != b'}' {
            self.eat(b',');
            if self.peek() == b'[' {
                named.dimensions = self.list(b"[]", |cursor| cursor.dimension_sharding(mesh))?;
                continue;
            }
            let key = self.word("`}`")?;
            let has_value = self.eat(b'=');
            if key.text == "unreduced" && has_value && self.peek() != b'{' {
                named.reduction = self.choice(REDUCTIONS)?;
            }
            // With no list, the word is about every axis.
            let mut axes = || if self.peek() == b'{' { self.axes(mesh) } else { Ok(mesh.all_axes().collect()) };
            match key.text {
                "replicated" if !has_value => {}
                "replicated" => named.replicated = axes()?,
                "unreduced" => named.unreduced = axes()?,
                "manual" => named.manual = axes()?,
                "metadata" => metadata = self.metadata_list()?,
                _ => return Err(key.unknown("a named sharding")),
            }
        }
        Ok(Sharding { kind: ShardingKind::Named(named.into()), group: None, metadata })
    }

    fn dimension_sharding(&mut self, mesh: &Mesh) -> Result<DimensionSharding> {
        let mut dimension = DimensionSharding { axes: Vec::new(), is_closed: true };
        self.each(b"{}", |cursor| {
            if dimension.is_closed && cursor.peek() != b'?' {
                return cursor.axis(mesh).map(|axis| dimension.axes.push(axis));
            }
            dimension.is_closed = false;
            cursor.expect(b'?')
        })?;
        Ok(dimension)
    }

    fn axes(&mut self, mesh: &Mesh) -> Result<Vec<AxisRef>> {
        self.list(b"{}", |cursor| cursor.axis(mesh))
    }

    /// `'x'`, `'x':(2)4`, or the axis's number in quotes.
    fn axis(&mut self, mesh: &Mesh) -> Result<AxisRef> {
        let (start, name) = (self.offset(), self.text()?);
        let axis = mesh.axes.iter().position(|(axis, _)| *axis == name).or_else(|| name.parse().ok());
        let axis = axis.ok_or_else(|| self.error_since(start, format_args!("the mesh has no axis {name:?}")))?;
        let sub_axis = if self.eat(b':') { Some((self.enclosed(b"()", Self::read)?, self.integer()?)) } else { None };
        Ok(AxisRef { axis, sub_axis })
    }
}

impl Output<'_> {
    pub fn sharding(&mut self, sharding: &Sharding, with_metadata: bool) -> &mut Self {
        self.str("{");
        match &sharding.kind {
            ShardingKind::Replicated => self.str("replicated"),
            ShardingKind::Manual => self.str("manual"),
            ShardingKind::Unknown => self.str("unknown"),
            ShardingKind::Unreduced => self.str("unreduced"),
            ShardingKind::Maximal(device) => self.str("maximal device=").int(*device),
            ShardingKind::Tiled(tiling) => self.tiling(tiling),
            ShardingKind::Named(named) => self.named_sharding(named),
            ShardingKind::Tuple(parts) => {
                return self.numbered(parts, |out, part| out.sharding(part, with_metadata)).str("}");
            }
        };
        let is_named = matches!(sharding.kind, ShardingKind::Named(_));
        self.join("", sharding.group.filter(|_| !is_named), |out, group| match group {
            ShardGroup::As(id) => out.str(" shard_as ").int(id),
            ShardGroup::Like(id) => out.str(" shard_like ").int(id),
        });
        let key = if is_named { ", metadata=" } else { " metadata=" };
        let out = match &sharding.metadata[..] {
            all if all.is_empty() || !with_metadata => self,
            [one] if !is_named => self.str(key).put(one),
            all => self.str(key).str("{").join(", ", all, Self::put).str("}"),
        };
        out.str("}")
    }

    fn tiling(&mut self, tiling: &Tiling) -> &mut Self {
        self.str("devices=[").ints(",", &tiling.dims).str("]");
        match &tiling.devices {
            Devices::Listed(devices) => self.ints(",", devices),
            Devices::Iota(order) => self.str("<=").put(order),
        };
        match &tiling.subgroups[..] {
            [] => self,
            [Subgroup::Replicated] => self.str(" last_tile_dim_replicate"),
            all => self.str(" last_tile_dims={").join(", ", all, |out, &it| out.str(SUBGROUPS[it as usize].0)).str("}"),
        }
    }

    fn named_sharding(&mut self, named: &NamedSharding) -> &mut Self {
        let NamedSharding { mesh, dimensions, replicated, unreduced, reduction, manual } = named;
        let reduction = if *reduction == Reduction::Sum { "" } else { REDUCTIONS[*reduction as usize].0 };
        let is_all = |axes: &[AxisRef]| mesh.all_axes().eq(axes.iter().copied());
        self.put(mesh);
        match (dimensions.is_empty() && replicated.is_empty(), &unreduced[..], &manual[..]) {
            (true, [], []) => return self.str(if mesh.single_device().is_some() { "" } else { ", replicated" }),
            (true, [], all) if is_all(all) => return self.str(", manual"),
            (true, all, []) if is_all(all) => {
                return self.str(if reduction.is_empty() { ", unreduced" } else { ", unreduced=" }).str(reduction);
            }
            _ => {}
        }
        self.str(", [");
        self.join(", ", dimensions, |out, DimensionSharding { axes, is_closed }| {
            let open = if axes.is_empty() { "?}" } else { ", ?}" };
            out.str("{").axes(mesh, axes, ", ").str(if *is_closed { "}" } else { open })
        });
        self.str("]");
        for (key, how, axes) in
            [("replicated", "", replicated), ("unreduced", reduction, unreduced), ("manual", "", manual)]
        {
            if !axes.is_empty() {
                self.str(", ").str(key).str("=").str(how).str("{").axes(mesh, axes, ", ").str("}");
            }
        }
        self
    }

    fn axes(&mut self, mesh: &Mesh, axes: &[AxisRef], separator: &str) -> &mut Self {
        self.join(separator, axes, |out, axis| {
            match mesh.axes.get(axis.axis) {
                Some((name, _)) => out.quoted("'", name.as_bytes()),
                None => out.str("'").int(axis.axis as i64).str("'"),
            };
            out.join("", axis.sub_axis, |out, (before, size)| out.str(":(").int(before).str(")").int(size))
        })
    }
}
