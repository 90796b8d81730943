"""Times our whole process, from file to file, against XLA from bytes in memory to bytes in memory."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jax._src.interpreters import mlir as jax_mlir
from jax._src.lib import _jax
from jaxlib import _hlo
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from .timing import ROUNDS, Failure, Row, command, medians, timed

# Below this much HLO text, a conversion is mostly the start of a process.
SMALLEST_BYTES = 100_000


def print_hlo(module: Any) -> str:
    options = _hlo.HloPrintOptions()
    options.print_large_constants = True
    return str(module.to_string(options))


def read_hlo(text: bytes) -> Any:
    return _hlo.hlo_module_from_text(text.decode())


def read_proto(proto: bytes) -> Any:
    return _hlo.HloModule.from_serialized_hlo_module_proto(proto)


def read_mlir(source: bytes) -> Any:
    return _jax.mlir.mlir_module_to_xla_computation(source)


def reprint_s(text: bytes) -> float:
    return timed(lambda it: print_hlo(_hlo.hlo_module_from_text(it)), text.decode())[0]


def write_proto_s(text: bytes) -> float:
    return timed(lambda it: _hlo.hlo_module_from_text(it).as_serialized_hlo_module_proto(), text.decode())[0]


def read_proto_s(proto: bytes) -> float:
    return timed(lambda: print_hlo(read_proto(proto)))[0]


def import_s(text: bytes) -> float:
    """Python forces a detour through a proto, which is not counted."""
    parse_s, module = timed(_hlo.hlo_module_from_text, text.decode())
    computation = _hlo.XlaComputation(module.as_serialized_hlo_module_proto())
    convert_s = timed(_jax.mlir.xla_computation_to_mlir_module, computation)[0]
    return parse_s + convert_s - timed(computation.as_hlo_module)[0]


def export_s(source: bytes) -> float:
    """Likewise without the detour."""
    convert_s, computation = timed(read_mlir, source)
    return convert_s + timed(print_hlo, computation.as_hlo_module())[0]


class Job(NamedTuple):
    group: str
    name: str
    source: str
    command: list[str]
    xla_s: Callable[[bytes], float]
    read_output: Callable[[bytes], Any]


JOBS = [
    Job("convert", "HLO to HLO", "hlo", ["hlo-opt"], reprint_s, read_hlo),
    Job("convert", "HLO to MLIR", "hlo", ["hlo-to-mlir", "--debug-info"], import_s, read_mlir),
    Job("convert", "MLIR to HLO", "mlir", ["mlir-to-hlo"], export_s, read_hlo),
    Job("binary", "HLO to proto", "hlo", ["hlo-opt", "--emit", "proto"], write_proto_s, read_proto),
    Job("binary", "proto to HLO", "pb", ["hlo-opt", "--emit", "hlo"], read_proto_s, read_hlo),
    Job("binary", "bytecode to HLO", "mlirbc", ["mlir-to-hlo"], export_s, read_hlo),
    Job("binary", "artifact to HLO", "artifact", ["mlir-to-hlo"], export_s, read_hlo),
]


def every_form(text: str) -> dict[str, bytes]:
    """A program as XLA writes it, by file extension."""
    module = read_mlir(text.encode()).as_hlo_module()
    return {
        "mlir": text.encode(),
        "hlo": print_hlo(module).encode(),
        "pb": module.as_serialized_hlo_module_proto(),
        "mlirbc": jax_mlir.module_to_bytecode(ir.Module.parse(text, jax_mlir.make_ir_context())),
        "artifact": _jax.mlir.serialize_portable_artifact(text, stablehlo.get_current_version()),
    }


def convert(name: str, mlir: Path, commands: Path) -> Iterator[Row]:
    forms, output = every_form(mlir.read_text()), mlir.with_name("converted")
    if len(forms["hlo"]) < SMALLEST_BYTES:
        return
    for job in JOBS:
        source, (tool, *flags) = mlir.with_suffix(f".{job.source}"), job.command
        source.write_bytes(forms[job.source])
        rounds = []
        for _ in range(ROUNDS):
            output.unlink(missing_ok=True)
            ours_s = timed(command, commands / tool, source, *flags, "-o", output)[0]
            rounds.append((job.xla_s(forms[job.source]), ours_s))
        try:
            job.read_output(output.read_bytes())
        except (RuntimeError, ValueError) as error:
            raise Failure(f"XLA cannot read the output of {tool}: {str(error)[:300]}") from None
        yield medians(job.group, f"{name}, {job.name}", rounds)
