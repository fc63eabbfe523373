"""robots.txt, wherever it lies and by whichever name it bars a page."""

import pytest

from support.site import public
from support.waiting import eventually

RULES = "User-agent: *\nDisallow: /private/"


@pytest.fixture
def site(origin):
    origin.page("/", "Home", links=["/open", "/private/x"])
    origin.page("/open", "Open")
    origin.page("/private/x", "Private")
    return origin


def redirect(origin, path, to, status=301):
    origin.serve(path, status=status, headers=[("Location", to)])


def chain(site, other, redirects):
    """So many redirects, to and fro between two hosts."""
    hosts = [other if (redirects - hop) % 2 == 0 else site for hop in range(1, redirects + 1)]
    places = [(site, "/robots.txt")] + [(host, f"/hop{hop}") for hop, host in enumerate(hosts)]
    for (host, path), (next_host, next_path) in zip(places, places[1:]):
        redirect(host, path, next_host.url + next_path)
    other.serve(places[-1][1], RULES, content_type="text/plain")


@pytest.mark.parametrize("redirects", [1, 2, 5])
def test_redirects_are_followed_to_another_host(wornpath, site, make_origin, redirects):
    chain(site, make_origin(), redirects)
    wornpath.run("crawl", site.url)
    assert public(wornpath) == {"/", "/open"}


@pytest.mark.parametrize("target", ["/robots.txt?Signature=abc", "/files/42?token=abc"])
def test_a_signed_address_of_robots_txt_is_followed(wornpath, site, make_origin, target):
    other = make_origin()
    redirect(site, "/robots.txt", other.url + target)
    other.serve(target, RULES, content_type="text/plain")
    wornpath.run("crawl", site.url)
    assert public(wornpath) == {"/", "/open"}


@pytest.mark.parametrize("fault, cause", [
    ("long", "more than 5 times"), ("down", "it redirects to http://127.0.0.1"), ("ftp", "not http(s)"),
])
def test_a_redirect_that_fails_stops_the_round(wornpath, site, make_origin, closed_port, fault, cause):
    if fault == "long":
        chain(site, make_origin(), 6)
    else:
        redirect(site, "/robots.txt", f"{'http' if fault == 'down' else 'ftp'}://127.0.0.1:{closed_port}/")
    result = wornpath.run("crawl", site.url, check=False)
    assert result.returncode == 1 and cause in result.stderr
    assert public(wornpath) == set()


def test_another_host_is_asked_directly_and_gets_no_credential(wornpath, site, make_origin):
    other = make_origin()
    chain(site, other, 1)
    wornpath.reverse(site, site="http://wiki.test", settings={
        "crawl.via": "origin", "members.prefixes": "/hop /robots", "members.credential": "Cookie: s=1",
        "members.check": "/hop-check"})
    eventually(lambda: public(wornpath) == {"/", "/open"})
    asked_with = {(request.headers["Host"], request.headers["Cookie"]) for request in other.requests}
    assert asked_with == {(f"127.0.0.1:{other.port}", None)}


def test_the_admin_address_is_no_destination(wornpath, site):
    site.serve("/robots.txt", status=503)
    proxy = wornpath.reverse(site)
    redirect(site, "/robots.txt", proxy.admin.url + "/healthz")
    eventually(lambda: "it redirects to" in proxy.log())
    assert public(wornpath) == set()


def test_a_site_that_sends_strangers_to_sign_in_has_no_rules(wornpath, site):
    redirect(site, "/robots.txt", "/login?next=/robots.txt", 302)
    wornpath.run("crawl", site.url)
    assert public(wornpath) == {"/", "/open", "/private/x"}
    assert "/login" not in [request.path for request in site.requests]


@pytest.mark.parametrize("bar", ["robots.txt", "crawl.exclude"])
@pytest.mark.parametrize("way", ["link", "later link", "redirect", "refresh", "sitemap"])
def test_a_page_that_is_barred_by_the_name_that_leads_to_it_is_hidden(wornpath, origin, bar, way):
    name = "/draft/index.html"
    origin.page("/", "Home", links={"link": [name], "later link": ["/draft/", "/next"]}.get(way, ["/next"]))
    origin.page("/next", "Next", links=[name] if way == "later link" else [],
                head=f'<meta http-equiv=refresh content="0; url={name}">' if way == "refresh" else "")
    if way == "redirect":
        redirect(origin, "/next", name)
    if way == "sitemap":
        origin.serve("/sitemap.xml", origin.url + name, content_type="text/plain")
    for path in "/draft/", name:
        origin.page(path, "Draft")
    options = ["--set", f"crawl.exclude={name}"] if bar == "crawl.exclude" else []
    if not options:
        origin.serve("/robots.txt", f"User-agent: *\nDisallow: {name}", content_type="text/plain")
    wornpath.run("crawl", origin.url, *options)
    pages = wornpath.pages(*options)
    assert pages["/"]["visibility"] == "public"
    assert [row for row in pages.values() if row["title"] == "Draft" and row["visibility"] == "public"] == []
    assert way == "later link" or not [request for request in origin.requests if "draft" in request.path]


def test_a_bar_on_index_html_leaves_the_home_page_and_folders_that_are_linked_as_folders(wornpath, origin):
    origin.serve("/robots.txt", "User-agent: *\nDisallow: /*index.html", content_type="text/plain")
    origin.page("/", "Home", links=["/docs/"])
    origin.page("/docs/", "Docs", links=["/index.html"])
    wornpath.run("crawl", origin.url)
    assert public(wornpath) == {"/", "/docs/"}


@pytest.mark.both_stores
def test_a_page_comes_back_once_the_link_that_barred_it_is_mended(wornpath, origin):
    origin.serve("/robots.txt", "User-agent: *\nDisallow: /*index.html", content_type="text/plain")
    origin.page("/docs/", "Docs")
    for link, expected in ("/docs/index.html", {"/"}), ("/docs/", {"/", "/docs/"}):
        origin.page("/", "Home", links=[link])
        wornpath.run("crawl", origin.url)
        assert public(wornpath) == expected
