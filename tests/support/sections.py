"""A generated site of four sections, with simulated readers, for the map and the playground."""

import contextlib
import random
from types import SimpleNamespace

from support.origin import Origin
from support.program import Wornpath
from support.site import catch_up

SECTIONS = ["apple", "bridge", "comet", "dance"]
PAGES = 16
MARKUP = "<img src=x onerror=alert(1)> & ]]>"
DRAFT = "/draft"


def section_of(path):
    return SECTIONS[int(path[2:]) % len(SECTIONS)]


def written_links():
    """The home page links to all, and all to it. Paths tell nothing of the sections."""
    chance = random.Random(1)
    paths = [f"/p{number}" for number in range(PAGES * len(SECTIONS))]
    links = {"/": paths}
    for path in paths:
        mates = [other for other in paths if section_of(other) == section_of(path) and other != path]
        links[path] = [*chance.sample(mates, 5), "/"]
    return links


def simulated_trails(site):
    """Readers go from /p0 to /p1, which it does not link to, and to a page that is not public."""
    rows = ["visitor,time,url"]
    for reader in range(12):
        for step, path in enumerate(["/p0", DRAFT if reader < 5 else "/p1"]):
            rows.append(f"reader{reader},2024-01-01T10:{reader:02}:{30 * step:02}Z,{site}{path}")
    return "\n".join(rows) + "\n"


@contextlib.contextmanager
def serving_sections(folder):
    with Origin(None) as origin, Wornpath(folder) as wornpath:
        links = written_links()
        origin.page("/", "Home", "Welcome.", links["/"])
        for path in links["/"]:
            title = f"{section_of(path).title()} {path[2:]}"
            special = {"/p2": MARKUP, "/p3": "Bell \x07 and \uffff"}
            origin.page(path, special.get(path, title), f"All about the {section_of(path)}.", links[path])
        wornpath.run("crawl", origin.url)
        wornpath.run("import", "-", stdin=simulated_trails(origin.url))
        proxy = wornpath.reverse(origin, {"crawl.enabled": "off"}, site=origin.url)
        catch_up(proxy)
        yield SimpleNamespace(wornpath=wornpath, proxy=proxy, site=origin.url, links=links)
