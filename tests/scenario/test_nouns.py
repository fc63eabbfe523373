"""simulate nouns: its figures, its files, and the web that it serves."""

import html
import json
import os
import re
from pathlib import Path

import pytest

from support.postgres import holds_store
from support.program import path_of
from support.site import catch_up
from support.waiting import eventually

BRIEF = ["--runs", 1, "--clicks", 300, "--arms", "symmetry"]
RIVER = "from,to,strength\nriver,boat,0.5\nboat,river,0.25\nriver,sea fish,0.125\nsea fish,café,0.5\n"


def nouns(wornpath, *options):
    return wornpath.json("simulate", "nouns", *options)


def table(wornpath, content):
    file = wornpath.folder / "nouns.csv"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def test_each_rule_and_then_care_organise_the_web_further(wornpath):
    result = nouns(wornpath, "--runs", 1, "--clicks", 8000)
    last = {name: arm["quality"]["8000"] for name, arm in result["arms"].items()}
    assert list(result["quality"]) == ["0", "200", "800", "2500", "4000", "8000"]
    assert result["quality"] == result["arms"]["symmetry"]["quality"]
    assert last["frequency"] == pytest.approx(result["quality"]["0"])
    assert last["frequency"] < last["transitivity"] < last["symmetry"] < min(last["care"], last["blend"])
    assert result["arms"]["care"]["recall"]["in_ten"] > 4 * 10 / 148, "four times better than chance"
    assert {clicks: len(ten) for clicks, ten in result["top_ten"].items()} == dict.fromkeys(
        ["0", "200", "800", "4000"], 10
    )
    assert [search["clues"] for search in result["searches"]] == [
        ["control", "society"], ["building", "work", "paper"]
    ]
    assert not holds_store(wornpath.db)


def test_a_result_follows_from_the_seed_and_the_options(wornpath):
    usual = nouns(wornpath, *BRIEF)["quality"]
    assert nouns(wornpath, *BRIEF[:-2], "--arms", "care", "--stages", "0,200")["quality"] == usual
    for option in ["seed=2", "walk=2", "curiosity=1", "choosiness=0", "start-weight=5", "start-links=12",
                   "transitivity=0", "symmetry=0", "show=care", "set=learn.symmetry=0"]:
        assert nouns(wornpath, *BRIEF, f"--{option}")["quality"] != usual, option


@pytest.mark.skipif(not os.environ.get("WORNPATH_DATA"), reason="WORNPATH_DATA names no folder of real data")
def test_care_passes_where_the_plain_rules_stall_on_real_associations(wornpath):
    file = Path(os.environ["WORNPATH_DATA"]) / "nouns.csv"
    result = nouns(wornpath, "--associations", file, "--arms", "care")
    assert list(result["quality"].values()) == pytest.approx([0.13, 0.18, 0.25, 0.33, 0.36, 0.44], abs=0.02)
    assert result["arms"]["care"]["quality"]["20000"] > 0.58


@pytest.mark.parametrize("content", [
    RIVER,
    RIVER.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("cp1252"),
    f"My nouns\n\n{RIVER}".replace("0.25", "25 %").replace("\nb", "\nＢ").replace(",", "\t").encode("utf-16"),
    RIVER + "river,boat,5e-1\nriver,river,1\nriver,café,0\n",
], ids=["plain", "spreadsheet", "typed", "repeats"])
def test_a_table_is_read_however_it_was_saved(wornpath, content):
    options = ["--associations", table(wornpath, content), "--clues", "sea fish,RIVER boat", *BRIEF]
    result = nouns(wornpath, *options)
    assert (result["nouns"], result["word"], result["missing"]) == (4, "river", ["knowledge"])
    assert result["searches"] == [{"clues": ["sea fish", "river", "boat"], "found": [["café"]]}]
    assert sorted(result["top_ten"]["300"]) == ["boat", "café", "sea fish"]
    printed = wornpath.run("simulate", "nouns", *options).stdout
    table(wornpath, RIVER)
    assert wornpath.run("simulate", "nouns", *options).stdout == printed


@pytest.mark.parametrize("content, complaint", [
    ("", "from,to,strength"),
    ("a,b,0.5\n", "from,to,strength"),
    ("from,to,strength\na,b,0\na,a,1\n", "no two nouns"),
    (RIVER + "a,b\n", "nouns.csv:6: a row needs"),
    (RIVER + "a,b,12\n", 'nouns.csv:6: the strength "12"'),
    (RIVER + "a,b,nan\n", 'nouns.csv:6: the strength "nan"'),
    (RIVER + "river,boat,0.4\n", "nouns.csv:6: \"river\" to \"boat\" has another strength"),
    (RIVER + "a" * 101 + ",b,0.5\n", "at most 100 characters"),
    (RIVER + "".join(f"a{n},b{n},0.5\n" for n in range(10000)), "more than 20000 nouns"),
], ids=lambda value: value[-20:])
def test_a_bad_table_is_refused_in_one_line(wornpath, content, complaint):
    result = wornpath.run("simulate", "nouns", "--associations", table(wornpath, content), check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert complaint in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("options, complaint", [
    ("--word zebra", '--word: "zebra" is not among'),
    ("--clues law,zebra", '--clues: "zebra" is not among'),
    ("--clues " + "law," * 9, "at most 8"),
    ("--arms care,none", "--arms: "),
    ("--stages 1,x", "--stages: "),
    ("--runs 10000 --clicks 1000000", "the limit is"),
    ("--head-start 5", "add --serve"),
    ("--serve --html nouns.html", "give one of them"),
])
def test_a_wrong_call_names_its_option(wornpath, options, complaint):
    result = wornpath.run("simulate", "nouns", *options.split(), check=False)
    assert result.returncode == 2 and complaint in result.stderr


def test_the_served_web_is_the_simulated_one_in_a_store_of_its_own(wornpath):
    proxy = wornpath.start("simulate", "nouns", "--serve", "--head-start=800", "--set=rank.rotate=off")
    options = "--runs 1 --clicks 800 --arms care --show care --set rank.rotate=off --set learn.min_visitors=1"
    simulated = nouns(wornpath, *options.split())
    catch_up(proxy)
    ten = proxy.request("GET", "/_wornpath/suggest?url=/1").json()["suggestions"]
    assert [link["title"] for link in ten] == simulated["top_ten"]["800"]
    search = proxy.navigate("/clues?words=Control,+society").headers["Location"]
    found = proxy.request("GET", path_of(search) + "&format=json").json()["results"]
    assert [result["title"] for result in found] == simulated["searches"][0]["found"][0]

    store = Path(eventually(lambda: re.search(r"Store +(.*)", proxy.log()))[1])
    assert len(json.loads(wornpath.run("export", "pages", "--json", "--db", store).stdout)) == 150
    proxy.stop()
    assert not store.parent.exists() and not holds_store(wornpath.db)


def test_a_users_nouns_stay_text_when_served(wornpath):
    file = table(wornpath, "from,to,strength\n<b>x</b>,../logout,0.5\n")
    proxy = wornpath.start("simulate", "nouns", "--serve", "--associations", file)
    catch_up(proxy)
    page, refusal = proxy.navigate("/1"), proxy.navigate("/clues?words=%3Cb%3Ey%FF")
    assert [path_of(url) for url in page.panel] == ["/2"]
    assert "<b>" not in page.text + refusal.text
    assert "<b>x</b></h1>" in html.unescape(page.text)
    assert '"<b>y\ufffd" is not' in html.unescape(refusal.text)
    assert [proxy.navigate(path).status for path in ["/0", "/01", "/3", "/clues"]] == [404] * 4
