"""A server that stops while its store takes no writes."""

import pytest

from support.postgres import locked, stored_bytes
from support.site import build, catch_up, serve_crawled, votes

pytestmark = pytest.mark.both_stores


def waiting(wornpath):
    return list(wornpath.folder.rglob("*waiting-*"))


@pytest.fixture
def port(wornpath, origin):
    """Of a server that has stored a reader's first click, and was stopped with their next two in hand."""
    build(origin)
    origin.page("/xqz", "Unlinked")
    proxy = serve_crawled(wornpath, origin)
    proxy.walk(["/a", "/b"])
    catch_up(proxy)
    with locked(wornpath.db):
        proxy.navigate("/c", referrer="/b")
        proxy.navigate("/xqz", referrer="/c")
        proxy.stop()
    [file] = waiting(wornpath)
    assert file.name in proxy.log() and file.stat().st_mode & 0o777 == 0o600
    return proxy.port


def test_the_next_server_stores_its_views_in_their_trail(wornpath, origin, port):
    catch_up(wornpath.reverse(origin, port=port))
    learned = votes(wornpath)
    assert [learned[link] for link in [("/b", "/c"), ("/c", "/xqz"), ("/a", "/c")]] == [
        (1, 0, 0), (1, 0, 0), (0, 1, 0)]
    assert not waiting(wornpath)


def test_forget_reaches_them(wornpath, origin, port):
    wornpath.run("forget", "/xqz")
    assert not waiting(wornpath)
    catch_up(wornpath.reverse(origin, port=port))
    assert votes(wornpath)["/b", "/c"] == (1, 0, 0) and b"xqz" not in stored_bytes(wornpath.db)


def test_a_server_whose_store_never_opened_leaves_its_views_too(wornpath, origin):
    build(origin)
    wornpath.run("crawl", origin.url)
    with locked(wornpath.db):
        proxy = wornpath.reverse(origin)
        proxy.walk(["/a", "/b", "/c"])
        proxy.stop()
    catch_up(wornpath.reverse(origin, port=proxy.port))
    assert votes(wornpath)["/a", "/c"] == (0, 1, 0) and not waiting(wornpath)
