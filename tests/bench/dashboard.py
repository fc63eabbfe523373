"""The dashboard's calls on the Wikispeedia store, and what they do to pages that pass meanwhile."""

import argparse
import contextlib
import multiprocessing
import os
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from bench.report import print_table, progress, spread, verdict
from support.manuals import PYTHON_MANUAL
from support.nginx import running_nginx
from support.program import Proxy, Wornpath

PAGE = "/wiki/United_States"  # the busiest
CALLS = {
    "overview": {},
    "findings": {"limit": 50},
    "pages": {"limit": 5000},
    "page": {"url": PAGE},
    "map": {},
    "playground": {"clues": f"{PAGE} /wiki/Europe"},
    "why": {"url": "/wiki/Europe", "on": PAGE},
    "controls": {},
    "comparison": {},
    "health": {},
}


def milliseconds(proxy: Proxy, name: str) -> float:
    """Until the answer has been parsed."""
    start = time.perf_counter()
    proxy.api(name, CALLS[name])
    return (time.perf_counter() - start) * 1000


def page_waits(proxy: Proxy, seconds: int) -> tuple[float, float]:
    """The median and 99th percentile, in milliseconds, for one reader who opens a page every 5 ms."""
    waits, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        start = time.perf_counter()
        assert proxy.navigate(PAGE, len(waits), "/wiki/Europe").status == 200
        waits.append((time.perf_counter() - start) * 1000)
        time.sleep(0.005)
    return statistics.median(waits), statistics.quantiles(waits, n=100)[-1]


@contextlib.contextmanager
def asking_without_pause(proxy: Proxy) -> Iterator[None]:
    """From another process, so that this one's own work does not hold up its reader."""

    def ask() -> None:
        os.nice(10)
        while True:
            for name in CALLS:
                milliseconds(proxy, name)

    owner = multiprocessing.get_context("fork").Process(target=ask)
    owner.start()
    try:
        yield
        assert owner.is_alive(), "a call failed"
    finally:
        owner.kill()
        owner.join()


def measure(folder: Path, options: argparse.Namespace) -> None:
    files = sorted(Path(os.environ.get("WORNPATH_DATA", "")).glob("wikispeedia-*.csv.gz"))
    if not files:
        progress("dashboard: skipped, as WORNPATH_DATA names no folder with Wikispeedia")
        return
    directives = f"location / {{ root {PYTHON_MANUAL}; try_files /library/zlib.html =404; }}"
    with running_nginx(folder / "origin", directives) as origin, Wornpath(folder) as wornpath:
        del wornpath.env["G_SLICE"]
        wornpath.run("import", *files)
        proxy = wornpath.reverse(origin, {"crawl.enabled": "off"}, site="https://wikispeedia.example")
        time.sleep(2)
        first = milliseconds(proxy, "overview")
        times = {name: [milliseconds(proxy, name) for _ in range(options.rounds)] for name in CALLS}
        print_table(
            "The dashboard on Wikispeedia",
            [["call", "ms"], *([name, spread(times[name], 0)] for name in CALLS)],
        )
        print(
            " ", verdict("each under 300 ms", all(statistics.median(taken) < 300 for taken in times.values()))
        )
        print(" ", verdict(f"the first call, which loads the history, {first:.0f} ms", first < 300))
        ratios = []
        for _ in range(options.rounds):
            alone = page_waits(proxy, options.seconds)
            with asking_without_pause(proxy):
                ratios.append(
                    [busy / quiet for busy, quiet in zip(page_waits(proxy, options.seconds), alone)]
                )
        medians, slows = map(list, zip(*ratios))
        print(
            f"  A page's wait meanwhile, as a multiple: median {spread(medians, 2)}, 99% {spread(slows, 2)}"
        )
