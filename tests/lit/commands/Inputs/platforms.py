"""Writes platforms.jax beside this file: an export that gives 1 on the CPU and 2 elsewhere."""

from pathlib import Path

import jax


def which() -> jax.Array:
    value: jax.Array = jax.lax.platform_dependent(cpu=lambda: 1, default=lambda: 2)
    return value


jax.config.update("jax_traceback_in_locations_limit", 0)
exported = jax.export.export(jax.jit(which), platforms=["cuda", "cpu"])()
Path(__file__).with_name("platforms.jax").write_bytes(exported.serialize())
