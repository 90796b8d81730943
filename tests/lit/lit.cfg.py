"""Tells lit what the tests are and where the commands are. `cargo test` and tools/lit give the two parameters."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lit.formats

if TYPE_CHECKING:
    # lit defines these before it runs this file.
    config: Any = None
    lit_config: Any = None

commands = Path(lit_config.params["commands"]).resolve()

config.name = "hlo-bridge"
config.test_format = lit.formats.ShTest()
config.suffixes = [".hlo", ".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(commands / "lit")
config.environment["PATH"] = os.pathsep.join([str(commands), lit_config.params["llvm"], os.environ["PATH"]])
config.substitutions.append(("%root", str(Path(__file__).resolve().parents[2])))
config.substitutions.append(("%{python}", sys.executable))
