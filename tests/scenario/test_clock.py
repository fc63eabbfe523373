"""Retention under a clock that jumps. Moving every time in the store back is the same as setting it ahead."""

import pytest

from support.postgres import query
from support.site import build, catch_up, found, public, serve_crawled
from support.waiting import eventually

HOUR, DAY, YEAR = 3600, 86400, 365 * 86400
EXPIRING = ["event WHERE kind = 1", "missing", "search_count", "choice", "import_key"]

pytestmark = pytest.mark.both_stores


def set_clock_ahead(db, seconds):
    for table, column in [
        ("event", "stored_at"), ("missing", "stored_at"), ("import_key", "stored_at"), ("state", "clock"),
        ("state", "lease_until"), ("clock_jump", "landed_at"), ("page", "read_at"),
    ]:
        query(db, f"UPDATE {table} SET {column} = {column} - ? WHERE {column} != 0", seconds)
    for table in ["search_count", "choice"]:
        query(db, f"UPDATE {table} SET day = day - ?", int(seconds / DAY))


def rows(wornpath):
    return [query(wornpath.db, f"SELECT count(*) FROM {table}")[0][0] for table in EXPIRING]


def run_server(wornpath, origin, walk=()):
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    proxy.walk(walk)
    catch_up(proxy)
    proxy.stop()
    return proxy.log()


def run_import(wornpath, origin):
    return wornpath.run("import", "-", stdin="from,to\n/a,/b\n").stderr


@pytest.fixture
def used(wornpath, origin):
    """How many rows each of EXPIRING has, after some use."""
    build(origin)
    proxy = serve_crawled(wornpath, origin)
    wornpath.run("import", "-", stdin="visitor,time,url\nv,1700000000,/a\n")
    proxy.walk(["/a", "/b", "/gone"])
    proxy.navigate(found(proxy, "title")[0], referrer="/_wornpath/search?q=title")
    catch_up(proxy)
    proxy.stop()
    assert all(rows(wornpath))
    return rows(wornpath)


@pytest.mark.parametrize("run", [run_server, run_import])
def test_a_clock_that_is_a_year_ahead_for_some_hours_deletes_nothing(wornpath, origin, used, run):
    set_clock_ahead(wornpath.db, YEAR)
    assert "the clock is 365 days further" in run(wornpath, origin)
    for step in [0, 20 * HOUR, -YEAR, DAY, DAY]:
        set_clock_ahead(wornpath.db, step)
        run(wornpath, origin)
        assert rows(wornpath) == used, step


@pytest.mark.parametrize("run", [run_server, run_import])
def test_after_a_true_pause_retention_follows_within_a_day(wornpath, origin, used, run):
    for step in [YEAR, 12 * HOUR]:
        set_clock_ahead(wornpath.db, step)
        run(wornpath, origin)
    assert rows(wornpath) == used
    set_clock_ahead(wornpath.db, 12 * HOUR)
    run(wornpath, origin)
    assert not any(rows(wornpath))


def test_a_harmless_pause_does_not_vouch_for_the_jump_after_it(wornpath, origin, used):
    for step in [8 * HOUR, 23 * HOUR, YEAR, 2 * HOUR]:
        set_clock_ahead(wornpath.db, step)
        run_server(wornpath, origin)
    assert rows(wornpath) == used


def test_views_stored_under_a_clock_that_was_behind_take_no_earlier_ones_with_them(wornpath, origin, used):
    set_clock_ahead(wornpath.db, -YEAR)
    run_server(wornpath, origin, ["/c"])
    for step in [YEAR, 2 * DAY]:
        set_clock_ahead(wornpath.db, step)
        run_server(wornpath, origin)
    assert rows(wornpath) == [used[0] + 1, *used[1:]]


def test_what_was_stored_under_a_clock_that_was_ahead_does_not_last_until_that_date(wornpath, origin, used):
    query(wornpath.db, "UPDATE state SET lease_holder = 1, lease_until = unixepoch() + 180")  # after a kill
    query(wornpath.db, "INSERT INTO visitor_key VALUES (unixepoch() / 86400 + 365, ?)", b"a future key")
    set_clock_ahead(wornpath.db, -YEAR)
    run_server(wornpath, origin, ["/c"])
    assert query(wornpath.db, "SELECT max(day) <= unixepoch() / 86400 FROM visitor_key") == [(True,)]
    assert rows(wornpath) == [used[0] + 1, *used[1:]]
    for step in [91 * DAY, DAY]:
        set_clock_ahead(wornpath.db, step)
        run_server(wornpath, origin)
    assert not any(rows(wornpath))


def test_a_page_read_under_a_clock_that_was_ahead_is_read_again(wornpath, origin):
    build(origin)
    remote = origin.url.replace("127.0.0.1", "127.1")  # not taken for loopback, so fresh pages are not read
    proxy = serve_crawled(wornpath, remote, settings={"crawl.rate": 1000})
    proxy.stop()
    set_clock_ahead(wornpath.db, -YEAR)
    origin.serve("/d", status=403)
    wornpath.reverse(remote, {"crawl.rate": 1000}, port=proxy.port)
    eventually(lambda: public(wornpath) == {"/", "/a", "/b", "/c"})
