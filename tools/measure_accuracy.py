#!/usr/bin/env python3
"""Prints the table of errors in docs/numerics.md: hlo-run against NumPy's long double. Needs NumPy, on x86-64."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Array = Any


def erf(x: Array) -> Array:
    """By a series whose terms all have one sign."""
    x = np.clip(x, -6.5, 6.5)
    term = total = x
    for n in range(1, 150):
        term = term * (2 * x * x) / (2 * n + 1)
        total = total + term
    return total * np.exp(-x * x) / np.sqrt(np.arctan(np.longdouble(1)))


REAL: dict[str, Callable[..., Array]] = {
    "exp2": np.exp2,
    "exponential-minus-one": np.expm1,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "erf": erf,
    "log2": np.log2,
    "log-plus-one": np.log1p,
    "cbrt": np.cbrt,
    "power": np.power,
    "atan2": np.arctan2,
}
ALSO_COMPLEX: dict[str, Callable[..., Array]] = {
    "exponential": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sine": np.sin,
    "cosine": np.cos,
    **{name: getattr(np, name) for name in ["tan", "asin", "acos", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]},
}
TYPES = {"f32": np.float32, "f64": np.float64, "c64": np.complex64, "c128": np.complex128}


def samples(dtype: Any, count: int, random: np.random.Generator) -> Array:
    """Equal shares near 0, near 1, up to where `exp` overflows, of moderate size and of any size."""
    info = np.finfo(dtype)
    if np.issubdtype(dtype, np.complexfloating):
        return (samples(info.dtype, count, random) + 1j * samples(info.dtype, count, random)).astype(dtype)
    u = random.uniform(-1, 1, count)
    shares = [
        u,
        1 + u**9,
        u * info.maxexp * 0.75,
        np.exp2(u * 8),
        np.exp2(np.interp(u, [-1, 1], [info.minexp - info.nmant, info.maxexp])),
    ]
    return (np.choose(random.integers(len(shares), size=count), shares) * random.choice([-1, 1], count)).astype(dtype)


def run(command: str, opcode: str, element: str, operands: list[Array]) -> Array:
    """The result of one op."""
    shape = f"{element}[{len(operands[0])}]"
    parameters = "".join(f"p{i} = {shape} parameter({i})\n" for i in range(len(operands)))
    names = ", ".join(f"p{i}" for i in range(len(operands)))
    program = f"HloModule m\nENTRY main {{\n{parameters}ROOT y = {shape} {opcode}({names})\n}}\n"
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "inputs.npz"), Path(folder, "outputs.npz")
        np.savez(inputs, *operands)
        subprocess.run([command, "-", "--inputs", inputs, "-o", outputs], input=program, text=True, check=True)
        return np.load(outputs)["arr_0"]


def worst_ulps(found: Array, exact: Array) -> float:
    """Part by part. It is infinite if only one of the two is NaN."""
    if np.iscomplexobj(found):
        return max(worst_ulps(found.real, exact.real), worst_ulps(found.imag, exact.imag))
    rounded = exact.astype(found.dtype)
    errors = np.nan_to_num(abs(found - exact) / np.spacing(abs(rounded)), nan=np.inf, posinf=np.inf)
    return float(
        np.where(~np.isfinite(rounded) & ((found == rounded) | np.isnan(found) & np.isnan(rounded)), 0, errors).max()
    )


def main() -> None:
    """Prints a row for each function."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hlo-run", default="target/release/hlo-run")
    parser.add_argument("--samples", type=int, default=200_000)
    arguments = parser.parse_args()
    np.seterr(all="ignore")
    print("| op | " + " | ".join(TYPES) + " |\n" + "| --- " * (len(TYPES) + 1) + "|")
    for opcode, oracle in sorted((REAL | ALSO_COMPLEX).items()):
        cells = []
        for element, dtype in TYPES.items():
            if element.startswith("c") and opcode in REAL:
                cells.append("")
                continue
            random = np.random.default_rng(0)
            operands = [samples(dtype, arguments.samples, random) for _ in range(getattr(oracle, "nin", 1))]
            exact = oracle(*(x.astype(np.result_type(x, np.longdouble)) for x in operands))
            cells.append(f"{worst_ulps(run(arguments.hlo_run, opcode, element, operands), exact):.1f}")
        print(f"| `{opcode}` | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
