"""Search from clue pages on held-out Wikispeedia visits, and the agent beside plain spreading."""

import argparse
import csv
import os
import random
from pathlib import Path

from bench.report import print_table, progress, verdict
from support import wikispeedia
from support.manuals import SQLITE_MANUAL
from support.origin import Origin
from support.program import Wornpath
from support.wikispeedia import Comparison

SIMULATED_VISITS = 5000


def describe(comparison: Comparison) -> list[str]:
    touched = [comparison.spread_touched, comparison.agent_touched]
    return [f"{comparison.overlap():.2f}", *(f"{pages:.0f}" for pages in touched)]


def judge_agent(comparisons: list[Comparison]) -> None:
    met = all(each.overlap() >= 8 and each.agent_touched < each.spread_touched for each in comparisons)
    print(" ", verdict("agent finds at least 8 of spread's ten, and touches fewer pages", met))


def measure_clues(folder: Path, data: Path) -> None:
    learned, held_out = wikispeedia.split(wikispeedia.read_visits(data))
    cases = wikispeedia.endings(held_out)
    rows = [["settings", "spread hits", "agent hits", "agent's overlap", "spread touches", "agent touches"]]
    comparisons = []
    for name, settings in [("default", []), ("plain", wikispeedia.PLAIN)]:
        progress(f"clues: {name} settings")
        (folder / name).mkdir()
        wornpath = Wornpath(folder / name)
        wikispeedia.learn(wornpath, data, learned, settings)
        comparison = wikispeedia.compare(wornpath, wikispeedia.clue_queries(cases), settings)
        rates = [wikispeedia.hit_rate(cases, lists) for lists in (comparison.spread, comparison.agent)]
        rows.append([name, *(f"{rate:.3f}" for rate in rates), *describe(comparison)])
        comparisons.append(comparison)
    print_table(f"The last page of {len(cases):,} held-out visits, from the two before it", rows)
    lowest = min(wikispeedia.hit_rate(cases, each.spread) for each in comparisons)
    print(" ", verdict(f"{lowest:.3f} in spread's top ten, at least 0.58", lowest >= 0.58))
    judge_agent(comparisons)


def write_walks(file: Path, pages: list[str]) -> None:
    """Simulated readers, who favour a few pages and a few ways on from each."""
    chance = random.Random(1)
    ways = {page: [pages[int(len(pages) * chance.random() ** 2)] for _ in range(8)] for page in pages}
    with file.open("w", newline="") as out:
        rows = csv.writer(out)
        rows.writerow(["visitor", "time", "url", "referrer"])
        for visit in range(SIMULATED_VISITS):
            page, referrer = chance.choice(pages), ""
            for step in range(4):
                rows.writerow([visit, 1_700_000_000 + 200 * visit + 40 * step, page, referrer])
                page, referrer = ways[page][int(8 * chance.random() ** 2)], page


def measure_words(folder: Path, data: Path) -> None:
    progress("clues: the agent from words")
    with (data / "sqlite-manual-queries.csv").open() as file:
        queries = [row[0] for row in csv.reader(file)][1::3]
    wornpath = Wornpath(folder)
    with Origin() as origin:
        origin.serve_folder(SQLITE_MANUAL)
        wornpath.run("crawl", origin.url, "--set", "crawl.rate=1000")
    unclicked = wikispeedia.compare(wornpath, queries)
    write_walks(folder / "walks.csv", sorted(origin.url + path for path in wornpath.pages()))
    wornpath.run("import", folder / "walks.csv")
    clicked = wikispeedia.compare(wornpath, queries)
    rows = [["clicks", "agent's overlap", "spread touches", "agent touches"],
            ["none", *describe(unclicked)], ["simulated", *describe(clicked)]]
    print_table(f"{len(queries):,} queries in words on SQLite's manual", rows)
    judge_agent([unclicked, clicked])


def measure(folder: Path, _options: argparse.Namespace) -> None:
    if not os.environ.get("WORNPATH_DATA"):
        print("\nClue search is skipped: WORNPATH_DATA names no folder of real visits")
        return
    data = Path(os.environ["WORNPATH_DATA"]).resolve()
    measure_clues(folder, data)
    measure_words(folder, data)
