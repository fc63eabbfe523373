"""Search on PostgreSQL beside search on SQLite, in copies of one store."""

import argparse
import random
import statistics
import subprocess
import time
from pathlib import Path

from bench.manuals import MANUALS, Queries, crawl, reciprocal_rank, search_each
from bench.report import print_table, progress, verdict
from bench.search import SAMPLE, percentile_95, write_site
from support.postgres import Postgres, query
from support.program import BINARY

# Enough for the finer sieve of a large site, and for a word's postings to be read in several batches.
GENERATED_PAGES = 10_000
COMMON_WORDS = ["the", "of the", "is a to", '"in the" file', "the sqlite python", "con*"]


def compare(name: str, file: Path, url: str, right: Queries) -> tuple[list[list[str]], bool]:
    """Rows for the table, and whether the two agree closely enough."""
    start = time.monotonic()
    subprocess.run([BINARY, "copy", "--db", file, url], check=True, stdout=subprocess.DEVNULL)
    copying = time.monotonic() - start
    [(size,)] = query(url, "SELECT pg_database_size(current_database())")
    runs = [search_each(store, list(right)) for store in (file, url)]
    ranks = [statistics.mean(map(reciprocal_rank, found, right.values())) for found, _ in runs]
    same = statistics.mean(here == there for here, there in zip(runs[0][0], runs[1][0]))
    sides = [("SQLite", file.stat().st_size, "", ""), ("PostgreSQL", size, f"{same:.1%}", f"{copying:.0f}")]
    rows = [
        [name, side, f"{rank:.3f}" if rank else "", alike, f"{statistics.median(times):.1f}",
         f"{percentile_95(times):.1f}", f"{max(times):.0f}", f"{size / 2**20:.0f}", seconds]
        for (side, size, alike, seconds), rank, (_, times) in zip(sides, ranks, runs)
    ]
    return rows, abs(ranks[0] - ranks[1]) <= 0.03 and same == 1


def measure(folder: Path, _: argparse.Namespace) -> None:
    manual = MANUALS[0]
    right = manual.read_queries(manual.folder)
    if not right:
        progress("search-postgresql is skipped, as WORNPATH_DATA lacks its queries")
        return
    rows = [["", "store", "rank", "same ten", "median, ms", "95%, ms", "slowest, ms", "MB", "copy, s"]]
    with Postgres() as cluster:
        progress("search-postgresql: the SQLite manual")
        crawl(manual.folder, folder / "manual.db", f"crawl.exclude={manual.left_out}")
        real, is_close = compare("SQLite manual", folder / "manual.db", cluster.database(), right)
        progress(f"search-postgresql: {GENERATED_PAGES:,} pages")
        write_site(folder / "site", GENERATED_PAGES)
        crawl(folder / "site", folder / "site.db", f"crawl.pages={2 * GENERATED_PAGES}")
        asked = {words: set() for words in [*random.Random(1).sample(list(right), SAMPLE), *COMMON_WORDS]}
        large, is_alike = compare(f"{GENERATED_PAGES:,} pages", folder / "site.db", cluster.database(), asked)
    print_table("Search on both databases", rows + real + large)
    print(" ", verdict("the same results on both, so a rank within 0.03", is_close and is_alike))
