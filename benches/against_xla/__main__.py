"""Times hlo-bridge against XLA:CPU, side by side, and checks that the results agree.

run      one call, from arrays in memory to arrays in memory, less Python's share of XLA's call
compile  from StableHLO text in memory to code that is ready to call, with no cache
convert  our whole process against XLA in-process, on the programs with over 100 kB of HLO
binary   the same, to or from a proto, bytecode or a portable artifact

Each time is the median of three rounds. The status is 1 if a command fails or a result differs.
"""

import argparse
import fnmatch
import sys
import tempfile
from pathlib import Path

from . import families, report
from .measure import measure
from .timing import Failure, Row
from .workloads import WORKLOADS


def main() -> int:
    families.register_all()
    parser = argparse.ArgumentParser(
        "tools/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--only", default="programs/*", metavar="GLOB", help=f"default programs/*, of {', '.join(WORKLOADS)}"
    )
    parser.add_argument("--commands", type=Path, required=True, metavar="DIR", help="where hlo-run and the others are")
    parser.add_argument("--chart", type=Path, required=True, metavar="FILE.svg", help="where to draw the ratios")
    options = parser.parse_args()
    names = fnmatch.filter(WORKLOADS, options.only)
    if not names:
        parser.error(f"no workload matches {options.only}")

    rows: list[Row] = []
    failed = False
    for place, name in enumerate(names, 1):
        print(f"[{place}/{len(names)}] {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            try:
                rows += list(measure(name, WORKLOADS[name](), options.commands, Path(folder)))
            except Failure as failure:
                print(f"FAILED: {name}: {failure}\n")
                failed = True
    if rows:
        print(report.tables(rows))
        options.chart.write_text(report.chart(rows))
        print(f"The chart is in {options.chart}", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
