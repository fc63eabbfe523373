"""What the answers that pass through the proxy do to the stored pages."""

import itertools
import threading

import pytest

from support.origin import html_page
from support.site import catch_up, serve_crawled
from support.waiting import eventually

SIGNED_IN = [("Cookie", "session=1")]
WITHDRAWALS = [
    {"status": 401}, {"status": 403}, {"status": 404}, {"status": 410},
    {"status": 302, "headers": [("Location", "/login")]},
    {"body": html_page("A"), "headers": [("X-Robots-Tag", "noindex")]},
    {"body": html_page("A", head="<meta name=robots content=noindex>")},
]


def public(wornpath):
    return {path: row["title"] for path, row in wornpath.pages().items() if row["visibility"] == "public"}


def fetched_by_us(origin):
    return [r.target for r in origin.requests if r.headers.get("User-Agent", "").startswith("wornpath/")]


def visit_until(proxy, target, condition, headers=()):
    """The proxy looks at a page once a second at most, so one visit may not be the one."""
    eventually(lambda: proxy.navigate(target, headers=headers) and condition())


def only_for_the_crawler(origin, path, title, for_readers):
    def answer(request, handler):
        if request.headers["User-Agent"].startswith("wornpath/"):
            handler.respond(html_page(title))
        else:
            handler.respond(**for_readers)

    origin.handle(path, answer)


@pytest.fixture
def site(origin):
    origin.page("/", "Home", links=["/a", "/b"])
    origin.page("/a", "A")
    origin.page("/b", "B")
    return origin


@pytest.fixture
def crawled(wornpath, site):
    """A reverse proxy whose crawler has read the site."""
    proxy = wornpath.reverse(site, {"privacy.open_prefixes": "/open/"})
    eventually(lambda: len(public(wornpath)) == 3)
    return proxy


@pytest.fixture
def uncrawled(wornpath, site):
    """A reverse proxy with the site in its store and no crawler to correct it."""
    wornpath.run("crawl", site.url)
    return wornpath.reverse(site, {"crawl.enabled": "off"})


@pytest.mark.parametrize("answer", WITHDRAWALS, ids=lambda answer: str(answer.get("status", "noindex")))
def test_a_strangers_answer_withdraws_a_page_at_once(wornpath, site, uncrawled, answer):
    site.serve("/a", **answer)
    uncrawled.navigate("/a")
    eventually(lambda: set(public(wornpath)) == {"/", "/b"})


def test_noindex_is_seen_inside_what_only_looks_like_a_comment(wornpath, site, uncrawled):
    def serve(between):
        head = f"<script>'<!--'</script>{between}<!-- served -->"
        site.serve("/a", body=html_page("A", head=head), headers=[("ETag", f'"{len(between)}"')])
        uncrawled.navigate("/a")

    serve("")
    serve("<meta name=robots content=noindex>")
    eventually(lambda: set(public(wornpath)) == {"/", "/b"})


def test_noindex_is_seen_among_many_pages_that_always_differ(wornpath, site, uncrawled):
    numbers, heads = itertools.count(), {}

    def answer(request, handler):
        handler.respond(html_page("A", f"token {next(numbers)}", head=heads.get(request.target, "")))

    paths = ["/a", *(f"/busy/{number}" for number in range(60))]
    for path in paths:
        site.handle(path, answer)
    for path in ["/a"] * 3 + paths * 5:
        uncrawled.navigate(path)
    heads["/a"] = "<META NAME=robots CONTENT='nofollow, NoIndex'>"

    def visit_all():
        for path in paths[::-1]:
            uncrawled.navigate(path)
        return set(public(wornpath)) == {"/", "/b"}

    eventually(visit_all)


def test_of_a_signed_in_readers_answers_only_a_missing_page_counts(wornpath, site, uncrawled):
    site.serve("/a", status=403)
    site.serve("/b", status=404)
    uncrawled.navigate("/a", headers=SIGNED_IN)
    uncrawled.navigate("/b", headers=SIGNED_IN)
    eventually(lambda: "/b" not in public(wornpath))
    assert set(public(wornpath)) == {"/", "/a"}


def test_another_spelling_of_a_page_does_not_withdraw_it(wornpath, site, uncrawled):
    uncrawled.navigate("/index.html")
    site.serve("/", status=301, headers=[("Location", "/index.html")])
    uncrawled.navigate("/")
    site.serve("/b", status=404)
    uncrawled.navigate("/b")
    eventually(lambda: "/b" not in public(wornpath))
    assert set(public(wornpath)) == {"/", "/a"}


def test_reverse_mode_stores_no_passing_copy(wornpath, site, uncrawled):
    site.page("/a", "What one reader saw")
    uncrawled.navigate("/a")
    uncrawled.navigate("/missing")
    uncrawled.stop()
    assert public(wornpath)["/a"] == "A"
    assert "/missing" not in wornpath.pages()


