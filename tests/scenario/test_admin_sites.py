"""The API and the owner's commands tell two sites on one host apart."""

import pytest

from support.several import Several, serve_two_on_one_host
from support.site import paths
from support.waiting import eventually

DOCS = {"site": "docs"}


@pytest.fixture
def proxy(wornpath, origin):
    return serve_two_on_one_host(wornpath, origin)


def rules(proxy, site):
    listed = proxy.api("controls", {"site": site})["rules"]
    return [(rule["kind"], rule["site"].removeprefix(proxy.url), rule["pages"]["text"]) for rule in listed]


def test_a_site_is_chosen_by_name_or_address_and_the_first_is_the_default(proxy):
    listed = {(site["name"], site["url"], site["is_default"]) for site in proxy.api("sites")["sites"]}
    assert listed == {("main", f"{proxy.url}/", True), ("docs", f"{proxy.url}/docs/", False)}
    choices = [(None, 1), ("main", 1), (proxy.url, 1), ("docs", 2), (f"{proxy.url}/docs", 2)]
    for site, visits in choices:
        assert proxy.api("overview", site and {"site": site})["totals"]["visits"] == visits, site
    pages = paths(row["page"] for row in proxy.api("pages", DOCS)["pages"])
    assert sorted(pages) == ["/docs/", "/docs/x", "/docs/y"]
    assert "no [site blog]" in proxy.api("overview", {"site": "blog"}, status=400)["error"]


def test_a_rule_is_filed_under_the_site_of_its_pages(proxy):
    proxy.api("controls/switch", DOCS, {"on": False})
    proxy.api("controls/add", DOCS, {"kind": "block", "pages": "*", "to": "/docs/x"})
    proxy.api("controls/add", {}, {"kind": "pin", "pages": f"{proxy.url}/docs/", "to": "/docs/y"})
    proxy.api("controls/add", {}, {"kind": "exclude", "pages": "/b"})
    assert rules(proxy, "main") == [("exclude", "", "/b")]
    assert rules(proxy, "docs") == [
        ("pin", "/docs/", "/docs/"), ("block", "/docs/", "/*"), ("panel_off", "/docs/", "/*")]
    assert proxy.api("controls/preview", DOCS | {"pages": "/*"})["matches"] == 3
    assert 'id="wornpath"' in proxy.navigate("/a").text
    assert 'id="wornpath"' not in proxy.navigate("/docs/x").text


def test_an_order_that_strays_to_the_other_site_is_refused(proxy, wornpath):
    for name, site, body, complaint in [
        ("controls/add", "docs", {"kind": "exclude", "pages": "/a"}, "/a lies on another site"),
        ("controls/add", "main", {"kind": "exclude", "pages": "/docs/*"}, "lies on another site"),
        ("controls/forget", "docs", {"url": "/a"}, "/a lies on another site"),
        ("controls/add", "main", {"kind": "pin", "pages": "/a", "to": "/docs/x"}, "a partner's pages"),
        ("comparison/start", "docs", {"percent": 50, "goals": ["/b"]}, "is another site"),
    ]:
        assert complaint in proxy.api(name, {"site": site}, body, status=400)["error"]
    assert rules(proxy, "main") == rules(proxy, "docs") == []
    assert "/a" in wornpath.pages()


def test_a_path_in_no_sites_folder_is_refused_with_the_folder_that_it_lacks(wornpath, origin):
    sites = {name: {"url": f"http://127.0.0.1:PORT/{name}/", "origin": origin.url} for name in ["a", "b"]}
    server = Several(wornpath, sites, {"crawl": {"enabled": "off"}})
    refusal = server.api("controls/add", {"site": "b"}, {"kind": "exclude", "pages": "/x"}, status=400)
    assert refusal["error"] == "pages: /x lies outside the site; begin the path with /b/"


def test_calls_and_jobs_use_their_own_sites_settings(wornpath, origin):
    proxy = serve_two_on_one_host(wornpath, origin, {"panel.mode": "off", "rank.method": "popular"})
    assert [proxy.api("controls", site)["is_off_by_setting"] for site in [{}, DOCS]] == [False, True]
    assert "panel.mode is off" in proxy.api("comparison/start", DOCS, {"percent": 50}, status=400)["error"]
    proxy.api("comparison/start", {}, {"percent": 50})
    assert [len(proxy.api("comparison", site)["comparisons"]) for site in [{}, DOCS]] == [1, 0]
    for site, complaint in [(DOCS, "no weights to tune"), ({}, "too few visits")]:
        proxy.api("jobs/tune", site, {})
        assert complaint in eventually(lambda: proxy.api("jobs/tune").get("error"))


def test_the_playground_and_search_find_a_partners_pages_one_way(proxy, wornpath):
    for site, expected in [("main", {"/a", "/docs/x"}), ("docs", {"/docs/x"})]:
        results = proxy.api("playground", {"site": site, "q": "title", "as": "stranger"})["results"]
        assert set(paths(row["page"] for row in results)) & {"/a", "/docs/x"} == expected
        results = wornpath.json("search", "--config", proxy.file, "--site", site, "title")["results"]
        assert set(paths(results)) & {"/a", "/docs/x"} == expected


def test_why_knows_a_partner_from_any_other_site(proxy):
    for url, on, kind in [("/docs/y", "/a", "partner"), ("/a", "/docs/y", "other_site")]:
        checks = proxy.api("why", {"url": url, "on": on})["listed"]["checks"]
        assert [check["kind"] for check in checks] == [kind]


def test_commands_take_the_whole_address(proxy, wornpath):
    for options in [["--site", f"{proxy.url}/docs/"], ["--config", proxy.file, "--site", "docs"]]:
        assert list(wornpath.pages(*options)) == ["/docs/", "/docs/x", "/docs/y"]
        heading = wornpath.run("report", *options).stdout.splitlines()[0]
        assert heading == f"What to fix on 127.0.0.1:{proxy.port}/docs/"
    assert list(wornpath.pages()) == ["/", "/a", "/b", "/docs/", "/docs/x", "/docs/y"]
