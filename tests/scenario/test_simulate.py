"""`simulate`: its options, the experiments' findings, and the user's own cognitive maps."""

import json
import re
import shlex

import pytest
from pytest import approx

from support.postgres import holds_store
from support.program import ROOT

QUICK = {
    "maze": "--mazes 3 --explorers 5",
    "ants": "--mazes 2 --ants 5 --colonies 3 --ticks 50 --patience 50",
    "specialists": "--worlds 2 --problems 5 --runs 2 --tasks 50",
    "coalitions": "--runs 2 --cycles 5 --agents 8",
}
KINDS = [("0", "policy"), ("1", "policy"), ("3", "desirable"), ("4", "undesirable")]
EDGES = {
    "X": [(0, 2, 0.8), (1, 2, -0.6), (2, 3, 0.9), (2, 4, -0.7), (4, 2, -0.5)],
    "Y": [(0, 2, -0.4), (1, 3, 0.6), (2, 3, 0.5), (3, 4, -0.9)],
}
HEADER = "map,from,to,value\n"
X_AND_Y = HEADER + "".join(
    [f"{name},n{node},,{kind}\n" for name in EDGES for node, kind in KINDS]
    + [f"{name},n{cause},n{effect},{weight}\n" for name in EDGES for cause, effect, weight in EDGES[name]]
)


def simulate(wornpath, line, stdin=None):
    return json.loads(wornpath.run("simulate", *line.split(), "--json", stdin=stdin).stdout)


def outcomes(wornpath, text):
    result = simulate(wornpath, "coalitions --maps - --runs 1 --cycles 1", text)
    return {each["name"]: each for each in result["maps"]}


def refusal(wornpath, line, stdin=None, status=2):
    result = wornpath.run("simulate", *line.split(), check=False, stdin=stdin)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    return result.stderr


@pytest.mark.parametrize("name", QUICK)
def test_a_result_follows_from_its_seed_and_the_options_that_it_names(wornpath, name):
    result = simulate(wornpath, f"{name} {QUICK[name]} --seed 7")
    options = [f"--{key} {value}" for key, value in result["options"].items() if value is not None]
    assert simulate(wornpath, " ".join([name, *options])) == result
    other = simulate(wornpath, f"{name} {QUICK[name]} --seed 8")
    assert other | {"seed": 7, "options": result["options"]} != result
    assert not holds_store(wornpath.db)


@pytest.mark.parametrize("name", QUICK)
def test_the_least_of_every_range_gives_a_table_without_a_broken_number(wornpath, name):
    assert name in wornpath.run("simulate", "--help").stdout
    ranges = re.findall(r"(--[\w-]+)=[NX] .*\((\S+) to ", wornpath.run("simulate", name, "--help").stdout)
    assert len(ranges) >= 6
    table = wornpath.run("simulate", name, *[word for pair in ranges for word in pair]).stdout
    assert "Std. error" in table and not re.search(r"\b(nan|inf)\b", table)


@pytest.mark.parametrize("line, words", [
    ("", "name an experiment"),
    ("mazes", "nouns|maze|ants|specialists|coalitions"),
    ("maze --phi1 2", "wornpath simulate maze --help"),
    ("maze --seed -1", "--seed"),
    ("maze --mazes 1e99", "from 1 to 100000"),
    ("maze --mazes 2.5", "whole number"),
    ("maze --nodes 10 --edges 46", "from 9 to 45"),
    ("maze --mazes 100000 --explorers 100000", "the limit is"),
    ("maze --json --html -", "name a file"),
    ("ants --alphas 1,nan", "--alphas"),
    ("ants --short 11", "--long"),
    ("specialists --specialists 1000 --stretch 10000", "the limit is"),
    ("coalitions --tolerance nan", "a number from 0 to 1"),
    ("coalitions --imitation steal", "copy|swap"),
    ("coalitions --nodes 5", "raise --nodes"),
    ("coalitions --side 7", "raise --side"),
    ("coalitions --agents 2000 --nodes 200 --runs 1 --cycles 1", "the limit is"),
])
def test_a_wrong_call_is_told_its_cure(wornpath, line, words):
    assert words in refusal(wornpath, line)


def test_a_large_collective_beats_its_average_member_but_a_pair_does_not(wornpath):
    result = simulate(wornpath, "maze")
    assert result["shortest"] == approx(8.4, abs=0.4)
    assert result["individual"] == approx(14, abs=0.6)
    assert result["collective"] == approx(10, abs=1)
    pair, everyone = result["collectives"][1], result["collectives"][-1]
    assert pair["collective"] > pair["individual"]
    assert everyone["beats_average"] > 85 and everyone["beats_best"] < 5


def test_ants_need_some_feedback_but_not_too_much(wornpath):
    result = simulate(wornpath, "ants --alphas 0,1,5 --colonies 60 --mazes 40 --patience 2000")
    assert [row["short_share"] for row in result["branches"]] == approx([0.5, 0.7, 0.99], abs=0.1)
    _, usual, strong = result["spent_source"]
    assert usual["lasting"] > 5 * usual["evaporating"] > 0
    assert strong["lasting"] is None and strong["with_whim"] < strong["evaporating"] / 2
    none, usual, strong = result["mazes"]
    assert usual["length"] < none["length"] < strong["length"]
    assert [row["steps"] for row in result["mazes"]] == approx([9600, 2900, 1900], rel=0.2)


def test_specialists_need_overlap_and_gain_by_practice(wornpath):
    result = simulate(wornpath, "specialists --overlap 5")
    rows = [result["overlaps"][overlap] for overlap in (0, 1, 5)]
    assert [row["alone"] for row in rows] == approx([19 / 99, 21 / 99, 29 / 99], abs=0.025)
    assert [row["together"] for row in rows] == [rows[0]["alone"], 1, 1]
    assert [row["length"] for row in rows[1:]] == approx([5.5, 4], abs=0.3)
    assert result["success"] == approx({"by_skill": 0.69, "at_random": 0.23}, abs=0.03)


