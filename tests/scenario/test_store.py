"""The store under kills, locks and a full disk; backups, forgetting and retention."""

import contextlib
import http.client
import itertools
import os
import random
import resource
import signal
import stat
import threading
import time

import pytest

from support.client import navigation_headers
from support.postgres import locked, query, stored_bytes
from support.site import CHAIN, build, catch_up, clicks, found, public, serve_crawled, suggested, votes
from support.waiting import eventually

TRUSTING = {"server.trusted_proxies": "127.0.0.1"}
KILLS = int(os.environ.get("WORNPATH_KILLS", 2))


def click_until_refused(proxy, visitors, sent, answered):
    """Each click is a new visitor's, from an address of its own, so each is one vote."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", proxy.port, timeout=30)) as connection:
        with contextlib.suppress(OSError, http.client.HTTPException):
            for visitor in visitors:
                address = ".".join(map(str, (visitor + (10 << 24)).to_bytes(4, "big")))
                sent.append(visitor)
                headers = navigation_headers(visitor, proxy.url + "/a") | {"X-Forwarded-For": address}
                connection.request("GET", "/b", headers=headers)
                connection.getresponse().read()
                answered.append(time.monotonic())


@pytest.mark.timeout(60 + KILLS * 30)
@pytest.mark.both_stores
def test_a_kill_under_load_leaves_a_whole_store_with_every_click_older_than_two_seconds(wornpath, origin):
    build(origin)
    chance, visitors, stored = random.Random(3), itertools.count(), 0
    port = wornpath.free_port()
    for _ in range(KILLS):
        # So short a retention has the kills fall among checkpoints and deletions too.
        proxy = wornpath.reverse(origin, TRUSTING | {"privacy.retention": 1}, port=port)
        proxy.navigate("/a")
        sent, answered = [], []
        load = [
            threading.Thread(target=click_until_refused, args=(proxy, visitors, sent, answered))
            for _ in range(3)
        ]
        for thread in load:
            thread.start()
        lasting = chance.uniform(2.2, 3.2)
        eventually(lambda: answered and answered[-1] - answered[0] > lasting)
        killed_at = time.monotonic()
        proxy.kill()
        for thread in load:
            thread.join()
        origin.requests.clear()
        wornpath.run("check")
        before, stored = stored, clicks(wornpath)["/a", "/b"]
        assert 0 < sum(moment < killed_at - 2 for moment in answered) <= stored - before <= len(sent)


def held_by_another(wornpath, proxy):
    return locked(wornpath.db)


@contextlib.contextmanager
def without_room(wornpath, proxy):
    usual = resource.prlimit(proxy.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(proxy.pid, resource.RLIMIT_FSIZE, (4000, usual[1]))
    yield
    resource.prlimit(proxy.pid, resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize(
    "store, trouble",
    [("sqlite", held_by_another), ("sqlite", without_room), ("postgresql", held_by_another)],
    indirect=["store"],
)
def test_pages_flow_while_the_store_is_in_trouble_and_learning_resumes(wornpath, origin, trouble):
    build(origin)
    proxy = serve_crawled(wornpath, origin)
    with trouble(wornpath, proxy):
        for reader in range(10):
            assert all(page.panel for page in proxy.walk(["/a", "/b", "/c"], reader))
        eventually(lambda: "store: failing" in proxy.admin.request("GET", "/healthz").text)
        assert proxy.navigate("/a").panel and found(proxy, "title")
    eventually(lambda: "learning has resumed" in proxy.log())
    assert proxy.log().count("learning is paused") == 1
    eventually(lambda: clicks(wornpath) == {("/a", "/b"): 10, ("/b", "/c"): 10})


def test_a_server_starts_on_a_locked_store_and_learns_once_it_is_free(wornpath, origin):
    build(origin)
    wornpath.run("crawl", origin.url)
    with locked(wornpath.db):
        proxy = wornpath.reverse(origin)
        assert [page.status for page in proxy.walk(["/a", "/b"])] == [200, 200]
        assert proxy.navigate("/_wornpath/search?q=title").status == 503
        assert "database is locked" in proxy.log()
    eventually(lambda: clicks(wornpath) == {("/a", "/b"): 1} and suggested(proxy, "/a") == ["/b", "/c"])


@pytest.mark.both_stores
def test_two_servers_on_one_store_learn_one_map(wornpath, origin):
    build(origin)
    settings = {"crawl.via": "origin", "learn.min_visitors": 1, "rank.method": "rules"}
    first, second = (
        serve_crawled(wornpath, origin, settings=settings, site="http://docs.test") for _ in range(2)
    )
    first.walk(["/a", "/b"])
    catch_up(first)
    second.navigate("/c", referrer="/b")
    eventually(lambda: suggested(first, "/a") == ["/b", "/c"])
    live = votes(wornpath)
    first.stop()
    second.stop()
    assert votes(wornpath) == live and live["/a", "/c"] == (0, 1, 0)


@pytest.mark.both_stores
def test_a_backup_made_while_serving_is_whole_private_and_keyless(wornpath, origin):
    build(origin)
    proxy = serve_crawled(wornpath, origin)
    proxy.walk(["/a", "/b", "/c"])
    catch_up(proxy)
    copy = wornpath.folder / "copy.db"
    wornpath.run("backup", copy)
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600 and list(wornpath.folder.glob("copy*")) == [copy]
    keys = query(wornpath.db, "SELECT key FROM visitor_key")
    assert keys and not any(key in copy.read_bytes() for (key,) in keys)
    for table in ["links", "pages", "trails"]:
        assert wornpath.run("export", table, "--db", copy).stdout == wornpath.run("export", table).stdout
    before = copy.read_bytes()
    assert (
        "exists already" in wornpath.run("backup", copy, check=False).stderr and copy.read_bytes() == before
    )
    proxy.stop()
    wornpath.db = copy
    assert found(wornpath.reverse(origin, {"crawl.enabled": "off"}), "title")


@pytest.mark.both_stores
def test_forgetting_leaves_no_trace_and_reaches_a_running_server(wornpath, origin):
    build(origin)
    origin.page("/", "Home", '<a href="/xqz/plan">plan</a> <a href="/printed">print</a>', ["/a"])
    origin.page("/xqz/plan", "Zeppelin", "quokka " * 2000, ["/a"])
    origin.page("/printed", "Zeppelin", "quokka", head='<link rel="canonical" href="/xqz/plan">')
    origin.page("/xqz/draft", "Draft")
    proxy = serve_crawled(wornpath, origin, [*CHAIN, "/xqz/plan"])
    for reader in "xyz":
        proxy.walk(["/", "/xqz/plan", "/xqz/draft", "/a", "/b"], reader)
    proxy.stop()
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    assert suggested(proxy, "/")[0] == "/xqz/plan"

    assert wornpath.json("forget", "/xqz/") == {"pages": 3}
    eventually(lambda: suggested(proxy, "/") == ["/a", "/b"])
    stored = stored_bytes(wornpath.db).lower()
    assert not [word for word in [b"xqz", b"zeppelin", b"quokka"] if word in stored]
    assert found(proxy, "quokka") == []  # last, as the query itself is kept
    proxy.stop()
    assert clicks(wornpath) == {("/a", "/b"): 3} and set(wornpath.pages()) == set(CHAIN)
    assert len(wornpath.run("export", "trails").stdout.splitlines()) == 1 + 3 * 3
    serve_crawled(wornpath, origin, ["/xqz/plan"])


@pytest.mark.both_stores
def test_forgetting_one_page_spares_its_folder(wornpath, origin):
    build(origin)
    wornpath.run("crawl", origin.url)
    for careless in ["", "a"]:
        assert wornpath.run("forget", careless, check=False).returncode == 2
    assert wornpath.json("forget", "/index.html") == {"pages": 1}
    assert set(wornpath.pages()) == set(CHAIN) - {"/"}


@pytest.mark.both_stores
def test_a_forgotten_site_loses_its_name_and_can_be_learned_again(wornpath, origin):
    build(origin)
    proxy = wornpath.forward()
    proxy.walk([origin.url + "/", origin.url + "/a"])
    eventually(lambda: public(wornpath) == {"/", "/a"} and clicks(wornpath))
    wornpath.run("forget", origin.url)
    assert query(wornpath.db, "SELECT * FROM site, site_origin") == []
    catch_up(proxy)
    proxy.walk([origin.url + "/", origin.url + "/a"], "another")
    eventually(lambda: public(wornpath) == {"/", "/a"} and clicks(wornpath) == {("/", "/a"): 1})


@pytest.mark.both_stores
def test_old_views_expire_and_their_weights_stay(wornpath, origin):
    build(origin)
    proxy = serve_crawled(wornpath, origin)
    proxy.walk(["/a", "/b"])
    proxy.stop()
    query(wornpath.db, "UPDATE event SET stored_at = stored_at - 89 * 86400")
    proxy = wornpath.reverse(origin)
    proxy.navigate("/d", referrer="/c")
    catch_up(proxy)
    proxy.kill()
    assert len(wornpath.json("export", "trails")) == 3
    query(wornpath.db, "UPDATE event SET stored_at = stored_at - 100 * 86400")
    wornpath.reverse(origin)
    # No checkpoint covers the last click yet, so it outlives its time.
    eventually(lambda: len(wornpath.json("export", "trails")) == 1)
    assert clicks(wornpath) == {("/a", "/b"): 1, ("/c", "/d"): 1}


def test_a_server_that_slept_through_expired_events_loads_the_map_again(wornpath, origin):
    build(origin)
    settings = {"crawl.via": "origin", "learn.min_visitors": 1}
    sleeper = serve_crawled(wornpath, origin, settings=settings, site="http://docs.test")
    with locked(wornpath.db):  # so that it does not fall asleep with the lock
        sleeper.process.send_signal(signal.SIGSTOP)
        os.waitpid(sleeper.pid, os.WUNTRACED)
    try:
        busy = wornpath.reverse(origin, settings | {"privacy.retention": 1}, site="http://docs.test")
        busy.walk(["/a", "/d"])
        eventually(lambda: clicks(wornpath) and not wornpath.json("export", "trails"))
    finally:
        sleeper.process.send_signal(signal.SIGCONT)
    eventually(lambda: "/d" in suggested(sleeper, "/a"))


@pytest.mark.both_stores
def test_an_expired_visitor_key_is_destroyed(wornpath, origin):
    wornpath.reverse(origin).stop()
    old_key = b"an old day's key"
    query(wornpath.db, "INSERT INTO visitor_key VALUES (unixepoch() / 86400 - 2, ?)", old_key)
    catch_up(wornpath.reverse(origin))
    assert old_key not in stored_bytes(wornpath.db)


@pytest.mark.both_stores
def test_links_and_a_sitemap_make_each_page_once_and_in_order_up_to_the_limit(wornpath, origin):
    listed = "".join(f"<url><loc>{origin.url}{path}</loc></url>" for path in ["/z", "/y", "/z"])
    origin.serve("/sitemap.xml", f"<urlset>{listed}</urlset>", content_type="application/xml")
    links = [f"/{number}" for number in range(200, 0, -1)]
    origin.page("/", "Home", links=["/y", *links])
    wornpath.run("crawl", origin.url, "--set", "limits.pages=100")
    stored = query(wornpath.db, "SELECT path, in_sitemap FROM page WHERE path != '/' ORDER BY id")
    assert stored == [("/z", 1), ("/y", 1), *((path, 0) for path in links[:97])]
    assert query(wornpath.db, "SELECT pages FROM state") == [(100,)]
