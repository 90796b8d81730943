"""Writes normalize.jax, a JAX export with a symbolic batch, beside this file. Needs jax and flatbuffers."""

from pathlib import Path

import jax


def normalize(x: jax.Array) -> jax.Array:
    return x / x.sum(axis=1, keepdims=True)


# Keeps the paths of this file's callers out of the export.
jax.config.update("jax_traceback_in_locations_limit", 0)
rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch, 2"), "float32")
Path(__file__).with_name("normalize.jax").write_bytes(jax.export.export(jax.jit(normalize))(rows).serialize())