def test_adapting_agents_gather_and_stop_calling_anything_undesirable(wornpath):
    result = simulate(wornpath, "coalitions --runs 8 --cycles 50")
    adaptive, baseline, start = result["adaptive"], result["baseline"], result["stages"][0]
    assert start["adaptive"] == start["baseline"]
    assert (adaptive["silhouette"], baseline["silhouette"]) == approx((0.85, 0.58), abs=0.1)
    assert (adaptive["diversity"], baseline["diversity"]) == approx((0.07, 2.36), abs=0.2)
    assert (adaptive["fitness"], baseline["fitness"]) == approx((1, 0.55), abs=0.06)
    assert adaptive["without_undesirable"] > 0.9
    assert baseline["without_undesirable"] == start["baseline"]["without_undesirable"]
    assert sum(adaptive["qualities"]) / 8 == approx(adaptive["quality"], abs=1e-3)
    assert 0 < result["p"] < 1


def test_two_maps_settle_as_worked_out_alone_and_together(wornpath):
    maps = outcomes(wornpath, X_AND_Y)
    for name, action, fitnesses, state in [
        ("X", "n0", [0.631081, 0.563646], [1, 0, 0.794800, 0.823249, 0.481256]),
        ("Y", "n1", [0.619964, 0.675706], [0, 1, 0.659045, 0.856430, 0.411029]),
    ]:
        own = maps[name]
        assert (own["outcome"], own["action"]) == ("settled", action)
        assert own["fitness"] == approx(max(fitnesses), abs=1e-5)
        assert [each["fitness"] for each in own["actions"]] == approx(fitnesses, abs=1e-5)
        assert [own["activations"][f"n{node}"] for node in range(5)] == approx(state, abs=1e-5)
        (partner,) = own["partners"]
        assert (partner["action"], partner["fitness"]) == ("n1", approx(0.627909, abs=1e-5))


def test_agents_that_meet_form_a_coalition_and_those_that_cannot_stay_alone(wornpath):
    near = simulate(wornpath, "coalitions --maps - --cycles 30 --side 3 --range 1", X_AND_Y)["baseline"]
    (coalition,) = near["coalitions"]
    assert coalition == {
        "size": 2, "members": {"X": 1, "Y": 1}, "action": "n1", "fitness": approx(0.627909, abs=1e-5)
    }
    assert near["together"] == {"X": {"Y": 1}, "Y": {"X": 1}}
    blind = simulate(wornpath, "coalitions --maps - --cycles 30 --agents 5 --range 0", X_AND_Y)["adaptive"]
    assert (blind["coalitions"], blind["alone"], blind["together"]["X"]) == ([], {"X": 3, "Y": 2}, {"Y": 0})


def test_maps_of_rivals_settle_or_cycle_or_do_neither(wornpath):
    rows = [f"of {n},c{a},c{b},-1\n" for n in (6, 8, 10) for a in range(n) for b in range(n) if a != b]
    maps = outcomes(wornpath, HEADER + "".join(rows)).values()
    assert [(each["outcome"], each["fitness"]) for each in maps] == [
        ("settled", 0), ("chaos", None), ("cycle", None)
    ]


def test_a_spreadsheets_file_gives_the_same_maps(wornpath):
    saved = "\ufeffOur maps\r\n" + X_AND_Y.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    saved = saved.replace("-", "\u2212").replace("Y;n2", " y ;N2").replace("policy", "Policy")
    assert outcomes(wornpath, saved) == outcomes(wornpath, X_AND_Y)


@pytest.mark.parametrize("text, words", [
    ("", "no header"),
    (HEADER, "fewer than two nodes"),
    ("map,from,value\nX,a,1\n", 'no column "to"'),
    (HEADER + "X,a,b,1.5\n", '-:2: "1.5" is no weight'),
    (HEADER + "X,a,b,nan\n", "is no weight"),
    (HEADER + "X,a,,0.5\n", "no kind of node"),
    (HEADER + "X,a,A,0.5\n", "leads to itself"),
    (HEADER + "X,a,b\n", "lacks"),
    (HEADER + "X,a,b,0.5\nX,a,b,0.6\n", "-:3: line 2 gives this edge another value"),
    (HEADER + "".join(f"X,a,n{node},1\n" for node in range(200)), "over 200 nodes"),
    (HEADER + "X,rain,harvest,0,8\n", "a cell too many"),
], ids=range(11))
def test_a_faulty_file_of_maps_is_told_its_line_and_cure(wornpath, text, words):
    assert words in refusal(wornpath, "coalitions --maps -", text, status=1)


def test_likely_slips_in_maps_are_pointed_out(wornpath):
    text = HEADER + "X,harvset,,undesirable\nX,rain,harvest,0.8\nX,sun\x1b[31m,,policy\n"
    result = wornpath.run("simulate", "coalitions", "--maps", "-", "--cycles", "1", stdin=text)
    assert '"harvset"; is it misspelt?' in result.stdout and "calls no node desirable" in result.stdout
    assert "\x1b" not in result.stdout


def test_the_manuals_maps_give_the_table_that_it_shows(wornpath):
    manual = (ROOT / "docs/research/experiments.md").read_text()
    maps, command, shown = re.search(r"```csv\n(.*?)```.*?\$ wornpath (.*?)\n(.*?)```", manual, re.S).groups()
    (wornpath.folder / "farms.csv").write_text(maps)
    assert wornpath.run(*shlex.split(command), "--cycles", "1").stdout.startswith(shown)
