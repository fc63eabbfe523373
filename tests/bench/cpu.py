"""CPU time per request. A new case is a line in CASES."""

import argparse
import contextlib
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from bench.contenders import CONTENDERS, Contender, LearningWornpath
from bench.load import CONNECTIONS
from bench.report import print_table, progress, spread, verdict
from bench.site import build_site
from bench.usage import cpu_seconds, cpu_seconds_once_idle
from support.nginx import running_nginx


@dataclass(frozen=True)
class Case:
    name: str
    encoding: str
    target: float  # the most that wornpath may cost, as a multiple of the yardstick


CASES = [Case("gzip page", "gzip", 1.0), Case("plain page", "identity", 3.0)]

WARM_CLICKS = 40_000  # enough for every page to have ten links with three visitors each

Costs = dict[tuple[Case, Contender], list[float]]


def warm_up_and_check(contender: Contender, case: Case) -> None:
    while contender.readers.clicks < WARM_CLICKS:
        contender.readers.run(1, case.encoding)
    cpu_seconds_once_idle(contender.proxy.pid)
    for path in contender.site.paths:
        response = contender.proxy.navigate(path, headers={"Accept-Encoding": case.encoding})
        encoding = response.headers.get("Content-Encoding", "identity")
        answer = (response.status, encoding)
        assert answer == (200, case.encoding), f"{contender.name} answered {path} with {answer}"
        contender.check_page(response)


def microseconds_per_request(contender: Contender, case: Case, seconds: int) -> float:
    before = cpu_seconds(contender.proxy.pid)
    requests = contender.readers.run(seconds, case.encoding)
    return (cpu_seconds_once_idle(contender.proxy.pid) - before) * 1e6 / requests


def run_rounds(contenders: list[Contender], options: argparse.Namespace) -> Costs:
    costs: Costs = defaultdict(list)
    for number in range(options.rounds):
        progress(f"round {number + 1} of {options.rounds}")
        for case in CASES:
            for contender in reversed(contenders) if number % 2 else contenders:
                costs[case, contender].append(microseconds_per_request(contender, case, options.seconds))
    return costs


def result_row(case: Case, contender: Contender, yardstick: Contender, costs: Costs) -> list[str]:
    ratios = [cost / usual for cost, usual in zip(costs[case, contender], costs[case, yardstick])]
    target = verdict(f"at most {case.target}", statistics.median(ratios) <= case.target)
    return [
        case.name,
        contender.name,
        spread(costs[case, contender], 0),
        "" if contender is yardstick else spread(ratios, 2),
        target if isinstance(contender, LearningWornpath) else "",
    ]


def measure(folder: Path, options: argparse.Namespace) -> None:
    site = build_site(folder / "site")
    with contextlib.ExitStack() as stack:
        # Without gzip_proxied, nginx compresses nothing for a request that has a Via header.
        directives = f'root "{site.folder}"; gzip_static on; gzip_proxied any; sendfile on; tcp_nopush on;'
        origin = stack.enter_context(running_nginx(folder / "origin", directives))
        contenders = [kind(stack, folder / kind.__name__, site, origin) for kind in CONTENDERS]
        progress("warming up and checking the pages")
        for case in CASES:
            for contender in contenders:
                warm_up_and_check(contender, case)
        costs = run_rounds(contenders, options)

        yardstick = contenders[0]
        print_table(
            f"CPU per request for a page of {len(site.page):,} bytes, on {CONNECTIONS} connections: "
            f"median (range) of {options.rounds} rounds of {options.seconds} s",
            [["case", "proxy", "microseconds", f"times {yardstick.name}", "target"]]
            + [result_row(case, contender, yardstick, costs) for case in CASES for contender in contenders],
        )
        for contender in contenders:
            if finding := contender.check_afterwards():
                print(f"  {contender.name}: {finding}")
