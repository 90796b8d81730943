"""Shows timings as Markdown tables and as a bar chart."""

import math
import statistics
from html import escape

from .timing import Row

JOBS = ("run", "compile", "convert", "binary")


def by_job(rows: list[Row]) -> dict[str, list[Row]]:
    return {job: chosen for job in JOBS if (chosen := [row for row in rows if row.job == job])}


def mean_ratio(rows: list[Row]) -> float:
    return statistics.geometric_mean(row.ratio for row in rows)


def tables(rows: list[Row]) -> str:
    lines = []
    for job, chosen in by_job(rows).items():
        lines += [f"| {job} | XLA, ms | hlo-bridge, ms | times as fast |", "| --- | --: | --: | --: |"]
        lines += [f"| {it.workload} | {it.xla_s * 1e3:.3f} | {it.ours_s * 1e3:.3f} | {it.ratio:.2f} |" for it in chosen]
        lines += [f"| geometric mean | | | {mean_ratio(chosen):.2f} |", ""]
    return "\n".join(lines)


def chart(rows: list[Row]) -> str:
    """Bars on a logarithmic scale, from a line where both take as long."""
    per_doubling, line_height = 56, 18
    doublings = [math.log2(row.ratio) for row in rows]
    origin = 290 - per_doubling * min(0, *doublings)
    width = origin + per_doubling * max(2, *doublings) + 60
    parts, y = [], 0
    for job, chosen in by_job(rows).items():
        y += 2 * line_height
        title = f"{job}: {mean_ratio(chosen):.1f} times as fast as XLA (geometric mean)"
        parts.append(f'<text x="10" y="{y - 6}" font-weight="bold">{title}</text>')
        parts.append(f'<path d="M{origin:.0f} {y}v{line_height * len(chosen)}" stroke="#555"/>')
        for row in sorted(chosen, key=lambda row: -row.ratio):
            length = per_doubling * math.log2(row.ratio)
            colour = "#2b7bba" if length >= 0 else "#d95f02"
            parts += [
                f'<text x="280" y="{y + 13}" text-anchor="end">{escape(row.workload)}</text>',
                f'<path d="M{origin:.0f} {y + 9}h{length:.1f}" stroke="{colour}" stroke-width="13"/>',
                f'<text x="{origin + max(length, 0) + 5:.0f}" y="{y + 13}">{row.ratio:.1f}</text>',
            ]
            y += line_height
    size = f'width="{width:.0f}" height="{y + line_height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
