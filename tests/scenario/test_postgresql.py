"""What is particular to a store in PostgreSQL: its URL, refusals, and a server that goes away."""

import random
import string
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.postgres import PASSWORD, WRITERS_LOCK, connect, query, stored_bytes, tables
from support.site import build, clicks, found, public, serve_crawled, suggested
from support.waiting import eventually

pytestmark = pytest.mark.postgresql

SITE = ["--site", "http://docs.test"]
SERVE = ["serve", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"]


def trail(visitor):
    return f"visitor,time,url\n{visitor},1700000000,/a\n{visitor},1700000009,/b\n"


def refusal(wornpath, *arguments, status=1):
    result = wornpath.run(*arguments, check=False, stdin=trail("x"))
    (line,) = result.stderr.splitlines()
    assert result.returncode == status and PASSWORD not in line + result.stdout
    return line


def test_what_cannot_be_a_store_is_refused_with_its_cure_and_left_alone(wornpath, postgres):
    query(wornpath.db, "CREATE TABLE invoice AS SELECT 1 AS id")
    newer = postgres.database()
    wornpath.run("import", "-", *SITE, "--db", newer, stdin=trail("x"))
    query(newer, "UPDATE wornpath_format SET version = 99")
    latin = postgres.database("TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C' LOCALE_PROVIDER libc")
    before = [stored_bytes(url) for url in [wornpath.db, newer]]
    for url, words in [
        (wornpath.db, "not a wornpath store"),
        (newer, "newer wornpath"),
        (latin, "--encoding=UTF8"),
        (postgres.url("absent"), "createdb"),
        (postgres.url("postgres", PASSWORD + "x"), "PGPASSWORD"),
        (postgres.url("postgres", None), "PGPASSWORD"),
        (postgres.url("postgres"), "owner of the database"),
    ]:
        for call in [SERVE, ["import", "-", *SITE]]:
            assert words in refusal(wornpath, *call, "--db", url)
    assert [stored_bytes(url) for url in [wornpath.db, newer]] == before and tables(latin) == []


def test_no_part_of_a_password_is_shown_from_a_url_written_wrongly(wornpath, closed_port):
    host = f"127.0.0.1:{closed_port}"
    for url in [
        f"postgresql://u:x@{PASSWORD}@{host}/db",
        f"postgresql://u:x/{PASSWORD}@{host}/db",
        f"postgresql://u:%zz{PASSWORD}@{host}/db",
        f"postgresql://{host}/db?password=x&{PASSWORD}=y",
        f"postgresql://{host}?password={PASSWORD}@x",
        f"postgresql+psycopg://u:{PASSWORD}@{host}/db",
        f"postgresql:/u:{PASSWORD}@{host}/db",
        f"host=127.0.0.1 port={closed_port} password={PASSWORD}",
    ]:
        for call in [["check"], ["export", "links"], SERVE]:
            assert "postgresql://user@host" in refusal(wornpath, *call, "--db", url, status=2)
    line = refusal(wornpath, "check", "--db", f"postgres://u@{host}/db?password={PASSWORD}")
    assert f"postgresql://u@{host}/db: " in line and "PostgreSQL runs" in line


def test_the_password_may_come_from_the_environment_or_a_file(wornpath):
    assert "holds no store yet" in wornpath.run("check").stdout
    assert "is empty" in refusal(wornpath, "export", "links") and tables(wornpath.db) == []
    wornpath.db = wornpath.db.replace(":" + PASSWORD, "")
    wornpath.env["PGPASSWORD"] = PASSWORD
    wornpath.run("import", "-", *SITE, stdin=trail("x"))
    del wornpath.env["PGPASSWORD"]
    (wornpath.folder / ".pgpass").touch(0o600)
    (wornpath.folder / ".pgpass").write_text(f"*:*:*:*:{PASSWORD}\n")
    assert wornpath.json("check")["pages"] == 2


def test_processes_that_start_at_once_make_one_store_and_count_its_pages(wornpath):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: wornpath.run("import", "-", *SITE, stdin=trail(n)), range(6)))
    assert clicks(wornpath) == {("/a", "/b"): 6}
    wornpath.run("forget", "/a")
    assert query(wornpath.db, "SELECT pages, (SELECT count(*) FROM page) FROM state") == [(1, 1)]