def test_a_page_withdrawn_by_one_readers_answer_is_restored_by_the_crawler(wornpath, site, crawled):
    only_for_the_crawler(site, "/a", "Still here", {"status": 403})
    crawled.navigate("/a")
    eventually(lambda: public(wornpath).get("/a") == "Still here")


def test_a_page_that_answers_again_comes_back(wornpath, site, crawled):
    site.serve("/a", status=404)
    visit_until(crawled, "/a", lambda: "/a" not in public(wornpath))
    site.page("/a", "Back")
    visit_until(crawled, "/a", lambda: public(wornpath).get("/a") == "Back")


@pytest.mark.parametrize("headers", [(), SIGNED_IN], ids=["stranger", "signed-in"])
def test_a_changed_page_is_read_again_with_its_new_links(wornpath, site, crawled, headers):
    site.page("/a", "Edited", links=["/new"])
    site.page("/new", "New")
    visit_until(crawled, "/a", lambda: public(wornpath).get("/new") == "New", headers)
    assert public(wornpath)["/a"] == "Edited"


def test_a_change_of_text_alone_reaches_the_index(wornpath, site, crawled):
    site.page("/a", "A", "quince")
    visit_until(crawled, "/a", lambda: wornpath.json("search", "quince")["results"])


def test_an_unlinked_address_is_fetched_only_under_an_open_prefix(wornpath, site, crawled):
    site.page("/share/x7", "Secret")
    site.page("/open/a", "Open")
    crawled.navigate("/share/x7")
    crawled.navigate("/open/a")
    eventually(lambda: "/open/a" in fetched_by_us(site))
    assert "/share/x7" not in fetched_by_us(site)


