"""A map of a million pages and twenty million learned links, beside one of a tenth of that size.

Crawling and clicking that much would take hours, so the rows are written straight into the store.
"""

import argparse
import contextlib
import sqlite3
import statistics
import time
from pathlib import Path

import numpy

from bench.contenders import ONE_WORKER, check_panel, start_wornpath
from bench.load import Load, Readers
from bench.report import print_table, progress, spread, verdict
from bench.usage import cpu_seconds, cpu_seconds_once_idle, megabytes
from support.manuals import PYTHON_MANUAL
from support.nginx import Nginx, running_nginx
from support.program import Wornpath

PAGES = 1_000_000
LINKS_A_PAGE = 20  # learned; every other one is written too
COMPANIONS_A_PAGE = 10
PATTERN = "/p/%d"
PAGE = PYTHON_MANUAL / "library/zlib.html"
POPULAR_PAGES = 300  # so few that their panels are kept
MOST_FOR_NEW_PANEL = 2


def rows_of(pages: int, first: int, count: int) -> tuple[list[tuple], list[tuple]]:
    """Pages from `first` on, as store/schema/map.sql has them. Each links to the next, so all are public."""
    chance = numpy.random.default_rng(first)
    ids = numpy.arange(first, first + count)[:, None]
    steps = numpy.cumsum(chance.integers(1, pages // LINKS_A_PAGE, (count, LINKS_A_PAGE)), 1)
    steps[:, 0] = 1
    targets = (ids - 1 + steps) % pages + 1
    written = (targets[:, ::2] * 2 + 1).astype("<u4")
    targets = numpy.sort(targets, 1)[..., None]
    votes = chance.integers(3, 30, (count, LINKS_A_PAGE, 3))
    weights = votes.astype("<f4").view("<u4")
    links = numpy.concatenate([targets, votes[..., :1], votes, weights], 2).astype("<u4")
    companions = numpy.concatenate([targets, votes[..., :1], weights[..., :2], 0 * targets], 2).astype("<u4")
    numbers = range(first, first + count)
    return (
        [
            (id, PATTERN % id, f"Page number {id} of a very large manual", row.tobytes())
            for id, row in zip(numbers, written)
        ],
        [
            (id, row.tobytes(), mates[:COMPANIONS_A_PAGE].tobytes())
            for id, row, mates in zip(numbers, links, companions)
        ],
    )


def write_store(program: Wornpath, origin: Nginx, pages: int) -> None:
    """The pages have the validators that a crawl would have stored."""
    headers = origin.request("GET", PATTERN % 1).headers
    validators = headers["ETag"], headers["Last-Modified"]
    program.run("import", "-", stdin=f"visitor,time,url\na,1,{origin.url}{PATTERN % 1}\n")
    with contextlib.closing(sqlite3.connect(program.db)) as store, store:
        store.execute("DELETE FROM page")
        store.execute("UPDATE site SET robots = ''")
        for first in range(1, pages + 1, 50_000):
            facts, learned = rows_of(pages, first, min(50_000, pages + 1 - first))
            store.executemany(
                "INSERT INTO page(id, site, path, title, links, kind, visited) VALUES (?, 1, ?, ?, ?, 1, 1)",
                facts,
            )
            store.executemany(
                "INSERT OR REPLACE INTO learned VALUES (?, 1, 300, 300, 300, ?, ?, 300)", learned
            )
        store.execute("UPDATE page SET etag = ?, last_modified = ?", validators)
        store.execute("UPDATE page SET in_sitemap = 1 WHERE id = 1")


class Server:
    def __init__(self, stack: contextlib.ExitStack, folder: Path, origin: Nginx, pages: int) -> None:
        program = start_wornpath(stack, folder)
        write_store(program, origin, pages)
        port, start = program.free_port(), time.monotonic()
        settings = {**ONE_WORKER, "crawl.enabled": "off", "limits.pages": 2 * PAGES}
        self.proxy = program.reverse(origin, settings, port=port)
        assert self.proxy.navigate(PATTERN % pages).status == 200
        self.first_page = time.monotonic() - start
        while len(self.proxy.navigate(PATTERN % pages).panel or []) < 10:
            assert time.monotonic() - start < 300, "no panel came"
            time.sleep(0.05)
        self.first_panel = time.monotonic() - start
        self.pages = pages
        self.readers = Readers(port, self.proxy.url)
        self.new_costs: list[float] = []
        self.kept_costs: list[float] = []

    def cost_among(self, pages: int, seconds: int) -> float:
        """Microseconds of a request. A study runs meanwhile, at its own pace, and is not counted."""
        before = cpu_seconds(self.proxy.pid, but="study")
        run = self.readers.run(Load((PATTERN, str(pages))), seconds)
        return (cpu_seconds_once_idle(self.proxy.pid, but="study") - before) * 1e6 / run.answered

    def run_round(self, seconds: int) -> None:
        self.new_costs.append(self.cost_among(self.pages, seconds))
        self.cost_among(POPULAR_PAGES, 1)  # the other pages have pushed their panels out
        self.kept_costs.append(self.cost_among(POPULAR_PAGES, seconds))

    def check_bodies(self) -> None:
        for number in [*range(1, POPULAR_PAGES + 1), *range(1, self.pages, self.pages // POPULAR_PAGES)]:
            check_panel(self.proxy.navigate(PATTERN % number), PAGE.read_bytes())

    @property
    def ratios(self) -> list[float]:
        return [new / kept for new, kept in zip(self.new_costs, self.kept_costs)]

    @property
    def peak(self) -> float:
        return megabytes(self.proxy.pid, "VmHWM")

    def row(self) -> list[str]:
        starts = [f"{self.first_page:.2f}", f"{self.first_panel:.1f}"]
        costs = [spread(self.new_costs, 0), spread(self.kept_costs, 0), spread(self.ratios, 2)]
        return [f"{self.pages:,}", *starts, f"{self.peak:.0f}", *costs]


def measure(folder: Path, options: argparse.Namespace) -> None:
    directives = f"location / {{ root {PAGE.parent}; try_files /{PAGE.name} =404; }}"
    most = PAGES // options.shrink
    with contextlib.ExitStack() as stack:
        origin = stack.enter_context(running_nginx(folder / "origin", directives))
        servers = []
        for pages in [most] if options.targets else [most // 10, most]:
            progress(f"scale: {pages:,} pages")
            servers.append(Server(stack, folder / str(pages), origin, pages))
            servers[-1].check_bodies()
        for _ in range(options.rounds):
            for server in servers:
                server.run_round(options.seconds)
        for server in servers:
            server.check_bodies()
        heading = ["pages", "first page, s", "first panel, s", "peak MB", "new, µs", "kept, µs", "ratio"]
        print_table("A large map, and a page's CPU by its panel", [heading, *map(Server.row, servers)])
        large = servers[-1]
        ratio = statistics.median(large.ratios)
        finding = f"a page that needs a new panel costs {ratio:.2f} times one whose panel is kept"
        print(" ", verdict(f"{finding}, at most {MOST_FOR_NEW_PANEL}", ratio <= MOST_FOR_NEW_PANEL))
        is_ready = large.peak < 2048 and large.first_page < 1 and large.first_panel < 30
        print(" ", verdict("under 2 GB, a page within 1 s and a panel within 30", is_ready))
