"""What an idle server costs with one small site, and with a hundred."""

import argparse
import time
from pathlib import Path

from bench.report import print_table, progress, verdict
from bench.usage import cpu_seconds, cpu_seconds_once_idle, megabytes
from support.certificates import Authority
from support.nginx import running_nginx
from support.origin import html_page
from support.program import Wornpath
from support.several import Several
from support.site import catch_up

PAGES = 20
SETTLING_SECONDS = 15  # spare threads end, and the allocator gives back what is free


def write_site(folder: Path) -> None:
    folder.mkdir()
    names = ["index", *map(str, range(1, PAGES))]
    for number, name in enumerate(names):
        text = " ".join(f"word{(number * 31 + place * place) % 900}" for place in range(300))
        links = [f"/{other}.html" for other in names[number + 1:number + 4]]
        (folder / f"{name}.html").write_text(html_page(f"Page {name}", text, links))


def idle_cost(home: Path, origin: str, count: int) -> tuple[float, int, float]:
    """Megabytes, threads and the percentage of a core, once each site has been crawled, read and searched."""
    authority = Authority(home)
    sites = {}
    for name in (f"s{number}" for number in range(count)):
        certificate = authority.issue([f"{name}.localhost"])
        sites[name] = {"url": f"https://{name}.localhost:PORT/", "origin": origin, "panel.heading": name,
                       "tls.certificate": certificate.file, "tls.key": certificate.key_file}
    with Wornpath(home) as program:
        del program.env["G_SLICE"]
        server = Several(program, sites, {"origin": {"ca_file": authority.ca_file}}, authority.ca_file)
        for name in sites:
            server.await_crawl(name, PAGES)
            server[name].walk(["/", "/1.html", "/2.html"])
            assert server[name].found("word31"), f"{name} finds nothing"
        catch_up(server)
        time.sleep(SETTLING_SECONDS)
        before = cpu_seconds_once_idle(server.pid)
        time.sleep(10)
        threads = len(list(Path(f"/proc/{server.pid}/task").iterdir()))
        return megabytes(server.pid, "VmRSS"), threads, (cpu_seconds(server.pid) - before) * 10


def measure(folder: Path, options: argparse.Namespace) -> None:
    write_site(folder / "site")
    costs = {}
    with running_nginx(folder / "origin", f'root "{folder}/site";') as origin:
        for count in 1, 100:
            progress(f"sites: {count}")
            (folder / str(count)).mkdir()
            costs[count] = idle_cost(folder / str(count), origin.url, count)
    rows = [[str(n), f"{size:.1f}", str(threads), f"{cpu:.1f}"] for n, (size, threads, cpu) in costs.items()]
    heading = ["sites", "memory, MB", "threads", "% of a core"]
    print_table(f"An idle server, with HTTPS sites of {PAGES} pages", [heading, *rows])
    ratio = costs[100][0] / costs[1][0]
    print(f"  {ratio:.2f} times the memory; {verdict('under 2', ratio < 2)}")
