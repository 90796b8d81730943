"""Times one program in XLA and in our commands, and checks that they agree."""

import json
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax._src.lib import _jax

from .convert import convert
from .timing import ROUNDS, Failure, Row, command, medians, timed
from .workloads import Program

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # Spares each of XLA's calls a hop to another thread.

SAMPLE_S = 0.3
# The greatest error that passes, as a fraction of a result's largest magnitude.
TOLERANCE = {
    "float8_e4m3fn": 0.13,
    "bfloat16": 0.02,
    "float16": 0.01,
    "float32": 1e-3,
    "complex64": 1e-3,
    "float64": 1e-8,
}


def lower(function: Callable[..., Any], arguments: list[Any]) -> str:
    return str(jax.export.export(jax.jit(function, keep_unused=True))(*arguments).mlir_module())


def xla_compile(text: str) -> Any:
    device = jax.devices("cpu")[0]
    return device.client.compile_and_load(text, _jax.DeviceList((device,)), _jax.CompileOptions())


def xla_call(executable: Any, arguments: list[Any]) -> list[Any]:
    return [result.block_until_ready() for result in executable.execute(arguments)]


def xla_run_s(executable: Any, inputs: list[Any]) -> tuple[float, int, list[Any]]:
    """The median time of a call, the number of calls timed, and the results.

    Python's share is taken off: the time of a program that does nothing, with as many arguments and results.
    """
    arguments, scalars = [jax.device_put(array) for array in inputs], [jax.device_put(np.float32(0)) for _ in inputs]
    results = [np.asarray(result) for result in xla_call(executable, arguments)]
    idle = xla_compile(lower(lambda *_: [np.int32(n) for n in range(len(results))], scalars))
    xla_call(idle, scalars)
    samples: list[float] = []
    end = time.perf_counter() + SAMPLE_S
    while time.perf_counter() < end or len(samples) < 3:
        samples.append(timed(xla_call, executable, arguments)[0] - timed(xla_call, idle, scalars)[0])
    return statistics.median(samples), len(samples), results


def check(expected: list[Any], saved: Path) -> None:
    with np.load(saved) as archive:
        found = [archive[f"arr_{index}"] for index in range(len(archive.files))]
    if [(array.shape, array.itemsize) for array in found] != [(array.shape, array.itemsize) for array in expected]:
        raise Failure("the results' shapes differ from XLA's")
    for index, (want, got) in enumerate(zip(expected, found, strict=True)):
        # NumPy's files name no type for the narrow floats.
        wanted, actual = (array.view(want.dtype).astype("complex128") for array in (want, got))
        error = np.abs(actual - wanted).max()
        if not error <= TOLERANCE.get(want.dtype.name, 0) * np.abs(wanted).max():
            raise Failure(f"result {index} differs from XLA's by {error:.3g}")


def compile_and_run(name: str, source: Path, inputs: list[Any], commands: Path) -> Iterator[Row]:
    """The two sides take turns, so that a change in the machine's load falls on both."""
    text = source.read_text()
    arguments, saved, stats = (source.with_name(file) for file in ("inputs.npz", "results.npz", "stats.json"))
    np.savez(arguments, *inputs)
    compiles, runs = [], []
    for _ in range(ROUNDS):
        compile_s, executable = timed(xla_compile, text)
        run_s, calls, expected = xla_run_s(executable, inputs)
        flags = ["--inputs", arguments, "-o", saved, "--repeat", calls + 1, "--stats", stats]
        command(commands / "hlo-run", source, *flags)
        check(expected, saved)
        ours = json.loads(stats.read_text())
        compiles.append((compile_s, ours["compile_s"]))
        runs.append((run_s, statistics.median(ours["run_s"][1:])))
    yield medians("run", name, runs)
    yield medians("compile", name, compiles)


def measure(name: str, program: Program, commands: Path, folder: Path) -> Iterator[Row]:
    function, arguments = program
    source = folder / "program.mlir"
    source.write_text(lower(function, arguments))
    xla_compile(lower(lambda x: jax.numpy.tanh(x @ x), [np.ones((8, 8), "float32")]))  # XLA's first compile is slower.
    yield from compile_and_run(name, source, jax.tree.leaves(arguments), commands)
    yield from convert(name, source, commands)
