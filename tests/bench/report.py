"""Results go to standard output, progress to standard error."""

import statistics
import sys


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def spread(values: list[float], digits: int) -> str:
    """The median, with the least and the greatest."""
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f}-{max(values):.{digits}f})"


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def print_table(title: str, rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}")
    for row in rows:
        print("  " + "   ".join(map(str.ljust, row, widths)).rstrip(), flush=True)
