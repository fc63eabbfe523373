"""wornpath under strain: other work beside the pages, many connections, many clicks, and a long soak."""

import argparse
import contextlib
import itertools
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.contenders import LearningWornpath
from bench.cpu import PACED, check_bodies
from bench.importing import SITE, write_log
from bench.load import Load, Readers
from bench.report import print_table, progress, spread, verdict
from bench.site import running_site
from bench.usage import cpu_seconds_once_idle, megabytes
from support.manuals import SQLITE_MANUAL
from support.nginx import running_nginx
from support.site import ask, counter

IMPORTED_LINES = 1_000_000
QUERIES = [
    "read a file",
    "compress",
    "how to parse json",
    "asyncio.gather",
    "dictionarry",
    "thread safe queue",
]
SEARCHES_A_SECOND = 20
SOAK_SAMPLES = 10


@contextlib.contextmanager
def warm_wornpath(folder: Path) -> Iterator[tuple[LearningWornpath, Load]]:
    with contextlib.ExitStack() as stack:
        site = stack.enter_context(running_site(folder))
        wornpath, load = LearningWornpath(stack, folder / "wornpath", site), Load(site.paths, "gzip")
        wornpath.warm_up(load)
        check_bodies(wornpath, load)
        yield wornpath, load


@contextlib.contextmanager
def repeating(*jobs: Callable[[int], object]) -> Iterator[None]:
    """Each job runs again and again on a thread of its own. One that fails, fails the measure."""
    has_ended, failures = threading.Event(), []

    def repeat(job: Callable[[int], object]) -> None:
        try:
            for number in itertools.takewhile(lambda _: not has_ended.is_set(), itertools.count()):
                job(number)
        except BaseException as failure:
            failures.append(failure)

    threads = [threading.Thread(target=repeat, args=[job]) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        has_ended.set()
        for thread in threads:
            thread.join()
    assert not failures, failures


def latency_row(name: str, wornpath: LearningWornpath, load: Load, options: argparse.Namespace) -> list[str]:
    direct = Readers(wornpath.site.origin.port, wornpath.site.origin.url)
    pairs = [
        (wornpath.readers.run(load, options.seconds), direct.run(load, options.seconds))
        for _ in range(options.rounds)
    ]
    medians = [(through.median - straight.median) / 1000 for through, straight in pairs]
    slows = [(through.slow - straight.slow) / 1000 for through, straight in pairs]
    return [
        name,
        spread([through.answered / through.seconds for through, _ in pairs], 0),
        spread(medians, 2),
        spread(slows, 2),
        spread([through.slow / 1000 for through, _ in pairs], 2),
        verdict("under 2 ms added", statistics.median(slows) < 2),
    ]


def measure_latency(folder: Path, options: argparse.Namespace) -> None:
    log = folder / "access.log"
    write_log(log, IMPORTED_LINES)
    with warm_wornpath(folder) as (wornpath, load), running_nginx(
        folder / "manual", f"root {SQLITE_MANUAL};"
    ) as manual:
        paced = Load(load.paths, load.encoding, **PACED)
        rows = [latency_row("alone", wornpath, paced, options)]

        def import_log(number: int) -> None:
            assert wornpath.program.json("import", log, "--site", SITE)["views"] or number

        def crawl(number: int) -> None:
            """Forgetting would hold the store, so each crawl has a site address of its own."""
            address = manual.url.replace("127.0.0.1", f"copy{number}.localhost")
            assert wornpath.program.json("crawl", address)["pages"] > 700

        def search(number: int) -> None:
            answer = ask(wornpath.proxy, "search", {"q": QUERIES[number % len(QUERIES)], "format": "json"})
            assert answer.json()["results"]
            time.sleep(1 / SEARCHES_A_SECOND)

        with repeating(import_log, crawl, search):
            rows.append(latency_row("with an import, a crawl and searches", wornpath, paced, options))
        print_table(
            "Latency of a gzip page, in ms",
            [["", "a second", "added median", "added 99%", "whole 99%", ""], *rows],
        )


def measure_rush(folder: Path, options: argparse.Namespace) -> None:
    with warm_wornpath(folder) as (wornpath, load):
        rates = []
        for _ in range(options.rounds):
            clicks, start = wornpath.readers.clicks, time.monotonic()
            wornpath.readers.run(Load(load.paths, kind="beacons"), options.seconds)
            rounds = counter(wornpath.proxy, "rounds")
            while counter(wornpath.proxy, "rounds") < rounds + 2:
                time.sleep(0.02)
            rates.append((wornpath.readers.clicks - clicks) / (time.monotonic() - start))
        dropped = counter(wornpath.proxy, "dropped")
        print(f"\nClicks a second, from the first beacon until the map has the last: {spread(rates, 0)}")
        print(
            " ",
            verdict(
                f"10,000 with none dropped ({dropped})", statistics.median(rates) >= 10_000 and not dropped
            ),
        )
        print(" ", wornpath.check_votes())


def measure_connections(folder: Path, options: argparse.Namespace) -> None:
    with warm_wornpath(folder) as (wornpath, load):
        for encoding in ["gzip", "identity"] * options.rounds:
            wornpath.readers.run(Load(load.paths, encoding, connections=1000), options.seconds)
        peak = megabytes(wornpath.proxy.pid, "VmHWM")
        print(
            "\n" + verdict(f"Peak memory at 1,000 busy connections is {peak:.0f} MB, under 120", peak < 120)
        )


def measure_soak(folder: Path, options: argparse.Namespace) -> None:
    with warm_wornpath(folder) as (wornpath, load):
        rows, requests, sizes = [["minutes", "requests", "resident MB"]], 0, []
        for number in range(1, SOAK_SAMPLES + 1):
            progress(f"soak: part {number} of {SOAK_SAMPLES}")
            requests += wornpath.readers.run(
                Load(load.paths, "gzip", kind="fresh"), options.minutes * 60 // SOAK_SAMPLES
            ).answered
            cpu_seconds_once_idle(wornpath.proxy.pid)
            sizes.append(megabytes(wornpath.proxy.pid, "VmRSS"))
            rows.append(
                [f"{options.minutes * number / SOAK_SAMPLES:.1f}", f"{requests:,}", f"{sizes[-1]:.1f}"]
            )
        print_table("A soak: every visitor is new, and a quarter of the addresses", rows)
        half = SOAK_SAMPLES // 2
        growth = statistics.mean(sizes[half:]) / statistics.mean(sizes[:half]) - 1
        print(" ", verdict(f"flat: the second half is {growth:+.1%} on the first, within 5%", growth < 0.05))