def test_forward_mode_without_a_crawler_reads_what_passes_and_fetches_only_robots_txt(wornpath, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /b", content_type="text/plain")
    proxy = wornpath.forward({"crawl.enabled": "off"})
    for path in "/b", "/a":
        proxy.navigate(site.url + path)
    eventually(lambda: wornpath.pages().get("/a", {}).get("title") == "A")
    assert fetched_by_us(site) == []
    assert public(wornpath) == {}

    proxy.navigate(site.url + "/")
    eventually(lambda: public(wornpath) == {"/": "Home", "/a": "A"})
    site.page("/", "New home", links=["/a"])
    visit_until(proxy, site.url + "/", lambda: public(wornpath)["/"] == "New home")
    assert fetched_by_us(site) == ["/robots.txt"]


def test_forward_mode_never_reads_a_signed_in_page(wornpath, site):
    proxy = wornpath.forward()
    proxy.navigate(site.url + "/", headers=SIGNED_IN)
    proxy.navigate(site.url + "/a")
    proxy.stop()
    titles = {row["title"] for row in wornpath.pages().values()}
    assert "A" in titles and "Home" not in titles
    assert fetched_by_us(site) == []


def test_forward_mode_follows_the_home_page_through_a_redirect(wornpath, site):
    site.serve("/", status=302, headers=[("Location", "/a")])
    proxy = wornpath.forward()
    for path in "/", "/a":
        proxy.navigate(site.url + path)
    eventually(lambda: public(wornpath) == {"/a": "A"})


@pytest.mark.parametrize("answer", WITHDRAWALS, ids=lambda answer: str(answer.get("status", "noindex")))
def test_forward_mode_withdraws_too(wornpath, site, answer):
    proxy = wornpath.forward()
    for path in "/", "/a":
        proxy.navigate(site.url + path)
    eventually(lambda: "/a" in public(wornpath))
    site.serve("/a", **answer)
    visit_until(proxy, site.url + "/a", lambda: "/a" not in public(wornpath))


def test_forward_mode_shows_nothing_of_a_site_whose_robots_txt_fails(wornpath, site):
    site.serve("/robots.txt", status=500)
    proxy = wornpath.forward()
    proxy.navigate(site.url + "/")
    proxy.stop()
    assert fetched_by_us(site) == ["/robots.txt"]
    assert wornpath.pages()["/"]["visibility"] == "unlisted"


def test_forward_mode_does_not_index_an_excluded_page(wornpath, site):
    proxy = wornpath.forward({"crawl.exclude": "/a*"})
    for path in "/", "/a", "/b":
        proxy.navigate(site.url + path)
    eventually(lambda: "/b" in public(wornpath))
    assert set(public(wornpath)) == {"/", "/b"}


def test_a_folder_under_try_follows_its_files(wornpath, tmp_path):
    folder = tmp_path / "site"
    (folder / "part").mkdir(parents=True)
    (folder / "index.html").write_text(html_page("Home", links=["part"]))
    (folder / "part/index.html").write_text(html_page("Part"))
    proxy = wornpath.trial(folder)
    eventually(lambda: public(wornpath) == {"/": "Home", "/part/": "Part"})
    (folder / "part/index.html").write_text(html_page("Rewritten"))
    visit_until(proxy, "/part/", lambda: public(wornpath)["/part/"] == "Rewritten")


MANY = [f"/many/{number}" for number in range(100)]  # well over the spot checks that are allowed at once
NOINDEX = "<meta name=robots content=noindex>"
FILLER = f"<style>{' ' * 10000}</style>"  # longer than what is searched of a page that is as crawled


def serve_many(origin, headers):
    origin.page("/", "Home", links=MANY)
    for path in MANY:
        origin.page(path, path, headers=headers)


def visit_many(proxy):
    for path in MANY:
        proxy.navigate(path)


@pytest.mark.parametrize("headers", [[], [("ETag", '"1"')]], ids=["bare", "etag"])
def test_pages_that_are_as_crawled_are_not_fetched_again(wornpath, origin, headers):
    serve_many(origin, headers)
    proxy = serve_crawled(wornpath, origin, MANY, {"crawl.check": "off"})
    eventually(lambda: proxy.api("health")["crawl"]["rounds"])
    origin.requests.clear()
    origin.page(MANY[-1], "Edited", headers=[("ETag", '"2"')] * len(headers))
    visit_many(proxy)
    eventually(lambda: public(wornpath)[MANY[-1]] == "Edited")  # pages are inspected and rechecked in order
    assert set(fetched_by_us(origin)) & set(MANY) == {MANY[-1]}


@pytest.mark.parametrize("head, headers", [
    (FILLER + NOINDEX, {"ETag": '"2"'}),
    (FILLER + NOINDEX, {"ETag": '"1"', "Last-Modified": "Tue, 02 Jan 2024 00:00:00 GMT"}),
    (FILLER + NOINDEX, {}),
    (NOINDEX, {"ETag": '"1"'}),
    (NOINDEX + FILLER, {"ETag": '"1"'}),
    ("", {"ETag": '"1"', "X-Robots-Tag": "noindex"}),
    ("", {"ETag": '"1"', "Refresh": "0; url=/login"}),
], ids=["etag", "date", "bare", "same", "same and long", "header", "refresh"])
def test_one_view_withdraws_a_page_among_many_that_are_as_crawled(wornpath, origin, head, headers):
    serve_many(origin, {"ETag": '"1"'})
    wornpath.run("crawl", origin.url)
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    catch_up(proxy)
    origin.page(MANY[-1], MANY[-1], head=head, headers=headers)
    visit_many(proxy)
    eventually(lambda: set(public(wornpath)) == {"/", *MANY[:-1]})


def test_a_spot_check_finds_a_late_noindex_under_the_same_etag(wornpath, origin):
    serve_many(origin, {"ETag": '"1"'})
    wornpath.run("crawl", origin.url)
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    catch_up(proxy)
    origin.page(MANY[-1], MANY[-1], head=FILLER + NOINDEX, headers={"ETag": '"1"'})
    proxy.navigate(MANY[-1])
    eventually(lambda: MANY[-1] not in public(wornpath))


def test_a_signed_in_view_finds_that_a_page_with_the_same_etag_was_closed(wornpath, origin):
    def answer(request, handler):
        status = 200 if "Cookie" in request.headers else 401
        handler.respond(html_page(MANY[-1]), status=status, headers={"ETag": '"1"'})

    serve_many(origin, {"ETag": '"1"'})
    proxy = serve_crawled(wornpath, origin, MANY, {"crawl.check": "off"})
    origin.handle(MANY[-1], answer)
    for path in MANY:
        proxy.navigate(path, headers=SIGNED_IN)
    eventually(lambda: MANY[-1] not in public(wornpath))


@pytest.mark.parametrize("etags", [0, 1], ids=["bare", "etag"])
def test_a_page_that_changes_back_during_its_recheck_is_read_again(wornpath, site, etags):
    is_asked, has_changed_back = threading.Event(), threading.Event()

    def draft(request, handler):
        if request.headers["User-Agent"].startswith("wornpath/"):
            is_asked.set()
            has_changed_back.wait()
        handler.respond(html_page("Draft"), headers=[("ETag", '"2"')] * etags)

    site.page("/a", "A", headers=[("ETag", '"1"')] * etags)
    proxy = serve_crawled(wornpath, site, ["/a", "/b"], {"crawl.check": "off"})
    site.handle("/a", draft)
    proxy.navigate("/a")
    eventually(is_asked.is_set)
    site.page("/a", "A", headers=[("ETag", '"1"')] * etags)
    proxy.navigate("/a")
    site.serve("/b", status=404)
    proxy.navigate("/b")
    eventually(lambda: "/b" not in public(wornpath))  # so the view before it has been inspected
    asked = fetched_by_us(site).count("/a")
    has_changed_back.set()
    eventually(lambda: fetched_by_us(site).count("/a") > asked and public(wornpath)["/a"] == "A")
