"""A forward proxy reads the sites that its readers use, as a stranger."""

import random
import time
from urllib.parse import urlencode

import pytest

from support.client import user_agent
from support.origin import html_page
from support.site import catch_up, clicks, found, public, suggested
from support.waiting import eventually

COOKIE = [("Cookie", "_ga=GA1.2.3")]
FAST = {"crawl.rate": 1000}
PYTHON_MANUAL = "/usr/share/doc/python3.11/html"
FIRST_ALLOWANCE = 150


def crawled(origin):
    return [r.target for r in origin.requests if r.headers.get("User-Agent", "").startswith("wornpath/")]


def walk(proxy, origin, paths, headers=COOKIE):
    urls = [origin.url + path for path in paths]
    for referrer, url in zip([None, *urls], urls):
        proxy.navigate(url, referrer=referrer, headers=headers)


def serve_library(origin, parts=30, pages=30):
    """Far more pages than the budget, two folders deep."""
    origin.page("/", "Home", links=[f"/part{part}/" for part in range(parts)])
    for part in range(parts):
        paths = [f"/part{part}/page{page}" for page in range(pages)]
        origin.page(f"/part{part}/", f"Part {part}", links=paths)
        for page, path in enumerate(paths):
            origin.page(path, f"Page {page} of part {part}", links=paths[page + 1:page + 4])


@pytest.fixture
def site(origin):
    origin.page("/", "Home", links=["/a", "/b", "/c", "/d"])
    for name in "abcd":
        origin.page(f"/{name}", name.upper(), f"word{name}")
    return origin


def read_another_site(wornpath, proxy, make_origin):
    """Takes as long as the crawler would need for what the test says that it does not do."""
    other = make_origin()
    other.page("/", "Other", links=["/x", "/y", "/z", "/last"])
    for path in "/x", "/y", "/z", "/last":
        other.page(path, "Other")
    walk(proxy, other, ["/x", "/y", "/z"])
    eventually(lambda: "/last" in public(wornpath))


def test_a_reader_with_a_cookie_who_enters_deep_gets_titles_links_and_search(wornpath, origin):
    origin.serve_folder(PYTHON_MANUAL)
    proxy = wornpath.forward()
    pages = ["/library/json.html", "/library/marshal.html", "/library/shelve.html"]
    walk(proxy, origin, pages)
    eventually(lambda: len(suggested(proxy, origin.url + pages[0], site=origin.url, headers=COOKIE)) == 10)
    assert len(crawled(origin)) < 120, "a minute's requests at the default rate"
    assert wornpath.pages()[pages[0]]["title"].startswith("json")
    assert pages[2] in found(proxy, "writeback", site=origin.url, headers=COOKIE)


@pytest.mark.both_stores
def test_only_what_a_stranger_is_given_is_stored(wornpath, site):
    def answer(request, handler):
        secret = "Cookie" in request.headers
        handler.respond(html_page("For Ann" if secret else "A", "payslip" if secret else "open"))

    site.handle("/a", answer)
    proxy = wornpath.forward(FAST)
    walk(proxy, site, ["/a", "/b", "/c"])
    eventually(lambda: public(wornpath) == {"/", "/a", "/b", "/c", "/d"})
    assert wornpath.pages()["/a"]["title"] == "A"
    assert wornpath.json("search", "payslip")["results"] == []
    ours = [request.headers for request in site.requests if "wornpath/" in request.headers["User-Agent"]]
    assert ours and not [headers for headers in ours if "Cookie" in headers or "Referer" in headers]


@pytest.mark.parametrize("paths, headers", [
    (["/a", "/b", "/a", "/b"], COOKIE),
    (["/a", "/b", "/c"], COOKIE + [("Sec-GPC", "1")]),
    (["/a", "/b", "/c"], COOKIE + [("User-Agent", "curl/8")]),
], ids=["two pages", "declined", "robot"])
def test_a_site_is_not_read_before_readers_open_three_pages(wornpath, site, make_origin, paths, headers):
    proxy = wornpath.forward(FAST)
    walk(proxy, site, paths, headers)
    read_another_site(wornpath, proxy, make_origin)
    assert crawled(site) == []


