"""A row of the results, and the clocks behind it."""

import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

ROUNDS = 3


class Failure(Exception):
    """One of our commands failed, or gave other results than XLA."""


@dataclass(frozen=True)
class Row:
    job: str
    workload: str
    xla_s: float
    ours_s: float

    @property
    def ratio(self) -> float:
        return self.xla_s / self.ours_s


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def command(*words: object) -> None:
    done = subprocess.run([str(word) for word in words], check=False, capture_output=True, text=True)
    if done.returncode:
        raise Failure(done.stderr.strip()[:500] or f"{words[0]} ended with status {done.returncode}")


def medians(job: str, workload: str, rounds: list[tuple[float, float]]) -> Row:
    return Row(job, workload, statistics.median(xla for xla, _ in rounds), statistics.median(it for _, it in rounds))
