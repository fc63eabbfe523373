"""tune and groups, on real visits and on simulated audiences."""

import argparse
import os
import resource
from collections.abc import Iterator
from pathlib import Path

from bench.report import print_table, progress, verdict
from support.audiences import Site
from support.program import Wornpath

DATA_SETS = {"Wikispeedia": "wikispeedia-*.csv.gz", "MSWeb": "msweb-*.csv.gz", "NASA": "nasa-*.log.gz"}
SIMULATED_VISITS = 10_000


def new_store(folder: Path, name: str) -> Wornpath:
    (folder / name).mkdir()
    return Wornpath(folder / name)


def real_stores(folder: Path) -> Iterator[tuple[str, Wornpath]]:
    if not os.environ.get("WORNPATH_DATA"):
        print("\nReal visits are skipped: WORNPATH_DATA names no folder of them")
        return
    for name, pattern in DATA_SETS.items():
        progress(f"fitting: {name}")
        wornpath = new_store(folder, name)
        wornpath.run("import", *sorted(Path(os.environ["WORNPATH_DATA"]).resolve().glob(pattern)))
        yield name, wornpath


def timed(wornpath: Wornpath, *arguments: str) -> tuple[dict, float]:
    """The command's JSON, and its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    answer = wornpath.json(*arguments)
    return answer, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def change(gain: dict, measure: str) -> str:
    return f"{gain[measure]:+.3f} ± {gain['intervals'][measure][1] - gain[measure]:.3f}"


def measure_tuning(folder: Path, _options: argparse.Namespace) -> None:
    rows = [["visits", "popular", "before", "random search", "after", "change", "next", "applied", "CPU s"]]
    answers, seconds = {}, {}
    for name, wornpath in real_stores(folder):
        baselines = timed(wornpath, "tune", "--random-search")[0]["baselines"]
        answer, seconds[name] = timed(wornpath, "tune", "--apply")
        answers[name] = answer
        scores = [baselines["popular"], answer["before"], baselines["random_search"], answer["after"]]
        changes = [change(answer["gain"], measure) for measure in ["clicks_saved", "next"]]
        saved = [f"{each['clicks_saved']:.3f}" for each in scores]
        rows.append([name, *saved, *changes, str(answer["applied"]), f"{seconds[name]:.0f}"])
    if not answers:
        return
    print_table("Clicks saved on the last fifth of the visits", rows)
    gains = [(each["gain"]["clicks_saved"], each["applied"]) for each in answers.values()]
    print(" ", verdict("a gain on at least two", sum(gain > 0 for gain, _ in gains) >= 2))
    print(" ", verdict("nothing worse is applied", all(gain > 0 for gain, applied in gains if applied)))
    print(" ", verdict("under two minutes on Wikispeedia", seconds["Wikispeedia"] < 120))


def describe(name: str, answer: dict, seconds: float) -> list[str]:
    scores = [f"{way['score']:.3f}" for way in answer["foresight"].values()]
    gain = answer.get("served", {}).get("gain")
    served = [change(gain, measure) if gain else "" for measure in ["clicks_saved", "next"]]
    return [name, answer["verdict"], str(answer["groups_tried"]), *scores, *served, f"{seconds:.1f}"]


def simulate(folder: Path, audiences: int, seed: int) -> tuple[list[str], list[int]]:
    """A row for the table, and the planted audience that each group stands for."""
    name = f"{audiences} planted, seed {seed}"
    progress(f"fitting: {name}")
    site = Site(audiences, SIMULATED_VISITS, seed)
    wornpath = new_store(folder, name)
    site.import_into(wornpath)
    answer, seconds = timed(wornpath, "groups")
    return describe(name, answer, seconds), sorted(map(site.audience_of, answer["groups"]))


def measure_groups(folder: Path, _options: argparse.Namespace) -> None:
    rows = [["visits", "verdict", "groups", "shared", "sum", "lift", "groups", "saved", "next", "CPU s"]]
    rows += [describe(name, *timed(wornpath, "groups")) for name, wornpath in real_stores(folder)]
    several = [simulate(folder, 4, seed) for seed in range(1001, 1011)]
    single = [simulate(folder, 1, seed) for seed in range(1001, 1021)]
    print_table("Groups, on the last fifth of the visits", rows + [row for row, _ in several + single])
    exact = sum(found == [0, 1, 2, 3] for _, found in several)
    print(" ", verdict(f"just the four planted audiences in {exact} of 10 runs, at least 9", exact >= 9))
    right = sum(not found for _, found in single)
    print(" ", verdict(f"one audience in {right} of 20 runs with one, at least 19", right >= 19))
