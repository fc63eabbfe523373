"""Small sites for browser tests, and what the proxy has learned from them."""

import csv
import io

from support.program import path_of
from support.site import catch_up
from support.waiting import eventually

PATHS = ["/", "/a", "/b", "/c"]
LINKS = '<a href="/b">To b</a> <a href="/c">To c</a>'
LONG_TEXT = "<p>The path is worn by those who walk it, and each walker follows the wear.</p>" * 60


def document(body, style="", head=""):
    """A page to be served as /a."""
    return (
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Page a</title>'
        f'<meta name="viewport" content="width=device-width">{head}<style>{style}</style></head>'
        f"<body>{body}</body></html>"
    )


def serve_pages(origin, prefix="", **options):
    """The home page and /a, /b and /c, each linking to the others."""
    for path in PATHS:
        links = [prefix + other for other in PATHS[1:] if other != path]
        origin.page(prefix + path, f"Page {path[1:] or 'home'}", f"About topic{path[1:]}.", links, **options)


def crawled(proxy, prefix=""):
    """Returns the proxy once its crawler has made all four pages public, and they are studied."""
    search = f"{prefix}/_wornpath/search?format=json&q=page"
    eventually(lambda: len(proxy.request("GET", search).json()["results"]) == len(PATHS))
    catch_up(proxy)
    return proxy


def clicks(wornpath, *options):
    return {link: row["frequency"] for link, row in wornpath.links(*options).items() if row["frequency"]}


def views(wornpath):
    rows = csv.DictReader(io.StringIO(wornpath.run("export", "trails").stdout))
    return [path_of(row["url"]) for row in rows]


def settled_views(wornpath, proxy):
    """The views so far. A last one, of the home page, shows that all before it have been stored."""
    proxy.navigate("/", reader="last")
    eventually(lambda: views(wornpath)[-1:] == ["/"])
    return views(wornpath)[:-1]


def expect_clicks(wornpath, *expected, options=()):
    def check():
        learned = clicks(wornpath, *options)
        assert learned == dict.fromkeys(expected, 1), learned
        return True

    eventually(check)
