"""The block that `--slowest` adds to the console."""

import heapq

from cctr.report.run import Run


def with_slowest(lines: list[str], run: Run, count: int) -> list[str]:
    """`lines` end in the closing line, and so does the result."""
    ran = (result for result in run.results() if result.attempt)
    slowest = heapq.nlargest(count, ran, key=lambda result: result.seconds)
    if not slowest:
        return lines
    width = len(f"{slowest[0].seconds:.2f}")
    rows = (
        f"  {result.seconds:{width}.2f}s {result.case.label}"
        f" ({result.case.file}:{result.case.line})"
        for result in slowest
    )
    return [*lines[:-1], "Slowest:", *rows, "", lines[-1]]
