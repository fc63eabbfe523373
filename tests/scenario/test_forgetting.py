"""Forgetting a page takes only that page out of panels and search."""

import pytest

from support.postgres import stored_bytes
from support.site import build, catch_up, found, public, serve_crawled, suggested

LINKS = {
    "/": ["/xqz/", "/about"], "/xqz/": ["/a", "/b"], "/a": ["/b", "/c"], "/b": ["/a"], "/c": [], "/about": [],
}

pytestmark = pytest.mark.both_stores


@pytest.mark.parametrize("page, by_api", [("/xqz/", False), ("/xqz/", True), ("/", True)])
def test_the_pages_behind_a_forgotten_one_stay(wornpath, origin, page, by_api):
    build(origin, LINKS, {page: "quokka"})
    origin.page("/", "Title", "quokka " * (page == "/") + '<a href="/xqz/">index</a>', ["/about"])
    proxy = serve_crawled(wornpath, origin, LINKS)
    if by_api:
        proxy.api("controls/forget", body={"url": page})
    else:
        wornpath.run("forget", page)
    catch_up(proxy)
    assert public(wornpath) == set(found(proxy, "title")) == set(LINKS) - {page}
    assert {"/b", "/c"} <= set(suggested(proxy, "/a"))
    stored = stored_bytes(wornpath.db)
    assert b"quokka" not in stored and (page == "/" or b"xqz" not in stored)


def test_one_after_another_and_until_a_crawl_no_longer_reaches_them(wornpath, origin):
    build(origin, LINKS)
    wornpath.run("crawl", origin.url)
    for page in ["/index.html", "/xqz/", "/a#"]:
        wornpath.run("forget", page)
    assert public(wornpath) == {"/about", "/b", "/c"}
    build(origin, {"/xqz/": ["/c"]})
    wornpath.run("crawl", origin.url)
    assert public(wornpath) == {"/", "/xqz/", "/about", "/c"}


def test_forgetting_a_hidden_page_shows_nothing_behind_it(wornpath, origin):
    build(origin, LINKS)
    origin.page("/xqz/", "Index", links=["/a"], head="<meta name=robots content=noindex>")
    wornpath.run("crawl", origin.url)
    assert "/a" in wornpath.pages()
    wornpath.run("forget", "/xqz/")
    assert public(wornpath) == {"/", "/about"}


def test_they_leave_if_the_page_comes_back_hidden(wornpath, origin):
    build(origin, LINKS)
    wornpath.run("crawl", origin.url)
    wornpath.run("forget", "/xqz/")
    origin.page("/xqz/", "Index", links=["/a"], head="<meta name=robots content=noindex>")
    wornpath.run("crawl", origin.url)
    assert public(wornpath) == {"/", "/about"}
