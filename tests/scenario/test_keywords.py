"""What a query's words find: fields, endings, phrases, names, scripts, slips, and snippets."""

import csv
import json
import os
import statistics
from pathlib import Path

import pytest

from support.manuals import SQLITE_MANUAL
from support.nginx import running_nginx
from support.origin import Origin
from support.program import Wornpath, path_of
from support.site import ask, catch_up, found, paths, public, serve_crawled
from support.waiting import eventually

FILLER = "Nothing much is said in this sentence. " * 60
PAGES = {
    "/in-title": ("Heron", "A bird."),
    "/in-heading": ("One", "<h2>Heron</h2>A bird."),
    "/in-body": ("Two", "A heron bird."),
    "/in-menu": ("Three", "<nav>Heron</nav>A bird."),
    "/called": ("Four", "Grey and tall."),
    "/caller": ("Five", f"{FILLER} See <a href=/old>wading egrets</a>."),
    "/phrase": ("Six", "The quick fox is red, and a red fox is quick."),
    "/apart": ("Seven", "The fox is red, and the red hen fears the fox."),
    "/open": ("Eight", "Call sqlite3_open first."),
    "/open2": ("Nine", "Call sqlite3_open_v2 or getElementById, then os.path.join."),
    "/prose": ("Ten", "In sqlite3 v2 one can open files."),
    "/running": ("Eleven", "She was running queries."),
    "/runs": ("Twelve", "He runs query plans."),
    "/accents": ("Crème brûlée", "Straße"),
    "/plain": ("Thirteen", "A naive resume."),
    "/tokyo": ("案内", "東京都の天気はデータベースにあります。猫もいます。"),
    "/kyoto": ("旅行", "京都の東には山があります。"),
    "/china": ("指南", "如何安装软件包管理器"),
    "/cart": ("Fourteen", "A shopping cart for configuration."),
    "/card": ("Fifteen", "A credit card, error 403."),
    "/long": (
        "Sixteen",
        f"{FILLER}<h2 id=care>Care &amp; feeding</h2>{FILLER} Otters eat crayfish. {FILLER}"
        f"<h2>Deep-sea homes</h2>They sleep in kelp.<dl><dt id=otter.float>float()<dd>Drifts.</dl>",
    ),
}


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    with Origin(None) as origin, Wornpath(tmp_path_factory.mktemp("keywords")) as wornpath:
        origin.serve(
            "/", "<nav>" + "".join(f"<a href={path}>x</a>" for path in PAGES) + "</nav><main>Home</main>"
        )
        origin.serve("/old", status=301, headers=[("Location", "/called")])
        for path, (title, text) in PAGES.items():
            origin.page(path, title, text)
        wornpath.run("crawl", origin.url)
        yield lambda query: wornpath.json("search", "--method", "keyword", "--", query)


@pytest.mark.parametrize(
    "query, expected",
    [
        ("heron", ["/in-title", "/in-heading", "/in-body"]),
        ("egrets", ["/called", "/caller"]),
        ("red fox", ["/phrase", "/apart"]),
        ('"red fox"', ["/phrase"]),
        ("sqlite3_open_v2", ["/open2", "/prose"]),
        ("sqlite3_open", ["/open", "/open2", "/prose"]),
        ("element", ["/open2"]),
        ("path.join", ["/open2"]),
        ("running queries", ["/running", "/runs"]),
        ("runs query", ["/runs", "/running"]),
        ("config", ["/cart"]),
        ("sho* cart", ["/cart"]),
        ("CREME brulee strasse", ["/accents"]),
        ("naïve résumé", ["/plain"]),
        ("東京", ["/tokyo"]),
        ("データベース", ["/tokyo"]),
        ("猫", ["/tokyo"]),
        ("安装软件", ["/china"]),
        ("error 404", ["/card"]),
        ("!?", []),
    ],
)
def test_a_query_finds_its_pages_in_order(search, query, expected):
    answer = search(query)
    assert (paths(answer["results"]), answer["corrected"]) == (expected, None)


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("meron", "heron"),
        ("crayfihs", "crayfish"),
        ("confugiration", "configuration"),
        ("Shopping carx", "Shopping cart"),
        ("credit carx", "credit card"),
        ("os.pajh.join()", "os.path.join()"),
        ("sqlite3_open_w2", "sqlite3_open_v2"),
    ],
)
def test_a_slip_is_corrected_by_its_company(search, typed, meant):
    assert search(typed) == {**search(meant), "corrected": meant}


