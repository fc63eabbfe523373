"""Three replicas on PostgreSQL behind nginx: their votes, delay and speed, through a kill and an outage."""

import argparse
import contextlib
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from bench.load import Load, Readers
from bench.report import print_table, progress, spread, verdict
from support.nginx import Nginx, running_nginx
from support.origin import html_page
from support.postgres import Postgres, query
from support.program import Proxy, Wornpath
from support.replicas import (NO_CRAWL, PAGES, Crowd, learned, learned_alone, settle, start_replicas, stopped,
                              visit)
from support.site import counter, public, suggested
from support.waiting import eventually

OUTAGE_SECONDS = 60
SKEW_SECONDS = 5
IDLE_SECONDS = 10
TARGET_DELAY_SECONDS = 5
SPARE_PAGES = [f"/spare{number}" for number in range(200)]
ONE_CLICK_SHOWS = {"learn.min_visitors": 1, "rank.method": "frequency"}


@contextlib.contextmanager
def running_origin(folder: Path) -> Iterator[Nginx]:
    files = folder / "site"
    files.mkdir()
    (files / "index.html").write_text(html_page("Home", links=PAGES + SPARE_PAGES))
    for page in PAGES + SPARE_PAGES:
        (files / page[1:]).write_text(html_page(page))
    with running_nginx(folder / "origin", f'root "{files}"; default_type text/html;') as origin:
        yield origin


@contextlib.contextmanager
def new_store(folder: Path, postgres: Postgres) -> Iterator[Wornpath]:
    folder.mkdir()
    with Wornpath(folder) as wornpath:
        wornpath.db = postgres.database()
        yield wornpath


def seconds_until_shown(clicked: Proxy, others: list[Proxy], number: int) -> float:
    source, target = SPARE_PAGES[2 * number:][:2]
    clicked.walk([source, target], f"reader {number}")
    start = time.monotonic()
    while not all(target in suggested(replica, source, reader="onlooker") for replica in others):
        assert time.monotonic() - start < 60, "a click never showed"
        time.sleep(0.01)
    return time.monotonic() - start


def transactions(wornpath: Wornpath) -> int:
    statement = "SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()"
    return query(wornpath.db, statement)[0][0]


def measure_delay(wornpath: Wornpath, origin: Nginx) -> list[list[str]]:
    _, replicas = start_replicas(wornpath, origin, ONE_CLICK_SHOWS)
    eventually(lambda: public(wornpath) >= set(SPARE_PAGES))
    settle(replicas)
    delays = []
    for number in range(30):
        clicked = replicas[number % len(replicas)]
        delays.append(seconds_until_shown(clicked, [other for other in replicas if other != clicked], number))

    time.sleep(IDLE_SECONDS + 1)  # a session's counts reach the statistics this late
    before = transactions(wornpath)
    time.sleep(IDLE_SECONDS)
    idle = (transactions(wornpath) - before) / IDLE_SECONDS / len(replicas)

    replicas[0].kill()
    after_kill = seconds_until_shown(replicas[1], replicas[2:], len(delays))
    target = f"within {TARGET_DELAY_SECONDS}"
    return [
        ["Seconds until a click shows on the others", spread(delays, 2),
         verdict(target, max(delays) < TARGET_DELAY_SECONDS)],
        ["The same, as the head is killed", f"{after_kill:.2f}",
         verdict(target, after_kill < TARGET_DELAY_SECONDS)],
        ["Transactions a second of an idle replica", f"{idle:.0f}", ""],
    ]


def count_views(wornpath: Wornpath) -> int:
    return query(wornpath.db, "SELECT count(*) FROM event WHERE kind = 1")[0][0]