def test_the_longest_address_and_bytes_that_are_not_utf8_do_not_stop_learning(wornpath, origin):
    longest = "/" + "".join(random.Random(1).choices(string.ascii_letters, k=2020))  # it does not compress
    origin.page("/", "Home", links=[longest, "/caf%E9"])
    origin.page(longest, "Long")
    origin.serve("/caf%E9", b"<title>caf\xe9\0</title><p>cr\xe8me", headers={"ETag": '"caf\xe9"'})
    proxy = serve_crawled(wornpath, origin, [longest, "/caf%E9"])
    assert proxy.navigate("/_wornpath/search?q=caf%E9%00").status < 500
    proxy.walk([longest, "/caf%E9"])
    eventually(lambda: clicks(wornpath) == {(longest, "/caf%E9"): 1})
    assert "paused" not in proxy.log()


def test_a_server_starts_without_postgresql_and_outlives_its_crash(wornpath, origin, postgres):
    build(origin)
    wornpath.run("crawl", origin.url)
    try:
        postgres.stop()
        proxy = wornpath.reverse(origin)
        assert [page.status for page in proxy.walk(["/a", "/b"])] == [200, 200]
        postgres.start()
        eventually(lambda: proxy.navigate("/_wornpath/search?q=title").status == 200)
        eventually(lambda: clicks(wornpath) == {("/a", "/b"): 1} and suggested(proxy, "/b"))
        postgres.stop(abruptly=True)
        assert all(page.panel for page in proxy.walk(["/b", "/c"], "another"))
        eventually(lambda: "store: failing" in proxy.admin.request("GET", "/healthz").text)
        health = proxy.as_admin("/api/health").text
        assert "can be reached" in health and PASSWORD not in health + proxy.log()
    finally:
        postgres.stop()
        postgres.start()
    assert found(proxy, "title")
    eventually(lambda: clicks(wornpath) == {("/a", "/b"): 1, ("/b", "/c"): 1})
    sessions = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'wornpath'"
    assert query(wornpath.db, sessions)[0][0] <= 7


def test_a_page_that_turns_private_while_postgresql_is_down_is_withdrawn_after(wornpath, origin, postgres):
    build(origin)
    wornpath.run("crawl", origin.url)
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    assert "/a" in public(wornpath)
    try:
        postgres.stop()
        origin.serve("/a", status=403)
        assert proxy.navigate("/a").status == 403
        eventually(lambda: "passing pages are not being stored" in proxy.log())
    finally:
        postgres.start()
    eventually(lambda: "/a" not in public(wornpath))


def test_a_frozen_postgresql_holds_up_no_page_and_no_shutdown(wornpath, origin, postgres):
    build(origin)
    proxy = serve_crawled(wornpath, origin)
    with postgres.frozen():
        assert all(page.panel for page in proxy.walk(["/a", "/b"]))
        eventually(lambda: "has not answered" in proxy.log())
    eventually(lambda: clicks(wornpath) == {("/a", "/b"): 1})
    with postgres.frozen():
        proxy.stop()


def test_a_writer_that_froze_with_the_lock_loses_it(wornpath, origin):
    build(origin)
    proxy = serve_crawled(wornpath, origin)
    with connect(wornpath.db) as frozen:
        frozen.cursor().execute(f"BEGIN; SELECT pg_advisory_xact_lock({WRITERS_LOCK})")
        proxy.walk(["/a", "/b"])
        eventually(lambda: clicks(wornpath) == {("/a", "/b"): 1}, timeout=40)