@pytest.mark.parametrize(
    "query, section, fragment, beginning",
    [
        ("sixteen", "", "", "Nothing much"),
        ("crayfish", "Care & feeding", "#care", "Otters eat crayfish."),
        ("feeding", "Care & feeding", "#care", "Care & feeding Nothing"),
        ("kelp", "Deep-sea homes", "#:~:text=Deep%2Dsea%20homes", "They sleep in kelp."),
        ("float", "float()", "#otter.float", "float() Drifts."),
    ],
)
def test_a_result_leads_to_the_matching_section(search, query, section, fragment, beginning):
    (result,) = search(query)["results"]
    assert (result["section"], result["section_url"]) == (section, result["url"] + fragment)
    assert result["snippet"].startswith(beginning) and len(result["snippet"]) < 250


def test_a_page_without_the_words_says_why_it_is_there(search):
    assert [bool(result["why"]) for result in search("egrets")["results"]] == [True, False]


def test_words_are_stemmed_in_the_language_of_the_site(wornpath, origin):
    origin.serve("/", "<html lang=de><title>Start</title>Die Häuser der Kinder.")
    wornpath.run("crawl", origin.url)
    answer = wornpath.json("search", "Kindern Haus")
    assert (paths(answer["results"]), answer["corrected"]) == (["/"], None)


def test_a_changed_page_loses_its_old_words_and_link_texts(wornpath, origin):
    origin.page("/b", "B")
    for word in ["walrus", "penguin"]:
        origin.page("/", "Home", f"<a href=/b>{word}</a>")
        wornpath.run("crawl", origin.url)
    assert set(paths(wornpath.json("search", "penguin")["results"])) == {"/", "/b"}
    assert [wornpath.json("search", old)["results"] for old in ["walrus", "walrux"]] == [[], []]


def test_a_hidden_page_lends_no_word_to_corrections_prefixes_or_link_texts(wornpath, origin):
    origin.page("/", "Home", "A merger of rivers.", ["/b"])
    origin.page("/b", "B")
    origin.page("/secret", "Secret", "mergex zanzibar <a href=/b>takeover</a>")
    proxy = wornpath.forward()
    for path in ["/", "/b"]:
        proxy.navigate(origin.url + path)
    eventually(lambda: public(wornpath) == {"/", "/b"})

    def answers():
        catch_up(proxy)
        queries = ["mergex", "mergez", "zanzibax", "zanz", "takeover", "takeovers"]
        return [
            ask(proxy, "search", {"q": q, "format": "json"}, site=origin.url + "/").json() for q in queries
        ]

    before = answers()
    assert [answer["corrected"] for answer in before] == ["merger", "merger", None, None, None, None]
    proxy.navigate(origin.url + "/secret")
    eventually(lambda: "/b" in paths(wornpath.json("search", "takeover")["results"]))
    assert answers() == before


def test_an_unfinished_word_is_completed_while_typing(wornpath, origin):
    origin.page("/", "Home", "A cat.", ["/b"])
    origin.page("/b", "B", "A catalogue.")
    proxy = serve_crawled(wornpath, origin, ["/b"])
    assert found(proxy, "cat") == ["/"]
    assert "/b" in paths(ask(proxy, "search", {"q": "cat", "typing": 1, "format": "json"}).json()["results"])


@pytest.mark.skipif(
    not os.environ.get("WORNPATH_DATA"), reason="WORNPATH_DATA names no folder of real queries"
)
def test_the_index_terms_of_a_real_manual_find_their_pages(wornpath, tmp_path):
    with Path(os.environ["WORNPATH_DATA"], "sqlite-manual-queries.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))[::5]
    with running_nginx(tmp_path / "nginx", f"root {SQLITE_MANUAL};") as nginx:
        wornpath.run("crawl", nginx.url, "--set", "crawl.exclude=keyword_index.html *crossref.html")
    lines = wornpath.run(
        "search", "-", stdin="".join(row["query"] + "\n" for row in rows)
    ).stdout.splitlines()
    ranks = []
    for row, line in zip(rows, lines, strict=True):
        pages = [path_of(result["url"]) for result in json.loads(line)["results"]]
        ranks.append(1 / (pages.index(row["pages"]) + 1) if row["pages"] in pages else 0)
    assert statistics.mean(ranks) > 0.9
