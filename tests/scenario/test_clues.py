"""Search from clue pages, through the command."""

import json
import os

import pytest

from support import wikispeedia
from support.site import build, paths

SITE = {"/": ["/wool", "/silk", "/flax"], "/wool": ["/sheep", "/dyes"], "/silk": ["/moths", "/dyes"],
        "/flax": ["/oil"], "/sheep": [], "/moths": [], "/dyes": [], "/oil": []}
TEXTS = {"/sheep": "Animals animals.", "/moths": "Animals indeed.", "/oil": "The page:size setting."}

needs_data = pytest.mark.skipif(not os.environ.get("WORNPATH_DATA"),
                                reason="WORNPATH_DATA names no folder of real logs")


@pytest.fixture
def crawled(wornpath, origin):
    build(origin, SITE, TEXTS)
    wornpath.run("crawl", origin.url, "--set", "crawl.rate=1000")
    return wornpath


def answers(wornpath, lines, *options):
    output = wornpath.run("search", "-", *options, stdin="\n".join(lines)).stdout
    return [paths(json.loads(line)["results"]) for line in output.splitlines()]


def test_each_line_has_clues_of_its_own(crawled, origin):
    lines = [f"page:/wool\tpage:{origin.url}/silk", "page:/flax", "animals", "animals page:/silk",
             "page:size"]
    shared, single, words, both, no_clue = answers(crawled, lines)
    assert shared[0] == "/dyes" and {*shared[1:]} == {"/sheep", "/moths"}
    assert single == ["/oil"]
    assert words[:2] == ["/sheep", "/moths"] and both[:2] == ["/moths", "/sheep"]
    assert no_clue[0] == "/oil"
    assert answers(crawled, ["page:/silk", "page:/silk"], "--page", "/wool") == [shared, shared]


def test_a_line_with_too_many_clues_is_refused(crawled):
    refusal = crawled.run("search", "-", stdin="page:/wool " * 9, check=False)
    assert refusal.returncode and "line 1" in refusal.stderr and "at most 8" in refusal.stderr


@needs_data
def test_the_two_pages_before_a_real_visits_end_find_it(wornpath):
    data = os.environ["WORNPATH_DATA"]
    learned, held_out = wikispeedia.split(wikispeedia.read_visits(data))
    wikispeedia.learn(wornpath, data, learned)
    cases = wikispeedia.endings(held_out)[::7]
    comparison = wikispeedia.compare(wornpath, wikispeedia.clue_queries(cases))
    assert wikispeedia.hit_rate(cases, comparison.spread) >= 0.58
    assert comparison.overlap() >= 8 and comparison.agent_touched < comparison.spread_touched
