"""Simulated readers, for tune and groups."""

import math
import random

from support.site import build, catch_up, serve_crawled

STOP_CHANCE = 0.15
SOURCES = [f"/source{number}" for number in range(10)]
GOALS = [f"/goal{number}" for number in range(6)]
# So high a bonus fills the hub's list with the pages that its readers came from.
HIGH_SYMMETRY = {"learn.symmetry": "3"}


class Site:
    """Pages with random links. Each audience likes each page by exp(1.5 * normal), and clicks in proportion.

    `visits` holds (audience, pages), oldest first.
    """

    def __init__(self, audiences, visits, seed, pages=60, links=8):
        chance = random.Random(seed)
        self.pages = [f"/p{number}" for number in range(pages)]
        self.links = {at: chance.sample([to for to in self.pages if to != at], links) for at in self.pages}
        self.likings = [{to: math.exp(chance.gauss(0, 1.5)) for to in self.pages} for _ in range(audiences)]
        self.visits = [self._visit(chance.randrange(audiences), chance) for _ in range(visits)]

    def _visit(self, audience, chance):
        walk = [chance.choice(self.pages)]
        while len(walk) == 1 or chance.random() > STOP_CHANCE:
            links = self.links[walk[-1]]
            walk += chance.choices(links, [self.likings[audience][to] for to in links])
        return audience, walk

    def favourite(self, audience, page):
        return max(self.links[page], key=self.likings[audience].get)

    def audience_of(self, group):
        """The audience whose likings best explain the map of a group in the command's JSON."""

        def chance(liking, row):
            return liking[row["to"]["path"]] / sum(liking[to] for to in self.links[row["from"]["path"]])

        def fit(liking):
            return sum(row["clicks"] * math.log(chance(liking, row)) for row in group["map"])

        return self.likings.index(max(self.likings, key=fit))

    def import_into(self, wornpath, site="http://site.test"):
        rows = [f"{site}{page},{site}{to}" for page, links in self.links.items() for to in links]
        (wornpath.folder / "links.csv").write_text("\n".join(["from,to", *rows]))
        wornpath.run("import", "links.csv", write_walks(wornpath, [walk for _, walk in self.visits], site))

    def serve(self, wornpath, origin, settings=None):
        build(origin, {"/": self.pages, **self.links})
        proxy = serve_crawled(wornpath, origin, self.pages, settings)
        wornpath.run("import", write_walks(wornpath, [walk for _, walk in self.visits], proxy.url))
        catch_up(proxy)
        return proxy


def hub_walks(count, ends=GOALS):
    """Two in three end at /hub; the others start there, and go on to one of the ends."""
    return [
        [SOURCES[number % 10], "/hub"] if number % 3 else ["/hub", "/way", ends[number // 3 % len(ends)]]
        for number in range(count)
    ]


def write_walks(wornpath, walks, site="http://site.test", start=1_700_000_000):
    """Each by a visitor of its own, a minute after the one before."""
    rows = ["visitor,time,url,referrer"]
    for number, walk in enumerate(walks):
        for step, page in enumerate(walk):
            referrer = site + walk[step - 1] if step else ""
            rows.append(f"{start}-{number},{start + 60 * number + 20 * step},{site}{page},{referrer}")
    file = wornpath.folder / f"walks-{start}.csv"
    file.write_text("\n".join(rows))
    return file
