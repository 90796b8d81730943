#!/usr/bin/env python3
"""Prints src/scalar/math/coefficients.rs: minimax fits, by Remez's exchange on a grid. Needs mpmath."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from mpmath import mp

mp.dps = 60
Real = Any
Function = Callable[[Real], Real]


@dataclass
class Fit:
    """A polynomial that stands for `target`. `weight` turns its error into the relative error of the function."""

    name: str
    doc: str
    interval: tuple[float, float]
    target: Function
    weight: Function
    terms: tuple[int, int]  # for f32 and f64


def evaluate(coefficients: list[Real], x: Real) -> Real:
    """The polynomial with these coefficients, lowest power first."""
    return mp.polyval(coefficients[::-1], x)


def minimax(fit: Fit, terms: int, divisor_terms: int = 1) -> tuple[list[Real], list[Real], Real]:
    """The numerator, the denominator and the largest weighted error."""
    low, high = fit.interval
    size, count = 601, terms + divisor_terms
    grid = [low + (high - low) * mp.sin(mp.pi / 2 * (i + 0.4) / size) ** 2 for i in range(size)]
    values, weights = [fit.target(x) for x in grid], [abs(fit.weight(x)) for x in grid]
    reference = [int((i + 0.7) * size / (count + 0.1)) for i in range(count)]
    divisor = [mp.one]
    for _ in range(12):
        rows = [
            [grid[i] ** k for k in range(terms)]
            + [-values[i] * grid[i] ** k for k in range(1, divisor_terms)]
            + [(-1) ** row * evaluate(divisor, grid[i]) / weights[i]]
            for row, i in enumerate(reference)
        ]
        solution = list(mp.lu_solve(rows, [values[i] for i in reference]))
        dividend, divisor = solution[:terms], [mp.one, *solution[terms:-1]]
        errors = [(evaluate(dividend, x) / evaluate(divisor, x) - y) * w for x, y, w in zip(grid, values, weights)]
        reference = extremes(errors, count) or reference
    return dividend, divisor, max(map(abs, errors))


def extremes(errors: list[Real], count: int) -> list[int]:
    """Where `count` errors of alternating sign are largest."""
    runs = groupby(range(len(errors)), lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks if len(peaks) == count else []


def odd_tail(name: str, function: Function, limit: float, terms: tuple[int, int]) -> Fit:
    """Fits `(f(x) - x) / x³` in `x²`."""
    return Fit(
        name.upper(),
        f"`({name}(x) - x) / x³` in `x²`, for `|x| <= {limit}`",
        (0, limit**2),
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        terms,
    )


def odd_ratio(name: str, function: Function, limit: float, terms: tuple[int, int]) -> Fit:
    """Fits `f(x) / x` in `x²`."""
    return Fit(
        f"{name.upper()}_RATIO",
        f"`{name}(x) / x` in `x²`, for `|x| <= {limit}`",
        (0, limit**2),
        lambda z: function(mp.sqrt(z)) / mp.sqrt(z),
        lambda z: mp.sqrt(z) / function(mp.sqrt(z)),
        terms,
    )


def exp_tail(name: str, function: Function, limit: float, terms: tuple[int, int]) -> Fit:
    """Fits `(exp(x) - 1 - x) / x²`, for use in `function`."""
    doc = f"`(exp(x) - 1 - x) / x²`, for `|x| <= {limit}`"
    return Fit(name, doc, (-limit, limit), lambda x: (mp.expm1(x) - x) / x**2, lambda x: x**2 / function(x), terms)


POLYNOMIALS = [
    exp_tail("EXP", mp.exp, 0.694, (6, 12)),
    exp_tail("EXPM1", mp.expm1, 0.347, (5, 10)),
    odd_tail("atanh", mp.atanh, 0.172, (3, 7)),
    odd_tail("sinh", mp.sinh, 1, (3, 7)),
    odd_tail("sin", mp.sin, 0.8, (3, 6)),
    odd_tail("asin", mp.asin, 0.5, (5, 12)),
    odd_tail("atan", mp.atan, 1, (8, 20)),
    Fit(
        "COS",
        "`(cos(x) - 1) / x²` in `x²`, for `|x| <= 0.8`",
        (0, 0.64),
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        (4, 7),
    ),
    Fit("CBRT", "`cbrt(x)`, for `x` from 0.35 to 2.83", (0.35, 2.83), mp.cbrt, lambda x: 1 / mp.cbrt(x), (4, 4)),
]
# For f32 only. `terms` counts those of the numerator and of the denominator.
RATIONALS = [odd_ratio("tanh", mp.tanh, 8.2, (5, 5)), odd_ratio("erf", mp.erf, 3.8, (6, 6))]
# For f64 only.
DOUBLES = [
    replace(odd_ratio("erf", mp.erf, 1, (0, 12)), name="ERF_SMALL"),
    Fit(
        "ERFC_SCALED",
        "`erfc(x) exp(x²)` in `1 / (x + 2) - 0.25`, for `x` from 1 to 6",
        (1 / 8 - 0.25, 1 / 3 - 0.25),
        lambda t: mp.erfc(1 / (t + 0.25) - 2) * mp.exp((1 / (t + 0.25) - 2) ** 2),
        lambda t: mp.exp(-((1 / (t + 0.25) - 2) ** 2)),
        (0, 12),
    ),
    Fit("POWER_LOG2", "`log2((1 + x) / (1 - x)) / x` in `x²`, for `|x| <= 0.172`", (0, 0.172**2),
        lambda z: 2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) / mp.ln2, lambda z: mp.ln2 / 2, (0, 5)),
    Fit("POWER_EXP2", "`(exp2(x) - 1) / x`, for `|x| <= 0.5`", (-0.5, 0.5),
        lambda x: (2**x - 1) / x, lambda x: x / 2**x, (0, 6)),
]  # fmt: skip


def rust(coefficients: list[Real], single: bool) -> str:
    """A slice of literals that round to the nearest f32 or f64."""
    if single:
        return "&[" + ", ".join(f"{struct.unpack('f', struct.pack('f', c))[0]:.8e}" for c in coefficients) + "]"
    return "&[" + ", ".join(repr(float(c)) for c in coefficients) + "]"


def main() -> None:
    """Prints each fit with its error before rounding."""
    print("//! Minimax coefficients, lowest power first. `tools/fit_polynomials.py | rustfmt` writes this file.\n")
    print('#![allow(clippy::approx_constant, reason = "a fit may land near a constant")]\n')
    print("/// One polynomial for f32 and one for f64.\npub type ByPrecision = [&'static [f64]; 2];")
    for fit in POLYNOMIALS:
        (single, _, single_error), (double, _, double_error) = (minimax(fit, terms) for terms in fit.terms)
        print(f"\n/// {fit.doc}. Errors: {float(single_error):.1e}, {float(double_error):.1e}.")
        print(f"pub const {fit.name}: ByPrecision = [{rust(single, True)}, {rust(double, False)}];")
    for fit in RATIONALS:
        dividend, divisor, error = minimax(fit, *fit.terms)
        print(f"\n/// The numerator and denominator of {fit.doc}. Error: {float(error):.1e}.")
        print(f"pub const {fit.name}: [&[f64]; 2] = [{rust(dividend, True)}, {rust(divisor, True)}];")
    for fit in DOUBLES:
        double, _, error = minimax(fit, fit.terms[1])
        print(f"\n/// {fit.doc}. Error: {float(error):.1e}.\npub const {fit.name}: &[f64] = {rust(double, False)};")


if __name__ == "__main__":
    main()