def test_crawling_can_be_turned_off(wornpath, site):
    proxy = wornpath.forward({"crawl.enabled": "off"})
    walk(proxy, site, ["/a", "/b", "/c"])
    catch_up(proxy)
    proxy.stop()
    assert crawled(site) == []


@pytest.mark.parametrize("headers", [COOKIE, ()], ids=["cookie", "stranger"])
def test_an_address_is_never_asked_for_because_a_reader_opened_it(wornpath, site, make_origin, headers):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /b", content_type="text/plain")
    site.page("/share/x7", "Secret", links=["/share/x8"])
    site.page("/c", "C", links=["/behind-noindex"], head="<meta name=robots content=noindex>")
    proxy = wornpath.forward(FAST)
    walk(proxy, site, ["/share/x7", "/b", "/c"], headers)
    eventually(lambda: public(wornpath) == {"/", "/a", "/d"})
    site.serve("/share/x7", status=403)
    walk(proxy, site, ["/share/x7"])
    read_another_site(wornpath, proxy, make_origin)
    assert set(crawled(site)) <= {"/robots.txt", "/sitemap.xml", "/", "/a", "/c", "/d"}


@pytest.mark.parametrize("seed", range(3))
def test_the_readers_pages_come_first_and_the_budget_holds(wornpath, origin, make_origin, seed):
    serve_library(origin)
    chance = random.Random(seed)
    opened = [f"/part{chance.randrange(30)}/page{page}" for page in chance.sample(range(26), 3)]
    proxy = wornpath.forward(FAST)
    walk(proxy, origin, opened)
    eventually(lambda: len(crawled(origin)) >= FIRST_ALLOWANCE)
    assert set(opened) <= set(crawled(origin)[:9])
    read_another_site(wornpath, proxy, make_origin)
    assert len(crawled(origin)) == len(set(crawled(origin))) == FIRST_ALLOWANCE

    far = next(path for part in range(30) if (path := f"/part{part}/page29") not in crawled(origin))
    walk(proxy, origin, [far])
    eventually(lambda: far in public(wornpath))


def test_a_sitemap_leads_to_a_page_that_no_link_does(wornpath, site):
    def listing(kind, entry, paths):
        entries = "".join(f"<{entry}><loc>{site.url}{path}</loc></{entry}>" for path in paths)
        return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'

    languages = ["da", "de", "en", "es", "fi", "fr", "pt"]
    maps = [f"/maps/{code}.xml" for code in languages]
    site.serve("/sitemap.xml", listing("sitemapindex", "sitemap", maps))
    for code in languages:
        site.serve(f"/maps/{code}.xml", listing("urlset", "url", [f"/{code}/{n}" for n in range(3000)]))
    for number in 2997, 2998, 2999:
        site.page(f"/pt/{number}", f"Page {number}")
    proxy = wornpath.forward(FAST)
    walk(proxy, site, ["/a", "/pt/2997", "/pt/2998"])
    eventually(lambda: {"/pt/2997", "/pt/2998"} <= public(wornpath))
    walk(proxy, site, ["/pt/2999"])
    eventually(lambda: "/pt/2999" in public(wornpath))


def test_a_noindex_page_is_kept_only_if_a_reader_opened_it(wornpath, site, make_origin):
    for path in "/c", "/d":
        site.page(path, "Hidden", "quince", head="<meta name=robots content=noindex>")
    proxy = wornpath.forward(FAST)
    walk(proxy, site, ["/a", "/b", "/c"])
    eventually(lambda: "/d" in crawled(site))
    read_another_site(wornpath, proxy, make_origin)
    assert [result["url"] for result in wornpath.json("search", "quince")["results"]] == [site.url + "/c"]


def test_a_wikis_edit_and_history_links_are_left_alone(wornpath, origin, make_origin):
    pages = [f"/w?title={name}" for name in "ABCD"]
    origin.serve("/", status=302, headers=[("Location", "/w?title=Main&skin=plain")])
    origin.page("/w", "Page", links=pages + [f"{page}&action=edit" for page in pages])
    proxy = wornpath.forward(FAST)
    walk(proxy, origin, pages[:3])
    eventually(lambda: set(pages) <= public(wornpath))
    read_another_site(wornpath, proxy, make_origin)
    assert not [target for target in crawled(origin) if "action" in target]


