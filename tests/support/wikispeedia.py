"""Searches from clue pages on Wikispeedia's visits (West and Leskovec), through the real binary."""

import csv
import gzip
import json
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

PLAIN = ["--set", "learn.min_visitors=1", "--set", "learn.half_life=off", "--set", "learn.dwell=off"]


class Comparison(NamedTuple):
    spread: list[list[str]]
    agent: list[list[str]]
    spread_touched: float
    agent_touched: float

    def overlap(self):
        """How many of spread's top ten the agent finds, on average; a shorter list is scaled to ten."""
        pairs = zip(self.spread, self.agent)
        return mean(10 * len({*ours} & {*its}) / len(ours) for ours, its in pairs if ours)


def read_visits(data):
    """The games with a click, ordered by their start: each a list of (visitor, time, url, referrer)."""
    games = defaultdict(list)
    with gzip.open(Path(data, "wikispeedia-trails.csv.gz"), "rt") as file:
        rows = csv.reader(file)
        next(rows)
        for row in rows:
            games[row[0]].append(row)
    return sorted((views for views in games.values() if len(views) > 1), key=lambda views: int(views[0][1]))


def split(visits):
    cut = len(visits) * 4 // 5
    return visits[:cut], visits[cut:]


def last_trail(views):
    """The chain of referrers behind the last view, which leaves out what the reader went back from."""
    trail = [views[-1][2]]
    referrer = views[-1][3]
    for _, _, url, its_referrer in reversed(views[:-1]):
        if url == referrer:
            trail.append(url)
            referrer = its_referrer
    return trail[::-1]


def endings(visits):
    """The last three pages of each visit that has as many."""
    return [trail[-3:] for trail in map(last_trail, visits) if len(trail) >= 3]


def learn(wornpath, data, visits, options=()):
    trails = wornpath.folder / "learned.csv"
    with trails.open("w", newline="") as file:
        views = sorted((view for views in visits for view in views), key=lambda view: int(view[1]))
        csv.writer(file).writerows([["visitor", "time", "url", "referrer"], *views])
    wornpath.run("import", Path(data, "wikispeedia-links.csv.gz"), trails, *options)


def compare(wornpath, queries, options=()):
    """Both methods' top tens for each query, and the mean number of pages that they touch."""
    lists, touched = [], []
    for method in ["spread", "agent"]:
        output = wornpath.run("search", "-", "--method", method, *options, stdin="\n".join(queries)).stdout
        answers = [json.loads(line) for line in output.splitlines()]
        assert len(answers) == len(queries)
        lists.append([[result["url"] for result in answer["results"]] for answer in answers])
        touched.append(mean(answer["touched"] for answer in answers))
    return Comparison(*lists, *touched)


def clue_queries(cases):
    return [f"page:{first} page:{second}" for first, second, _ in cases]


def hit_rate(cases, lists):
    return mean(case[-1] in urls for case, urls in zip(cases, lists))
