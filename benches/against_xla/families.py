"""One op of each family, in each of the narrow and complex types."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from .workloads import Program, convolve, integers, normal, register

TYPES = {"f16": "float16", "bf16": "bfloat16", "f8": "float8_e4m3fn", "s8": "int8", "c64": "complex64"}


def values(dtype: str, *shape: int) -> Any:
    if dtype == "int8":
        return integers(-9, 10, *shape, dtype=dtype)
    if dtype == "complex64":
        return normal(*shape) + 1j * normal(*shape)
    return normal(*shape).astype(dtype)


def pool(x: Array) -> Any:
    return lax.reduce_window(x, jnp.zeros((), x.dtype), lax.add, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")


# Each function, and the shapes of its arguments.
FAMILIES: dict[str, tuple[Callable[..., Any], list[tuple[int, ...]]]] = {
    "arithmetic": (lambda x, y: x * y + x, [(701, 903), (701, 903)]),
    "math": (lambda x: jnp.tanh(x) if x.dtype != "int8" else x // 3, [(301, 903)]),
    "sum": (lambda x: x.sum(1, dtype=jnp.float32 if x.dtype.name == TYPES["f8"] else None), [(701, 1903)]),
    "window": (pool, [(4, 62, 62, 40)]),
    "dot": (jnp.matmul, [(210, 330), (330, 250)]),
    "convolution": (convolve, [(2, 30, 30, 20), (3, 3, 20, 40)]),
    "transpose": (jnp.transpose, [(901, 1003)]),
    "pad": (lambda x: jnp.pad(x, ((1, 1), (3, 4))), [(701, 903)]),
    "gather": (lambda x: x[jnp.arange(9000) * 7 % len(x)], [(5001, 70)]),
    "scatter": (lambda x, y: x.at[jnp.arange(len(y)) * 7 % len(x)].add(y), [(5001, 70), (3000, 70)]),
    "sort": (jnp.sort, [(40, 2001)]),
}


def program(family: str, dtype: str) -> Program:
    function, shapes = FAMILIES[family]
    return function, [values(dtype, *shape) for shape in shapes]


def register_all() -> None:
    for family in FAMILIES:
        for short, dtype in TYPES.items():
            register(f"types/{family}_{short}", partial(program, family, dtype))
