"""Writes the bytecode in this directory from the tests beside it, with the real dialects. Needs jax 0.12.2."""

import io
from pathlib import Path

from jax._src.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

HERE = Path(__file__).parent
ARTIFACTS = {"stablehlo": ["1.27.0"], "shardy": ["1.27.0"], "versions": ["0.9.0", "1.0.0", "1.27.0"]}


def parse(name: str) -> ir.Module:
    return ir.Module.parse((HERE.parent / f"{name}.mlir").read_text())


def main() -> None:
    for name in "stablehlo", "mhlo", "chlo", "shardy":
        bytecode = io.BytesIO()
        parse(name).operation.write_bytecode(bytecode)
        (HERE / f"{name}.mlirbc").write_bytes(bytecode.getvalue())
    for name, versions in ARTIFACTS.items():
        for version in versions:
            artifact = stablehlo.serialize_portable_artifact(parse(name), version, allow_other_dialects=True)
            (HERE / f"{name}-{version}.mlirbc").write_bytes(artifact)


if __name__ == "__main__":
    with mlir.make_ir_context():
        main()
