//! Checks that arrangements of devices add up.

use super::{AxisRef, IotaOrder, Mesh, ReplicaGroups};
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayShape, is_permutation};

/// Checks that an array of these sizes has one place for each of `devices`.
pub(crate) fn check_device_count(sizes: &[i64], devices: i64) -> Result<(), Diagnostic> {
    match device_count(sizes)? {
        places if places == devices => Ok(()),
        places => Err(Diagnostic::new(format!("{sizes:?} has places for {places} devices, but {devices} are given"))),
    }
}

fn device_count(sizes: &[i64]) -> Result<i64, Diagnostic> {
    if sizes.len() > ArrayShape::MAX_RANK {
        return Err(Diagnostic::new(format!("devices are arranged in at most {} dimensions", ArrayShape::MAX_RANK)));
    }
    let count = sizes.iter().try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size >= 0));
    count.ok_or_else(|| Diagnostic::new(format!("devices cannot be arranged as {sizes:?}")))
}

impl IotaOrder {
    /// Checks that it has one device for each place in an array of these sizes.
    pub(crate) fn check(&self, sizes: &[i64]) -> Result<(), Diagnostic> {
        check_device_count(sizes, device_count(&self.dims)?)?;
        if self.dims.is_empty() || !is_permutation(self.permutation.iter().copied(), self.dims.len()) {
            let Self { dims, permutation } = self;
            return Err(Diagnostic::new(format!("{permutation:?} is not an order of the dimensions {dims:?}")));
        }
        Ok(())
    }
}

impl Mesh {
    /// The device of a mesh that has one and no axes.
    pub fn single_device(&self) -> Option<i64> {
        self.device_ids.first().copied().filter(|_| self.axes.is_empty())
    }

    /// Each axis, whole.
    pub fn all_axes(&self) -> impl Iterator<Item = AxisRef> {
        (0..self.axes.len()).map(|axis| AxisRef { axis, sub_axis: None })
    }

    /// Checks that it has one device for each place.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        let sizes: Vec<_> = self.axes.iter().map(|(_, size)| *size).collect();
        match (&self.iota, self.device_ids.len()) {
            (Some(order), _) => order.check(&sizes),
            (None, 0) => device_count(&sizes).map(drop),
            (None, devices) => check_device_count(&sizes, devices as i64),
        }
    }

    /// Checks the mesh, and that it has these axes.
    pub(crate) fn check_axes<'a>(&self, axes: impl IntoIterator<Item = &'a AxisRef>) -> Result<(), Diagnostic> {
        match axes.into_iter().find(|it| it.axis >= self.axes.len()) {
            Some(missing) => Err(Diagnostic::new(format!("the mesh has no axis {}", missing.axis))),
            None => self.check(),
        }
    }
}

impl ReplicaGroups {
    /// Checks that a compact form describes any groups at all.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        match self {
            Self::Listed(_) => Ok(()),
            Self::Iota { groups, size, order } => order.check(&[*groups, *size]),
            Self::MeshAxes { mesh, axes } => mesh.check_axes(axes),
        }
    }
}