def test_pages_that_the_browser_prefetches_count_once_they_are_shown(wornpath, site):
    proxy = wornpath.trial(settings=FAST | {"forward.allow_destinations": "127.0.0.0/8"})
    walk(proxy, site, ["/a"])
    for referrer, path in ("/a", "/b"), ("/b", "/c"):
        proxy.navigate(site.url + path, referrer=referrer, headers=COOKIE + [("X-Moz", "prefetch")])
        catch_up(proxy)
        assert (referrer, path) not in clicks(wornpath)
        shown = urlencode({"kind": "view", "url": site.url + path, "referrer": site.url + referrer})
        proxy.request("POST", site.url + "/_wornpath/beacon", {"User-Agent": user_agent("reader")}, shown)
    eventually(lambda: clicks(wornpath) == {("/a", "/b"): 1, ("/b", "/c"): 1})
    eventually(lambda: "/d" in public(wornpath))


def test_it_keeps_to_the_crawl_delay(wornpath, site):
    times = []

    def answer(request, handler):
        if "Cookie" not in request.headers:
            times.append(time.monotonic())
        handler.respond(html_page("Page"))

    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 0.5", content_type="text/plain")
    for name in "abcd":
        site.handle(f"/{name}", answer)
    proxy = wornpath.forward(FAST)
    began = time.monotonic()
    walk(proxy, site, ["/a", "/b", "/c"])
    eventually(lambda: len(times) == 4)
    assert times[-1] - began >= 5 * 0.5


def test_a_site_that_asks_it_to_stay_away_is_left(wornpath, site, make_origin):
    site.serve("/", status=429, headers=[("Retry-After", "3600")])
    proxy = wornpath.forward(FAST)
    walk(proxy, site, ["/a", "/b", "/c"])
    eventually(lambda: "/" in crawled(site))
    walk(proxy, site, ["/d"])
    read_another_site(wornpath, proxy, make_origin)
    assert crawled(site) == ["/robots.txt", "/"]


def test_a_restart_does_not_ask_for_the_same_pages_again(wornpath, site, make_origin):
    proxy = wornpath.forward(FAST)
    walk(proxy, site, ["/a", "/b", "/c"])
    eventually(lambda: len(public(wornpath)) == 5)
    proxy.stop()
    site.requests.clear()
    proxy = wornpath.forward(FAST)
    walk(proxy, site, ["/a", "/b", "/c"])
    read_another_site(wornpath, proxy, make_origin)
    assert crawled(site) == ["/robots.txt"]


def test_an_old_copy_is_rechecked_when_a_signed_in_reader_opens_its_page(wornpath, site):
    def only_for_the_signed_in(request, handler):
        handler.respond(html_page("X"), status=200 if "Cookie" in request.headers else 403,
                        headers={"ETag": f'"{len(site.requests)}"'})

    site.serve("/sitemap.xml", site.url + "/x", content_type="text/plain")
    site.page("/x", "X")
    proxy = wornpath.forward(FAST | {"crawl.refresh": "1s", "crawl.pages": 8})
    walk(proxy, site, ["/a", "/b", "/x"])
    eventually(lambda: "/x" in public(wornpath))
    site.serve("/sitemap.xml", status=404)
    site.handle("/x", only_for_the_signed_in)
    eventually(lambda: walk(proxy, site, ["/x"]) or "/x" not in public(wornpath))


def test_rechecks_do_not_wait_for_a_site_that_refuses_many_pages(wornpath, origin):
    paths = [f"/{number}" for number in range(40)]
    origin.page("/", "Home", links=paths)
    for path in paths:
        origin.page(path, "Page")
    proxy = wornpath.forward(FAST)
    walk(proxy, origin, paths[:3])
    eventually(lambda: len(public(wornpath)) == 41)
    catch_up(proxy)
    for path in paths:
        origin.serve(path, status=403)
    walk(proxy, origin, paths)
    eventually(lambda: public(wornpath) == {"/"})