def measure_outage(wornpath: Wornpath, origin: Nginx, postgres: Postgres) -> list[list[str]]:
    """A page that fails ends the run."""
    balancer, replicas = start_replicas(wornpath, origin, NO_CRAWL)
    with Crowd(balancer, pause=0.03) as crowd:
        crowd.await_visits(200)
        with stopped(postgres):
            before = len(crowd.readers)
            time.sleep(OUTAGE_SECONDS)
            meanwhile = 8 * (len(crowd.readers) - before)
        start = time.monotonic()
        settle(replicas)
        recovery = time.monotonic() - start
        crowd.await_visits(200)
    settle(replicas)
    replicas[0].kill()
    later = range(10**6, 10**6 + 200)
    for reader in later:
        visit(balancer, reader)
    settle(replicas[1:])

    readers = [*crowd.readers, *later]
    assert count_views(wornpath) == 8 * len(readers), "views were lost or repeated"
    assert learned(wornpath) == learned_alone(wornpath.folder / "alone", origin, readers), "the votes differ"
    return [
        [f"Views while PostgreSQL was down for {OUTAGE_SECONDS} s", f"{meanwhile:,}", "no page failed"],
        ["Seconds until every map had them", f"{recovery:.1f}", ""],
        ["Views in all, also after a kill", f"{8 * len(readers):,}", "each once; votes as on SQLite"],
    ]


def measure_skew(wornpath: Wornpath, origin: Nginx) -> list[list[str]]:
    [library] = Path("/usr/lib").glob("*/faketime/libfaketime.so.1")
    # libfaketime hangs beside jemalloc, so the C library allocates.
    faked = {"LD_PRELOAD": f"{library} libc.so.6", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    clocks = [faked | {"FAKETIME": f"{seconds:+}"} for seconds in [-SKEW_SECONDS, SKEW_SECONDS]]
    balancer, replicas = start_replicas(wornpath, origin, NO_CRAWL, environments=clocks)
    started = [datetime.fromisoformat(replica.api("health")["started"]) for replica in replicas]
    assert (started[1] - started[0]).total_seconds() >= 2 * SKEW_SECONDS - 1, "the clocks agree"
    with Crowd(balancer) as crowd:
        crowd.await_visits(500)
    settle(replicas)
    links, expected = learned(wornpath), learned_alone(wornpath.folder / "alone", origin, crowd.readers)
    wrong = sum(links.get(link) != expected.get(link) for link in links | expected)
    title = f"Links with other votes, with clocks {SKEW_SECONDS} s ahead and behind"
    return [[title, f"{wrong} of {len(expected)}", f"in {8 * len(crowd.readers):,} views"]]


def measure_rush(wornpath: Wornpath, origin: Nginx, options: argparse.Namespace) -> list[list[str]]:
    balancer, replicas = start_replicas(wornpath, origin)
    eventually(lambda: public(wornpath) >= set(SPARE_PAGES))
    settle(replicas)
    readers, rates = Readers(balancer.port, balancer.url), []
    for _ in range(options.rounds):
        clicks, start = readers.clicks, time.monotonic()
        readers.run(Load(tuple(SPARE_PAGES), kind="beacons"), options.seconds)
        settle(replicas)
        rates.append((readers.clicks - clicks) / (time.monotonic() - start))
    dropped = sum(counter(replica, "dropped") for replica in replicas)
    votes = sum(row["frequency"] for row in wornpath.links().values())
    assert dropped or abs(votes - readers.clicks) <= readers.clicks_in_doubt, f"{votes} of {readers.clicks}"
    return [["Clicks a second, until every map has the last", spread(rates, 0), f"{dropped} dropped"]]


def measure(folder: Path, options: argparse.Namespace) -> None:
    with Postgres() as postgres, running_origin(folder) as origin:
        progress("Replicas: delay")
        with new_store(folder / "delay", postgres) as wornpath:
            rows = measure_delay(wornpath, origin)
        progress("Replicas: clicks a second")
        with new_store(folder / "rush", postgres) as wornpath:
            rows += measure_rush(wornpath, origin, options)
        progress("Replicas: clocks")
        with new_store(folder / "skew", postgres) as wornpath:
            rows += measure_skew(wornpath, origin)
        progress("Replicas: outage")
        with new_store(folder / "outage", postgres) as wornpath:
            rows += measure_outage(wornpath, origin, postgres)
    print_table("Three replicas on PostgreSQL, behind nginx, with simulated readers", rows)
