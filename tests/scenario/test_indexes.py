"""The text index on PostgreSQL finds just what the one on SQLite does."""

import json
import random
import string

import pytest

from support.postgres import query
from support.site import ask, catch_up

pytestmark = pytest.mark.sqlite

PAGES = 330  # more than a term's count samples
FAMILIES = ["run runs running", "table tables tablet", "crème creme", "Straße", "get_item getItem", "C++ C#"]
SCRIPTS = ["東京都", "京都の天気", "猫", "красная", "красный"]


class Writer:
    """Words of very unequal frequency, some of them a slip apart."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        made_up = ["".join(self.chance.choices("abcde", k=self.chance.randint(1, 8))) for _ in range(200)]
        self.words = ["the", "of", *" ".join(FAMILIES).split(), *SCRIPTS, *made_up]
        self.weights = [1 / rank for rank in range(1, len(self.words) + 1)]

    def text(self, most):
        return " ".join(self.chance.choices(self.words, self.weights, k=self.chance.randint(1, most)))

    def publish(self, origin, page):
        links = "".join(f"<a href=/p{self.chance.randrange(PAGES)}>{self.text(3)}</a> " for _ in range(2))
        # The first page is longer than PostgreSQL's own text search could hold.
        body = " ".join(self.text(30) for _ in range(1500 if page == 0 else 1))
        hidden = "<meta name=robots content=noindex>" if page % 9 == 5 else ""
        origin.page(f"/p{page}", self.text(3), f"{links}<h2>{self.text(3)}</h2>{body}", head=hidden)

    def query(self):
        words = self.text(4) if self.chance.random() < 0.7 else self.chance.choice(self.words)
        at = self.chance.randrange(len(words))
        slip = words[:at] + self.chance.choice(string.ascii_lowercase) + words[at + 1:]
        quoted, dotted = f'"{words}" {self.text(1)}', words.replace(" ", ".")
        return self.chance.choice([words, words, f'"{words}"', quoted, f"{words[:at + 1]}*", slip, dotted])


def test_both_indexes_give_the_same_results_as_pages_change_and_go(wornpath, origin, database):
    writer, stores = Writer(seed=1), [wornpath.db, database]
    origin.page("/", "Home", links=[f"/p{page}" for page in range(PAGES)])
    for page in range(PAGES):
        writer.publish(origin, page)
    wornpath.run("crawl", origin.url)
    wornpath.run("copy", database)  # two crawls would number the pages differently

    for page in range(1, PAGES, 7):
        writer.publish(origin, page)
    queries = [writer.query() for _ in range(150)]
    owners, strangers = [], []
    for wornpath.db in stores:
        wornpath.run("crawl", origin.url)
        wornpath.run("forget", "/p32")
        lines = wornpath.run("search", "-", "--method", "keyword", stdin="\n".join(queries)).stdout
        owners.append([*map(json.loads, lines.splitlines())])
        proxy = wornpath.reverse(origin, {"crawl.enabled": "off", "limits.searches": 1000}, site=origin.url)
        catch_up(proxy)
        asked = [{"q": words, "format": "json", "method": "keyword", "typing": 1} for words in queries[:50]]
        strangers.append([ask(proxy, "search", each).json() for each in asked])
        proxy.stop()
    for on_sqlite, on_postgresql in [*zip(*owners, strict=True), *zip(*strangers, strict=True)]:
        assert on_postgresql == on_sqlite
    assert sum(bool(answer["results"]) for answer in owners[0]) > 100
    assert sum(bool(answer["corrected"]) for answer in owners[0]) > 5

    wornpath.run("forget", "/")
    for table in ["posting", "page_words", "link_words", "passage", "word", "stem"]:
        assert query(database, f"SELECT count(*) FROM {table}") == [(0,)], table
