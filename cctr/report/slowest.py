"""The block that `--slowest` adds to the console."""

from cctr.report.run import Run
from cctr.report.summary import slowest_lines


def with_slowest(lines: list[str], run: Run, count: int) -> list[str]:
    rows = [f"  {row}" for row in slowest_lines(run, count)]
    return [*lines[:-1], "Slowest:", *rows, "", lines[-1]] if rows else lines
