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
from support.postgres import query as sql
from support.program import Wornpath, path_of
from support.site import ask, build, catch_up, found, paths, public, serve_crawled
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
        f"They groomWhiskers. {FILLER}"
        f"<h2>Deep-sea homes</h2>They sleep in kelp.<dl><dt id=otter.float>float()<dd>Drifts.</dl>",
    ),
}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def search(request, tmp_path_factory):
    with Origin(None) as origin, Wornpath(tmp_path_factory.mktemp("keywords")) as wornpath:
        if request.param == "postgresql":
            wornpath.db = request.getfixturevalue("postgres").database()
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
        ("whiskers", "Care & feeding", "#care", "They groomWhiskers."),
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


@pytest.mark.both_stores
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


@pytest.mark.both_stores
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


@pytest.mark.both_stores
def test_a_word_that_no_page_has_is_named_and_common_words_alone_find_nothing(wornpath, origin):
    texts = {"/": "", "/a": "The privacy policy.", "/b": "The oven.", "/c": "The sourdough."}
    build(origin, {"/": ["/a", "/b", "/c"], "/a": [], "/b": [], "/c": []}, texts)
    proxy = serve_crawled(wornpath, origin, texts)
    assert "No page has <q" in ask(proxy, "search", {"q": "Refund policy"}).text
    assert wornpath.json("search", "Refund policy")["missing"] == "Refund"
    assert found(proxy, "the giraffe") == []
    assert wornpath.json("search", "sour dough")["corrected"] == "sourdough"
    catch_up(proxy)
    assert [row["unanswered"] for row in wornpath.json("export", "searches")] == [1, 1]


@pytest.mark.parametrize(
    "language, written, typed",
    [
        ("en", "using flies", ["use", "fly"]),
        ("ru", "красная большая", ["красный", "большой"]),
        ("es", "configuración", ["configurar"]),
        ("fr", "installé créées", ["installer", "creees"]),
        ("ar", "الكتاب", ["كتاب"]),
    ],
)
def test_other_endings_are_found_without_correction(wornpath, origin, language, written, typed):
    origin.serve("/", f"<html lang={language}><title>1</title>{written}")
    wornpath.run("crawl", origin.url)
    answers = map(json.loads, wornpath.run("search", "-", stdin="\n".join(typed)).stdout.splitlines())
    assert [(answer["total"], answer["corrected"]) for answer in answers] == [(1, None)] * len(typed)


def test_a_title_outranks_a_mention_on_a_page_that_all_link_to(wornpath, origin):
    products = [f"/p{number}" for number in range(40)]
    origin.page("/", "Shop", links=[*products, "/x"])
    for path in products:
        origin.page(path, f"{path} | Shop", links=["/terms"])
    origin.page("/terms", "Terms | Shop", "A warranty of two years.", ["/"])
    origin.page("/x", "Warranty claims | Shop", "Send the receipt.", ["/terms"])
    wornpath.run("crawl", origin.url)
    assert paths(wornpath.json("search", "warranty")["results"])[:2] == ["/x", "/terms"]


def test_pages_that_share_no_subject_are_not_near_in_meaning(wornpath, origin):
    origin.page("/", "Home", links=[f"/p{page}" for page in range(12)])
    for page in range(12):
        origin.page(
            f"/p{page}", f"T{page}", " ".join(f"w{page}x{word}" for word in range(50)) + " the and of"
        )
    wornpath.run("crawl", origin.url)
    lines = wornpath.run(
        "search", "-", stdin="".join(f"w{page}x7\n" for page in range(12))
    ).stdout.splitlines()
    assert [json.loads(line)["total"] for line in lines] == [1] * 12


@pytest.mark.both_stores
def test_new_private_text_is_not_shown_while_the_map_lags(wornpath, origin):
    origin.page("/", "Home", links=["/plan"])
    origin.page("/plan", "Plan", "The plan: layoffs.")
    proxy = serve_crawled(wornpath, origin, ["/plan"])
    sql(wornpath.db, "UPDATE page SET noindex = 1 WHERE path = '/plan'")  # with no event: the map never hears
    for question in [{"q": "layoffs"}, {"q": "layofs"}, {"q": "plan"}, {"page": "/"}]:
        answer = ask(proxy, "search", {**question, "format": "json"}).json()
        assert "layoffs" not in json.dumps([answer["results"], answer["corrected"]])
