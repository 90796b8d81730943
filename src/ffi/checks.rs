//! The built-in targets that test a program's own values: StableHLO's `check.*`, and JAX's `shape_assertion`.

use super::{CallSite, HandlerError, MemrefView, Registry, RemainingOperands, TensorMut, TensorRef};
use crate::ir::ArrayShape;
use crate::runtime::{Tolerance, worst_difference};

pub(super) fn register(registry: &mut Registry) {
    for (target, tolerance) in [
        ("check.expect_eq", Tolerance::default()),
        ("check.expect_almost_eq", Tolerance { absolute: 1e-3, ..Tolerance::default() }),
        ("check.expect_close", Tolerance { ulps: 3, ..Tolerance::default() }),
    ] {
        registry.register_with(target, move |site| {
            let shape = common_shape(site)?;
            Ok(move |found: MemrefView, expected: MemrefView| expect(&shape, found, expected, tolerance))
        });
    }
    registry.register_with("check.eq", |site| {
        let shape = common_shape(site)?;
        let tolerance = Tolerance { absolute: 1e-4, ..Tolerance::default() };
        Ok(move |found: MemrefView, expected: MemrefView, mut equal: TensorMut<bool>| {
            equal.fill(true);
            expect(&shape, found, expected, tolerance)
        })
    });
    registry.register_with("shape_assertion", |site| {
        let template: String = site.attribute("error_message")?;
        Ok(move |holds: TensorRef<bool>, values: RemainingOperands| {
            if !holds.contains(&false) {
                return Ok(());
            }
            let mut message = template.clone();
            for (index, value) in values.enumerate().filter(|(_, value)| !value.data.is_empty()) {
                let mut text = String::new();
                value.dtype.write_text(value.data, &mut text);
                message = message.replace(&format!("{{{index}}}"), &text);
            }
            Err(message.into())
        })
    });
}

fn expect(
    shape: &ArrayShape,
    found: MemrefView,
    expected: MemrefView,
    tolerance: Tolerance,
) -> Result<(), HandlerError> {
    worst_difference(shape, found.data, expected.data, tolerance).map_or(Ok(()), |worst| Err(worst.into()))
}

fn common_shape(site: &CallSite<'_>) -> Result<ArrayShape, HandlerError> {
    match site.operands {
        [found, expected] if (found.element, &found.dims) == (expected.element, &expected.dims) => Ok(found.clone()),
        [found, expected] => Err(format!("{found} cannot be compared with {expected}").into()),
        other => Err(format!("it compares two operands, not {}", other.len()).into()),
    }
}
