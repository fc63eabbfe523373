"""How many simulated readers reach a goal with no new links, with the baseline's, and with whatif's."""

import argparse
import csv
import math
import random
import statistics
from collections import deque
from pathlib import Path

from bench.report import print_table, progress, verdict
from support.program import Wornpath

SITES = 30
VISITS = 5000
PAGES = 121
FIRST_LEAF = 40
RANDOM_LINKS = 60
WANTED_LEAVES = 20
KEENNESS = 1.5
QUITTING = 0.2
LONGEST_VISIT = 60
ORIGIN = "http://site.test"

Links = list[set[int]]
Choices = dict[int, tuple[list[int], list[float]]]


def make_links(chance: random.Random) -> Links:
    """A ternary tree, in which each page also links to its parent and to home."""
    links = [set() if page == 0 else {0, (page - 1) // 3} for page in range(PAGES)]
    for page in range(1, PAGES):
        links[(page - 1) // 3].add(page)
    for _ in range(RANDOM_LINKS):
        source, target = chance.sample(range(PAGES), 2)
        links[source].add(target)
    return links


def choices_towards(links: Links, wanted: int) -> Choices:
    """For each page, its links and how likely a reader who wants that leaf is to pick each."""
    distance, queue = {wanted: 0}, deque([wanted])
    while queue:
        page = queue.popleft()
        for source in range(PAGES):
            if page in links[source] and source not in distance:
                distance[source] = distance[page] + 1
                queue.append(source)
    choices = {}
    for page in range(PAGES):
        targets = sorted(links[page])
        appeals = [math.exp(-KEENNESS * distance[target]) for target in targets]
        choices[page] = targets, [appeal / sum(appeals) for appeal in appeals]
    return choices


class Site:
    """Each reader wants one leaf, by Zipf's law, and stops there or gives up on the way."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.links = make_links(self.chance)
        self.wanted = self.chance.sample(range(FIRST_LEAF, PAGES), WANTED_LEAVES)
        self.demand = [1 / rank for rank in range(1, WANTED_LEAVES + 1)]
        self.goals = self.chance.sample(self.wanted[:10], 3)

    def write(self, folder: Path) -> list[Path]:
        choices = {wanted: choices_towards(self.links, wanted) for wanted in self.wanted}
        views = [["visitor", "time", "url", "referrer"]]
        for visit in range(VISITS):
            wanted = self.chance.choices(self.wanted, self.demand)[0]
            page, referrer = self.chance.choice([0, self.chance.randrange(PAGES)]), ""
            for step in range(LONGEST_VISIT):
                views.append([visit, 1_700_000_000 + 600 * visit + 40 * step, address(page), referrer])
                if page == wanted or self.chance.random() < QUITTING:
                    break
                page, referrer = self.chance.choices(*choices[wanted][page])[0], address(page)
        pairs = [[address(page), address(to)] for page in range(PAGES) for to in sorted(self.links[page])]
        tables = {folder / "links.csv": [["from", "to"], *pairs], folder / "trails.csv": views}
        for file, rows in tables.items():
            with file.open("w", newline="") as out:
                csv.writer(out).writerows(rows)
        return list(tables)

    def share_reaching_a_goal(self, added: list[tuple[int, int]]) -> float:
        """Of all readers, whatever they wanted. It is worked out, not sampled."""
        links = [targets | {to for source, to in added if source == page}
                 for page, targets in enumerate(self.links)]
        reached = 0.0
        for wanted, demand in zip(self.wanted, self.demand):
            choices = choices_towards(links, wanted)
            readers = [0.5 / PAGES + 0.5 * (page == 0) for page in range(PAGES)]
            for _ in range(LONGEST_VISIT):
                reached += demand * sum(readers[goal] for goal in self.goals)
                moved = [0.0] * PAGES
                for page in set(range(PAGES)) - {wanted, *self.goals}:
                    for target, likelihood in zip(*choices[page]):
                        moved[target] += readers[page] * (1 - QUITTING) * likelihood
                readers = moved
        return reached / sum(self.demand)


def address(page: int) -> str:
    return f"{ORIGIN}/{page or ''}"


def ends(links: list[dict]) -> list[tuple[int, int]]:
    return [(int(link["from"]["path"][1:] or 0), int(link["to"]["path"][1:] or 0)) for link in links]


def measure(folder: Path, _options: argparse.Namespace) -> None:
    shares: dict[str, list[float]] = {"none": [], "baseline": [], "whatif": []}
    improved = 0
    for seed in range(SITES):
        progress(f"whatif: site {seed + 1} of {SITES}")
        site = Site(seed)
        (folder / str(seed)).mkdir()
        wornpath = Wornpath(folder / str(seed))
        wornpath.run("import", *site.write(wornpath.folder))
        advice = wornpath.json("whatif", "--goal", *map(address, site.goals))
        improved += advice["scores"]["links"] > advice["scores"]["greedy"]
        for name, links in zip(shares, [[], advice["baseline"], advice["links"]]):
            shares[name].append(100 * site.share_reaching_a_goal(ends(links)))
    means = {name: statistics.mean(values) for name, values in shares.items()}
    rows = [["new links", "readers who reach a goal"], *([name, f"{means[name]:.1f}%"] for name in means)]
    print_table(f"{SITES} simulated sites, each learned from {VISITS:,} visits", rows)
    leads = [ours - theirs for ours, theirs in zip(shares["whatif"], shares["baseline"])]
    print(f"  whatif leads the baseline by {statistics.mean(leads):.1f} points (standard error "
          f"{statistics.stdev(leads) / math.sqrt(SITES):.1f}); it is ahead on {sum(x > 1e-9 for x in leads)} "
          f"sites and behind on {sum(x < -1e-9 for x in leads)}")
    print(f"  the swarm beat the greedy choice on {improved}")
    print(" ", verdict("at least the baseline's share", means["whatif"] >= means["baseline"]))
    times = means["whatif"] / means["none"]
    print(" ", verdict(f"{times:.2f} times the share with no new links, at least 2", times >= 2))
