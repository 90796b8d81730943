"""Times a custom call with 16 attributes inside a compiled loop, in hlo-run and in XLA:CPU, with the same library.

Needs jax and g++, and `cargo build --release`. Prints the best time per call of each, and how much of it is the handler's.
"""

import argparse
import ctypes
import json
import subprocess
import tempfile
import timeit
from pathlib import Path

import jax
import numpy as np

HERE = Path(__file__).resolve().parent
CALLS = 10_000
RUNS = 1000
ATTRIBUTES = {f"{letter}{digit}": np.int32(digit) for letter in "abcd" for digit in range(4)}


@jax.jit
def loop(start: jax.Array) -> jax.Array:
    call = jax.ffi.ffi_call("sum", jax.ShapeDtypeStruct((), np.int32))
    total: jax.Array = jax.lax.fori_loop(0, CALLS, lambda _, x: call(x, **ATTRIBUTES), start)
    return total


@jax.jit
def without_host(start: jax.Array) -> jax.Array:
    total: jax.Array = jax.ffi.ffi_call("sum_repeatedly", jax.ShapeDtypeStruct((), np.int32))(start, **ATTRIBUTES)
    return total


def best_run(hlo_run: Path, folder: Path, program: str, *flags: str) -> float:
    (folder / "program.mlir").write_text(program)
    arguments = f"program.mlir --ffi handler.so --inputs start.npy --repeat {RUNS} --stats stats.json"
    subprocess.run([str(hlo_run), *arguments.split(), *flags], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return float(min(json.loads((folder / "stats.json").read_text())["run_s"]))


def compare(hlo_run: Path, folder: Path) -> None:
    library, start = folder / "handler.so", np.int32(1)
    flags = ["-std=c++17", "-O2", "-DNDEBUG", f"-DCALLS={CALLS}", "-w", "-shared", "-fPIC", "-I", jax.ffi.include_dir()]
    subprocess.run(["g++", *flags, str(HERE / "handler.cc"), "-o", str(library)], check=True)
    jax.ffi.register_ffi_target("sum", jax.ffi.pycapsule(ctypes.CDLL(str(library)).sum), platform="cpu")

    np.save(folder / "start.npy", start)
    np.save(folder / "total.npy", loop(start))
    xla = min(timeit.repeat(lambda: loop(start).block_until_ready(), number=1, repeat=RUNS))
    ours = best_run(hlo_run, folder, loop.lower(start).as_text(), "--expect", "total.npy")
    handler = best_run(hlo_run, folder, without_host.lower(start).as_text())
    for host, seconds in ("hlo-run", ours), ("XLA:CPU", xla):
        print(f"{host}: {seconds / CALLS * 1e9:.0f} ns a call, {(seconds - handler) / CALLS * 1e9:.0f} ns in the host")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hlo-run", type=Path, default=HERE.parents[1] / "target/release/hlo-run")
    with tempfile.TemporaryDirectory() as scratch:
        compare(parser.parse_args().hlo_run.resolve(), Path(scratch))
